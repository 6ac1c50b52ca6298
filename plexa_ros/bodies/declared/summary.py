"""Any ROS value as plain data of a bounded size. Whatever is cut says so."""

from array import array
from typing import Any

import numpy as np

from plexa_ros.bodies.declared import interfaces
from plexa_ros.core.jsontext import dump

MAX_ITEMS = 16
MAX_TEXT_CHARS = 200
MAX_VALUES = 200
MAX_RESULT_CHARS = 200_000  # of JSON. It leaves room for summaries within a result's own limit.


def rounded(number: float) -> float:
    """Drops the noise that a float32 gains as a double, and leaves a true double alone."""
    if isinstance(number, float) and abs(number) < 3e38:
        single = np.float32(number)
        if single.item() == number:
            return float(str(single))
    return number


def summarized(value: Any) -> Any:
    return _Summary().of(value)


def whole(value: Any) -> Any:
    """The same shape with nothing cut."""
    if (fields := _fields(value)) is not None:
        return {key: whole(inner) for key, inner in fields.items()}
    if isinstance(value, (list, array, np.ndarray)):
        return [whole(item) for item in value]
    return value if isinstance(value, str) else summarized(value)


def whole_if_it_fits(value: Any) -> Any:
    """Only a field that does not fit is summarized, so a map does not cost the text beside it."""
    room, summary = MAX_RESULT_CHARS, _Summary()

    def fitted(part: Any) -> Any:
        nonlocal room
        if _least_chars(part, room) <= room:
            plain = whole(part)
            if (chars := len(dump(plain))) <= room:
                room -= chars
                return plain
        if (fields := _fields(part)) is None:
            return summary.of(part)
        smallest_first = sorted(fields, key=lambda key: _least_chars(fields[key], room))
        done = {key: fitted(fields[key]) for key in smallest_first}
        return {key: done[key] for key in fields}

    return fitted(value)


def _fields(value: Any) -> dict[str, Any] | None:
    """Of a message, or of what was picked from one. A time counts as a number."""
    if isinstance(value, dict):
        return value
    kind: Any = type(value)
    if not hasattr(kind, "get_fields_and_field_types"):
        return None
    if interfaces.type_name(kind) in interfaces.TIMES:
        return None
    return {key: getattr(value, key) for key in interfaces.fields_of(kind)}


def _least_chars(value: Any, enough: int) -> int:
    """A lower bound on its JSON, which stops counting at `enough`."""
    if isinstance(value, (str, array, np.ndarray)):
        return len(value) * (1 if isinstance(value, str) else 2)
    fields = _fields(value) or {}
    chars = 1 + sum(len(key) + 3 for key in fields)
    for inner in value if isinstance(value, list) else fields.values():
        if chars > enough:
            break
        chars += _least_chars(inner, enough - chars)
    return chars


class _Summary:
    room = MAX_VALUES

    def of(self, value: Any) -> Any:
        self.room -= 1
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float):
            return rounded(value)
        if isinstance(value, (int, bytes)):
            return value[0] if isinstance(value, bytes) else value
        if isinstance(value, str):
            cut = len(value) - MAX_TEXT_CHARS
            return value if cut <= 0 else f"{value[:MAX_TEXT_CHARS]}...(+{cut} characters)"
        if self.room <= 0:
            return "(left out)"
        if hasattr(value, "get_fields_and_field_types"):
            return self._message(value)
        if isinstance(value, dict):
            return {key: self.of(inner) for key, inner in value.items()}
        if len(value) <= MAX_ITEMS:
            return [self.of(item) for item in value]
        if not isinstance(value, (array, np.ndarray)):
            return {"length": len(value), "first": [self.of(item) for item in value[:3]]}
        return _statistics(np.asarray(value))

    def _message(self, message: Any) -> Any:
        name = interfaces.type_name(type(message))
        if name in interfaces.TIMES:
            return message.sec + message.nanosec / 1e9
        if name == interfaces.HEADER:  # a stamp would make every reading look like news
            return {"frame_id": self.of(message.frame_id)}
        keys = message.get_fields_and_field_types()
        return {key: self.of(getattr(message, key)) for key in keys}


def _statistics(numbers: Any) -> dict[str, Any]:
    summary: dict[str, Any] = {"length": len(numbers)}
    if numbers.dtype != np.uint8:  # bytes, as of an image
        summary["min"] = rounded(np.fmin.reduce(numbers).item())
        summary["max"] = rounded(np.fmax.reduce(numbers).item())
    return summary
