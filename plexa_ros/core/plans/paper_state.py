"""The state as it will be after some steps, and which parts of it cannot be foreseen."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import Any, NamedTuple

from plexa_ros.core.conditions.operations import item
from plexa_ros.core.situation import Reading

Place = tuple[Any, ...]  # a body, a field of its state, and keys inside that; () is all

_ITEMS_COPIED_FOR_A_UNIT = 40


class Foresight(Enum):
    KNOWN = auto()
    REVEALED = auto()  # what is there stays, and more may come
    UNKNOWN = auto()


class Write(NamedTuple):
    place: Place
    value: Any  # None removes what is there, and a Foresight stands for a value to come


class OutOfWorkError(Exception):
    """The bound on work is reached."""


class WorkMeter:
    """Counts work and not time, so that the same plan always gets the same answer."""

    def __init__(self, units: float) -> None:
        self.left = units

    def spend(self, units: float) -> None:
        self.left -= units
        if self.left < 0:
            raise OutOfWorkError

    @contextmanager
    def paused(self) -> Iterator[None]:
        left, self.left = self.left, math.inf
        try:
            yield
        finally:
            self.left = left


def overlaps(one: Place, other: Place) -> bool:
    return one[: len(other)] == other[: len(one)]


class PaperState:
    """Never changed once it is made, and neither are the readings that it starts from."""

    def __init__(
        self, start: Mapping[str, Reading], meter: WorkMeter, in_motion: Iterable[str] = ()
    ) -> None:
        self.meter = meter
        self.writes: tuple[Write, ...] = ()  # all since the start
        self._start = start
        self._values: dict[str, Mapping[str, Any]] = {}  # of the bodies that were written to
        # The longest mark on a place counts.
        self._marks: dict[Place, Foresight] = {(body,): Foresight.UNKNOWN for body in in_motion}

    def values(self, body: str) -> Mapping[str, Any]:
        return self._values[body] if body in self._values else self._at_start(body).values

    def get(self, place: Place) -> Any:
        """None if nothing is there. A list holds True under each text that is in it."""
        value: Any = self.values(place[0]) if place else None
        for key in place[1:]:
            if isinstance(value, list) and isinstance(key, str):
                self.meter.spend(len(value) / _ITEMS_COPIED_FOR_A_UNIT)
                value = key in value or None
                continue
            try:
                value = item(value, key)
            except LookupError:
                return None
        return value

    def foresees(self, place: Place) -> bool:
        mark = self._mark(place)
        if mark is Foresight.UNKNOWN:
            return False
        if mark is Foresight.KNOWN and not self._marks:
            return True
        value = self.get(place)
        if not isinstance(value, dict | list | None):
            return True
        self.meter.spend(len(self._marks) / 10)
        inner = (m for other, m in self._marks.items() if other[: len(place)] == place)
        return mark is Foresight.KNOWN and all(m is Foresight.KNOWN for m in inner)

    def seen(self, place: Place) -> Any:
        return self.get(place) if self.foresees(place) else Foresight.UNKNOWN

    def changed_since(self, start: "PaperState") -> list[Place]:
        places = dict.fromkeys(write.place for write in self.writes[len(start.writes) :])
        return [place for place in places if self.seen(place) != start.seen(place)]

    def after(self, writes: Iterable[Write]) -> "PaperState":
        state = PaperState(self._start, self.meter)
        state._values, state._marks = dict(self._values), dict(self._marks)
        state.writes = self.writes + (added := tuple(writes))
        for write in added:
            self.meter.spend(2 + len(state._marks) / 10)
            state._write(*write)
        return state

    def _at_start(self, body: str) -> Reading:
        return self._start[body] if body in self._start else Reading()

    def _mark(self, place: Place) -> Foresight:
        for length in range(len(place), -1, -1):
            if mark := self._marks.get(place[:length]):
                return mark
        stale = self._at_start(place[0]).stale if place else ()
        is_stale = place[1] in stale if len(place) > 1 else bool(stale)
        return Foresight.UNKNOWN if is_stale else Foresight.KNOWN

    def _write(self, place: Place, value: Any) -> None:
        if value is Foresight.REVEALED:
            self._reveal(place)
            return
        if value is not Foresight.UNKNOWN:
            with suppress(LookupError):
                self._values[place[0]] = self._with(dict(self.values(place[0])), place[1:], value)
                self._set_mark(place, Foresight.KNOWN)
                return
            # Nothing tells whether the missing holder is a list or a mapping.
            place = place[:-1]
        self._set_mark(place, Foresight.UNKNOWN)

    def _reveal(self, place: Place) -> None:
        if self._mark(place) is Foresight.UNKNOWN:
            return
        doubts = {key: mark for key, mark in self._marks.items() if mark is Foresight.UNKNOWN}
        can_grow = isinstance(self.get(place), dict | list)
        self._set_mark(place, Foresight.REVEALED if can_grow else Foresight.UNKNOWN)
        self._marks |= doubts

    def _set_mark(self, place: Place, mark: Foresight) -> None:
        self._marks = {key: m for key, m in self._marks.items() if key[: len(place)] != place}
        if self._mark(place) is not mark:
            self._marks[place] = mark

    def _with(self, holder: Any, keys: Place, value: Any) -> Any:
        """A copy with the value put in. Raises LookupError if it has no such place."""
        key, rest = keys[0], keys[1:]
        if not isinstance(holder, dict | list):
            raise LookupError(key)
        self.meter.spend(len(holder) / _ITEMS_COPIED_FOR_A_UNIT)
        if rest:
            value = self._with(item(holder, key), rest, value)
        copy = holder.copy()
        if not isinstance(key, str):
            item(copy, key)
            copy[int(key)] = value
        elif isinstance(copy, dict):
            copy[key] = value
            if value is None:
                del copy[key]
        elif value and key not in copy:
            copy.append(key)
        elif not value:
            self.meter.spend(len(holder) / 20)
            return [each for each in copy if each != key]
        return copy
