"""The calls that one body has heard of, so that each runs at most once."""

import threading
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field

from plexa_ros.bodies.host.admission import Ticket
from plexa_ros.bodies.outcomes import Outcome, Veto
from plexa_ros.core.gate.busy import call_in_the_way

MAX_OPEN = 64
MAX_REMEMBERED = 1024
_BULKY_CHARS, _MAX_BULKY = 16_000, 16  # results such as pictures, which would fill the memory


@dataclass(eq=False, slots=True)
class ReceivedCall:
    id: str
    tool: str = ""
    parameters_json: str = ""
    ticket: Ticket = field(default_factory=Ticket)
    has_started: bool = False
    is_exclusive: bool = False
    halts_itself: bool = False
    is_unknown: bool = False  # its caller has been told so, and it has not ended
    cancel_reason: str | None = None
    answer: Outcome | None = None  # the service's reply
    end: Outcome | None = None  # differs from the answer if that was "running"
    on_answer: list[Callable[[Outcome], object]] = field(default_factory=list)
    on_end: list[Callable[[], object]] = field(default_factory=list)


# The call that the running code belongs to. The tasks that it starts inherit this.
current_call: ContextVar[ReceivedCall | None] = ContextVar("current_call", default=None)


class Ledger:
    """Requests arrive on the host's loop, and calls run on the body's thread.

    Hold `lock` to change the ledger or a call, so that a call cannot start while it is being
    cancelled. Never hold it around the body's own code.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.open: dict[str, ReceivedCall] = {}
        self._ended: dict[str, ReceivedCall] = {}
        self._bulky: deque[ReceivedCall] = deque()

    def find(self, call_id: str) -> ReceivedCall | None:
        return self.open.get(call_id) or self._ended.get(call_id)

    def running(self) -> list[ReceivedCall]:
        with self.lock:
            return [call for call in self.open.values() if call.has_started]

    def add(self, call: ReceivedCall) -> None:
        if len(self.open) >= MAX_OPEN:
            raise Veto(f"the body is busy: {MAX_OPEN} calls are waiting or running")
        self.open[call.id] = call

    def start(self, call: ReceivedCall, *, exclusive: bool) -> None:
        if call.end is not None:
            raise Veto(call.end.message)
        if other := call_in_the_way(exclusive, self.open.values(), lambda each: each.is_exclusive):
            raise Veto(f"the body is busy with {other.tool} (call {other.id})")
        call.has_started, call.is_exclusive = True, exclusive

    def close(self, call: ReceivedCall, end: Outcome) -> None:
        call.end, call.parameters_json = end, ""
        self.open.pop(call.id, None)
        self._ended[call.id] = call
        if len(self._ended) > MAX_REMEMBERED:
            del self._ended[next(iter(self._ended))]
        if len(end.result_json) > _BULKY_CHARS:
            self._bulky.append(call)
            if len(self._bulky) > _MAX_BULKY:
                _forget_result(self._bulky.popleft())


def _forget_result(call: ReceivedCall) -> None:
    assert call.answer and call.end
    call.end = call.end._replace(message="its result is no longer kept", result_json="")
    if call.answer.status != "running":
        call.answer = call.end
