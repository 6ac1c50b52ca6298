"""Fills a ROS message from a template. An argument is only ever a value, never a template."""

import math
import re
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

from plexa_ros.bodies.declared import interfaces
from plexa_ros.core.conditions.operations import item
from plexa_ros.core.errors import Rejection
from plexa_ros.core.jsontext import dump
from plexa_ros.core.tools.validation import validated
from plexa_ros.spacefile import JSON_KEY, Location, MisplacedError, placeholder

_LEFT_OUT = object()
_ANGLES = ("roll", "pitch", "yaw")
_FLOAT32_MAX = 3.4e38
# With no stamp, a controller counts from the message's arrival, so no two clocks need agree.
_UNSTAMPED = ("trajectory_msgs/", "geometry_msgs/TwistStamped")


def filled(
    kind: Any, template: Any, arguments: Mapping[str, Any], now_s: float, location: Location = ()
) -> Any:
    """Raises MisplacedError at the key that does not fit."""
    return _Filler(arguments, now_s).message(kind, template, location, False)


def looked_up(text: Any, arguments: Mapping[str, Any], location: Location) -> Any:
    """What a placeholder stands for; any other value as it is."""
    found = placeholder(text)
    if found is None:
        return text.replace("$$", "$") if isinstance(text, str) else text
    if found.name not in arguments:
        return _LEFT_OUT
    value = arguments[found.name]
    for key in found.keys:
        try:
            value = item(value, int(key) if isinstance(value, list) and key.isdecimal() else key)
        except LookupError:
            raise MisplacedError(location, f"{text}: {reprlib.repr(value)} has no {key}") from None
    return value


