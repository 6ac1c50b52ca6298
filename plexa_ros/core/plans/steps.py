"""What a plan is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

PLAN = "plan"  # the tool of a plan's own intent, which has no body


@dataclass(frozen=True, slots=True)
class CallStep:
    target_body: str
    tool: str
    parameters: dict[str, Any] = field(default_factory=dict)
    repair: str = ""  # why the check on paper added this step


@dataclass(frozen=True, slots=True)
class Together:
    """Branches that run at the same time, each on bodies of its own."""

    branches: "tuple[tuple[Step, ...], ...]"


Step = CallStep | Together


@dataclass(frozen=True, slots=True)
class Plan:
    steps: tuple[Step, ...]
    finishes: bool = False  # the task ends if every step succeeds and none brings a finding
    answer: str = ""  # for the user, when it finishes


def calls_in(steps: Sequence[Step]) -> Iterator[CallStep]:
    for step in steps:
        if isinstance(step, Together):
            for branch in step.branches:
                yield from calls_in(branch)
        else:
            yield step


def as_data(steps: Sequence[Step]) -> list[dict[str, Any]]:
    """In the form that a reply may have. A step that was added also has `repair`."""
    return [
        {"together": [as_data(branch) for branch in step.branches]}
        if isinstance(step, Together)
        else {"target_body": step.target_body, "tool": step.tool, "parameters": step.parameters}
        | ({"repair": step.repair} if step.repair else {})
        for step in steps
    ]


def from_data(steps: Sequence[dict[str, Any]]) -> tuple[Step, ...]:
    """Undoes `as_data`. It checks nothing, so it is not for a model's reply."""
    return tuple(
        Together(tuple(map(from_data, step["together"])))
        if "together" in step
        else CallStep(**step)
        for step in steps
    )
