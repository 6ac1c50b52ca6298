"""What a tool needs, changes and reveals. The check on paper plays a plan with these."""

import ast
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.conditions.flaws import refuse_flaws
from plexa_ros.core.conditions.parser import Known, Reference
from plexa_ros.core.conditions.shapes import of_schema
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.text import printable
from plexa_ros.core.tools.schemas import Allowance

MODEL_KEYS = ("needs", "changes", "reveals")
OWN_BODY = "self"
MAX_ENTRIES = 16  # under each key of one tool
MAX_BODY_MODEL_CHARS = 16_000
_LEAST_CHARS = 25  # what reading even the shortest entry costs


class Need(Condition):
    roots = ("args", "state", "places", "zones")


class Expression:
    """A value in the condition language."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            # `known` takes a value of any kind, so all the checks on conditions apply to it.
            self.condition = Need(f"known({text})")
        except ConfigError as error:
            raise ConfigError(str(error).partition("`: ")[2] or str(error)) from None
        if not isinstance(self.condition.tree, Known):
            raise ConfigError("its brackets do not match")
        self.tree = self.condition.tree.value

    def __str__(self) -> str:
        return self.text


class StatePath(Expression):
    """`start` is its constant beginning, from the body on. `keys` are computed for each call."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        node, self.keys = self.tree, list[ast.expr]()
        while isinstance(node, ast.Subscript):
            self.keys.insert(0, node.slice)
            node = node.value
        if not (isinstance(node, Reference) and node.path[0] == "state"):
            raise ConfigError("it must be a path in the state, such as state.self.holding")
        self.start = node.path[1:]


@dataclass(frozen=True, slots=True)
class StateChange:
    target: StatePath
    value: Expression | None  # None removes what is there
    is_unknown: bool = False

    def __str__(self) -> str:
        return f"{self.target} = {'unknown' if self.is_unknown else self.value or 'null'}"


@dataclass(frozen=True, slots=True, eq=False)
class ToolModel:
    needs: tuple[Need, ...] = ()
    changes: tuple[StateChange, ...] = ()
    reveals: tuple[StatePath, ...] = ()
    tells_effects: bool = False  # if not, it may change anything in its body's state

    @property
    def targets(self) -> list[StatePath]:
        return [*(change.target for change in self.changes), *self.reveals]

    def conditions(self) -> Iterator[tuple[str, str, Condition]]:
        """Every part, with its key and the text of its entry."""
        for need in self.needs:
            yield "needs", need.text, need
        for change in self.changes:
            for part in filter(None, (change.target, change.value)):
                yield "changes", change.target.text, part.condition
        for path in self.reveals:
            yield "reveals", path.text, path.condition

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ToolModel) and self._texts() == other._texts()

    def __hash__(self) -> int:
        return hash(self._texts())

    def _texts(self) -> tuple[object, ...]:
        return (self.tells_effects, *map(str, (*self.needs, *self.changes, *self.reveals)))


def model_keys(source: object) -> dict[str, Any]:
    """Only those in use, because an older Space refuses a tool that has them."""
    return {key: value for key in MODEL_KEYS if (value := getattr(source, key)) is not None}


def read_model(
    declared: Mapping[str, Any], schema: dict[str, Any], allowance: Allowance | None = None
) -> ToolModel | None:
    """None if the tool declares nothing. Raises ConfigError."""
    needs, changes, reveals = (declared.get(key) for key in MODEL_KEYS)
    if needs is None and changes is None and reveals is None:
        return None
    if not isinstance(changes, dict | None):
        raise ConfigError(
            "changes must map each path to its new value, as in {state.self.at: args.place}"
        )
    read = _EntryReader(allowance or Allowance())
    model = ToolModel(
        read.each("needs", needs, Need),
        read.each("changes", list(changes or ()), lambda path: read.change(path, changes or {})),
        read.each("reveals", reveals, StatePath),
        tells_effects=changes is not None or reveals is not None,
    )
    args = of_schema(schema)
    for key, entry, condition in model.conditions():
        with blaming_entry(key, entry):
            refuse_flaws(condition, args)
    return model


@contextmanager
def blaming_entry(key: str, entry: str) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        quoted = f"`{printable(entry, 120)}`"
        cause = str(error).removeprefix(f"bad condition {quoted}: ")
        raise ConfigError(f"in {key}, {quoted}: {cause}") from None


class _EntryReader:
    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance

    def each(self, key: str, given: Any, read: Callable[[str], Any]) -> tuple[Any, ...]:
        texts = [given] if isinstance(given, str) else [] if given is None else given
        if not isinstance(texts, list | tuple) or not all(isinstance(t, str) for t in texts):
            raise ConfigError(f"{key} must be a list, and each entry must be text")
        if len(texts) > MAX_ENTRIES:
            raise ConfigError(f"{key} has {len(texts)} entries; the limit is {MAX_ENTRIES}")
        entries = []
        for text in texts:
            with blaming_entry(key, text):
                entries.append(read(self._counted(text)))
        return tuple(entries)

    def change(self, path: str, changes: Mapping[str, Any]) -> StateChange:
        target, given = StatePath(path), changes[path]
        if not isinstance(given, str | int | float | None):
            raise ConfigError("the new value must be an expression, a number, a boolean or null")
        text = str(given).lower() if isinstance(given, bool) else str(given).strip()
        if given is None or text in ("null", "unknown"):
            return StateChange(target, None, is_unknown=text == "unknown")
        if not text:
            raise ConfigError("the new value is empty. For empty text, write \"''\"")
        return StateChange(target, Expression(self._counted(text)))

    def _counted(self, text: str) -> str:
        self._allowance.model_chars += max(len(text), _LEAST_CHARS)
        if self._allowance.model_chars > MAX_BODY_MODEL_CHARS:
            raise ConfigError(
                "the needs and changes of this body's tools are longer than the limit of "
                f"{MAX_BODY_MODEL_CHARS} characters"
            )
        return text
