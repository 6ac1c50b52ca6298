"""Serves the body contract for one body."""

import math
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.decorators import overrides
from plexa_ros.bodies.event_queue import Letter
from plexa_ros.bodies.host.admission import Admission
from plexa_ros.bodies.host.calls import CallRunner
from plexa_ros.bodies.host.events import EventSender
from plexa_ros.bodies.host.heartbeat import GoAhead
from plexa_ros.bodies.host.peers import PeerInbox
from plexa_ros.bodies.host.problems import Problems
from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.bodies.host.spinner import Spinner
from plexa_ros.bodies.host.stopper import CONFIRM_WITHIN_S, Confirm, Stopper
from plexa_ros.bodies.host.worker import Worker
from plexa_ros.bodies.outcomes import describe
from plexa_ros.core.events import Priority
from plexa_ros.core.jsontext import dump
from plexa_ros.core.stops import DIRECT_STOP, EMERGENCY_STOP, NO_WAY_TO_STOP, SHUTTING_DOWN
from plexa_ros.core.text import printable
from plexa_ros.msg import BodyEvent, BodyState
from plexa_ros.ros import names
from plexa_ros.ros.loop import Caller, Reply
from plexa_ros.srv import CallTool, Discover, Stop

_AFTER_RESULT_S = 0.01
_REPUBLISH_AFTER_S = 0.22  # with upkeep each 0.2 s, no gap reaches 0.5 s


