"""Brings a tool's parameters, short form or JSON Schema, into one enforceable form.

The result is JSON Schema with no `$ref`, in which every object says whether it takes extra keys.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NoReturn

from plexa_ros.core.errors import ConfigError, Rejection
from plexa_ros.core.text import did_you_mean, printable
from plexa_ros.core.tools.patterns import FORMATS, checked_pattern
from plexa_ros.core.tools.validation import TYPE_NAMES, Schema, spelt_truth, validated

MAX_PARTS = 2000  # of one tool's schema, with each $ref written out
MAX_BODY_PARTS = 10_000
MAX_BODY_PATTERNS = 16
MAX_DEPTH = 12

_SPELLINGS = {
    "min": "minimum",
    "max": "maximum",
    # pydantic leaves these as they are on a union.
    "ge": "minimum",
    "le": "maximum",
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_RANGES = [(f"min{end}", f"max{end}") for end in ("imum", "Length", "Items", "Properties")]
_COUNTS = [keyword for pair in _RANGES[1:] for keyword in pair]
_APPLIES_TO = {
    **dict.fromkeys(_BOUNDS, "number"),
    **dict.fromkeys(("minLength", "maxLength", "pattern", "format"), "string"),
    **dict.fromkeys(("items", "prefixItems", "minItems", "maxItems", "uniqueItems"), "array"),
    **dict.fromkeys(("properties", "required", "additionalProperties", "propertyNames"), "object"),
    **dict.fromkeys(("minProperties", "maxProperties"), "object"),
}
_NOTES = ("description", "default", "examples")
_KEYWORDS = {*_APPLIES_TO, *_NOTES, "type", "enum", "const", "anyOf", "oneOf"}
_SWITCHES = ("required", "uniqueItems", "additionalProperties")
_IGNORED = {"title", "$schema", "$id", "$comment", "$defs", "definitions", "discriminator"}
_IGNORED |= {"deprecated", "readOnly", "writeOnly"}
_IGNORED_FORMATS = ("float", "double", "path", "file-path", "directory-path")


@dataclass
class Allowance:
    """What one body's schemas have cost so far: they are read on the Space's own thread."""

    parts: int = 0
    model_chars: int = 0
    patterns: set[str] = field(default_factory=set)


def normalized(parameters: Any, allowance: Allowance | None = None) -> Schema:
    """Raises ConfigError for whatever could not be enforced."""
    return _Normalizer(parameters, allowance or Allowance()).schema


class _Normalizer:
    def __init__(self, parameters: Any, allowance: Allowance) -> None:
        self._allowance = allowance
        self._most_parts = min(allowance.parts + MAX_PARTS, MAX_BODY_PARTS)
        self._root = {} if parameters is None else parameters
        self._open_refs = ["#"]
        if not isinstance(self._root, dict):
            _refuse("parameters", "must be an object")
        top = {"properties": self._root} if _is_short_form(self._root) else self._root
        top = self._resolved(top, "parameters")
        if top.get("type", "object") != "object" or "anyOf" in top or "oneOf" in top:
            _refuse("parameters", "must have the type object")
        self.schema = self._part({"type": "object", "properties": {}, **top}, "parameters", 0)

    def _part(self, given: Any, where: str, depth: int) -> Schema:
        self._count(1)
        if depth > MAX_DEPTH:
            _refuse(where, f"is nested deeper than the limit of {MAX_DEPTH}")
        refs_before = len(self._open_refs)
        given = self._resolved({} if given is True else given, where)
        self._count(len(given) // 10)
        schema: Schema = {}
        for written, value in given.items():
            key = _SPELLINGS.get(written, written)
            if key in _SWITCHES or (key == "const" and given.get("type") == "boolean"):
                value = spelt_truth(value)
            elif key == "enum" and given.get("type") == "boolean" and isinstance(value, list):
                value = [spelt_truth(choice) for choice in value]
            if key in schema:
                _refuse(where, f"gives {key} twice")
            if key in _KEYWORDS and not _constrains_nothing(key, value):
                schema[key] = self._keyword(key, value, where, depth + 1)
            elif key not in _KEYWORDS and key not in _IGNORED and not str(key).startswith("x-"):
                hint = did_you_mean(str(key), [*_KEYWORDS, "min", "max"])
                _refuse(where, f"has {key!r}, which cannot be enforced{hint}")
        del self._open_refs[refs_before:]
        _settle_type(schema, where)
        if "properties" in schema:
            _settle_properties(schema, given["properties"], where)
        for low, high in _RANGES:
            if low in schema and high in schema and schema[low] > schema[high]:
                _refuse(where, f"has a {low} above its {high}")
        if "default" in schema:
            _settle_default(schema, where)
        return schema

    def _count(self, parts: int) -> None:
        self._allowance.parts += parts
        if self._allowance.parts > self._most_parts:
            limits = f"{MAX_PARTS} for a tool and {MAX_BODY_PARTS} for a body"
            _refuse("parameters", f"has more parts than the limit of {limits}")

    def _keyword(self, key: str, value: Any, where: str, depth: int) -> Any:
        if key == "properties" and isinstance(value, dict):
            return {
                str(name): self._part(part, f"{where}.{name}", depth)
                for name, part in value.items()
            }
        if key in ("anyOf", "oneOf", "prefixItems") and isinstance(value, list) and value:
            return [self._part(part, where, depth) for part in value]
        if key in ("items", "additionalProperties") and isinstance(value, bool):
            return value
        if key in ("items", "additionalProperties", "propertyNames"):
            return self._part(value, f"{where}[]", depth)
        if not _is_valid(key, value):
            hint = f"; the types are {', '.join(TYPE_NAMES.values())}" if key == "type" else ""
            _refuse(
                where, f"has {key}: {printable(repr(value), 60)}, which cannot be enforced{hint}"
            )
        if key == "pattern":
            if len(self._allowance.patterns | {value}) > MAX_BODY_PATTERNS:
                _refuse(where, f"takes the body over its limit of {MAX_BODY_PATTERNS} patterns")
            self._allowance.patterns.add(value)
            checked_pattern(value)
        elif isinstance(value, (list, dict, str)):
            self._count(len(repr(value)) // 50)  # a $ref may repeat it many times
        return value

    def _resolved(self, given: Any, where: str) -> Schema:
        """Follows `$ref` and a lone `allOf`, and keeps the keywords beside them."""
        while isinstance(given, dict):
            beside = dict(given)
            if "$ref" in beside:
                target = self._target(beside.pop("$ref"), where)
            elif isinstance(beside.get("allOf"), list) and len(beside["allOf"]) == 1:
                target = beside.pop("allOf")[0]
            else:
                return given
            if not isinstance(target, dict):
                break
            for key in (beside.keys() & target.keys()) - {*_NOTES, *_IGNORED}:
                if beside[key] != target[key]:
                    _refuse(where, f"and the schema that it refers to both give {key}")
            given = {**target, **beside}
            self._count(1 + len(given) // 10)
        raise ConfigError(printable(f"{where} must be an object, such as {{type: number}}"))

    def _target(self, ref: Any, where: str) -> Any:
        if ref in self._open_refs:
            _refuse(where, "refers to itself, and a recursive schema is not supported")
        if not isinstance(ref, str) or not ref.startswith("#/"):
            _refuse(where, f"refers to {ref!r}, but only a $ref that starts with #/ is followed")
        self._open_refs.append(ref)
        target = self._root
        for step in ref[2:].split("/"):
            key = step.replace("~1", "/").replace("~0", "~")
            if not isinstance(target, dict) or key not in target:
                _refuse(where, f"refers to {ref!r}, which does not exist")
            target = target[key]
        return target


def _refuse(where: str, cause: str) -> NoReturn:
    raise ConfigError(printable(f"{where} {cause}"))


def _is_short_form(parameters: Schema) -> bool:
    """The short form maps names to objects, and a name may be `type` or `properties`."""
    properties = parameters.get("properties")
    if isinstance(properties, dict) and all(isinstance(p, dict) for p in properties.values()):
        return False
    marks = ("type", "$ref", "allOf", "anyOf", "oneOf", "required", "additionalProperties")
    return all(isinstance(parameters.get(mark, {}), dict) for mark in marks)


def _constrains_nothing(key: str, value: Any) -> bool:
    if key == "required":
        return isinstance(value, bool)  # the short form's, which the enclosing object reads
    return key == "format" and value in _IGNORED_FORMATS


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308 and not math.isnan(value)


def _is_valid(key: str, value: Any) -> bool:
    if key in _BOUNDS:
        return _is_number(value) and (key != "multipleOf" or value > 0)
    if key in _COUNTS:
        return _is_number(value) and value >= 0 and value % 1 == 0
    match key, value:
        case "type", _:
            names = value if isinstance(value, list) and value else [value]
            return all(name in TYPE_NAMES.values() for name in names)
        case "required", list():
            return all(isinstance(name, str) for name in value)
        case "format", str():
            return value in FORMATS
        case ("enum", [_, *_]) | ("uniqueItems", bool()) | ("pattern" | "description", str()):
            return True
    return key in ("const", "default", "examples")


def _settle_type(schema: Schema, where: str) -> None:
    """JSON Schema skips a keyword that does not fit the value's type. Here none is ever skipped."""
    implied = {_APPLIES_TO[key]: key for key in schema if key in _APPLIES_TO}
    choices = [schema["const"]] if "const" in schema else schema.get("enum", [])
    if "type" not in schema:
        found = [TYPE_NAMES.get(type(choice), "null") for choice in choices] or [*implied]
        if not found or "anyOf" in schema or "oneOf" in schema:
            return
        found = list(dict.fromkeys(found))
        schema["type"] = found[0] if len(found) == 1 else found
    types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    for kind, key in implied.items():
        if kind not in types and not (kind == "number" and "integer" in types):
            _refuse(where, f"has {key}, which cannot be enforced on the type {schema['type']}")
    for choice in choices:
        try:
            validated({"type": types}, choice, where, convert=False)
        except Rejection:
            _refuse(where, f"has the choice {choice!r}, which is not of the type {schema['type']}")


def _settle_properties(schema: Schema, given: Schema, where: str) -> None:
    marked = [
        str(name)
        for name, part in given.items()
        if isinstance(part, dict) and spelt_truth(part.get("required")) is True
    ]
    if marked:
        schema["required"] = list(dict.fromkeys([*schema.get("required", ()), *marked]))
    if schema.setdefault("additionalProperties", False) is False:
        for name in schema.get("required", ()):
            if name not in schema["properties"]:
                hint = did_you_mean(name, schema["properties"])
                _refuse(where, f"requires {name!r}, which is not among its properties{hint}")


def _settle_default(schema: Schema, where: str) -> None:
    try:
        schema["default"] = validated(schema, schema["default"], where)
    except Rejection as rejection:
        if schema.pop("default") is not None:
            raise ConfigError(f"the default of {rejection.detail}") from None
