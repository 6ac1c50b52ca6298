"""A situation as flat, named values, such as `state.base.front_m`."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from plexa_ros.core.conditions.condition import Condition, Scope
from plexa_ros.core.errors import DataError
from plexa_ros.core.events import Priority
from plexa_ros.core.intents import Result
from plexa_ros.core.jsontext import dump
from plexa_ros.core.situation import Situation
from plexa_ros.core.text import did_you_mean
from plexa_ros.memory.settings import is_value_name

Values = dict[str, float | str]  # whatever is not a finite number is a category

MAX_VALUES = 512
_MAX_ITEMS = 16  # a longer list is summarised
_MAX_TEXT = 200
_MAX_NUMBER = 1e100  # squares of these still fit a float


class Snapshot(NamedTuple):
    values: Values
    critical: str  # the kinds of CRITICAL event that are pending
    digest: str  # equal for situations that recur exactly


def digest(value: Any) -> str:
    return blake2b(dump(value).encode(), digest_size=12).hexdigest()


class Features:
    """The values that memory looks at: those named, or else all."""

    def __init__(self, features: Sequence[str] = ()) -> None:
        self._names = [each for each in features if is_value_name(each)]
        self._conditions = [Condition(each) for each in features if not is_value_name(each)]
        self._takes_all = not features

    def snapshot(self, situation: Situation) -> Snapshot:
        """Raises DataError if memory cannot describe this situation."""
        values: Values = {}
        if self._takes_all:
            for section, describe in _SECTIONS.items():
                _flatten(section, describe(situation), values)
        else:
            self._take_named(situation, values)
        # Whatever is named, a hit must never hide a kind of event, a missing body or what was said.
        kinds = sorted((f"{each.body}.{each.type}", each.priority) for each in situation.events)
        for kind, priority in kinds:
            values[f"pending.{kind}"] = priority.value
        for body in situation.unavailable:
            values[f"unavailable.{body}"] = "true"
        if notes := situation.conversation.notes:
            values["notes"] = digest(notes)
        if situation.is_task and (past := situation.conversation.past_tasks):
            values["preceding_task"] = digest(past[-1].goal)
        critical = ", ".join(kind for kind, priority in kinds if priority is Priority.CRITICAL)
        return Snapshot(values, critical, digest(sorted(values.items())))

    def _take_named(self, situation: Situation, values: Values) -> None:
        for name in self._names:
            section, *path = name.split(".")
            value: Any = _SECTIONS[section](situation, *path[:1])
            for step in path:
                inner = _parts(value)
                if step not in inner and section == "state":
                    # Going on would make different situations look the same.
                    raise DataError(f"the feature {name} is missing{did_you_mean(step, inner)}")
                value = inner.get(step, {})
            _flatten(name, value, values)
        scope = Scope.of(situation)
        for condition in self._conditions:
            truth = condition.evaluate(scope)
            if not isinstance(truth, bool):
                raise DataError(f"the feature {condition.why_unmet(scope)}")
            _flatten(f"({condition.text})", truth, values)


def _state(situation: Situation, only: str = "") -> dict[str, Any]:
    bodies = [only] if only and only in situation.state else situation.state
    readings = ((body, situation.state[body]) for body in bodies)
    return {body: {**each.values, **dict.fromkeys(each.stale, "stale")} for body, each in readings}


def _events(situation: Situation, _only: str = "") -> dict[str, Any]:
    bodies: dict[str, Any] = {}
    for event in situation.events:
        details = {"count": event.count, "payload": event.payload}
        bodies.setdefault(event.body, {})[event.type] = details
    return bodies


def _running(situation: Situation, _only: str = "") -> dict[str, Any]:
    bodies: dict[str, Any] = {}
    for call in situation.running:
        details = {"args": call.intent.parameters, "seconds": call.seconds}
        bodies.setdefault(call.intent.target_body, {})[call.intent.tool] = details
    return bodies


def _last(situation: Situation, _only: str = "") -> dict[str, Any]:
    if not situation.history:
        return {}
    last = situation.history[-1]
    call = {"tool": last.intent.name, "args": last.intent.parameters}
    if isinstance(last, Result):
        return {**call, "status": last.status, "result": last.value}
    return {**call, "status": last.reason}


_SECTIONS = {"state": _state, "events": _events, "running": _running, "last": _last}


def _parts(value: Any) -> Mapping[str, Any]:
    if isinstance(value, (list, tuple)):
        return {str(index): item for index, item in enumerate(value)}
    return value if isinstance(value, Mapping) else {}


def _flatten(name: str, value: Any, values: Values) -> None:
    if len(values) >= MAX_VALUES:
        raise DataError(
            f"the situation has over {MAX_VALUES} values; list those that matter in `features`"
        )
    if isinstance(value, bool) or value is None:
        values[name] = dump(value)
    elif isinstance(value, (int, float)):
        values[name] = value if abs(value) < _MAX_NUMBER else str(value)
    elif isinstance(value, str):
        values[name] = value if len(value) <= _MAX_TEXT else f"{value[:_MAX_TEXT]} {digest(value)}"
    elif isinstance(value, (list, tuple)) and len(value) > _MAX_ITEMS:
        _flatten(name, _summary(value), values)
    elif isinstance(value, (dict, list, tuple, Mapping)):
        for key, item in _parts(value).items():
            _flatten(f"{name}.{key}", item, values)
    else:
        values[name] = digest(value)


def _summary(items: Sequence[Any]) -> dict[str, Any]:
    summary: dict[str, Any] = {"length": len(items), "digest": digest(items)}
    numbers = [item for item in items if type(item) in (int, float) and abs(item) < _MAX_NUMBER]
    if numbers:
        least = min(numbers)
        summary |= {"min": least, "min_at": items.index(least), "max": max(numbers)}
        summary["mean"] = sum(numbers) / len(numbers)
    return summary
