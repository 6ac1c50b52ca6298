"""Pieces of request and response that several protocols share."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from plexa_ros.core import jsontext
from plexa_ros.core.errors import DataError

Json = dict[str, Any]


def function_calls(message: Any) -> list[tuple[str, Any]]:
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    return [(function["name"], function.get("arguments")) for function in functions]


def merged(request: Json, options: Mapping[str, Any]) -> Json:
    """The user's options win, key by key. A null removes what we would send."""
    result = dict(request)
    for key, value in options.items():
        ours = result.pop(key, None)
        if value is not None:
            is_nested = isinstance(ours, dict) and isinstance(value, dict)
            result[key] = merged(ours, value) if is_nested else value
    return result


def count(usage: Any, key: str) -> int:
    value = usage.get(key) if isinstance(usage, dict) else None
    return value if isinstance(value, int) and 0 <= value < 10**9 else 0


def text_of(value: Any) -> str:
    if value is not None and not isinstance(value, str):
        raise TypeError("not text")
    return value or ""


def said_or_misplaced(said: str, message: Any, *thinking_keys: str) -> str:
    """A server that splits off thinking may put the whole reply there.

    That is so only if it holds one JSON object and nothing else: real thoughts are never run.
    """
    if said.strip() or message.get("tool_calls"):
        return said
    for key in thinking_keys:
        if thought := text_of(message.get(key)).strip():
            with suppress(DataError):
                jsontext.load_object(thought, "the reply")
                return thought
    return said
