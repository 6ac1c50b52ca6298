"""Events that no decision has dealt with yet."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from plexa_ros.core import jsontext
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.errors import DataError
from plexa_ros.core.events import Event, Priority
from plexa_ros.core.names import is_body_name

MAX_KINDS = 4096  # for each priority, so that a flood of one never evicts another
MAX_TYPE_CHARS = 200
URGENT = (Priority.CRITICAL, Priority.HIGH)


class EventSample(NamedTuple):
    body: str
    type: str
    priority: Priority
    payload_json: str = ""
    sequence: int = 0
    repeats: int = 1


class Inbox:
    def __init__(self, effects: EffectQueue) -> None:
        self._effects = effects
        self._pending: dict[Priority, dict[tuple[str, str], Event]] = {p: {} for p in Priority}
        self._sequences: dict[tuple[str, Priority], int] = {}

    @property
    def critical_kinds(self) -> frozenset[tuple[str, str]]:
        return frozenset(self._pending[Priority.CRITICAL])

    @property
    def has_urgent(self) -> bool:
        return any(self._pending[priority] for priority in URGENT)

    def holds(self, event: Event) -> bool:
        return (event.body, event.type) in self._pending[event.priority]

    def pending(self) -> tuple[Event, ...]:
        return tuple([event for kinds in self._pending.values() for event in kinds.values()])

    def add(self, sample: EventSample, now: float) -> Event | None:
        body, priority, kind = sample.body, sample.priority, (sample.body, sample.type)
        if not is_body_name(body) or not 0 < len(sample.type) <= MAX_TYPE_CHARS:
            text = (
                f"event {sample.type[:40]!r} from {body[:70]!r} ignored: it needs a body's name "
                f"and a type of 1 to {MAX_TYPE_CHARS} characters"
            )
            self._effects.fault("bad_event", body[:70], text, now)
            return None
        self._count_gap(sample, now)
        event = Event(body, sample.type, priority, self._payload(sample, now), sample.repeats)
        self._effects.counts["events"][priority.value] += event.count
        self._effects.add(event)

        kinds = self._pending[priority]
        if earlier := kinds.get(kind):
            kinds[kind] = Event(*kind, priority, event.payload, earlier.count + event.count)
        elif len(kinds) < MAX_KINDS:
            kinds[kind] = event
        else:
            text = f"{body}: {priority.value} event dropped: {MAX_KINDS} kinds are pending"
            self._effects.fault("events_dropped", priority.value, text, now, event.count)
            return None
        return event

    def consume(self, seen: Iterable[Event]) -> None:
        """Repeats that came after the snapshot stay, at the back of the line."""
        for event in seen:
            kinds, kind = self._pending[event.priority], (event.body, event.type)
            current = kinds.pop(kind)
            if current.count > event.count:
                kinds[kind] = replace(current, count=current.count - event.count)

    def restore(self, event: Event) -> None:
        """Undoes `consume`, but the event goes to the back of the line."""
        kinds, kind = self._pending[event.priority], (event.body, event.type)
        later = kinds.pop(kind, None)
        kinds[kind] = replace(later, count=later.count + event.count) if later else event

    def _payload(self, sample: EventSample, now: float) -> dict[str, object]:
        try:
            value = jsontext.load(sample.payload_json, "payload_json")
        except DataError as error:  # that it happened still matters
            self._effects.fault("bad_event", sample.body, f"{sample.body}: {error}", now)
            return {"unreadable": str(error)}
        if value is None:
            return {}
        return value if isinstance(value, dict) else {"value": value}

    def _count_gap(self, sample: EventSample, now: float) -> None:
        if not sample.sequence:
            return
        key = (sample.body, sample.priority)
        last = self._sequences.pop(key, None)
        if len(self._sequences) >= MAX_KINDS:
            del self._sequences[next(iter(self._sequences))]
        self._sequences[key] = sample.sequence
        if last is not None and (missed := sample.sequence - last - 1) > 0:
            priority = sample.priority.value
            self._effects.counts["events_missed"][priority] += missed
            text = f"{sample.body}: {missed} {priority} events never arrived"
            self._effects.fault("event_gap", f"{sample.body} {priority}", text, now)
