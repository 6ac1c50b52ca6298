"""Finds a part of a condition whose answer is the same whatever it reads, as `x != 1 or x != 2`.

Each operand that is not a constant is a variable, and is tried at and between the constants that
it is compared with. Variables are taken to be independent, so nothing is accused wrongly.
"""

import ast
import itertools
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from plexa_ros.core.conditions.condition import Condition, constant_value
from plexa_ros.core.conditions.operations import OPERATORS
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.text import printable

_MOST_COMBINATIONS = 256
_NEVER_NEGATIVE = ("abs(", "len(", "hypot(", "sqrt(", "distance(")
_EITHER = frozenset({True, False})


def refuse_foregone(condition: Condition, harmless: bool) -> None:
    """`harmless` is the answer at which the condition stops nothing and raises nothing."""
    for node, wanted in _parts(condition.tree, harmless):
        is_filler = isinstance(node, ast.Constant) and node is not condition.tree  # `... and true`
        if not is_filler and _Sampler(condition, node).always_gives(wanted):
            text = f"`{condition.text_of(node)}` is always {str(wanted).lower()}"
            raise ConfigError(printable(f"{text}, so it has no effect"))


def _parts(node: ast.expr, answer: bool) -> Iterator[tuple[ast.expr, bool]]:
    yield node, answer
    if isinstance(node, ast.BoolOp):
        for value in node.values:
            yield from _parts(value, answer)
    elif isinstance(node, ast.UnaryOp):
        yield from _parts(node.operand, not answer)


class _Sampler:
    def __init__(self, condition: Condition, root: ast.expr) -> None:
        self._text_of = condition.text_of
        self._root = root
        self._uses: Counter[str] = Counter()
        self._constants: defaultdict[str, list[Any]] = defaultdict(list)
        self._tests: dict[ast.expr, list[tuple[str, Any, Any, bool]]] = {}
        self._collect(root)
        self._samples = {name: _samples(name, self._constants[name]) for name in self._uses}

    def always_gives(self, answer: bool) -> bool:
        shared: dict[str, list[Any]] = {}  # only these tie one comparison to another
        for name, uses in self._uses.most_common():
            size = math.prod(map(len, shared.values())) * len(self._samples[name])
            if uses > 1 and size <= _MOST_COMBINATIONS:
                shared[name] = self._samples[name]
        return all(
            self._answers(self._root, dict(zip(shared, values, strict=True))) == {answer}
            for values in itertools.product(*shared.values())
        )

    def _collect(self, node: ast.expr) -> None:
        """Each test is a variable, an operator, a constant, and whether the variable is first."""
        if isinstance(node, (ast.BoolOp, ast.UnaryOp)):
            for inner in node.values if isinstance(node, ast.BoolOp) else [node.operand]:
                self._collect(inner)
            return
        if constant_value(node) is not None:
            return
        if isinstance(node, ast.Compare):
            lefts = [node.left, *node.comparators]
            tests = list(map(self._test, lefts, node.ops, node.comparators))
        else:
            tests = [(self._text_of(node), ast.Eq, True, True)]
        self._tests[node] = tests
        for name, _, constant, _ in tests:
            self._uses[name] += 1
            self._constants[name] += constant if isinstance(constant, list) else [constant]

    def _test(
        self, left: ast.expr, operator: ast.cmpop, right: ast.expr
    ) -> tuple[str, Any, Any, bool]:
        first, second, kind = self._text_of(left), self._text_of(right), type(operator)
        is_search = kind in (ast.In, ast.NotIn)
        constant = constant_value(right)
        if constant is not None and isinstance(constant, list) == is_search:
            return first, kind, constant, True
        if not is_search and (constant := constant_value(left)) is not None:
            return second, kind, constant, False
        if is_search:
            return f"{first} in {second}", ast.Eq, kind is ast.In, True
        return f"{first} - {second}" if first != second else "0", kind, 0, True

    def _answers(self, node: ast.expr, fixed: Mapping[str, Any]) -> frozenset[bool]:
        if isinstance(node, ast.UnaryOp):
            return frozenset(not answer for answer in self._answers(node.operand, fixed))
        if isinstance(node, ast.BoolOp):
            sides = [self._answers(value, fixed) for value in node.values]
            return _joined(sides, settles=isinstance(node.op, ast.Or))
        if node not in self._tests:
            return frozenset({constant_value(node)})
        return _joined([self._outcomes(*test, fixed) for test in self._tests[node]], settles=False)

    def _outcomes(
        self, name: str, kind: type, constant: Any, is_first: bool, fixed: Mapping[str, Any]
    ) -> frozenset[bool]:
        compare = OPERATORS[kind]
        try:
            return frozenset(
                compare(value, constant) if is_first else compare(constant, value)
                for value in ([fixed[name]] if name in fixed else self._samples[name])
            )
        except TypeError:
            return _EITHER


def _joined(sides: list[frozenset[bool]], settles: bool) -> frozenset[bool]:
    """Of `or` where True settles it, and of `and` where False does."""
    possible = {
        settles: any(settles in side for side in sides),
        not settles: all((not settles) in side for side in sides),
    }
    return frozenset(answer for answer, is_possible in possible.items() if is_possible)


def _samples(name: str, constants: list[Any]) -> list[Any]:
    if name == "0":
        return [0]
    if any(isinstance(constant, bool) for constant in constants):
        return [True, False]
    texts = [constant for constant in constants if isinstance(constant, str)]
    if texts:
        return [*dict.fromkeys(texts), "".join(texts) + "?"]
    finite = (c for c in constants if isinstance(c, (int, float)) and abs(c) <= sys.float_info.max)
    edges = sorted({-math.inf, 0, math.inf, *finite})
    numbers = [*edges, *(math.nextafter(low, high) for low, high in itertools.pairwise(edges))]
    is_call = name.startswith(_NEVER_NEGATIVE) and name.find(")") == len(name) - 1
    return [number for number in numbers if number >= 0 or not is_call]
