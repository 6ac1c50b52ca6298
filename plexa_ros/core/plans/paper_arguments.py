"""The arguments with which a repair may call a tool. None is made up."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from plexa_ros.core.conditions.parser import Reference
from plexa_ros.core.plans.paper_call import UNKNOWN, PaperCall
from plexa_ros.core.plans.paper_state import PaperState, Place, overlaps
from plexa_ros.core.tools.model import StatePath
from plexa_ros.core.tools.tool import Tool


def parameter_sets(
    blank: PaperCall,
    tool: Tool,
    call: PaperCall,
    places: Sequence[Place],
    state: PaperState,
) -> Iterator[dict[str, Any]]:
    """Each value comes from the step's needs, the tool's choices, or the step's own parameters."""
    demanded: dict[str, list[Any]] = defaultdict(list)
    for name, value in _demands(blank, call, places, state):
        if value not in demanded[name]:
            demanded[name].append(value)
    declared = {name for *_, condition in blank.model.conditions() for name in condition.args}
    domains = {}
    for name, schema in tool.schema["properties"].items():
        choices = schema.get("enum") or ([True, False] if schema.get("type") == "boolean" else [])
        is_required = name in tool.schema.get("required", ())
        own = [call.args[name]] if name in call.args and name not in declared else []
        if name in demanded:
            domains[name] = demanded[name]
        elif name in declared and choices:
            domains[name] = choices
        elif is_required:  # with no value for it, the tool is not used
            domains[name] = choices if len(choices) == 1 else own
    for values in itertools.product(*domains.values()):
        yield dict(zip(domains, values, strict=True))


def _demands(
    blank: PaperCall, call: PaperCall, places: Sequence[Place], state: PaperState
) -> Iterator[tuple[str, Any]]:
    """The arguments with which a tool writes to the right place, and writes the right value."""

    def reaches(target: StatePath, place: Place) -> bool:
        state.meter.spend(0.2)
        return overlaps((blank.body_named(target.start[0]), *target.start[1:]), place)

    for target, place in itertools.product(blank.model.targets, places):
        if reaches(target, place):
            for node, key in zip(target.keys, place[len(target.start) :], strict=False):
                if name := _argument(node):
                    yield name, key
    for side, other in (pair for need in call.model.needs for pair in equated(need.tree)):
        where, value = call.place_of(side, state), call.value(other, state)
        for change in blank.model.changes if where and value is not UNKNOWN else ():
            name = _argument(change.value.tree) if change.value else ""
            if name and where in places and where and reaches(change.target, where):
                yield name, value


def equated(node: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    match node:
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            return [(left, right), (right, left)]
        case ast.BoolOp(values=sides):
            return [pair for side in sides for pair in equated(side)]
    return []


def _argument(node: ast.expr) -> str:
    match node:
        case Reference(path=("args", str() as name)):
            return name
    return ""
