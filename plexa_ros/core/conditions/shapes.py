"""What is known of a value before a condition reads it: its kind, its choices and its keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

_SCHEMA_KINDS = {
    "number": "number",
    "integer": "number",
    "string": "text",
    "boolean": "boolean",
    "array": "list",
    "object": "mapping",
}
_VALUE_KINDS: dict[type, str] = {
    int: "number",
    float: "number",
    str: "text",
    bool: "boolean",
    list: "list",
    dict: "mapping",
}
KINDS = frozenset(_SCHEMA_KINDS.values())


@dataclass(frozen=True, slots=True)
class Shape:
    """A declared shape is certain. An observed one holds only for the value that was seen."""

    kinds: frozenset[str] = KINDS
    choices: tuple[Any, ...] | None = None
    keys: Mapping[str, Any] = field(default_factory=dict)  # shapes, or values that were seen
    is_closed: bool = False  # it has no other keys
    item: "Shape | None" = None  # of a list's items, and of the other keys
    is_observed: bool = False

    def at(self, key: Any) -> "Shape | None":
        """None if nothing can be there."""
        if not isinstance(key, str):
            return (self.item or ANYTHING) if "list" in self.kinds else None
        if key in self.keys:
            inner = self.keys[key]
            return inner if isinstance(inner, Shape) else observed(inner)
        return None if self.is_closed or "mapping" not in self.kinds else self.item or ANYTHING


ANYTHING = Shape()
NUMBER, TEXT, BOOLEAN, LIST, MAPPING = (
    Shape(frozenset({kind})) for kind in ("number", "text", "boolean", "list", "mapping")
)


def record(keys: Mapping[str, Any]) -> Shape:
    return Shape(MAPPING.kinds, keys=keys, is_closed=True)


def exactly(value: Any) -> Shape:
    return Shape(frozenset({_VALUE_KINDS[type(value)]}), (value,))


def observed(value: Any) -> Shape:
    kind = _VALUE_KINDS.get(type(value))
    if kind is None:
        return ANYTHING
    if kind == "mapping":
        return Shape(MAPPING.kinds, keys=value, is_closed=bool(value), is_observed=True)
    return Shape(frozenset({kind}), (value,) if kind == "text" else None, is_observed=True)


def of_schema(schema: Any) -> Shape:
    """From a schema as `schemas.normalized` gives it."""
    if not isinstance(schema, dict):
        return ANYTHING
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return _either([of_schema(option) for option in options])
    types = schema.get("type", list(_SCHEMA_KINDS))
    names = [types] if isinstance(types, str) else types
    choices = [schema["const"]] if "const" in schema else schema.get("enum")
    extra = schema.get("additionalProperties")
    inner = None if "prefixItems" in schema else schema.get("items", extra)
    return Shape(
        frozenset(_SCHEMA_KINDS[name] for name in names if name != "null"),
        None if choices is None else tuple(choices),
        {name: of_schema(part) for name, part in schema.get("properties", {}).items()},
        is_closed=extra is False,
        item=of_schema(inner) if isinstance(inner, dict) else None,
    )


def _either(options: list[Shape]) -> Shape:
    options = [option for option in options if option.kinds]  # null is never read
    if len(options) == 1:
        return options[0]
    keys = {key: [o.keys[key] for o in options if key in o.keys] for o in options for key in o.keys}
    is_closed = all(o.is_closed for o in options if "mapping" in o.kinds)
    has_choices = all(option.choices is not None for option in options)
    return Shape(
        frozenset(kind for option in options for kind in option.kinds),
        tuple(choice for o in options for choice in o.choices or ()) if has_choices else None,
        {key: _either(shapes) for key, shapes in keys.items()} if is_closed else {},
        is_closed,
    )
