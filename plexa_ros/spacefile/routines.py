"""The `routines` of a space file."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.conditions.flaws import refuse_flaws
from plexa_ros.core.conditions.shapes import of_schema
from plexa_ros.core.errors import ConfigError, DataError
from plexa_ros.core.jsontext import dump, load
from plexa_ros.core.names import checked_body_name
from plexa_ros.core.plans.limits import MAX_ROUTINE_DEPTH, MAX_ROUTINE_STEPS, MIN_ROUND_S
from plexa_ros.core.plans.routine_book import RoutineBook
from plexa_ros.core.plans.routines import (
    ROUTINE,
    Fork,
    OnFailure,
    Repeat,
    Retry,
    Routine,
    RoutineArgument,
    RoutineStep,
    Wait,
)
from plexa_ros.core.plans.steps import CallStep
from plexa_ros.core.settings import Section, Settings, checked
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.tools.tool import MAX_TIMEOUT_S, checked_tool_name
from plexa_ros.spacefile.declared_tool import parameters_schema, placeholders_in
from plexa_ros.spacefile.value_types import (
    Description,
    FieldName,
    Location,
    MisplacedError,
    OrEmpty,
    placeholder,
)

_KINDS = {
    "tool": ("parameters", "retries", "retry_after_s"),
    "repeat": ("until", "times"),
    "wait_until": ("timeout_s",),
    "wait_s": (),
    "together": (),
}


def _checked_call_name(name: str) -> str:
    body, dot, tool = name.partition(".")
    if not dot:
        raise ConfigError(f"{name!r} names no tool: write body.tool")
    return f"{checked_body_name(body)}.{checked_tool_name(tool)}"


def _listed(given: Any) -> Any:
    """A single step is checked here, so that the place of its fault has no list index."""
    return [StepSpec.model_validate(given)] if isinstance(given, dict) else given


def _not_empty(steps: tuple[Any, ...]) -> tuple[Any, ...]:
    if not steps:
        raise ConfigError("needs at least one step")
    return steps


RoutineName = Annotated[str, AfterValidator(checked_tool_name)]
Seconds = Annotated[float, Field(gt=0, le=MAX_TIMEOUT_S)]
Steps = Annotated[tuple["StepSpec", ...], BeforeValidator(_listed), AfterValidator(_not_empty)]


class StepSpec(Section):
    tool: Annotated[str, AfterValidator(_checked_call_name)] = ""
    parameters: Annotated[dict[str, Any], OrEmpty] = {}
    retries: int = Field(0, ge=0, le=100)
    retry_after_s: float = Field(1, ge=MIN_ROUND_S, le=MAX_TIMEOUT_S)
    repeat: Steps = ()
    until: Condition | None = None
    times: int = Field(0, ge=1)
    wait_until: Condition | None = None
    timeout_s: Seconds = 120
    wait_s: Seconds = 0
    together: tuple[Steps, ...] = ()
    on_failure: Steps = ()

    def compiled(self) -> RoutineStep:
        step = self._compiled_alone()
        return OnFailure((step,), _compiled(self.on_failure)) if self.on_failure else step

    def _compiled_alone(self) -> RoutineStep:
        if self.tool:
            body, _, tool = self.tool.partition(".")
            call = CallStep(body, tool, _with_arguments(self.parameters))
            return Retry(call, self.retries, self.retry_after_s) if self.retries else call
        if self.repeat:
            return Repeat(_compiled(self.repeat), self.times or None, self.until)
        if self.together:
            return Fork(tuple(map(_compiled, self.together)))
        return Wait(self.timeout_s, self.wait_until) if self.wait_until else Wait(self.wait_s)

    @model_validator(mode="after")
    def _does_one_thing(self) -> "StepSpec":
        kinds = [kind for kind in _KINDS if getattr(self, kind)]
        if len(kinds) != 1:
            raise ConfigError(f"a step needs exactly one of {', '.join(f'`{k}`' for k in _KINDS)}")
        for key in sorted(self.model_fields_set - {kinds[0], *_KINDS[kinds[0]], "on_failure"}):
            owner = next((kind for kind, keys in _KINDS.items() if key in keys), None)
            cause = f"belongs to a step with `{owner}`" if owner else "needs a step of its own"
            raise MisplacedError((key,), cause)
        try:
            load(dump(self.parameters), "it")
        except DataError as error:
            raise MisplacedError(("parameters",), str(error)) from None
        return self


class RoutineSpec(Section):
    description: Description = ""
    parameters: Annotated[dict[FieldName, dict[str, Any]], OrEmpty] = {}
    steps: Steps
    on_failure: Steps = ()

    @cached_property
    def parameter_schema(self) -> dict[str, Any]:
        return parameters_schema(self.parameters)

    def compiled(self) -> Routine:
        steps = _compiled(self.steps)
        if self.on_failure:
            steps = (OnFailure(steps, _compiled(self.on_failure)),)
        return Routine(self.description, self.parameter_schema, steps)

    def located_steps(self) -> Iterator[tuple[Location, int, StepSpec]]:
        """Each step, with its place and its depth."""
        yield from _located(self.steps, ("steps",), 1)
        yield from _located(self.on_failure, ("on_failure",), 1)

    @model_validator(mode="after")
    def _reads_only_what_exists(self) -> "RoutineSpec":
        known = self.parameter_schema["properties"]
        for name in (name for name, given in self.parameters.items() if "values" in given):
            cause = "a routine passes its parameters on as they are, so write `enum: [a, b]`"
            raise MisplacedError(("parameters", name, "values"), cause)
        for location, _, step in self.located_steps():
            for place, name in placeholders_in(step.parameters, (*location, "parameters")):
                if name not in known:
                    cause = f"there is no parameter {name!r}{did_you_mean(name, known)}"
                    raise MisplacedError(place, cause)
            try:
                _with_arguments(step.parameters)
                if condition := step.until or step.wait_until:
                    self._check_condition(condition)
            except ConfigError as error:
                raise MisplacedError(location, str(error)) from None
        return self

    def _check_condition(self, condition: Condition) -> None:
        if condition.events:
            raise ConfigError(
                "a routine cannot use `events`, because an event is gone once a decision has dealt "
                "with it. Use `state` instead."
            )
        refuse_flaws(condition, of_schema(self.parameter_schema))


class _Routines(Section):
    routines: dict[RoutineName, RoutineSpec]


def with_routines(settings: Settings, given: Any) -> Settings:
    """A copy. `given` is as the `routines` of a space file. Raises ConfigError."""
    specs = checked(_Routines, {"routines": given}).routines
    copy = settings.model_copy()
    try:
        copy._routines = compiled_routines(specs)
    except MisplacedError as error:
        raise ConfigError(f"{'.'.join(map(str, error.location))}: {error}") from None
    return copy


def compiled_routines(
    specs: Mapping[str, RoutineSpec], bodies: Collection[str] = ()
) -> dict[str, Routine]:
    """Raises MisplacedError."""
    if specs and ROUTINE in bodies:
        raise MisplacedError(("bodies", ROUTINE), "the routines take this name: rename the body")
    for name in specs:
        _count_steps(specs, (name,), 0)
    try:
        book = RoutineBook({name: spec.compiled() for name, spec in specs.items()})
    except DataError as error:
        raise MisplacedError(
            ("routines",), str(error).replace("tools_json", "this section")
        ) from None
    for name, why in book.unavailable_tools.items():
        raise MisplacedError(("routines", name), why)
    return book.routines


def _count_steps(specs: Mapping[str, RoutineSpec], callers: tuple[str, ...], above: int) -> int:
    """Of the last of `callers`, with those of the routines that it calls. It checks the limits."""
    count = 0
    for location, depth, step in specs[callers[-1]].located_steps():
        place = ("routines", callers[-1], *location)
        if above + depth > MAX_ROUTINE_DEPTH:
            cause = f"steps and routines may be nested only {MAX_ROUTINE_DEPTH} deep"
            raise MisplacedError(place, cause)
        body, _, called = step.tool.partition(".")
        if body == ROUTINE and called not in specs:
            cause = f"there is no routine {called!r}{did_you_mean(called, specs)}"
            raise MisplacedError((*place, "tool"), cause)
        if body == ROUTINE and called in callers:
            cause = (
                f"a routine cannot call itself ({' -> '.join((*callers, called))}); use `repeat`"
            )
            raise MisplacedError((*place, "tool"), cause)
        count += 1 + (body == ROUTINE and _count_steps(specs, (*callers, called), above + depth))
        if count > MAX_ROUTINE_STEPS:
            cause = f"has more than {MAX_ROUTINE_STEPS} steps, with the routines that it calls"
            raise MisplacedError(place[:2], cause)
    return count


def _located(
    steps: Sequence[StepSpec], location: Location, depth: int
) -> Iterator[tuple[Location, int, StepSpec]]:
    for index, step in enumerate(steps):
        here = (*location, index)
        yield here, depth, step
        yield from _located(step.repeat, (*here, "repeat"), depth + 1)
        yield from _located(step.on_failure, (*here, "on_failure"), depth + 1)
        for number, branch in enumerate(step.together):
            yield from _located(branch, (*here, "together", number), depth + 1)


def _compiled(steps: Sequence[StepSpec]) -> tuple[RoutineStep, ...]:
    return tuple(step.compiled() for step in steps)


def _with_arguments(template: Any) -> Any:
    if isinstance(template, dict):
        return {key: _with_arguments(inner) for key, inner in template.items()}
    if isinstance(template, list):
        return [_with_arguments(inner) for inner in template]
    if found := placeholder(template):
        if found.keys:
            raise ConfigError(f"a routine's parameter has no fields, so write ${found.name}")
        return RoutineArgument(found.name)
    return template.replace("$$", "$") if isinstance(template, str) else template
