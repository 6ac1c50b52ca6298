"""Any ROS value as plain data of a bounded size. Whatever is cut says so."""

from array import array
from typing import Any

import numpy as np

from plexa_ros.bodies.declared import interfaces

MAX_ITEMS = 16
MAX_TEXT_CHARS = 200
MAX_VALUES = 200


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
    """The same shape with nothing cut, for a condition to read."""
    if hasattr(value, "get_fields_and_field_types"):
        if interfaces.type_name(type(value)) in interfaces.TIMES:
            return summarized(value)
        return {key: whole(getattr(value, key)) for key in value.get_fields_and_field_types()}
    if isinstance(value, (list, array, np.ndarray)):
        return [whole(item) for item in value]
    return value if isinstance(value, str) else summarized(value)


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
