"""Refuses a case that could pass for the wrong reason. Each fault is a MisplacedError."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from plexa_ros.cli.evaluation.written import States, require_known
from plexa_ros.cli.testing.case_file import GateCase
from plexa_ros.cli.testing.guards import NEEDS, PARAMETER
from plexa_ros.cli.testing.rig import GateRig
from plexa_ros.core.conditions.shapes import ANYTHING, Shape, observed
from plexa_ros.core.errors import ConfigError, MisplacedError, Rejection
from plexa_ros.core.spelling import resembles
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.tools.validation import validated
from plexa_ros.spacefile import Location


def check_case(case: GateCase, usual: States, rig: GateRig) -> None:
    with _at("tool"):
        schema = rig.tool(case.tool).schema
        for step in sorted(rig.tools_called(case.tool)):
            rig.tool(step)
    properties = schema.get("properties", {})
    for name, value in case.parameters.items():
        with _at("parameters", name):
            if schema.get("additionalProperties") is False:
                require_known(f"parameter of {case.tool} named", name, properties)
            if value is not None and (kind := properties.get(name, {}).get("type")):
                validated({"type": kind}, value, name)
    check_state(case.state, rig)
    for at, name in enumerate(case.stale):
        body, _, field = name.partition(".")
        if not any(field in state.get(body, ()) for state in (usual, case.state)):
            given = [f"{b}.{f}" for state in (usual, case.state) for b in state for f in state[b]]
            cause = f"{name} has no value in `state`{did_you_mean(name, given)}"
            raise MisplacedError(("stale", at), cause)
    for at, call in enumerate(case.earlier):
        with _at("earlier", at, "tool"):
            rig.tool(call.tool)
    if case.expect != "allowed":
        _check_cause(case, properties, rig)


def check_state(state: States, rig: GateRig) -> None:
    """A body that declares no state has the fields that conditions read. No other can matter."""
    for body, values in state.items():
        with _at("state", body):
            require_known("body", body, {*rig.space.bodies, *rig.bodies, *rig.read_state})
        read, declared = rig.read_state.get(body, {}), rig.declared_state.get(body)
        for field, value in values.items():
            location = ("state", body, field)
            if declared is None and field not in read:
                hint = did_you_mean(field, read) or ", so it cannot change a verdict"
                raise MisplacedError(location, f"no condition reads this field{hint}")
            if declared is not None:
                with _at(*location):
                    require_known(f"state field of {body} named", field, declared)
            shape = declared[field] if declared else ANYTHING
            _check_value(value, shape, read.get(field, {}), location)


def _check_value(value: Any, shape: Shape, read: Mapping[Any, Any], location: Location) -> None:
    if value is not None and not observed(value).kinds & shape.kinds:
        raise MisplacedError(location, f"must be a {' or a '.join(sorted(shape.kinds))}")
    if not isinstance(value, dict | list):
        return
    entries = value if isinstance(value, dict) else dict(enumerate(value))
    lacking = [key for key in read if isinstance(key, str) and key not in entries]
    for key, inner in entries.items():
        if inner is None and isinstance(key, str) and key.isdigit():
            raise MisplacedError((*location, key), "write a number with a point, not a comma")
        meant = (name for name in lacking if key not in read and resembles(str(key), name))
        if (part := shape.at(key)) is None:
            hint = did_you_mean(str(key), shape.keys) or f"; it has {', '.join(shape.keys)}"
            raise MisplacedError((*location, key), f"the field has no such key{hint}")
        if key not in shape.keys and (name := next(meant, "")):
            cause = f"a condition reads {name!r}: correct this key, or add `{name}: null`"
            raise MisplacedError((*location, key), cause)
        _check_value(inner, part, read.get(key, {}), (*location, key))


def _check_cause(case: GateCase, parameters: Collection[str], rig: GateRig) -> None:
    tools = rig.tools_called(case.tool)
    guards = (guard for guard in rig.guards.all if guard.verdict == case.expect)
    causes = [guard.name for guard in guards if any(map(guard.covers, tools))]
    if case.expect == "refused":
        causes += [PARAMETER + name for name in parameters]
        causes += [NEEDS] if len(tools) > 1 else []
    if case.by in causes:
        return
    problem = f"{case.tool} cannot be {case.expect} by {case.by!r}"
    if not case.by:
        problem = f"add `by`, to say what {case.tool} is {case.expect} by"
    choices = f"; write one of: {', '.join(causes)}" if causes else "; no rule does that"
    raise MisplacedError(("by",), problem + (did_you_mean(case.by, causes) or choices))


@contextmanager
def _at(*location: str | int) -> Iterator[None]:
    try:
        yield
    except (ConfigError, Rejection) as error:
        raise MisplacedError(location, str(error)) from None
