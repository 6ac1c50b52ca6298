"""ROS interface types by name, and the types of their fields."""

import re
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from plexa_ros.core.text import did_you_mean
from plexa_ros.spacefile import Location, MisplacedError

TIMES = ("builtin_interfaces/Time", "builtin_interfaces/Duration")
QUATERNION = "geometry_msgs/Quaternion"
HEADER = "std_msgs/Header"

_SEQUENCE = re.compile(r"sequence<(.+?)(?:, (\d+))?>")
_ARRAY = re.compile(r"(.+)\[(\d+)\]")


class ListType(NamedTuple):
    item: str
    least: int
    most: int | None


def interface(name: str, location: Location = ()) -> Any:
    """The class of `package/kind/Name`."""
    package, kind, short = name.split("/")
    try:
        module = import_module(f"{package}.{kind}")
    except ImportError:
        cause = f"the package {package} has no {kind} types here: install it, and source it"
        raise MisplacedError(location, cause) from None
    known = [each for each, value in vars(module).items() if hasattr(value, "_TYPE_SUPPORT")]
    if short not in known:
        raise MisplacedError(location, f"there is no type {name}{did_you_mean(short, known)}")
    return getattr(module, short)


@cache
def message_class(field_type: str) -> Any:
    """None for a list or a primitive."""
    if "/" not in field_type or list_type(field_type):
        return None
    return interface(field_type.replace("/", "/msg/"))


@cache
def list_type(field_type: str) -> ListType | None:
    if found := _SEQUENCE.fullmatch(field_type):
        return ListType(found[1], 0, int(found[2]) if found[2] else None)
    if found := _ARRAY.fullmatch(field_type):
        return ListType(found[1], int(found[2]), int(found[2]))
    return None


@cache
def fields_of(kind: Any) -> dict[str, str]:
    return dict(kind.get_fields_and_field_types())


def type_name(kind: Any) -> str:
    """As the type of a field is written: `package/Name`."""
    return f"{kind.__module__.partition('.')[0]}/{kind.__name__}"


def field_type(kind: Any, name: str, location: Location) -> str:
    fields = fields_of(kind)
    if name not in fields:
        hint = did_you_mean(name, fields) or f"; it has {', '.join(fields) or 'none'}"
        raise MisplacedError(location, f"{type_name(kind)} has no field {name!r}{hint}")
    return fields[name]


def has_header(kind: Any) -> bool:
    return next(iter(fields_of(kind).values()), None) == HEADER


def is_bulky(kind: Any) -> bool:
    """Whether it can be as large as an image, a map or a path."""
    for field in fields_of(kind).values():
        listed, inner = list_type(field), message_class(field)
        if listed and listed.most is None and re.search(r"/|int8|octet", listed.item):
            return True
        if inner and is_bulky(inner):
            return True
    return False


def is_number(field_type: str) -> bool:
    return re.fullmatch(r"float|double|u?int\d+", field_type) is not None
