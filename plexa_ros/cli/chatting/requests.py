"""Which request for approval a typed yes or no is about."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from plexa_ros.cli.plan_lines import plan_lines, whole_call
from plexa_ros.client.call_follower import intent_of

READ_FIRST_S = 0.5  # a key that is pressed sooner was not meant for this request


class ShownRequest:
    """One at a time, and it stays until it is gone or its parameters have changed."""

    def __init__(self, say: Callable[..., object]) -> None:
        self._say = say
        self._shown_at = 0.0
        self.request: Any = None  # an Approval message

    @property
    def once_read(self) -> Any:
        return self.request if time.monotonic() - self._shown_at >= READ_FIRST_S else None

    def follow(self, pending: list[Any], listed_plan: str) -> None:
        """The steps of `listed_plan` are on the screen already."""
        if self.request and any(_is_same(self.request, each) for each in pending):
            return
        self.request, self._shown_at = next(iter(pending), None), time.monotonic()
        if self.request and self.request.id != listed_plan:
            self._say(*_request_lines(self.request))


def _is_same(one: Any, other: Any) -> bool:
    return (one.id, one.parameters_json) == (other.id, other.parameters_json)


def _request_lines(request: Any) -> Iterator[str]:
    intent = intent_of(request)
    head = f"{intent.id} from {intent.source} awaits approval:"
    if intent.is_plan:
        yield from (f"{head} a plan", *plan_lines(intent.parameters))
    else:
        yield f"{head} {whole_call(intent.target_body, intent.tool, intent.parameters)}"
    if intent.rationale:
        yield f"   because: {intent.rationale}"
