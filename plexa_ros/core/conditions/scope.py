"""What a condition may look at, and how a part of it says that it has no value."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from plexa_ros.core.events import Event
from plexa_ros.core.places.site import NO_SITE, Site
from plexa_ros.core.situation import Reading, Situation


@dataclass(slots=True)
class Scope:
    """It stands for one instant, so each point in it is located only once."""

    points: dict[tuple[Any, ...], Any] = field(default_factory=dict, init=False, compare=False)
    args: Mapping[str, Any] = field(default_factory=dict)
    state: Mapping[str, Reading] = field(default_factory=dict)
    events: Sequence[Event] = ()
    goal: str = ""
    result: Mapping[str, Any] = field(default_factory=dict)
    site: Site = NO_SITE  # beside a tool's `args`, it is `site.for_tool(name)`

    @classmethod
    def of(cls, situation: Situation) -> "Scope":
        return cls(
            {}, situation.state, situation.events, situation.goal, {}, situation.catalog.site
        )


Evaluator = Callable[[Scope], Any]


class UndecidedError(Exception):
    """Carries the node that has no value, and the cause. Only `and`, `or` and `known` catch it."""


def blaming(node: ast.expr, compute: Evaluator) -> Evaluator:
    """An error makes the value unknown, and names the innermost node as the cause."""

    def evaluate(scope: Scope) -> Any:
        try:
            return compute(scope)
        except LookupError:
            raise UndecidedError(node, " is missing") from None
        except (TypeError, ValueError, ArithmeticError) as error:
            raise UndecidedError(node, f": {error}") from None

    return evaluate
