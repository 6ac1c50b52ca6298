"""Takes in the requests to call a tool or to cancel a call, on the host's loop.

A call that is admitted goes on to runner.py, and answers.py tells its caller how it ended.
"""

import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from plexa_ros.bodies.host.admission import Admission, Ticket
from plexa_ros.bodies.host.answers import CallAnswers
from plexa_ros.bodies.host.ledger import Ledger, ReceivedCall
from plexa_ros.bodies.host.runner import CallRunner
from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.bodies.host.stopper import CONFIRM_WITHIN_S, Confirm
from plexa_ros.bodies.internals import BodyInternals
from plexa_ros.bodies.outcomes import Outcome, Veto
from plexa_ros.ros.loop import Reply

MAX_ID_CHARS = 256
_HOLD_S = 0.5  # for a call that has overtaken its beat
_LOOK_AGAIN_S = 0.005


class CallIntake:
    def __init__(
        self,
        internals: BodyInternals,
        shared: SharedNode,
        admission: Admission,
        ledger: Ledger,
        answers: CallAnswers,
        runner: CallRunner,
        *,
        stop_body: Callable[[str], None],
    ) -> None:
        self._internals = internals
        self._shared = shared
        self._admission = admission
        self._ledger = ledger
        self._answers = answers
        self._runner = runner
        self._stop_body = stop_body
        self._held: list[ReceivedCall] = []  # each names a beat that has not arrived yet

    def receive(self, request: Any, reply: Reply) -> None:
        self._shared.check_deadman()
        answer = partial(self._answers.reply, reply)
        if len(request.call_id) > MAX_ID_CHARS:
            answer(Outcome("vetoed", f"call_id is longer than {MAX_ID_CHARS} characters"))
            return
        with self._ledger.lock:
            if known := self._ledger.find(request.call_id):
                self._answers.repeat(known, answer)
                return
            call = ReceivedCall(
                request.call_id or f"manual-{uuid.uuid4().hex[:8]}",
                request.tool[:MAX_ID_CHARS],
                request.parameters_json,
                Ticket(request.instance_id, request.space_id, request.beat),
                on_answer=[answer],
            )
            try:
                self._ledger.add(call)
            except Veto as veto:
                self._answers.refuse(call, str(veto))
                return
        if not self._start_or_refuse(call):
            self._held.append(call)
            self._shared.loop.after(_HOLD_S, partial(self._stop_holding, call))

    def retry_held(self) -> None:
        self._held = [call for call in self._held if not self._start_or_refuse(call)]

    def cancel(self, call_id: str, reason: str, confirm: Confirm) -> None:
        """Confirms once the call has ended. If it does not end in time, the whole body stops."""
        with self._ledger.lock:
            # A call that is still on its way will find itself refused.
            call = self._ledger.find(call_id) or ReceivedCall(call_id[: MAX_ID_CHARS + 1])
            self._runner.cancel(call, reason)
            if call.end is not None:
                confirm(True, "")
                return
            ended = partial(confirm, True, "")
            call.on_end.append(ended)

        def give_up() -> None:
            with self._ledger.lock:
                if ended in call.on_end:
                    call.on_end.remove(ended)
                    confirm(False, f"{call.tool} has not ended yet")
                    if not call.halts_itself and self._admission.stop_reason is None:
                        self._stop_body(f"{call.tool} did not end when it was cancelled")

        self._shared.loop.after(CONFIRM_WITHIN_S, give_up)

    def cancel_all(self, reason: str, *, spare_held: bool = False) -> None:
        with self._ledger.lock:
            for call in list(self._ledger.open.values()):
                if not (spare_held and call in self._held):
                    self._runner.cancel(call, reason)

    def once_idle(self, confirm: Confirm, within_s: float) -> Confirm:
        """Holds a confirmation back while a call still runs, since it may yet move something."""
        deadline = time.monotonic() + within_s

        def look(stopped: bool, message: str) -> None:
            running = self._ledger.running()
            if not (stopped and running):
                confirm(stopped, message)
            elif time.monotonic() >= deadline:
                confirm(False, f"{running[0].tool} has not ended yet")
            else:
                self._shared.loop.after(_LOOK_AGAIN_S, partial(look, stopped, message))

        return look

    def _start_or_refuse(self, call: ReceivedCall) -> bool:
        """False if it can do neither yet, because the call must wait for its beat."""
        if call.end is not None:
            return True
        try:
            if problem := self._internals.problem:
                raise Veto(f"the body is unavailable: {problem}")
            now = time.monotonic()
            start_by = self._admission.admit(call.ticket, self._internals.instance_id, now)
        except Veto as veto:
            self._answers.refuse(call, str(veto))
            return True
        if start_by is not None:
            self._runner.start(call, start_by)
        return start_by is not None

    def _stop_holding(self, call: ReceivedCall) -> None:
        if call in self._held:
            self._held.remove(call)
            self._answers.refuse(
                call, "the body has not received the heartbeat that the call refers to"
            )
