"""Checks a YAML file against a model, and names the file, line, key and cause of each fault."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.text import did_you_mean, printable
from plexa_ros.spacefile.value_types import Location
from plexa_ros.spacefile.yaml_document import Document

Model = TypeVar("Model", bound=BaseModel)

_MOST_FAULTS_SHOWN = 5
_CAUSES = {
    "missing": "this key is required",
    "tuple_type": "must be a list, as in [a, b]",
    "list_type": "must be a list, as in [a, b]",
    "dict_type": "must be a mapping, as in {key: value}",
    "model_type": "must be a mapping, as in {key: value}",
    "string_type": "must be text",
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    **dict.fromkeys(("float_type", "float_parsing"), "must be a number"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
}
# These are filled from the context of pydantic's error.
_LIMITS = {
    "too_short": "has too few entries; it needs at least {min_length}",
    "too_long": "has too many entries; it takes at most {max_length}",
    "string_too_short": "is too short; its length must be at least {min_length}",
    "string_too_long": "is too long; it takes at most {max_length} characters",
    "string_pattern_mismatch": "must match the pattern {pattern}",
}


def read_yaml(path: str | Path, model: type[Model]) -> Model:
    """Raises ConfigError."""
    document = Document(Path(path))
    return checked_document(document, document.data, model, document.where)


def checked_document(
    document: Document, data: Any, model: type[Model], where: Callable[[Location], str]
) -> Model:
    try:
        result = model.model_validate({} if data is None else data)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, and is the better clue.
        details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        faults = [_fault(detail, model) for detail in details[:_MOST_FAULTS_SHOWN]]
        unshown = len(details) - len(faults)
    else:
        faults, unshown = list(_misreadings(document, data, result, ()))[:_MOST_FAULTS_SHOWN], 0
        if not faults:
            return result
    lines = [f"{where(location)}: {printable(cause)}" for location, cause in faults]
    raise ConfigError("\n".join([*lines, f"and {unshown} more"] if unshown else lines))


def _fault(detail: ErrorDetails, model: type[BaseModel]) -> tuple[Location, str]:
    location = tuple(step for step in detail["loc"] if step != "[key]")
    if detail["type"] == "extra_forbidden":
        keys = _keys_at(model, location[:-1])
        hint = (
            did_you_mean(str(location[-1]).lower(), keys)
            or f"; the keys here are {', '.join(keys)}"
        )
        return location, f"unknown key{hint}"
    if detail["type"] == "value_error":
        error = detail["ctx"]["error"]
        return (*location, *getattr(error, "location", ())), str(error)
    if detail["input"] is None:
        return location, "has no value"
    if detail["type"] == "missing" and location and isinstance(location[-1], int):
        return location[:-1], "has too few entries"
    if detail["type"] in _LIMITS:
        return location, _LIMITS[detail["type"]].format_map(detail["ctx"])
    return location, _CAUSES.get(detail["type"], detail["msg"].replace("Input should", "must"))


def _keys_at(model: type[BaseModel], location: Sequence[str | int]) -> list[str]:
    keys = _keys_of(model)
    for step in location:
        if step in keys:
            keys = _keys_of(keys[str(step)])
    return list(keys)


def _keys_of(annotation: Any) -> dict[str, Any]:
    """The keys of every model that the annotation mentions, with their own annotations."""
    if arguments := get_args(annotation):
        return {key: inner for part in arguments for key, inner in _keys_of(part).items()}
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {f.alias or name: f.annotation for name, f in annotation.model_fields.items()}
    return {}


def _is_condition(annotation: Any) -> bool:
    if arguments := get_args(annotation):
        return any(map(_is_condition, arguments))
    return isinstance(annotation, type) and issubclass(annotation, Condition)


def _misreadings(
    document: Document, given: Any, read: Any, location: Location
) -> Iterator[tuple[Location, str]]:
    """What pydantic lets pass: `true` as the number 1, and `3.10` as the text "3.1"."""
    if isinstance(read, BaseModel):
        fields = {f.alias or name: (name, f) for name, f in type(read).model_fields.items()}
        for key, (_, field) in fields.items():
            # A # or a & may have taken the whole text, which would leave no condition at all.
            if document.spellings.get((*location, key)) == "" and _is_condition(field.annotation):
                yield (*location, key), "has no value: write a condition, or remove the key"
        read = {key: getattr(read, name) for key, (name, _) in fields.items()}
    if isinstance(given, dict) and isinstance(read, dict):
        for key, value in given.items():
            yield from _misreadings(document, value, read.get(key), (*location, key))
    elif isinstance(given, list) and isinstance(read, (list, tuple)):
        for index, (value, result) in enumerate(zip(given, read, strict=False)):
            yield from _misreadings(document, value, result, (*location, index))
    elif isinstance(given, bool) and type(read) in (int, float):
        yield location, "must be a number"
    elif type(given) in (int, float) and isinstance(read, str):
        spelling = document.spellings.get(location, read)
        if spelling != read:
            yield location, f'would be read as "{read}": write "{spelling}" in quotes'
