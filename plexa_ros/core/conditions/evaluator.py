"""Turns a tree that the parser has vetted into a function of the scope.

The parser bounds the size of the tree, and no operation builds a large value, so the cost of a
condition is bounded too.
"""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from plexa_ros.core.conditions.locating import holder, spatial_arguments
from plexa_ros.core.conditions.operations import (
    FUNCTIONS,
    OPERATORS,
    ORDERINGS,
    item,
    number,
    truth,
)
from plexa_ros.core.conditions.parser import Known, Reference, holder_length
from plexa_ros.core.conditions.points import SPATIAL
from plexa_ros.core.conditions.scope import Evaluator, Scope, UndecidedError, blaming


def truth_evaluator(node: ast.expr) -> Callable[[Scope], bool]:
    compute = _computation(node)
    if isinstance(node, ast.BoolOp):  # each of its sides is a truth, and blames itself
        return compute
    if isinstance(node, ast.Compare):
        return blaming(node, compute)
    return blaming(node, lambda scope: truth(compute(scope)))


def value_evaluator(node: ast.expr) -> Evaluator:
    if isinstance(node, ast.Constant):
        return _computation(node)
    return blaming(node, _computation(node))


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
        case ast.Call(func=ast.Name(id=name)) if name in SPATIAL:
            return _called(SPATIAL[name].apply, spatial_arguments(node, name, value_evaluator))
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
    return _called(function, [value_evaluator(argument) for argument in arguments])


def _called(function: Callable[..., Any], arguments: list[Evaluator]) -> Evaluator:
    match arguments:
        case [only]:
            return lambda scope: function(only(scope))
        case [first, second]:
            return lambda scope: function(first(scope), second(scope))
        case several:
            return lambda scope: function(*[argument(scope) for argument in several])


def _comparison(node: ast.Compare) -> Evaluator:
    """A chain such as `0 < x < 1` ends at its first false link."""
    first = value_evaluator(node.left)
    match node.ops, node.comparators:  # the usual rule, in fewer calls
        case [sign], [ast.Constant(value=limit)] if type(sign) in ORDERINGS and type(limit) in (
            int,
            float,
        ):
            is_within = ORDERINGS[type(sign)]
            return lambda scope: is_within(number(first(scope)), limit)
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
    whole, start = node.path, holder_length(root)
    body, name = path[0] if root == "state" else None, whole[start]
    steps = [(whole[depth], whole[:depth]) for depth in range(start + 1, len(whole))]

    def read(scope: Scope) -> Any:
        if body is None:
            value = holder(scope, whole)[name]
        else:
            reading = scope.state[body]
            if name in reading.stale:
                raise UndecidedError(node, " is stale")
            value = reading.values[name]
        for key, walked in steps:
            if type(value) is str:  # a named value has its fields
                value = scope.site.named_values(walked)[value]
            value = item(value, key)
        return _usable(node, value)

    return read


def _usable(node: ast.expr, value: Any) -> Any:
    if value is None or value != value:
        raise UndecidedError(node, " is null" if value is None else " is NaN")
    return value
