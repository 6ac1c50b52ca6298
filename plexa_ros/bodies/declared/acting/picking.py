"""The fields of a reply that a tool's `result_fields` keep."""

from collections.abc import Iterable
from typing import Any

from plexa_ros.bodies.declared import interfaces
from plexa_ros.spacefile import Location, MisplacedError

Picks = dict[str, "Picks"]  # by field name. An empty one keeps everything.


def read_picks(paths: Iterable[str], kind: Any, where: Location) -> Picks:
    """A path that passes through a list applies to each item. Raises MisplacedError."""
    picks: Picks = {}
    split = [path.strip().split(".") for path in paths]
    for index, names in enumerate(split):
        _check(names, kind, (*where, index))
        if not any(len(other) < len(names) and names[: len(other)] == other for other in split):
            level = picks
            for name in names:
                level = level.setdefault(name, {})
    return picks


def picked(value: Any, picks: Picks) -> Any:
    if not picks:
        return value
    if isinstance(value, list):
        return [picked(item, picks) for item in value]
    return {name: picked(getattr(value, name), inner) for name, inner in picks.items()}


def _check(names: list[str], kind: Any, where: Location) -> None:
    field_type = ""
    for name in names:
        if kind is None:
            raise MisplacedError(where, f"a {field_type} has no {name!r}")
        field_type = interfaces.field_type(kind, name, where)
        listed = interfaces.list_type(field_type)
        item = listed.item if listed else field_type
        kind = None if item in interfaces.TIMES else interfaces.message_class(item)
