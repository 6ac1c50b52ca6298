"""A routine is a plan with a name, which may also loop, wait and deal with a failure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.plans.steps import CallStep, Step, Together

ROUTINE = "routine"  # it stands in the place of a body, in `routine.NAME`


@dataclass(frozen=True, slots=True)
class RoutineArgument:
    """In a step's parameters, it stands for a parameter of the routine."""

    name: str


@dataclass(frozen=True, slots=True)
class Retry:
    call: CallStep
    retries: int
    after_s: float


@dataclass(frozen=True, slots=True)
class Repeat:
    steps: "tuple[RoutineStep, ...]"
    times: int | None
    until: Condition | None


@dataclass(frozen=True, slots=True)
class Wait:
    """With no condition it is a pause, and the end of its time is no failure."""

    seconds: float
    until: Condition | None = None


@dataclass(frozen=True, slots=True)
class Fork:
    """As `Together`, for branches that may hold any step of a routine."""

    branches: "tuple[tuple[RoutineStep, ...], ...]"


@dataclass(frozen=True, slots=True)
class OnFailure:
    steps: "tuple[RoutineStep, ...]"
    remedy: "tuple[RoutineStep, ...]"


RoutineStep = Step | Retry | Repeat | Wait | Fork | OnFailure


@dataclass(frozen=True, slots=True)
class Routine:
    description: str
    schema: dict[str, Any]  # of its parameters
    steps: tuple[RoutineStep, ...]

    @property
    def conditions(self) -> list[Condition]:
        waits = (step for step in walk(self.steps) if isinstance(step, (Repeat, Wait)))
        return [step.until for step in waits if step.until]


def walk(steps: Sequence[RoutineStep], *, with_remedies: bool = True) -> Iterator[RoutineStep]:
    """Each step, and those inside it."""
    for step in steps:
        yield step
        inner: Sequence[RoutineStep] = ()
        match step:
            case Together() | Fork():
                inner = [each for branch in step.branches for each in branch]
            case Retry():
                inner = [step.call]
            case Repeat():
                inner = step.steps
            case OnFailure():
                inner = step.steps + step.remedy * with_remedies
        yield from walk(inner, with_remedies=with_remedies)


def calls_of(steps: Sequence[RoutineStep], *, with_remedies: bool = True) -> list[CallStep]:
    return [each for each in walk(steps, with_remedies=with_remedies) if isinstance(each, CallStep)]


def filled(step: CallStep, arguments: Mapping[str, Any]) -> CallStep:
    """An argument that was not given is left out."""
    return replace(step, parameters=_filled(step.parameters, arguments))


def _filled(value: Any, arguments: Mapping[str, Any]) -> Any:
    def is_given(inner: Any) -> bool:
        return not isinstance(inner, RoutineArgument) or inner.name in arguments

    if isinstance(value, dict):
        return {key: _filled(inner, arguments) for key, inner in value.items() if is_given(inner)}
    if isinstance(value, list):
        return [_filled(inner, arguments) for inner in value if is_given(inner)]
    return arguments[value.name] if isinstance(value, RoutineArgument) else value


def as_plain_steps(
    steps: Sequence[RoutineStep], arguments: Mapping[str, Any]
) -> tuple[Step, ...] | None:
    """What runs if all goes well, or None if that depends on a loop or a wait."""
    if any(isinstance(step, (Repeat, Wait)) for step in walk(steps, with_remedies=False)):
        return None
    return tuple(_plain(steps, arguments))


def _plain(steps: Sequence[RoutineStep], arguments: Mapping[str, Any]) -> Iterator[Step]:
    for step in steps:
        match step:
            case CallStep():
                yield filled(step, arguments)
            case Retry():
                yield filled(step.call, arguments)
            case Together() | Fork():
                yield Together(tuple(tuple(_plain(each, arguments)) for each in step.branches))
            case OnFailure():
                yield from _plain(step.steps, arguments)
