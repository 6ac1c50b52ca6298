"""Turns a tree that the parser has vetted into a function of the scope.

The parser bounds the size of the tree, and no operation builds a large value, so the cost of a
condition is bounded too.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from plexa_ros.core.conditions.operations import FUNCTIONS, OPERATORS, item, truth
from plexa_ros.core.conditions.parser import Known, Reference
from plexa_ros.core.events import Event
from plexa_ros.core.situation import Reading


@dataclass(slots=True)
class Scope:
    """What a condition may look at."""

    args: Mapping[str, Any] = field(default_factory=dict)
    state: Mapping[str, Reading] = field(default_factory=dict)
    events: Sequence[Event] = ()
    goal: str = ""
    result: Mapping[str, Any] = field(default_factory=dict)


Evaluator = Callable[[Scope], Any]


class UndecidedError(Exception):
    """Carries the node that has no value, and the cause. Only `and`, `or` and `known` catch it."""


def truth_evaluator(node: ast.expr) -> Callable[[Scope], bool]:
    compute = _computation(node)
    return _blaming(node, lambda scope: truth(compute(scope)))


def value_evaluator(node: ast.expr) -> Evaluator:
    if isinstance(node, ast.Constant):
        return _computation(node)
    return _blaming(node, _computation(node))


def _blaming(node: ast.expr, compute: Evaluator) -> Evaluator:
    """An error makes the value unknown, and names the innermost node as the cause."""

    def evaluate(scope: Scope) -> Any:
        try:
            return compute(scope)
        except LookupError:
            raise UndecidedError(node, " is missing") from None
        except (TypeError, ValueError, ArithmeticError) as error:
            raise UndecidedError(node, f": {error}") from None

    return evaluate


def _computation(node: ast.expr) -> Evaluator:
    match node:
        case ast.Constant(value=constant):
            return lambda _: constant
        case Reference():
            return _reference(node)
        case Known():
            return _known(value_evaluator(node.value))
        case ast.BoolOp():
            return _and_or(node)
        case ast.Compare():
            return _comparison(node)
        case ast.UnaryOp():
            return _applied(OPERATORS[type(node.op)], [node.operand])
        case ast.BinOp():
            return _applied(OPERATORS[type(node.op)], [node.left, node.right])
        case ast.Call(func=ast.Name(id=name)):
            return _applied(FUNCTIONS[name], node.args)
        case ast.List():
            return _applied(lambda *elements: list(elements), node.elts)
        case ast.Subscript():
            return _applied(lambda *pair: _usable(node, item(*pair)), [node.value, node.slice])
        case ast.IfExp():
            test = truth_evaluator(node.test)
            then, otherwise = value_evaluator(node.body), value_evaluator(node.orelse)
            return lambda scope: then(scope) if test(scope) else otherwise(scope)
    raise AssertionError(f"the parser let {ast.dump(node)} through")


def _applied(function: Callable[..., Any], arguments: Sequence[ast.expr]) -> Evaluator:
    match [value_evaluator(argument) for argument in arguments]:
        case [only]:
            return lambda scope: function(only(scope))
        case several:
            return lambda scope: function(*[argument(scope) for argument in several])


def _comparison(node: ast.Compare) -> Evaluator:
    """A chain such as `0 < x < 1` ends at its first false link."""
    first = value_evaluator(node.left)
    links = [
        (OPERATORS[type(operator)], value_evaluator(operand))
        for operator, operand in zip(node.ops, node.comparators, strict=True)
    ]

    def compare(scope: Scope) -> bool:
        left = first(scope)
        for holds, operand in links:
            right = operand(scope)
            if not holds(left, right):
                return False
            left = right
        return True

    return compare


def _and_or(node: ast.BoolOp) -> Evaluator:
    """One side settles it only if no value of the unknown side could change the answer."""
    settles = isinstance(node.op, ast.Or)
    sides = [truth_evaluator(value) for value in node.values]

    def combine(scope: Scope) -> bool:
        undecided = None
        for side in sides:
            try:
                if side(scope) is settles:
                    return settles
            except UndecidedError as error:
                undecided = undecided or error.args
        if undecided:
            raise UndecidedError(*undecided)
        return not settles

    return combine


def _known(value: Evaluator) -> Evaluator:
    def is_known(scope: Scope) -> bool:
        try:
            value(scope)
        except UndecidedError:
            return False
        return True

    return is_known


def _reference(node: Reference) -> Evaluator:
    root, *path = node.path
    if root == "goal":
        return lambda scope: scope.goal
    if root == "events":
        body, kind = path
        return lambda scope: sum(e.count for e in scope.events if e.type == kind and e.body == body)
    body = path.pop(0) if root == "state" else None
    name, *keys = path

    def read(scope: Scope) -> Any:
        if body is None:
            value = (scope.args if root == "args" else scope.result)[name]
        else:
            reading = scope.state[body]
            if name in reading.stale:
                raise UndecidedError(node, " is stale")
            value = reading.values[name]
        for key in keys:
            value = item(value, key)
        return _usable(node, value)

    return read


def _usable(node: ast.expr, value: Any) -> Any:
    if value is None or value != value:
        raise UndecidedError(node, " is null" if value is None else " is NaN")
    return value
