"""One body's calls, from the request to the end.

Requests arrive on the host's loop and run on the body's thread. The lock makes a call's start and
its cancelling exclusive, and is never held around the body's own code.
"""

import asyncio
import threading
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from plexa_ros.bodies.host.admission import Admission, Ticket
from plexa_ros.bodies.host.ledger import MAX_OPEN, Ledger, ReceivedCall, current_call
from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.bodies.host.stopper import CONFIRM_WITHIN_S, Confirm
from plexa_ros.bodies.host.worker import Worker
from plexa_ros.bodies.internals import BodyInternals
from plexa_ros.bodies.outcomes import FAULTS, Outcome, OutcomeUnknown, Veto, describe, settled
from plexa_ros.bodies.toolbox import BodyTool
from plexa_ros.core.errors import DataError
from plexa_ros.core.jsontext import MAX_CHARS, dump
from plexa_ros.core.text import printable
from plexa_ros.msg import ToolResult
from plexa_ros.ros.loop import Reply
from plexa_ros.srv import CallTool

MAX_ID_CHARS = 256
_HOLD_S = 0.5  # for a call that has overtaken its beat
_LOOK_AGAIN_S = 0.005
_MESSAGE_CHARS = 2000


class CallRunner:
    def __init__(
        self,
        name: str,
        parts: BodyInternals,
        wire: SharedNode,
        worker: Worker,
        admission: Admission,
        publish_state: Callable[[], None],
        on_stop: Callable[[], Any],
        stop_body: Callable[[str], None],
    ) -> None:
        self._name = name
        self._parts = parts
        self._wire = wire
        self._worker = worker
        self._admission = admission
        self._publish_state = publish_state
        self._on_stop = on_stop
        self._stop_body = stop_body
        self._lock = threading.RLock()
        self._ledger = Ledger()
        self._held: list[ReceivedCall] = []
        self._tasks: dict[ReceivedCall, asyncio.Task[None]] = {}

    def receive(self, request: Any, reply: Reply) -> None:
        self._wire.check_deadman()
        answer = partial(self._reply, reply)
        if len(request.call_id) > MAX_ID_CHARS:
            answer(Outcome("vetoed", f"call_id is longer than {MAX_ID_CHARS} characters"))
            return
        with self._lock:
            if known := self._ledger.find(request.call_id):
                self._repeat(known, answer)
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
                self._refuse(call, str(veto))
                return
        if not self._admit(call):
            self._held.append(call)
            self._wire.loop.after(_HOLD_S, partial(self._stop_holding, call))

    def retry_held(self) -> None:
        self._held = [call for call in self._held if not self._admit(call)]

    def cancel(self, call_id: str, reason: str, confirm: Confirm) -> None:
        with self._lock:
            # A call that is still on its way will find itself refused.
            call = self._ledger.find(call_id) or ReceivedCall(call_id[: MAX_ID_CHARS + 1])
            self._cancel(call, reason)
            if call.end is not None:
                confirm(True, "")
                return
            ended = partial(confirm, True, "")
            call.on_end.append(ended)

        def give_up() -> None:
            with self._lock:
                if ended in call.on_end:
                    call.on_end.remove(ended)
                    confirm(False, f"{call.tool} has not ended yet")
                    if not call.halts_itself and self._admission.stop_reason is None:
                        self._stop_body(f"{call.tool} did not end when it was cancelled")

        self._wire.loop.after(CONFIRM_WITHIN_S, give_up)

    def cancel_all(self, reason: str, *, spare_held: bool = False) -> None:
        with self._lock:
            for call in list(self._ledger.open.values()):
                if not (spare_held and call in self._held):
                    self._cancel(call, reason)

    def once_idle(self, confirm: Confirm, within_s: float) -> Confirm:
        """Holds a confirmation back while a call still runs, since it may yet move something."""
        deadline = time.monotonic() + within_s

        def look(stopped: bool, message: str) -> None:
            running = self._running()
            if not (stopped and running):
                confirm(stopped, message)
            elif time.monotonic() >= deadline:
                confirm(False, f"{running[0].tool} has not ended yet")
            else:
                self._wire.loop.after(_LOOK_AGAIN_S, partial(look, stopped, message))

        return look

    def report_progress(self, message: str, result: Any) -> None:
        call = current_call.get()
        if call and call.answer and call.end is None:
            self._publish(call, Outcome("running", message, _encoded(result)))

    def report_unknown(self, message: str) -> None:
        """From within a long tool that has lost touch with what it drives. The body stays busy."""
        call = current_call.get()
        if call and not call.is_unknown:
            call.is_unknown = True
            self._publish(call, Outcome("unknown", message))

    def _running(self) -> list[ReceivedCall]:
        with self._lock:
            return [call for call in self._ledger.open.values() if call.has_started]

    def _repeat(self, call: ReceivedCall, answer: Callable[[Outcome], object]) -> None:
        if call.answer is not None:
            answer(call.answer)
            if call.end is not None and call.answer.status == "running":
                self._publish(call, call.end)
        elif len(call.on_answer) < MAX_OPEN:
            call.on_answer.append(answer)

    def _admit(self, call: ReceivedCall) -> bool:
        """False if the call must wait for its beat."""
        if call.end is not None:
            return True
        try:
            if problem := self._parts.problem:
                raise Veto(f"the body is unavailable: {problem}")
            start_by = self._admission.admit(call.ticket, self._parts.instance_id, time.monotonic())
        except Veto as veto:
            self._refuse(call, str(veto))
            return True
        if start_by is not None:
            self._worker.post(self._spawn, call, start_by)
        return start_by is not None

    def _stop_holding(self, call: ReceivedCall) -> None:
        if call in self._held:
            self._held.remove(call)
            self._refuse(call, "the body has not heard the beat that the call names")

    def _cancel(self, call: ReceivedCall, reason: str) -> None:
        with self._lock:
            if not call.has_started:
                self._refuse(call, f"cancelled before it started: {reason}")
            elif call.cancel_reason is None:  # only once, so that a tool may await as it cleans up
                call.cancel_reason = reason
                self._worker.post(self._interrupt, call)

    def _refuse(self, call: ReceivedCall, why: str) -> None:
        self._end(call, Outcome("vetoed", why))

    def _spawn(self, call: ReceivedCall, start_by: float) -> None:
        self._tasks[call] = self._worker.spawn(self._run(call, start_by))

    def _interrupt(self, call: ReceivedCall) -> None:
        if task := self._tasks.get(call):
            task.cancel()

    async def _run(self, call: ReceivedCall, start_by: float) -> None:
        current_call.set(call)
        deadline = None
        try:
            tool, parameters = await self._start(call, start_by)
            if tool.long:
                # Only a manual caller may not know the id that cancels it.
                name = f"call {call.id}" if call.ticket.is_manual else ""
                self._answer(call, Outcome("running", name))
            if tool.timeout_s and call.ticket.is_manual:  # the Space times its own calls
                why = f"it took over {tool.timeout_s:g} s"
                deadline = self._worker.loop.call_later(tool.timeout_s, self._cancel, call, why)
            end = Outcome("succeeded", "", _encoded(await settled(tool.run(parameters))))
        except Veto as veto:
            end = Outcome("vetoed", str(veto))
        except OutcomeUnknown as unknown:
            end = Outcome("unknown", str(unknown))
        except asyncio.CancelledError:
            end = Outcome("cancelled", "the body cancelled it")
        except FAULTS as error:
            end = Outcome("failed", describe(error))
        if deadline:
            deadline.cancel()
        del self._tasks[call]
        # A long tool that returns after a cancel has broken off; a short one has simply finished.
        broke_off = end.status == "cancelled" or (end.status == "succeeded" and call.answer)
        if broke_off and call.cancel_reason is not None:
            end = Outcome("cancelled", call.cancel_reason)
        was_under_way = end.status == "cancelled" or call.answer is not None
        try:
            if was_under_way and end.status not in ("succeeded", "vetoed"):
                await self._halt_after(call)
        finally:
            self._publish_state()
            self._end(call, end)

    async def _halt_after(self, call: ReceivedCall) -> None:
        """A tool that was broken off may have left something moving."""
        if call.halts_itself or not call.has_started or self._admission.stop_reason is not None:
            return
        why = f"{call.tool} was broken off"
        if self._running() != [call]:
            self._stop_body(why)  # on_stop halts the others too, and they must not go on unaware
            return
        try:
            await settled(self._on_stop())
        except FAULTS:
            self._stop_body(why)  # which tries again, and takes no call until it works

    async def _start(self, call: ReceivedCall, start_by: float) -> tuple[BodyTool, dict[str, Any]]:
        tool, parameters = self._parts.toolbox.checked(call.tool, call.parameters_json)
        await self._parts.consult_reflexes(call.tool, parameters)
        with self._lock:
            now = time.monotonic()
            self._admission.confirm(call.ticket, self._parts.instance_id, start_by, now)
            call.halts_itself = tool.halts_itself
            self._ledger.start(call, exclusive=not tool.concurrent)
        return tool, parameters

    def _answer(self, call: ReceivedCall, outcome: Outcome) -> None:
        with self._lock:
            call.answer = outcome
            while call.on_answer:
                call.on_answer.pop()(outcome)

    def _end(self, call: ReceivedCall, end: Outcome) -> None:
        with self._lock:
            if call.end is not None:
                return
            self._ledger.close(call, end)
            if call.answer is None and end.status != "cancelled":
                self._answer(call, end)
            else:
                # A reply cannot say "cancelled", so a short call ends as a long one does.
                self._answer(call, call.answer or Outcome("running", f"cancelled: {end.message}"))
                self._publish(call, end)
            while call.on_end:
                call.on_end.pop()()

    def _reply(self, reply: Reply, outcome: Outcome) -> None:
        reply(CallTool.Response(instance_id=self._parts.instance_id, **_fields(outcome)))

    def _publish(self, call: ReceivedCall, outcome: Outcome) -> None:
        header = self._wire.header()
        self._wire.progress.publish(
            ToolResult(
                header=header, call_id=call.id, body=self._name, tool=call.tool, **_fields(outcome)
            )
        )


def _fields(outcome: Outcome) -> dict[str, Any]:
    return {**outcome._asdict(), "message": printable(outcome.message, _MESSAGE_CHARS)}


def _encoded(result: Any) -> str:
    try:
        text = "" if result is None else dump(result)
    except DataError as error:
        raise DataError(f"the tool ran, but its result {error}") from None
    if len(text) > MAX_CHARS:
        raise DataError(f"the tool ran, but its result is over {MAX_CHARS} characters")
    return text
