"""A plan in which the arguments that came from the task's words are slots."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from plexa_ros.core.errors import Rejection
from plexa_ros.core.intents import Decision
from plexa_ros.core.plans.steps import CallStep, Step, Together, calls_in
from plexa_ros.core.situation import Catalog
from plexa_ros.core.tools.tool import Tool
from plexa_ros.memory.routines.words import Value

Steps = tuple[Step, ...]


def tool_of(call: CallStep, catalog: Catalog) -> Tool:
    """Raises KeyError."""
    return catalog.bodies[call.target_body].tools[call.tool]


def steps_of(decision: Decision, catalog: Catalog) -> Steps:
    """With the defaults filled in, so that equal plans compare equal. Empty if not to be learned.

    That is so for a question to the user, and for a look: what follows depends on what came of it.
    """

    def completed(call: CallStep) -> dict[str, Any]:
        return dict(sorted(tool_of(call, catalog).check(call.parameters).items()))

    single = (CallStep(decision.target_body, decision.tool, decision.parameters),)
    steps = decision.plan.steps if decision.plan else single if decision.action == "call" else ()
    try:
        looks = any(tool_of(call, catalog).cameras for call in calls_in(steps))
        return () if looks else _with_parameters(steps, completed)
    except (KeyError, Rejection):
        return ()


def arguments_in(steps: Steps) -> list[tuple[str, Any]]:
    """Each plain value, however deep, with its role."""
    found: list[tuple[str, Any]] = []
    _with_arguments(steps, lambda role, value: found.append((role, value)))
    return found


class Template(NamedTuple):
    """The plan of one task, and the values that its words had."""

    steps: Steps
    values: Sequence[Value]

    def filled(self, values: Sequence[Any], constant: Callable[[Any], Any] = lambda x: x) -> Steps:
        def fill(_: str, argument: Any) -> Any:
            slot = self._slot_of(argument)
            return constant(argument) if slot is None else values[slot]

        return _with_arguments(self.steps, fill)

    def roles(self, slot: int) -> list[str]:
        return [role for role, each in arguments_in(self.steps) if self._slot_of(each) == slot]

    def later_role(self, marker: object) -> str:
        """For a text such as `{1}`, that slot's first role. "" if the first step has the slot."""
        slot = next((at for at in range(len(self.values)) if marker == f"{{{at}}}"), None)
        if slot is None or Template(self.steps[:1], self.values).roles(slot):
            return ""
        return next(iter(self.roles(slot)), "")

    def constants(self, catalog: Catalog) -> Iterator[Any]:
        """The arguments that the brain chose, since neither the words nor a default gave them."""

        def chosen(call: CallStep) -> dict[str, Any]:
            declared = tool_of(call, catalog).schema["properties"]
            given = call.parameters.items()
            return {key: it for key, it in given if declared.get(key, {}).get("default") != it}

        arguments = arguments_in(_with_parameters(self.steps, chosen))
        return (argument for _, argument in arguments if self._slot_of(argument) is None)

    def _slot_of(self, argument: Any) -> int | None:
        is_value = not isinstance(argument, bool) and argument in self.values
        return self.values.index(argument) if is_value else None


def _with_arguments(steps: Steps, change: Callable[[str, Any], Any]) -> Steps:
    def changed(role: str, item: Any) -> Any:
        if isinstance(item, dict):
            return {key: changed(f"{role}.{key}", inner) for key, inner in item.items()}
        if isinstance(item, list):
            return [changed(role, inner) for inner in item]
        return change(role, item)

    return _with_parameters(steps, lambda c: changed(f"{c.target_body}.{c.tool}", c.parameters))


def _with_parameters(steps: Steps, parameters_of: Callable[[CallStep], dict[str, Any]]) -> Steps:
    def changed(step: Step) -> Step:
        if isinstance(step, Together):
            return Together(tuple(tuple(map(changed, branch)) for branch in step.branches))
        assert isinstance(step, CallStep), "a brain's plan has no other kind of step"
        return replace(step, parameters=parameters_of(step))

    return tuple(map(changed, steps))
