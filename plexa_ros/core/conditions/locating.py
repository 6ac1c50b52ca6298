"""Evaluates the arguments of the functions of places and zones. A point keeps its frame."""

import ast
import reprlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from plexa_ros.core.conditions.operations import item
from plexa_ros.core.conditions.parser import Reference, ZoneNames, holder_length
from plexa_ros.core.conditions.points import METRES, SPATIAL, Point, frame_label, point_of
from plexa_ros.core.conditions.scope import Evaluator, Scope, UndecidedError, blaming
from plexa_ros.core.errors import DataError
from plexa_ros.core.places.site import Unframed

Frame = str | Unframed | None
Locator = Callable[[Scope], tuple[Any, Frame]]
Compiler = Callable[[ast.expr], Evaluator]


def spatial_arguments(node: ast.Call, name: str, value_evaluator: Compiler) -> list[Evaluator]:
    return [
        value_evaluator(argument)
        if role == METRES
        else _point_or_territory(argument, value_evaluator)
        for argument, role in zip(node.args, SPATIAL[name].takes, strict=True)
    ]


def point_at(path: tuple[str, ...], scope: Scope) -> Point:
    """Raises DataError with the end of a sentence about the value."""
    node = Reference()
    node.path = path
    try:
        point: Point = _point(node, _reference(node))(scope)
    except UndecidedError as error:
        raise DataError(error.args[1]) from None
    return point


def holder(scope: Scope, path: tuple[Any, ...]) -> Mapping[str, Any]:
    """The mapping that a reference starts from."""
    root = path[0]
    if root == "state":
        return scope.state[path[1]].values
    return scope.args if root == "args" else scope.site.places if root == "places" else scope.result


def _point_or_territory(node: ast.expr, value_evaluator: Compiler) -> Evaluator:
    if isinstance(node, ZoneNames):
        names = node.names
        return blaming(node, lambda scope: scope.site.territory(names))
    point = _point(node, _locator(node, value_evaluator))
    if not isinstance(node, Reference):
        return point
    path = node.path
    return lambda scope: scope.points.get(path) or scope.points.setdefault(path, point(scope))


def _point(node: ast.expr, locate: Locator) -> Evaluator:
    def point(scope: Scope) -> Point:
        value, frame = locate(scope)
        if type(value) is str:
            value = _named(scope.site.places, value)
            frame = value["frame"]
        elif type(value) is Point:
            return value
        if isinstance(frame, Unframed):
            raise ValueError(frame.why)
        return point_of(value, frame or scope.site.frame)

    return blaming(node, point)


def _named(values: Mapping[str, Any], name: str) -> Any:
    if name not in values:
        raise ValueError(f"there is no place {reprlib.repr(name)}")
    return values[name]


def _locator(node: ast.expr, value_evaluator: Compiler) -> Locator:
    match node:
        case Reference(path=(root, *_)) if root not in ("goal", "events"):
            return _reference(node)
        case ast.IfExp():
            test = value_evaluator(ast.copy_location(ast.UnaryOp(ast.Not(), node.test), node.test))
            then, otherwise = (_locator(each, value_evaluator) for each in (node.body, node.orelse))
            return lambda scope: otherwise(scope) if test(scope) else then(scope)
        case ast.Subscript():
            return _element(_locator(node.value, value_evaluator), value_evaluator(node.slice))
        case ast.List():
            return _coordinates(node, value_evaluator)
    value = value_evaluator(node)
    return lambda scope: (value(scope), None)


def _reference(node: Reference) -> Locator:
    """The frame is the one that the file declares, or else the innermost that a value gives."""
    path = node.path
    start = holder_length(path[0])
    steps = [(key, path[:depth]) for depth, key in enumerate(path[start:], start + 1)]
    fields = () if path[0] != "state" else path[2:3] or ("x", "y", "yaw")

    def locate(scope: Scope) -> tuple[Any, Frame]:
        site, value = scope.site, holder(scope, path)
        if fields and not scope.state[path[1]].stale.isdisjoint(fields):
            raise UndecidedError(node, " is stale")
        declared, label = _declared(scope, path), frame_label(value)
        for key, walked in steps:
            value = item(value, key)
            if type(value) is str:
                values = site.named_values(walked)
                value = _named(values, value)
                declared = None if values is site.places else declared
            label = frame_label(value) or label
        return value, declared or label

    return locate


def _declared(scope: Scope, path: tuple[Any, ...]) -> Frame:
    site = scope.site
    if path[0] == "state" and len(path) == 2:
        return site.declared_frame((*path, "x"))
    if path[0] != "args" or not site.terms.frame_argument:
        return site.declared_frame(path)
    name, *keys = site.terms.frame_argument
    value = scope.args[name]
    if name in site.terms.named_values:
        value = site.terms.named_values[name][value]
    for key in keys:
        value = item(value, key)
    return frame_label({"frame": value})


def _element(container: Locator, key: Evaluator) -> Locator:
    def locate(scope: Scope) -> tuple[Any, Frame]:
        value, frame = container(scope)
        value = item(value, key(scope))
        return value, frame_label(value) or frame

    return locate


def _coordinates(node: ast.List, value_evaluator: Compiler) -> Locator:
    """`[x, y]` is in the frame of the values that it is made from, as far as that is known."""
    numbers = value_evaluator(node)
    sources = [_locator(n, value_evaluator) for n in ast.walk(node) if isinstance(n, Reference)]

    def locate(scope: Scope) -> tuple[Any, Frame]:
        frames = set()
        for source in sources:
            with suppress(LookupError, ValueError, UndecidedError):  # a branch that is not taken
                frames.add(source(scope)[1])
        named = sorted(frame for frame in frames if isinstance(frame, str))
        if len(named) > 1:
            raise ValueError(f"the frames {named[0]!r} and {named[1]!r} differ")
        return numbers(scope), named[0] if named else None

    return locate
