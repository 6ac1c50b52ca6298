"""The shape of each state field of a declared body, against which conditions are checked."""

import re

from plexa_ros.bodies.declared import interfaces
from plexa_ros.bodies.declared.spec import DeclaredBodySpec, StateSpec
from plexa_ros.bodies.declared.spec_parts import MisplacedError
from plexa_ros.core.conditions import ResultCondition
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.flaws import refuse_flaws
from plexa_ros.core.foregone import refuse_foregone
from plexa_ros.core.shapes import (
    ANYTHING,
    BOOLEAN,
    LIST,
    MAPPING,
    NUMBER,
    TEXT,
    Shape,
    of_schema,
    record,
)


def state_shapes(spec: DeclaredBodySpec) -> dict[str, Shape]:
    """As far as the file tells them. It imports no ROS type, which the Space may not have."""
    return {name: _reduced(source) or ANYTHING for name, source in spec.state.items()}


def typed_state_shapes(spec: DeclaredBodySpec) -> dict[str, Shape]:
    """For a body that has been built, so that its types and field paths are known to exist."""
    return {name: _reduced(source) or _typed(source) for name, source in spec.state.items()}


def check_own_conditions(spec: DeclaredBodySpec, shapes: dict[str, Shape]) -> None:
    """Refuses an event that can never be raised, and a requirement that can never fail."""
    state = record(shapes)
    verdicts = [
        (("tools", name, key), condition)
        for name, each in spec.tools.items()
        for key in ("success_when", "abort_is_success_when")
        if (condition := getattr(each, key))
    ]
    for location, condition in [*spec.conditions(), *verdicts]:
        tool = spec.tools[str(location[1])] if location[0] == "tools" else None
        args = of_schema(tool.parameter_schema) if tool else ANYTHING
        try:
            refuse_flaws(condition, args, lambda _: state)
            if not isinstance(condition, ResultCondition):  # `success_when: true` has a use
                refuse_foregone(condition, harmless=tool is not None)
        except ConfigError as error:
            raise MisplacedError(location, str(error)) from None


def _reduced(source: StateSpec) -> Shape | None:
    if source.tf or source.reduce == "pose":
        return record(dict.fromkeys(("x", "y", "yaw"), NUMBER))
    if source.arcs and not source.arc_deg:
        return record(dict.fromkeys(source.arcs, NUMBER))
    if source.reduce == "joints":
        named = record(dict.fromkeys(source.joints, NUMBER))
        return named if source.joints else Shape(MAPPING.kinds, item=NUMBER)
    return NUMBER if source.reduce or source.reads_rays else None


def _typed(source: StateSpec) -> Shape:
    found = source.type.replace("/msg/", "/")
    for step in re.findall(r"[^.\[\]]+", source.field):
        listed = interfaces.list_type(found)
        found = (
            listed.item if listed else interfaces.fields_of(interfaces.message_class(found))[step]
        )
    return _of_type(found)


def _of_type(field_type: str) -> Shape:
    """As `summary.summarized` gives it."""
    if listed := interfaces.list_type(field_type):
        summary = dict.fromkeys(("length", "min", "max"), NUMBER) | {"first": LIST}
        kinds = LIST.kinds | MAPPING.kinds  # a long list is summarized
        return Shape(kinds, keys=summary, is_closed=True, item=_of_type(listed.item))
    if field_type == interfaces.HEADER:
        return record({"frame_id": TEXT})
    kind = interfaces.message_class(field_type)
    if kind is not None and field_type not in interfaces.TIMES:
        return record({key: _of_type(inner) for key, inner in interfaces.fields_of(kind).items()})
    if field_type == "boolean":
        return BOOLEAN
    return TEXT if field_type.startswith(("string", "wstring")) else NUMBER
