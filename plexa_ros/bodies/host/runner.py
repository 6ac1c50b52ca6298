"""Runs the calls that have been admitted, on the body's thread."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from plexa_ros.bodies.host.admission import Admission
from plexa_ros.bodies.host.answers import CallAnswers
from plexa_ros.bodies.host.ledger import Ledger, ReceivedCall, current_call
from plexa_ros.bodies.host.worker import Worker
from plexa_ros.bodies.internals import BodyInternals
from plexa_ros.bodies.outcomes import (
    FAULTS,
    Outcome,
    OutcomeUnknown,
    Veto,
    describe,
    encoded_result,
    settled,
)
from plexa_ros.bodies.toolbox import BodyTool


class CallRunner:
    """Any thread may call `start` and `cancel`."""

    def __init__(
        self,
        internals: BodyInternals,
        worker: Worker,
        admission: Admission,
        ledger: Ledger,
        answers: CallAnswers,
        *,
        publish_state: Callable[[str], None],
        on_stop: Callable[[], Any],
        stop_body: Callable[[str], None],
    ) -> None:
        self._internals = internals
        self._worker = worker
        self._admission = admission
        self._ledger = ledger
        self._answers = answers
        self._publish_state = publish_state
        self._on_stop = on_stop
        self._stop_body = stop_body
        self._tasks: dict[ReceivedCall, asyncio.Task[None]] = {}

    def start(self, call: ReceivedCall, start_by: float) -> None:
        self._worker.post(self._spawn, call, start_by)

    def cancel(self, call: ReceivedCall, reason: str) -> None:
        with self._ledger.lock:
            if not call.has_started:
                self._answers.refuse(call, f"cancelled before it started: {reason}")
            elif call.cancel_reason is None:  # only once, so that a tool may await as it cleans up
                call.cancel_reason = reason
                self._worker.post(self._interrupt, call)

    def _spawn(self, call: ReceivedCall, start_by: float) -> None:
        self._tasks[call] = self._worker.spawn(self._run(call, start_by))

    def _interrupt(self, call: ReceivedCall) -> None:
        if task := self._tasks.get(call):
            task.cancel()

    async def _run(self, call: ReceivedCall, start_by: float) -> None:
        current_call.set(call)
        end = await self._outcome(call, start_by)
        del self._tasks[call]  # a cancel that comes from now on must not interrupt on_stop
        # A long tool that returns after a cancel has broken off; a short one has simply finished.
        broke_off = end.status == "cancelled" or (end.status == "succeeded" and call.answer)
        if broke_off and call.cancel_reason is not None:
            end = Outcome("cancelled", call.cancel_reason)
        was_under_way = end.status == "cancelled" or call.answer is not None
        try:
            if was_under_way and end.status not in ("succeeded", "vetoed"):
                await self._halt_after(call)
        finally:
            self._publish_state(call.id)
            self._answers.end(call, end)

    async def _outcome(self, call: ReceivedCall, start_by: float) -> Outcome:
        timeout = None
        try:
            tool, parameters = await self._check_and_mark_started(call, start_by)
            if tool.long:
                # Only a manual caller may not know the id that cancels it.
                name = f"call {call.id}" if call.ticket.is_manual else ""
                self._answers.answer(call, Outcome("running", name))
            if tool.timeout_s and call.ticket.is_manual:  # the Space times its own calls
                why = f"it took over {tool.timeout_s:g} s"
                timeout = self._worker.loop.call_later(tool.timeout_s, self.cancel, call, why)
            return Outcome("succeeded", "", encoded_result(await settled(tool.run(parameters))))
        except Veto as veto:
            return Outcome("vetoed", str(veto))
        except OutcomeUnknown as unknown:
            return Outcome("unknown", str(unknown))
        except asyncio.CancelledError:
            return Outcome("cancelled", "the body cancelled it")
        except FAULTS as error:
            return Outcome("failed", describe(error))
        finally:
            if timeout:
                timeout.cancel()

    async def _check_and_mark_started(
        self, call: ReceivedCall, start_by: float
    ) -> tuple[BodyTool, dict[str, Any]]:
        """Raises Veto unless the call may start. A reflex takes time, so admission comes last."""
        tool, parameters = self._internals.toolbox.checked(call.tool, call.parameters_json)
        await self._internals.consult_reflexes(call.tool, parameters)
        with self._ledger.lock:
            now = time.monotonic()
            self._admission.confirm(call.ticket, self._internals.instance_id, start_by, now)
            call.halts_itself = tool.halts_itself
            self._ledger.start(call, exclusive=not tool.concurrent)
        return tool, parameters

    async def _halt_after(self, call: ReceivedCall) -> None:
        """A tool that was broken off may have left something moving."""
        if call.halts_itself or not call.has_started or self._admission.stop_reason is not None:
            return
        why = f"{call.tool} was broken off"
        if self._ledger.running() != [call]:
            self._stop_body(why)  # on_stop halts the others too, and they must not go on unaware
            return
        try:
            await settled(self._on_stop())
        except FAULTS:
            self._stop_body(why)  # which tries again, and takes no call until it works
