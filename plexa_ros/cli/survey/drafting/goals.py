"""Opens a goal, a request or a message into parameters, and a template that uses them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from plexa_ros.bodies.declared import interfaces
from plexa_ros.cli.survey.drafting.entries import unique_name

_MOST_PARAMETERS = 8
_ROBOT_FIELDS = ("robot", "robot_name")
_PARTS = {"position", "orientation", "pose", "point", "header"}  # these add nothing to a name


class _Leaf(NamedTuple):
    path: tuple[str, ...]
    schema: dict[str, Any] | None  # None if no parameter can hold it


@dataclass
class OpenedGoal:
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    template: dict[str, Any] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def names_a_robot(kind: Any) -> bool:
    return any(map(_is_robot, _leaves(kind, ())))


def opened(kind: Any, robot: str = "") -> OpenedGoal:
    """`robot` fills a field that says which robot is meant."""
    leaves = list(_leaves(kind, ()))
    fixed = [leaf for leaf in leaves if robot and _is_robot(leaf)]
    offered = {leaf.path: leaf.schema for leaf in leaves if leaf.schema and leaf not in fixed}
    texts = [path for path, schema in offered.items() if schema["type"] == "string"]
    words = [path for path in texts if path[-1] != "frame_id"]
    if len(offered) > _MOST_PARAMETERS and len(words) > 1:
        # Such a goal holds several kinds of command, and each uses only a few of its fields.
        offered = {path: {"type": "string", "required": False} for path in words}
    goal = OpenedGoal()
    names = _short_names(list(offered))
    for leaf in leaves:
        if leaf.path in offered:
            goal.parameters[names[leaf.path]] = offered[leaf.path]
        elif leaf not in fixed:
            goal.left_out.append(".".join(leaf.path))
            continue
        inner = goal.template
        for key in leaf.path[:-1]:
            inner = inner.setdefault(key, {})
        inner[leaf.path[-1]] = robot if leaf in fixed else f"${names[leaf.path]}"
    return goal


def _is_robot(leaf: _Leaf) -> bool:
    return leaf.path[-1] in _ROBOT_FIELDS and leaf.schema == {"type": "string"}


def _short_names(paths: list[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    ends, taken = [path[-1] for path in paths], {"now"}
    names = {}
    for path in paths:
        outer = [key for key in path[:-1] if key not in _PARTS] if ends.count(path[-1]) > 1 else []
        names[path] = unique_name("_".join([*outer, path[-1]]), taken)
    return names


def _leaves(kind: Any, path: tuple[str, ...]) -> Iterator[_Leaf]:
    defaults = kind()
    for key, field_type in interfaces.fields_of(kind).items():
        here = (*path, key)
        if field_type == interfaces.HEADER:
            if interfaces.type_name(kind).startswith("geometry_msgs/"):
                yield _Leaf((*here, "frame_id"), {"type": "string"})
        elif field_type == interfaces.QUATERNION:
            yield _Leaf((*here, "yaw"), {"type": "number", "min": -3.15, "max": 3.15})
        elif field_type == "builtin_interfaces/Duration":
            yield _Leaf(here, {"type": "number", "min": 0, "max": 10, "description": "s"})
        elif field_type in interfaces.TIMES:
            yield _Leaf(here, None)
        elif inner := interfaces.message_class(field_type):
            yield from _leaves(inner, here)
        elif listed := interfaces.list_type(field_type):
            yield _Leaf(here, _array(listed))
        else:
            # A value that the type itself chooses is a setting, which the brain need not change.
            yield _Leaf(here, None if getattr(defaults, key) else _scalar(field_type))


def _array(listed: interfaces.ListType) -> dict[str, Any] | None:
    if not (items := _scalar(listed.item)):
        return None
    sizes = {"minItems": listed.least, "maxItems": listed.most}
    return {"type": "array", "items": items} | {key: n for key, n in sizes.items() if n}


def _scalar(field_type: str) -> dict[str, Any] | None:
    if interfaces.is_number(field_type):
        kind = "integer" if "int" in field_type else "number"
        return {"type": kind, "min": 0 if field_type.startswith("u") else -1, "max": 1}
    return {"type": field_type} if field_type in ("string", "boolean") else None
