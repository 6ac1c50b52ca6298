"""Serves the body contract for one body: builds its parts, starts it, ticks it and closes it."""

import threading
import time
from typing import Any

from rclpy.node import Node

from plexa_ros.bodies.body import Body, internals_of
from plexa_ros.bodies.decorators import overrides
from plexa_ros.bodies.event_queue import Letter
from plexa_ros.bodies.host.admission import Admission
from plexa_ros.bodies.host.answers import CallAnswers
from plexa_ros.bodies.host.calls import CallIntake
from plexa_ros.bodies.host.events import EventSender
from plexa_ros.bodies.host.ledger import Ledger
from plexa_ros.bodies.host.peers import PeerInbox
from plexa_ros.bodies.host.problems import Problems
from plexa_ros.bodies.host.requester import Requester
from plexa_ros.bodies.host.runner import CallRunner
from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.bodies.host.spinner import Spinner
from plexa_ros.bodies.host.state_publisher import StatePublisher
from plexa_ros.bodies.host.stops import StopControl
from plexa_ros.bodies.host.worker import Worker
from plexa_ros.bodies.outcomes import describe
from plexa_ros.core.events import Priority
from plexa_ros.core.jsontext import dump
from plexa_ros.core.text import printable
from plexa_ros.msg import BodyEvent
from plexa_ros.ros import names
from plexa_ros.ros.loop import Reply
from plexa_ros.srv import CallTool, Discover, Stop


class BodyServer:
    def __init__(self, body: Body, shared: SharedNode, tick_hz: float) -> None:
        self.name = name = body.name
        self._body = body
        self._internals = internals = internals_of(body)
        self._shared = shared
        self._period_s = 1 / tick_hz
        self._ticks = overrides(body, "tick")
        self._spinner: Spinner | None = None
        self._spinner_lock = threading.Lock()
        self.started = threading.Event()
        self.start_error: BaseException | None = None

        self.problems = problems = Problems(name, shared.node.get_logger())
        self.worker = worker = Worker(name, self._report_error)
        self._admission = admission = Admission(shared.heartbeat)
        self._state = StatePublisher(name, internals, shared, worker, self._period_s)
        self.events = EventSender(name, shared, problems, self._state.publish_if_new)
        self.requests = Requester(shared, admission, problems, self._state.publish_if_new)
        self._peers = PeerInbox(body.on_peer_event, worker, admission, problems)
        ledger = Ledger()
        self.answers = CallAnswers(name, internals, shared, ledger)
        runner = CallRunner(
            internals,
            worker,
            admission,
            ledger,
            self.answers,
            publish_state=self._state.publish_around_result,
            on_stop=body.on_stop,
            stop_body=self.request_stop,
        )
        self.calls = CallIntake(
            internals, shared, admission, ledger, self.answers, runner, stop_body=self.request_stop
        )
        self.stops = StopControl(body, shared, worker, admission, self.calls, self._peers, problems)

        node, loop = shared.node, shared.loop
        if body.stoppable:
            loop.serve(node, Stop, names.of_body(name, "stop"), self.stops.on_request)
        loop.serve(node, CallTool, names.of_body(name, "call_tool"), self._on_call)
        loop.serve(node, Discover, names.of_body(name, "discover"), self._on_discover)
        if overrides(body, "on_peer_event"):
            loop.subscribe(
                node, BodyEvent, names.of_body(name, "peer"), names.STREAM_QOS, self._on_peer_event
            )

    def start(self) -> None:
        self._internals.server = self
        self._internals.problem_counts = self.problems.counts
        self._internals.is_emergency = self._internals.is_shutdown = False
        if dropped := self._internals.early_events_dropped:
            self.problems.report(
                "events_dropped",
                "events were dropped, because too many were sent before the body started",
                dropped,
            )
        while self._internals.early_events:
            self.send(*self._internals.early_events.popleft())
        self.worker.post(self.worker.invoke, self._body.on_start, self._on_started)
        self.worker.start()

    def begin_closing(self) -> None:
        self.requests.close()
        self.worker.close(self._body.on_close if self._internals.has_started else lambda: None)

    def finish_closing(self, timeout_s: float) -> None:
        if not self.worker.join(timeout_s):
            self.problems.report("hung", "a handler was still blocking at shutdown")
        self._state.publish_if_new()
        self.events.flush(everything=True)
        self._internals.server, self._internals.has_started = None, False
        if self._spinner:
            self._spinner.close()

    def own_node(self) -> Node:
        with self._spinner_lock:
            if self._spinner is None:
                self._spinner = Spinner(
                    self.name, self._shared.node, self.worker, self._report_error
                )
            return self._spinner.node

    def send(self, peer: str | None, letter: Letter) -> None:
        if peer is None:
            self.events.emit(letter)
        else:
            self.events.send_to_peer(peer, letter)

    def request_stop(self, reason: str) -> None:
        self.stops.request_stop(reason)

    def publish_state_soon(self) -> None:
        if not self._ticks:  # otherwise the next tick publishes it
            self._state.publish_soon()

    def upkeep(self) -> None:
        """On the host's loop, so that it goes on while the body's thread is blocked."""
        self._state.publish_if_quiet()
        self.events.flush()

    def _on_started(self, error: BaseException | None) -> None:
        self.start_error = error
        self._internals.has_started = error is None
        self.started.set()
        if error:
            self.problems.report("start_failed", f"on_start failed: {describe(error)}")
            return
        self._state.publish()
        if self._ticks:
            self._internals.state.ticked_at = time.monotonic()
            self.worker.repeat(self._period_s, self._body.tick, self._on_ticked)

    def _on_ticked(self, started: float, error: BaseException | None) -> None:
        if error is None:
            self._internals.state.ticked_at = started
        elif self.problems.report("tick_failed", f"tick failed: {describe(error)}"):
            payload = dump({"error": printable(describe(error))})
            self.events.tell_space(Letter("tick_failed", Priority.HIGH, payload))
        self._state.publish_if_new()

    def _on_call(self, request: Any, reply: Reply) -> None:
        self.events.answered()
        self._admission.stop_trouble = self.stops.trouble
        self.calls.receive(request, reply)

    def _on_discover(self, _: Any, reply: Reply) -> None:
        internals = self._internals
        if not internals.problem:
            reply(
                Discover.Response(
                    instance_id=internals.instance_id,
                    tools_json=internals.toolbox.json,
                    description=self._body.description,
                )
            )

    def _on_peer_event(self, message: Any) -> None:
        self._shared.check_deadman()
        if message.body != self.name:
            self._peers.receive(message)

    def _report_error(self, error: BaseException) -> None:
        self.problems.report("callback_failed", f"a callback failed: {describe(error)}")
