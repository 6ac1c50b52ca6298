"""The one condition language. A condition is true, false or unknown."""

import ast
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic_core import core_schema
from simpleeval import SimpleEval

from plexa_ros.core.conditions.operations import FUNCTIONS, OPERATORS, item, truth
from plexa_ros.core.conditions.parser import Known, Parser, Reference
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.events import Event
from plexa_ros.core.situation import Reading
from plexa_ros.core.text import printable


@dataclass(frozen=True, slots=True)
class Unknown:
    """Neither true nor false. Tell the three apart with `is True` and `is False`."""

    why: str

    def __bool__(self) -> bool:
        return False


@dataclass(slots=True)
class Scope:
    """What a condition may look at."""

    args: Mapping[str, Any] = field(default_factory=dict)
    state: Mapping[str, Reading] = field(default_factory=dict)
    events: Sequence[Event] = ()
    goal: str = ""
    result: Mapping[str, Any] = field(default_factory=dict)


class Condition:
    """Parsed and vetted once. `paths`, `args`, `state` and `events` name what it reads."""

    roots: ClassVar[tuple[str, ...]] = ("args", "state", "events", "goal")

    def __init__(self, text: str) -> None:
        parsed = Parser(text, self.roots)
        self.text = parsed.source
        self.tree = parsed.tree
        self.paths = paths = tuple(parsed.paths)
        self.texts = frozenset(parsed.texts)
        self._optional_paths = parsed.optional_paths
        self.args: frozenset[str] = frozenset(path[1] for path in paths if path[0] == "args")
        self.state: frozenset[tuple[str, str]] = frozenset(
            (path[1], path[2]) for path in paths if path[0] == "state"
        )
        self.events: frozenset[tuple[str, str]] = frozenset(
            (path[1], path[2]) for path in paths if path[0] == "events"
        )

    def evaluate(self, scope: Scope) -> bool | Unknown:
        token = _SCOPE.set(scope)
        try:
            return _EVALUATOR.truth_of(self.tree)
        except _UndecidedError as error:
            node, cause = error.args
            return Unknown(printable(f"{self.text_of(node)}{cause}"))
        finally:
            _SCOPE.reset(token)

    def why_unmet(self, scope: Scope) -> str:
        """Says that it is false, or why it is unknown. Nothing if it is true."""
        answer = self.evaluate(scope)
        if answer is True:
            return ""
        why = "is false" if answer is False else f"is unknown: {answer.why}"
        return f"{self.text} {why}"

    def text_of(self, node: ast.expr) -> str:
        return self.text.encode()[node.col_offset : node.end_col_offset].decode()

    def may_be_absent(self, path: tuple[Any, ...]) -> bool:
        """Whether the condition asks `known` about this value, or about one that holds it."""
        return any(path[: len(optional)] == optional for optional in self._optional_paths)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Condition({self.text!r})"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            cls._from_setting, serialization=core_schema.to_string_ser_schema(when_used="always")
        )

    @classmethod
    def _from_setting(cls, value: object) -> "Condition":
        if type(value) is cls:
            return value
        if isinstance(value, bool):  # as YAML reads `when: true`
            return cls(str(value).lower())
        if isinstance(value, (str, Condition)):
            return cls(str(value))
        raise ConfigError('a condition is text, such as "state.base.front_m > 0.2"')


class ResultCondition(Condition):
    """Judges what a service or an action answered."""

    roots = ("result", "args")


def constant_value(node: ast.expr) -> Any:
    """The value of a part of a condition that reads nothing, or None."""
    if isinstance(node, ast.Constant):
        return node.value
    if any(isinstance(inner, (Reference, Known)) for inner in ast.walk(node)):
        return None
    try:
        return _EVALUATOR._eval(node)
    except _UndecidedError:
        return None


class _UndecidedError(Exception):
    """Carries the node that has no value, and the cause."""


class _Evaluator(SimpleEval):
    """An unknown value is an exception, which only `and`, `or` and `known` may catch."""

    def __init__(self) -> None:
        super().__init__(operators=OPERATORS, functions=FUNCTIONS)
        self.nodes.update(
            {
                Reference: self._reference,
                Known: self._known,
                ast.BoolOp: self._and_or,
                ast.IfExp: lambda n: self._eval(n.body if self.truth_of(n.test) else n.orelse),
                ast.List: lambda node: [self._eval(element) for element in node.elts],
                ast.Subscript: lambda n: _usable(n, item(self._eval(n.value), self._eval(n.slice))),
            }
        )

    def truth_of(self, node: ast.expr) -> bool:
        try:
            return truth(self._eval(node))
        except TypeError as error:
            raise _UndecidedError(node, f": {error}") from None

    def _eval(self, node: ast.expr) -> Any:
        try:
            return self.nodes[type(node)](node)
        except LookupError:
            raise _UndecidedError(node, " is missing") from None
        except (TypeError, ValueError, ArithmeticError) as error:
            raise _UndecidedError(node, f": {error}") from None

    def _and_or(self, node: ast.BoolOp) -> bool:
        """One side settles it only if no value of the unknown side could change the answer."""
        settles = isinstance(node.op, ast.Or)
        undecided = None
        for value in node.values:
            try:
                if self.truth_of(value) is settles:
                    return settles
            except _UndecidedError as error:
                undecided = undecided or error.args
        if undecided:
            raise _UndecidedError(*undecided)
        return not settles

    def _known(self, node: Known) -> bool:
        try:
            self._eval(node.value)
        except _UndecidedError:
            return False
        return True

    def _reference(self, node: Reference) -> Any:
        scope, path = _SCOPE.get(), node.path
        if path[0] == "state":
            reading = scope.state[path[1]]
            if path[2] in reading.stale:
                raise _UndecidedError(node, " is stale")
            value, rest = reading.values[path[2]], path[3:]
        elif path[0] == "args":
            value, rest = scope.args[path[1]], path[2:]
        elif path[0] == "result":
            value, rest = scope.result[path[1]], path[2:]
        elif path[0] == "events":
            return sum(e.count for e in scope.events if e.type == path[2] and e.body == path[1])
        else:
            return scope.goal
        for key in rest:
            value = item(value, key)
        return _usable(node, value)


def _usable(node: ast.expr, value: Any) -> Any:
    if value is None or value != value:
        raise _UndecidedError(node, " is null" if value is None else " is NaN")
    return value


_SCOPE: ContextVar[Scope] = ContextVar("scope")
_EVALUATOR = _Evaluator()
