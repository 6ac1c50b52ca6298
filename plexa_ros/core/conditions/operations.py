"""The operators and functions of conditions. None of them guesses at a value of the wrong kind."""

import ast
import math
import operator
import reprlib
from collections.abc import Callable
from typing import Any

_KINDS: dict[type, str] = {bool: "truth", int: "number", float: "number", str: "text"}


def truth(value: Any) -> bool:
    if value is True or value is False:
        return value
    raise TypeError(f"{reprlib.repr(value)} is not true or false")


def item(container: Any, key: Any) -> Any:
    """What a mapping or list holds there, or LookupError."""
    if isinstance(container, dict) and isinstance(key, str):
        return container[key]
    if isinstance(container, (list, tuple)) and _KINDS.get(type(key)) == "number" and key % 1 == 0:
        return container[int(key)]
    raise LookupError(key)


def number(value: Any) -> float:
    if isinstance(value, (float, int)) and type(value) is not bool and value == value:
        return value
    raise TypeError(f"{reprlib.repr(value)} is not a number")


def _kind(value: Any) -> str | None:
    return _KINDS.get(type(value)) if value == value else None


def _elements(value: Any) -> Any:
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, (list, tuple)):
        return value
    raise TypeError(f"{reprlib.repr(value)} is not a list")


def _equal(left: Any, right: Any) -> bool:
    if _kind(left) is None or _kind(left) != _kind(right):
        raise TypeError(f"cannot compare {reprlib.repr(left)} with {reprlib.repr(right)}")
    return bool(left == right)


def _is_in(value: Any, container: Any) -> bool:
    if isinstance(container, (str, dict)) and isinstance(value, str):
        return value in container
    kind = _kind(value)
    if kind is not None and isinstance(container, (list, tuple)):
        if any(value == other and _kind(other) == kind for other in container):
            return True
        kinds = set(map(_kind, container))
        if not kinds or (kind in kinds and None not in kinds):
            return False
    raise TypeError(f"cannot tell whether {reprlib.repr(value)} is in {reprlib.repr(container)}")


def _ordering(compare: Callable[[float, float], bool]) -> Callable[[Any, Any], bool]:
    return lambda left, right: compare(number(left), number(right))


def _arithmetic(function: Callable[..., float]) -> Callable[..., float]:
    """Works in floats, whose cost does not grow with their size."""
    return lambda *values: number(function(*[float(number(value)) for value in values]))


def _over_numbers(function: Callable[[list[float]], float]) -> Callable[..., float]:
    """Takes one list, or several numbers."""

    def apply(*values: Any) -> float:
        numbers = _elements(values[0]) if len(values) == 1 else values
        return number(function([float(number(each)) for each in numbers]))

    return apply


ORDERINGS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: _arithmetic(operator.add),
    ast.Sub: _arithmetic(operator.sub),
    ast.Mult: _arithmetic(operator.mul),
    ast.Div: _arithmetic(operator.truediv),
    ast.FloorDiv: _arithmetic(operator.floordiv),
    ast.Mod: _arithmetic(operator.mod),
    ast.Pow: _arithmetic(math.pow),
    ast.USub: lambda value: -number(value),
    ast.UAdd: number,
    ast.Not: lambda value: not truth(value),
    **{sign: _ordering(compare) for sign, compare in ORDERINGS.items()},
    ast.Eq: _equal,
    ast.NotEq: lambda left, right: not _equal(left, right),
    ast.In: _is_in,
    ast.NotIn: lambda value, container: not _is_in(value, container),
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda value: abs(number(value)),
    "len": len,
    "lower": str.lower,
    "all": lambda values: all([truth(value) for value in _elements(values)]),  # noqa: C419
    "any": lambda values: any([truth(value) for value in _elements(values)]),  # noqa: C419
    "min": _over_numbers(min),
    "max": _over_numbers(max),
    "sum": _over_numbers(sum),
    "mean": _over_numbers(lambda numbers: sum(numbers) / len(numbers)),
    "hypot": _over_numbers(lambda numbers: math.hypot(*numbers)),
    "round": _arithmetic(round),
    **{
        name: _arithmetic(getattr(math, name))
        for name in ("sqrt", "floor", "ceil", "sin", "cos", "tan", "atan2", "degrees", "radians")
    },
}
OVER_LISTS = ("min", "max", "sum", "mean", "hypot")  # they take one list, or several numbers
# The least and most arguments of those that do not take exactly one.
ARGUMENT_COUNTS = {"atan2": (2, 2)} | dict.fromkeys(OVER_LISTS, (1, 99))
