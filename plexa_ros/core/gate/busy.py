"""When a body is busy. The gate, the rules brain and the body itself all ask here."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Call = TypeVar("_Call")


def call_in_the_way(
    needs_body: bool, open_calls: Iterable[_Call], holds_body: Callable[[_Call], bool]
) -> _Call | None:
    """A body runs one exclusive call at a time. A call of a `concurrent` tool is not exclusive.

    `needs_body` says whether the new call is exclusive, and `holds_body` whether an open one is.
    """
    return next(filter(holds_body, open_calls), None) if needs_body else None
