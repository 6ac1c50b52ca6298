"""The difference between two space files, as lines for people.

A line starts with + for what is added, - for what is removed, and ~ for what is changed.
"""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from pydantic import BaseModel

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.jsontext import dump
from plexa_ros.core.places.areas import Outline
from plexa_ros.core.text import printable

_MAX_VALUE_CHARS = 400


def differences(key: str, old: Any, new: Any) -> Iterator[str]:
    if old == new and _written(old) == _written(new):  # since 1 == True
        return
    if isinstance(old, BaseModel) and isinstance(new, BaseModel):
        for name, field in type(new).model_fields.items():
            before, after = getattr(old, name), getattr(new, name)
            if field.repr:
                yield from differences(f"{key}.{name}", before, after)
            elif before != after:  # it may hold a secret
                yield f"~ {key}.{name}"
    elif isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in {**old, **new}:
            yield from differences(f"{key}.{name}", old.get(name), new.get(name))
    elif isinstance(old, tuple) and isinstance(new, tuple):
        yield from _of_lists(key, old, new)
    elif old is None:
        yield f"+ {key}: {_shown(new)}"
    elif new is None:
        yield f"- {key}: {_shown(old)}"
    else:
        yield f"~ {key}: {_shown(old)} -> {_shown(new)}"


def _of_lists(key: str, old: Sequence[Any], new: Sequence[Any]) -> Iterator[str]:
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)))
    for kind, *span in matcher.get_opcodes():
        if kind != "equal":
            yield from (f"- {key}: {_shown(each)}" for each in old[span[0] : span[1]])
            yield from (f"+ {key}: {_shown(each)}" for each in new[span[2] : span[3]])


def _shown(value: Any) -> str:
    return printable(_written(value), _MAX_VALUE_CHARS)


def _written(value: Any) -> str:
    """Much as in the file."""
    if isinstance(value, BaseModel):
        value = {
            field.alias or name: getattr(value, name)
            for name, field in type(value).model_fields.items()
            if name in value.model_fields_set and field.repr
        }
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key}: {_written(inner)}' for key, inner in value.items())}}}"
    if isinstance(value, (tuple, list)):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, Outline):
        return f"an image ({value.digest[:8]})"
    if isinstance(value, (str, Condition)):
        return str(value) or '""'
    return dump(value).removesuffix(".0")
