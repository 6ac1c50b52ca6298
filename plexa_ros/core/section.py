"""The base of every model of users' settings."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

_Part = TypeVar("_Part")


class Section(BaseModel):
    """A part of a space file. An unknown key is an error, so that a typo is never ignored."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        populate_by_name=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def parts_of(
    value: Any, kind: type[_Part], location: tuple[str | int, ...] = ()
) -> Iterator[tuple[tuple[str | int, ...], _Part]]:
    """Each value of that kind in a section, however deep, with the keys that lead to it."""
    if isinstance(value, kind):
        yield location, value
    elif isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            yield from parts_of(getattr(value, name), kind, (*location, field.alias or name))
    elif isinstance(value, (dict, list, tuple)):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from parts_of(inner, kind, (*location, key))
