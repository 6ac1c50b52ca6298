"""The JSON inside messages, read and written within limits."""

from typing import Any

from pydantic_core import from_json, to_json

from plexa_ros.core.errors import DataError

MAX_CHARS = 256 * 1024
MAX_DEPTH = 32


def load(text: str, what: str) -> Any:
    """Empty text is None. NaN and Infinity pass, because sensors report them."""
    if len(text) > MAX_CHARS:
        raise DataError(f"{what} has {len(text)} characters; the limit is {MAX_CHARS}")
    if not text.strip():
        return None
    try:
        value = from_json(text)
    except (ValueError, TypeError) as error:
        raise DataError(f"{what} is not valid JSON: {error}") from None
    if text.count("{") + text.count("[") > MAX_DEPTH and _is_too_deep(value):
        raise DataError(f"{what} is nested deeper than the limit of {MAX_DEPTH}")
    return value


def load_object(text: str, what: str) -> dict[str, Any]:
    value = load(text, what)
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise DataError(f"{what} must be a JSON object, not {type(value).__name__}")
    return value


def dump(value: Any) -> str:
    try:
        return to_json(value, fallback=_unwrap_array).decode()
    except ValueError as error:
        raise DataError(f"cannot be written as JSON: {error}") from None


def _unwrap_array(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's values and the arrays in ROS messages
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, (dict, list))]
        if not containers:
            return False
        level = [
            child
            for item in containers
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    return True