def trial_arguments(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each parameter at its extremes and choices, so that a misfit is found at load."""
    trials = {name: _trial_values(part) for name, part in schema["properties"].items()}
    usual = {name: values[0] for name, values in trials.items()}
    yield usual
    for name, values in trials.items():
        yield from (usual | {name: value} for value in values[1:])
        if name not in schema.get("required", ()) and "default" not in schema["properties"][name]:
            yield {other: value for other, value in usual.items() if other != name}


def _trial_values(schema: dict[str, Any]) -> list[Any]:
    if "enum" in schema or "const" in schema:
        return list(schema.get("enum") or [schema["const"]])
    ends = ("minimum", "maximum", "default")
    given = [schema[key] for key in ends if key in schema]
    match schema.get("type"):
        case "number":
            return [*given, 0.5]
        case "integer":
            return given or [1]
        case "boolean":
            return [True]
        case "array":
            items = schema.get("items")
            values = _trial_values(items) if isinstance(items, dict) else [1]
            return [[value] * int(schema.get("minItems", 1)) for value in values]
    return ["a"]


class _Filler:
    def __init__(self, arguments: Mapping[str, Any], now_s: float) -> None:
        self._arguments = {**arguments, "now": now_s}

    def message(self, kind: Any, given: Any, where: Location, is_data: bool) -> Any:
        name, fields = interfaces.type_name(kind), interfaces.fields_of(kind)
        if name in interfaces.TIMES and not isinstance(given, dict):
            seconds = _primitive("double", given, where)
            whole, nanoseconds = divmod(round(min(max(seconds, -1e10), 1e10) * 1e9), 10**9)
            given = {"sec": whole, "nanosec": nanoseconds}
        if not isinstance(given, dict):
            raise MisplacedError(where, f"must be a mapping with the fields of {name}")
        if name == interfaces.QUATERNION and given.keys() & _ANGLES:
            given = self._quaternion(given, where, is_data)
        values = {}
        for key, inner in given.items():
            place = where if is_data else (*where, key)
            value = self._value(interfaces.field_type(kind, key, place), inner, place, is_data)
            if value is not _LEFT_OUT:
                values[key] = value
        message = kind(**values)
        if fields.get("header") == interfaces.HEADER and not name.startswith(_UNSTAMPED):
            header = given.get("header")
            if not (isinstance(header, dict) and "stamp" in header):
                message.header.stamp = self._value(interfaces.TIMES[0], "$now", where, False)
        return message

    def _value(self, field_type: str, given: Any, where: Location, is_data: bool) -> Any:
        if not is_data and isinstance(given, dict) and given.keys() == {JSON_KEY}:
            given = self._data(given[JSON_KEY], (*where, JSON_KEY))
            given, is_data = given if given is _LEFT_OUT else dump(given), True
        if not is_data:
            is_data = placeholder(given) is not None
            given = looked_up(given, self._arguments, where)
        if given is _LEFT_OUT:
            return given
        if kind := interfaces.message_class(field_type):
            return self.message(kind, {} if given is None else given, where, is_data)
        if (listed := interfaces.list_type(field_type)) is None:
            return _primitive(field_type, given, where)
        most = math.inf if listed.most is None else listed.most
        if not isinstance(given, list) or not listed.least <= len(given) <= most:
            raise MisplacedError(where, f"must be a list that fits {field_type}")
        values = [
            self._value(listed.item, inner, where if is_data else (*where, index), is_data)
            for index, inner in enumerate(given)
        ]
        return _complete(values, where)

    def _data(self, given: Any, where: Location) -> Any:
        """Plain data with its placeholders filled in."""
        if isinstance(given, dict):
            values = {key: self._data(inner, (*where, key)) for key, inner in given.items()}
            return {key: value for key, value in values.items() if value is not _LEFT_OUT}
        if isinstance(given, list):
            return _complete([self._data(v, (*where, i)) for i, v in enumerate(given)], where)
        return looked_up(given, self._arguments, where)

    def _quaternion(
        self, given: dict[str, Any], where: Location, is_data: bool
    ) -> dict[str, float]:
        if given.keys() - _ANGLES:
            raise MisplacedError(where, "give either roll, pitch and yaw, or x, y, z and w")
        angles = [self._value("double", given.get(a, 0), (*where, a), is_data) for a in _ANGLES]
        halves = [0 if angle is _LEFT_OUT else angle / 2 for angle in angles]
        (sr, sp, sy), (cr, cp, cy) = map(math.sin, halves), map(math.cos, halves)
        return {
            "x": sr * cp * cy - cr * sp * sy,
            "y": cr * sp * cy + sr * cp * sy,
            "z": cr * cp * sy - sr * sp * cy,
            "w": cr * cp * cy + sr * sp * sy,
        }


def _complete(values: list[Any], where: Location) -> list[Any]:
    if any(value is _LEFT_OUT for value in values):
        raise MisplacedError(where, "a parameter in a list must be required or have a default")
    return values


def _primitive(field_type: str, value: Any, where: Location) -> Any:
    """rclpy may wrap a number that is out of range, or abort on a wrong type."""
    try:
        value = validated(_schema_of(field_type), value, f"a {field_type} field")
    except Rejection as rejection:
        raise MisplacedError(where, rejection.detail) from None
    if field_type == "octet":
        return bytes([value])
    if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
        raise MisplacedError(where, "a ROS string cannot hold a NUL or half a surrogate pair")
    return float(value) if field_type in ("float", "double") else value


def _schema_of(field_type: str) -> dict[str, Any]:
    if field_type == "boolean":
        return {"type": "boolean"}
    if found := re.fullmatch(r"w?string(?:<=?(\d+)>?)?", field_type):
        return {"type": "string", "maxLength": int(found[1] or 10**6)}
    if found := re.fullmatch(r"(u?)int(\d+)", "uint8" if field_type == "octet" else field_type):
        size = 2 ** int(found[2])
        least = 0 if found[1] else -size // 2
        return {"type": "integer", "minimum": least, "maximum": least + size - 1}
    if field_type == "float":
        return {"type": "number", "minimum": -_FLOAT32_MAX, "maximum": _FLOAT32_MAX}
    return {"type": "number"}
