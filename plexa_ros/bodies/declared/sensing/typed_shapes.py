"""The shape of each state field of a declared body, as its ROS type gives it."""

import re

from plexa_ros.bodies.declared import interfaces
from plexa_ros.core.conditions.shapes import (
    BOOLEAN,
    LIST,
    MAPPING,
    NUMBER,
    TEXT,
    Shape,
    record,
)
from plexa_ros.spacefile.declared_body import DeclaredBodySpec, StateSpec
from plexa_ros.spacefile.state_shapes import reduced_shape


def typed_state_shapes(spec: DeclaredBodySpec) -> dict[str, Shape]:
    """For a body that has been built, so that its types and field paths are known to exist."""
    return {name: reduced_shape(source) or _typed(source) for name, source in spec.state.items()}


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