class BodyServer:
    def __init__(self, body: Body, wire: SharedNode, tick_hz: float) -> None:
        self.name = name = body.name
        self._body = body
        self._parts = body._parts
        self._wire = wire
        self._period_s = 1 / tick_hz
        self._ticks = overrides(body, "tick")
        self.problems = Problems(name, wire.node.get_logger())
        self.worker = Worker(name, self._report_error)
        self._admission = Admission(wire.heartbeat)
        self.calls = CallRunner(
            name,
            self._parts,
            wire,
            self.worker,
            self._admission,
            self._publish_at_calls_end,
            body.on_stop,
            self.request_stop,
        )
        self.events = EventSender(name, wire, self.problems, self.publish_new_state)
        self._peers = PeerInbox(body.on_peer_event, self.worker, self._admission, self.problems)
        self._stopper = Stopper(body.on_stop, self.worker, wire.loop, self.problems)
        self._is_space_unaware = False  # of an emergency stop that came straight to this body
        self._estop: Caller | None = None
        self._spinner: Spinner | None = None
        self._spinner_lock = threading.Lock()
        self._state = wire.node.create_publisher(BodyState, names.of_body(name, "state"), 1)
        self._state_lock = threading.Lock()
        self._published_at = -math.inf
        self._is_publish_set = False
        self.started = threading.Event()
        self.start_error: BaseException | None = None

        node, loop = wire.node, wire.loop
        if body.stoppable:
            loop.serve(node, Stop, names.of_body(name, "stop"), self._on_stop_request)
        loop.serve(node, CallTool, names.of_body(name, "call_tool"), self._on_call)
        loop.serve(node, Discover, names.of_body(name, "discover"), self._on_discover)
        if overrides(body, "on_peer_event"):
            loop.subscribe(
                node, BodyEvent, names.of_body(name, "peer"), names.STREAM_QOS, self._on_peer_event
            )

    def start(self) -> None:
        self._parts.server = self
        self._parts.is_emergency = self._parts.is_shutdown = False
        if dropped := self._parts.early_events_dropped:
            self.problems.report("events_dropped", "too many events before the start", dropped)
        while self._parts.early_events:
            self.send(*self._parts.early_events.popleft())
        self.worker.post(self.worker.invoke, self._body.on_start, self._on_started)
        self.worker.start()

    def begin_closing(self) -> None:
        self.worker.close(self._body.on_close if self._parts.has_started else lambda: None)

    def finish_closing(self, timeout_s: float) -> None:
        if not self.worker.join(timeout_s):
            self.problems.report("hung", "a handler was still blocking at shutdown")
        self.publish_new_state()
        self.events.flush(everything=True)
        self._parts.server, self._parts.has_started = None, False
        if self._spinner:
            self._spinner.close()

    def own_node(self) -> Node:
        with self._spinner_lock:
            if self._spinner is None:
                self._spinner = Spinner(self.name, self._wire.node, self.worker, self._report_error)
            return self._spinner.node

    def send(self, peer: str | None, letter: Letter) -> None:
        if peer is None:
            self.events.emit(letter)
        else:
            self.events.send_to_peer(peer, letter)

    def stop(self, reason: str, confirm: Confirm | None = None, *, by_beat: bool = False) -> None:
        """On the loop. A call held for a later beat than a stopped one may follow a resume."""
        was_stopped = self._admission.stop_reason is not None
        if not (was_stopped and by_beat):  # beats are in order, so their times prove nothing more
            self._admission.stop(reason, time.monotonic())
        self._body.stopped = True
        parts, is_emergency = self._parts, reason.startswith(EMERGENCY_STOP)
        # An operator who asks again may see the robot moving, so that is a new stop.
        if is_emergency and (not parts.is_emergency or (confirm and self._stopper.has_told)):
            self._stopper.renew()
        parts.is_emergency |= is_emergency
        parts.is_shutdown |= reason.endswith(SHUTTING_DOWN)
        self._is_space_unaware = reason == DIRECT_STOP or (self._is_space_unaware and not by_beat)
        self.calls.cancel_all(reason, spare_held=by_beat)
        self._peers.cancel_all()
        self._stopper.stop(confirm and self.calls.once_idle(confirm, CONFIRM_WITHIN_S))
        if not was_stopped:  # logging is slow, and other bodies are still to be stopped
            self._wire.loop.after(0.05, partial(self.problems.note, f"stopped: {reason}"))

    def request_stop(self, reason: str) -> None:
        self._admission.stop(reason, time.monotonic())
        self._wire.loop.post(partial(self.stop, reason))
        self.problems.note(f"stopped itself: {reason}")

    def go_ahead(self, beat: GoAhead) -> None:
        if self._is_space_unaware:
            self._pass_on_stop()
        elif self._stopper.is_at_rest and self._admission.resume(beat):
            self._stopper.reset()
            self._body.stopped = self._parts.is_emergency = self._parts.is_shutdown = False
            self._wire.loop.after(0.05, partial(self.problems.note, "resumed"))

    def upkeep(self) -> None:
        """On the loop, so that it goes on while the body's thread is blocked."""
        if time.monotonic() - self._published_at > _REPUBLISH_AFTER_S:
            self._publish_state()
        self.events.flush()

    def publish_new_state(self) -> None:
        if self._parts.state.is_unpublished:
            self._publish_state()

    def publish_state_soon(self) -> None:
        if not self._ticks and not self._is_publish_set:
            self._is_publish_set = True
            due = max(self._published_at + self._period_s, time.monotonic())
            self.worker.post(self.worker.loop.call_at, due, self._publish_when_due)

    def _pass_on_stop(self) -> None:
        """A Space that was slow or frozen must not end a stop that it never heard of."""
        with suppress(RuntimeError):  # access control; the body then just stays stopped
            self._estop = self._estop or Caller(
                self._wire.loop, self._wire.node, Trigger, names.ESTOP
            )
            self._estop.call(Trigger.Request(), lambda _: None, CONFIRM_WITHIN_S)

    def _publish_at_calls_end(self) -> None:
        """Again after the result, since the Space's next decision waits for state newer than it."""
        self.publish_new_state()
        self.worker.loop.call_later(_AFTER_RESULT_S, self._publish_state)

    def _publish_when_due(self) -> None:
        self._is_publish_set = False
        self.publish_new_state()

    def _publish_state(self) -> None:
        parts = self._parts
        if parts.problem:
            return
        with self._state_lock:
            parts.state.is_unpublished = False
            self._published_at = now = time.monotonic()
            state_json, ages_json = parts.state.encoded(now)
            self._state.publish(
                BodyState(
                    header=self._wire.header(),
                    state_json=state_json,
                    ages_json=ages_json,
                    instance_id=parts.instance_id,
                )
            )

    def _on_started(self, error: BaseException | None) -> None:
        self.start_error = error
        self._parts.has_started = error is None
        self.started.set()
        if error:
            self.problems.report("start_failed", f"on_start failed: {describe(error)}")
            return
        self._publish_state()
        if self._ticks:
            self._parts.state.ticked_at = time.monotonic()
            self.worker.repeat(self._period_s, self._body.tick, self._on_ticked)

    def _on_ticked(self, started: float, error: BaseException | None) -> None:
        if error is None:
            self._parts.state.ticked_at = started
        elif self.problems.report("tick_failed", f"tick failed: {describe(error)}"):
            payload = dump({"error": printable(describe(error))})
            self.events.tell_space(Letter("tick_failed", Priority.HIGH, payload))
        self.publish_new_state()

    def _on_call(self, request: Any, reply: Reply) -> None:
        self.events.answered()
        self._admission.stop_trouble = self._stopper.trouble
        self.calls.receive(request, reply)

    def _on_discover(self, _: Any, reply: Reply) -> None:
        parts = self._parts
        if not parts.problem:
            reply(
                Discover.Response(
                    instance_id=parts.instance_id,
                    tools_json=parts.toolbox.json,
                    description=self._body.description,
                )
            )

    def _on_stop_request(self, request: Any, reply: Reply) -> None:
        def confirm(stopped: bool, message: str) -> None:
            if stopped and not request.call_id and (why := self._body.why_unstoppable()):
                message = NO_WAY_TO_STOP + why
            reply(Stop.Response(stopped=stopped, message=printable(message)))

        reason = printable(request.reason) or "no reason was given"
        if request.call_id:
            self.calls.cancel(request.call_id, reason, confirm)
        else:
            self.stop(reason, confirm)

    def _on_peer_event(self, message: Any) -> None:
        self._wire.check_deadman()
        if message.body != self.name:
            self._peers.receive(message)

    def _report_error(self, error: BaseException) -> None:
        self.problems.report("callback_failed", f"a callback failed: {describe(error)}")
