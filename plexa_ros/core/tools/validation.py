"""Checks a value against a schema from `schemas`, and gives the value to use.

A general validator only says yes or no. This one also reads "0.3" as a number, fills in defaults
and bounds its own work, within the few microseconds that the gate can spare.
"""

import math
import operator
import re
import reprlib
import sys
from functools import partial
from typing import Any

from pydantic_core import ValidationError

from plexa_ros.core.errors import Rejection
from plexa_ros.core.jsontext import MAX_DEPTH
from plexa_ros.core.text import did_you_mean, printable
from plexa_ros.core.tools.patterns import FORMATS, matcher

Schema = dict[str, Any]
Path = tuple[str | int, ...]

MAX_STEPS = 50_000  # values times the alternatives tried for each, plus characters matched
TYPE_NAMES: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
    type(None): "null",
}
# YAML 1.2 reads all but the first two as text, and people still write them for booleans.
_TRUTH_WORDS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}
_NUMERAL = re.compile(r"[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,4})?", re.ASCII)
_BOUNDS = (
    ("minimum", operator.ge, "at least"),
    ("maximum", operator.le, "at most"),
    ("exclusiveMinimum", operator.gt, "above"),
    ("exclusiveMaximum", operator.lt, "below"),
)


def validated(schema: Schema, value: Any, name: str = "", *, convert: bool = True) -> Any:
    """Never changes `value`. Raises Rejection."""
    try:
        return _Walk().check(schema, value, (name,), convert)
    except _MismatchError as error:
        raise Rejection("invalid_parameters", str(error)) from None


def spelt_truth(value: Any) -> Any:
    """The boolean that a word such as `off` stands for. Any other value stays as it is."""
    return _TRUTH_WORDS.get(value.strip().lower(), value) if isinstance(value, str) else value


class _MismatchError(Exception):
    """Put into words only when shown: a union tries many branches that fail."""

    def __str__(self) -> str:
        path, cause, *got = self.args
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
        words = cause() if callable(cause) else cause
        suffix = f", not {reprlib.repr(got[0])}" if got else ""
        return printable(f"{steps.lstrip('.') or 'parameters'} {words}{suffix}")


