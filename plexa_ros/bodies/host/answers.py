"""Tells a caller what has become of its call: in the service's reply, then on plexa/progress."""

from collections.abc import Callable
from typing import Any

from plexa_ros.bodies.host.ledger import MAX_OPEN, Ledger, ReceivedCall, current_call
from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.bodies.internals import BodyInternals
from plexa_ros.bodies.outcomes import Outcome, encoded_result
from plexa_ros.core.text import printable
from plexa_ros.msg import ToolResult
from plexa_ros.ros.loop import Reply
from plexa_ros.srv import CallTool

_MESSAGE_CHARS = 2000


class CallAnswers:
    """Any thread may use it."""

    def __init__(
        self, name: str, internals: BodyInternals, shared: SharedNode, ledger: Ledger
    ) -> None:
        self._name = name
        self._internals = internals
        self._shared = shared
        self._ledger = ledger

    def reply(self, reply: Reply, outcome: Outcome) -> None:
        reply(CallTool.Response(instance_id=self._internals.instance_id, **_fields(outcome)))

    def answer(self, call: ReceivedCall, outcome: Outcome) -> None:
        """Replies to every request that has named this call."""
        with self._ledger.lock:
            call.answer = outcome
            while call.on_answer:
                call.on_answer.pop()(outcome)

    def repeat(self, call: ReceivedCall, answer: Callable[[Outcome], object]) -> None:
        """A request that is sent again gets the same answers as the first. Hold the lock."""
        if call.answer is not None:
            answer(call.answer)
            if call.end is not None and call.answer.status == "running":
                self._publish(call, call.end)
        elif len(call.on_answer) < MAX_OPEN:
            call.on_answer.append(answer)

    def refuse(self, call: ReceivedCall, why: str) -> None:
        self.end(call, Outcome("vetoed", why))

    def end(self, call: ReceivedCall, end: Outcome) -> None:
        """Only the first end of a call counts."""
        with self._ledger.lock:
            if call.end is not None:
                return
            self._ledger.close(call, end)
            if call.answer is None and end.status != "cancelled":
                self.answer(call, end)
            else:
                # A reply cannot say "cancelled", so a short call ends as a long one does.
                self.answer(call, call.answer or Outcome("running", f"cancelled: {end.message}"))
                self._publish(call, end)
            while call.on_end:
                call.on_end.pop()()

    def report_progress(self, message: str, result: Any) -> None:
        """From within a long tool."""
        call = current_call.get()
        if call and call.answer and call.end is None:
            self._publish(call, Outcome("running", message, encoded_result(result)))

    def report_unknown(self, message: str) -> None:
        """From within a long tool that has lost touch with what it drives. The body stays busy."""
        call = current_call.get()
        if call and not call.is_unknown:
            call.is_unknown = True
            self._publish(call, Outcome("unknown", message))

    def _publish(self, call: ReceivedCall, outcome: Outcome) -> None:
        header = self._shared.header()
        self._shared.progress.publish(
            ToolResult(
                header=header, call_id=call.id, body=self._name, tool=call.tool, **_fields(outcome)
            )
        )


def _fields(outcome: Outcome) -> dict[str, Any]:
    return {**outcome._asdict(), "message": printable(outcome.message, _MESSAGE_CHARS)}
