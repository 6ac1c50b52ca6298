"""A tool's parameters as typed on the command line."""

import json
from collections.abc import Sequence
from typing import Any

from plexa_ros.core.errors import DataError
from plexa_ros.core.jsontext import load, load_object


def read_parameters(words: Sequence[str], world: Any, body: str, tool: str) -> dict[str, Any]:
    """From name=value words or one JSON object. The gate reports any name that is unknown."""
    if words and words[0].lstrip().startswith("{"):
        return load_object(" ".join(words), "the parameters")
    offer = world["bodies"].get(body, {}).get("tools", {}).get(tool)
    schemas = offer["parameters"].get("properties", {}) if offer else {}
    parameters = {}
    for word in words:
        name, separator, text = word.partition("=")
        name = name.removesuffix(":")  # name:=value, as ROS writes it
        if not (name and separator):
            raise DataError(f"{word[:80]!r} is not written as name=value")
        if name in parameters:
            raise DataError(f"{name} is given twice")
        parameters[name] = _value(name, text, _types(schemas.get(name, {})))
    return parameters


def _value(name: str, text: str, types: set[str]) -> Any:
    if types - {"null"} == {"string"} and not (text == "null" and "null" in types):
        return text
    if text.lstrip().startswith(("{", "[")):
        return load(text, name)
    try:
        return json.loads(text)
    except ValueError:
        return text


def _types(schema: dict[str, Any]) -> set[str]:
    own = schema.get("type", [])
    options = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    return set([own] if isinstance(own, str) else own).union(*map(_types, options))
