"""The routines of a Space, and the body that they appear as."""

from collections.abc import Iterator, Mapping, Sequence

from plexa_ros.core.errors import Rejection
from plexa_ros.core.jsontext import dump
from plexa_ros.core.plans.routines import (
    ROUTINE,
    Routine,
    RoutineStep,
    as_plain_steps,
    calls_of,
    filled,
)
from plexa_ros.core.plans.steps import CallStep, Step
from plexa_ros.core.tools.tool import parse_tools


class RoutineBook:
    def __init__(self, routines: Mapping[str, Routine]) -> None:
        """No routine may call itself. Raises DataError if they are past a body's limits."""
        self.routines = dict(routines)
        declared = {
            name: {"description": each.description, "parameters": each.schema, "concurrent": True}
            for name, each in self.routines.items()
        }
        self.tools_json = dump(declared)
        self.tools, self.unavailable_tools = parse_tools(self.tools_json)

    def has_body(self, body: str) -> bool:
        """With no routines, the name is free for a real body."""
        return body == ROUTINE and bool(self.routines)

    def called_by(self, step: CallStep) -> Routine | None:
        return self.routines.get(step.tool) if step.target_body == ROUTINE else None

    def bodies_of(self, steps: Sequence[RoutineStep]) -> frozenset[str]:
        """The real ones, also those of the routines that the steps call."""
        bodies: set[str] = set()
        for step in calls_of(steps):
            routine = self.called_by(step)
            bodies |= self.bodies_of(routine.steps) if routine else {step.target_body}
        return frozenset(bodies)

    def plain_steps(self, call: CallStep) -> tuple[Step, ...] | None:
        """None if the call is not of a routine, or if that has a loop or a wait."""
        routine = self.called_by(call)
        return as_plain_steps(routine.steps, self._arguments(call)) if routine else None

    def calls_inside(self, call: CallStep) -> Iterator[CallStep]:
        """Every call that it could lead to. Raises Rejection if a routine's arguments are wrong."""
        if routine := self.called_by(call):
            arguments = self._arguments(call)
            for step in calls_of(routine.steps):
                yield (inner := filled(step, arguments))
                yield from self.calls_inside(inner)

    def _arguments(self, call: CallStep) -> dict[str, object]:
        try:
            return self.tools[call.tool].check(call.parameters)
        except Rejection as rejection:
            raise Rejection(rejection.reason, f"{ROUTINE}.{call.tool}: {rejection}") from None
