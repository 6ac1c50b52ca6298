"""What memory writes down. All that it knows follows from these, read in order."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json

from plexa_ros.core.intents import Decision
from plexa_ros.core.jsontext import dump
from plexa_ros.memory.snapshot import digest

Kind = Literal[
    "worked",  # the brain's decision passed the gate and succeeded, or was "wait"
    "failed",  # a decision did not; its label is kept, never the decision
    "ask",  # the brain said something that is never reused, such as "finish"
    "agreed",  # a check: the brain said what memory had predicted
    "differed",  # a check: it did not
    "contradicted",  # the brain changed its answer to the very same situation
    "task",  # a whole task, in the topic of its wording
]
EXAMPLE_KINDS = ("worked", "failed", "ask")
_ROW_BYTES = 100  # what SQLite adds to an entry's text, with its index


class Entry(NamedTuple):
    kind: Kind
    situation: str = ""  # a snapshot's digest; for a task, that of the tools, rules and brain
    label: str = ""  # from `label_of`; for a check, the routes that it counts for
    decision: str = "{}"  # JSON
    context: str = "{}"  # JSON: the snapshot, and how memory's prediction fared

    @property
    def size(self) -> int:
        return _ROW_BYTES + len("".join(self).encode())


class Subject(NamedTuple):
    """What a topic is about. Nothing learned under one is used under another."""

    id: str
    space: str
    brain: str
    goal: str
    max_error: float


def label_of(decision: Decision, steps: Mapping[str, float]) -> str:
    """Equal for decisions that count as the same, whatever their rationale."""
    if decision.action != "call":
        return decision.action
    name = f"{decision.target_body}.{decision.tool}"
    arguments = decision.parameters.items()
    return digest(
        [name, sorted((key, _plain(item, steps.get(f"{name}.{key}"))) for key, item in arguments)]
    )


def _plain(value: Any, step: float | None) -> Any:
    if isinstance(value, dict):
        return {key: _plain(value[key], step) for key in sorted(value)}
    if isinstance(value, list):
        return [_plain(item, step) for item in value]
    if step and type(value) in (int, float) and abs(value) < 1e100:
        value = (value / step + 0.5) // 1
    return int(value) if isinstance(value, float) and value.is_integer() else value


def encode_decision(decision: Decision) -> str:
    """Without the rationale, which spoke of another moment."""
    if decision.action == "wait":
        return dump({"action": "wait"})
    fields = ("action", "target_body", "tool", "parameters")
    return dump({name: getattr(decision, name) for name in fields})


def decode_decision(text: str) -> Decision:
    return Decision(**from_json(text))
