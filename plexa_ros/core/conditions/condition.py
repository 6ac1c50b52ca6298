"""The one condition language. A condition is true, false or unknown."""

import ast
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic_core import core_schema

from plexa_ros.core.conditions.evaluator import truth_evaluator, value_evaluator
from plexa_ros.core.conditions.parser import Known, Parser, Reference, ZoneNames
from plexa_ros.core.conditions.scope import Scope as Scope
from plexa_ros.core.conditions.scope import UndecidedError
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.text import printable


@dataclass(frozen=True, slots=True)
class Unknown:
    """Neither true nor false. Tell the three apart with `is True` and `is False`."""

    why: str

    def __bool__(self) -> bool:
        return False


class Condition:
    """Parsed and vetted once. `paths`, `args`, `state` and `events` name what it reads."""

    roots: ClassVar[tuple[str, ...]] = ("args", "state", "events", "goal", "places", "zones")

    def __init__(self, text: str) -> None:
        parsed = Parser(text, self.roots)
        self.text = parsed.source
        self.tree = parsed.tree
        self._evaluate = truth_evaluator(parsed.tree)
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
        try:
            return self._evaluate(scope)
        except UndecidedError as error:
            return Unknown(self._why(error))

    def why_not_known(self, scope: Scope) -> str:
        """Why the first `known(...)` in it that is false is so, or nothing."""
        try:
            for node in ast.walk(self.tree) if self._optional_paths else ():
                if isinstance(node, Known):
                    value_evaluator(node.value)(scope)
        except UndecidedError as error:
            return self._why(error)
        return ""

    def _why(self, error: UndecidedError) -> str:
        node, cause = error.args
        return printable(f"{self.text_of(node)}{cause}")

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
    if any(isinstance(inner, (Reference, Known, ZoneNames)) for inner in ast.walk(node)):
        return None
    try:
        return value_evaluator(node)(Scope())
    except UndecidedError:
        return None