class _Walk:
    steps = 0

    def check(self, schema: Schema, value: Any, path: Path, convert: bool) -> Any:
        self._spend(1)
        if len(path) > MAX_DEPTH:
            raise _MismatchError(path, "is nested too deeply")
        if "anyOf" in schema:
            value = self._union(schema["anyOf"], False, value, path, convert)
        if "oneOf" in schema:
            value = self._union(schema["oneOf"], True, value, path, convert)
        kind, wanted = TYPE_NAMES.get(type(value)), schema.get("type")
        if kind is None or (wanted is not None and wanted != kind):
            value = _as_type(wanted, value, path, convert)
            kind = TYPE_NAMES[type(value)]
        if kind in ("number", "integer"):
            _check_number(schema, value, path)
        elif kind == "object":
            value = self._object(schema, value, path, convert)
        elif kind == "string":
            self._string(schema, value, path)
        elif kind == "array":
            value = self._array(schema, value, path, convert)
        if "enum" in schema:
            self._choice(schema["enum"], value, path)
        if "const" in schema:
            self._choice([schema["const"]], value, path)
        return value

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise Rejection("invalid_parameters", f"too large to check within {MAX_STEPS} steps")

    def _choice(self, choices: list[Any], value: Any, path: Path) -> None:
        self._spend(len(choices) // 50)
        if value not in choices or _key(choices[choices.index(value)]) != _key(value):
            raise _MismatchError(
                path, lambda: f"must be one of {printable(repr(choices), 300)}", value
            )

    def _union(
        self, options: list[Schema], one: bool, value: Any, path: Path, convert: bool
    ) -> Any:
        """A value that fits an option as it stands is never converted to fit another."""
        for converting in (False, True) if convert else (False,):
            fits, errors = [], []
            for option in options:
                try:
                    fits.append(self.check(option, value, path, converting))
                except _MismatchError as error:
                    errors.append(error)
                if fits and not one:
                    break
            if len(fits) > 1:
                raise _MismatchError(path, "fits more than one of its oneOf options")
            if fits:
                # With its defaults filled in it may fit an earlier option, and must stay as it is.
                is_same = fits[0] == value
                return fits[0] if is_same else self._union(options, one, fits[0], path, False)
        raise _MismatchError(path, lambda: f"fits none of: {'; '.join(map(str, errors[:4]))}")

    def _object(self, schema: Schema, value: dict[Any, Any], path: Path, convert: bool) -> Any:
        properties, required = schema.get("properties", {}), schema.get("required", ())
        self._spend(len(properties) + len(required))
        extra = schema.get("additionalProperties", True)
        result = {}
        for name, given in value.items():
            part = properties.get(name, extra)
            if part is False or not isinstance(name, str):
                raise _MismatchError(
                    (*path, str(name)), partial(_unexpected, str(name), properties)
                )
            if "propertyNames" in schema:
                self.check(schema["propertyNames"], name, (*path, name), False)
            try:
                result[name] = self.check(
                    {} if part is True else part, given, (*path, name), convert
                )
            except _MismatchError:
                # Models write null for an optional parameter that they mean to leave out.
                if not (given is None and convert and name in properties and name not in required):
                    raise
        for name in required:
            if name not in result:
                raise _MismatchError((*path, name), "is required")
        for name, part in properties.items():
            if name not in result and "default" in part:
                result[name] = self.check(part, part["default"], (*path, name), False)
        _check_size(schema, "minProperties", "maxProperties", result, path, "keys")
        return result

    def _array(self, schema: Schema, value: list[Any], path: Path, convert: bool) -> list[Any]:
        _check_size(schema, "minItems", "maxItems", value, path, "items")
        first, rest = schema.get("prefixItems", ()), schema.get("items", True)
        if rest is False and len(value) > len(first):
            raise _MismatchError(path, f"must have at most {len(first)} items", len(value))
        rest = rest if isinstance(rest, dict) else {}
        result = [
            self.check(first[index] if index < len(first) else rest, item, (*path, index), convert)
            for index, item in enumerate(value)
        ]
        if schema.get("uniqueItems") and len(set(map(_key, result))) < len(result):
            raise _MismatchError(path, "must not repeat an item")
        return result

    def _string(self, schema: Schema, value: str, path: Path) -> None:
        _check_size(schema, "minLength", "maxLength", value, path, "characters")
        for keyword, validator_for in ("pattern", matcher), ("format", FORMATS.__getitem__):
            if keyword in schema:
                self._spend(len(value))
                try:
                    validator_for(schema[keyword]).validate_python(value)
                except ValidationError:
                    cause = f"must match the {keyword} {schema[keyword]}"
                    raise _MismatchError(path, cause, value) from None


def _unexpected(name: str, properties: Schema) -> str:
    expected = f"; expected: {', '.join(properties) or 'none'}"
    return f"is not a parameter{did_you_mean(name, properties) or expected}"


def _as_type(wanted: str | list[str] | None, value: Any, path: Path, convert: bool) -> Any:
    types = [wanted] if isinstance(wanted, str) else wanted or TYPE_NAMES.values()
    found: Any = list(value) if isinstance(value, tuple) else value
    if TYPE_NAMES.get(type(found)) in types:
        return found
    if convert and isinstance(value, str):
        text = value.strip().lower()
        if "boolean" in types and text in _TRUTH_WORDS:
            return _TRUTH_WORDS[text]
        if _NUMERAL.fullmatch(text):
            found = int(text) if text.lstrip("+-").isdigit() else float(text)
    if type(found) in (int, float):
        if "number" in types:
            return found
        if "integer" in types and found % 1 == 0:
            return int(found)
    raise _MismatchError(path, f"must be of type {' or '.join(types)}", value)


def _check_number(schema: Schema, value: float, path: Path) -> None:
    if not abs(value) <= sys.float_info.max:
        raise _MismatchError(path, "must be a finite number")
    for keyword, holds, words in _BOUNDS:
        if keyword in schema and not holds(value, schema[keyword]):
            raise _MismatchError(path, f"must be {words} {schema[keyword]}", value)
    if step := schema.get("multipleOf"):
        is_exact = isinstance(value, int) and isinstance(step, int)
        if value % step if is_exact else abs(math.remainder(value, step)) > step * 1e-9:
            raise _MismatchError(path, f"must be a multiple of {step}", value)


def _check_size(schema: Schema, least: str, most: str, value: Any, path: Path, unit: str) -> None:
    if least in schema and len(value) < schema[least]:
        raise _MismatchError(path, f"must have at least {schema[least]} {unit}", len(value))
    if most in schema and len(value) > schema[most]:
        raise _MismatchError(path, f"must have at most {schema[most]} {unit}", len(value))


def _key(value: Any) -> Any:
    """Hashable, and equal as JSON values are: 1 is 1.0, but is not true."""
    if isinstance(value, dict):
        return frozenset((name, _key(item)) for name, item in value.items())
    if isinstance(value, list):
        return tuple(map(_key, value))
    return (bool, value) if isinstance(value, bool) else value
