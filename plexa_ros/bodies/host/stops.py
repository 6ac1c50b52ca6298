"""Stops one body, confirms the stop, and ends it.

A stop refuses new calls, cancels those that run, and runs `on_stop` through stopper.py. It is
confirmed when `on_stop` has returned and no call is running.
"""

import time
from contextlib import suppress
from functools import partial
from typing import Any

from std_srvs.srv import Trigger

from plexa_ros.bodies.body import Body, internals_of
from plexa_ros.bodies.host.admission import Admission
from plexa_ros.bodies.host.calls import CallIntake
from plexa_ros.bodies.host.heartbeat import GoAhead
from plexa_ros.bodies.host.peers import PeerInbox
from plexa_ros.bodies.host.problems import Problems
from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.bodies.host.stopper import CONFIRM_WITHIN_S, Confirm, Stopper
from plexa_ros.bodies.host.worker import Worker
from plexa_ros.core.stop_words import DIRECT_STOP, EMERGENCY_STOP, NO_WAY_TO_STOP, SHUTTING_DOWN
from plexa_ros.core.text import printable
from plexa_ros.ros import names
from plexa_ros.ros.loop import Caller, Reply
from plexa_ros.srv import Stop

_LOG_AFTER_S = 0.05  # logging is slow, and other bodies are still to be stopped


class StopControl:
    """It runs on the host's loop. Only `request_stop` may be called from another thread."""

    def __init__(
        self,
        body: Body,
        shared: SharedNode,
        worker: Worker,
        admission: Admission,
        calls: CallIntake,
        peers: PeerInbox,
        problems: Problems,
    ) -> None:
        self._body = body
        self._internals = internals_of(body)
        self._shared = shared
        self._admission = admission
        self._calls = calls
        self._peers = peers
        self._problems = problems
        self._stopper = Stopper(body.on_stop, worker, shared.loop, problems)
        self._is_space_unaware = False  # of an emergency stop that came straight to this body
        self._estop: Caller | None = None

    @property
    def trouble(self) -> str:
        """Why the last run of `on_stop` failed, or ""."""
        return self._stopper.trouble

    def on_request(self, request: Any, reply: Reply) -> None:
        """The body's `stop` service. A request that names a call cancels only that call."""

        def confirm(stopped: bool, message: str) -> None:
            if stopped and not request.call_id and (why := self._body.why_unstoppable()):
                message = NO_WAY_TO_STOP + why
            reply(Stop.Response(stopped=stopped, message=printable(message)))

        reason = printable(request.reason) or "no reason was given"
        if request.call_id:
            self._calls.cancel(request.call_id, reason, confirm)
        else:
            self.stop(reason, confirm)

    def request_stop(self, reason: str) -> None:
        """The body stops itself. No call starts from this instant, and the rest follows."""
        self._admission.stop(reason, time.monotonic())
        self._shared.loop.post(partial(self.stop, reason))
        self._problems.note(f"stopped itself: {reason}")

    def stop(self, reason: str, confirm: Confirm | None = None, *, by_beat: bool = False) -> None:
        was_stopped = self._admission.stop_reason is not None
        if not (was_stopped and by_beat):  # beats are in order, so their times prove nothing more
            self._admission.stop(reason, time.monotonic())
        self._body.stopped = True
        self._note_cause(reason, is_request=confirm is not None)
        self._is_space_unaware = reason == DIRECT_STOP or (self._is_space_unaware and not by_beat)
        # A held call names a later beat than this one, and that beat may be a resume.
        self._calls.cancel_all(reason, spare_held=by_beat)
        self._peers.cancel_all()
        self._stopper.stop(confirm and self._calls.once_idle(confirm, CONFIRM_WITHIN_S))
        if not was_stopped:
            self._log_later(f"stopped: {reason}")

    def go_ahead(self, beat: GoAhead) -> None:
        """A beat has said that the Space is running. That ends a stop that has been confirmed."""
        if self._is_space_unaware:
            self._tell_space()
        elif self._stopper.is_at_rest and self._admission.resume(beat):
            self._stopper.reset()
            self._body.stopped = self._internals.is_emergency = self._internals.is_shutdown = False
            self._log_later("resumed")

    def _note_cause(self, reason: str, *, is_request: bool) -> None:
        internals = self._internals
        if reason.startswith(EMERGENCY_STOP):
            # An operator who asks again may see the robot moving, so that is a new stop.
            if not internals.is_emergency or (is_request and self._stopper.has_told):
                self._stopper.renew()
            internals.is_emergency = True
        internals.is_shutdown |= reason.endswith(SHUTTING_DOWN)

    def _tell_space(self) -> None:
        """A Space that was slow or frozen must not end a stop that it never heard of."""
        with suppress(RuntimeError):  # access control; the body then just stays stopped
            self._estop = self._estop or Caller(
                self._shared.loop, self._shared.node, Trigger, names.ESTOP
            )
            self._estop.call(Trigger.Request(), lambda _: None, CONFIRM_WITHIN_S)

    def _log_later(self, text: str) -> None:
        self._shared.loop.after(_LOG_AFTER_S, partial(self._problems.note, text))
