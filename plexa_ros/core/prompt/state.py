"""The bodies' state, shortened by degrees until it fits."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from plexa_ros.core.prompt.tokens import Line, leading, line, total
from plexa_ros.core.prompt.values import ValueWriter
from plexa_ros.core.situation import Reading

_ROOMS = (6000, 1500, 500, 200, 80, 32)  # characters for one body, at each degree
_COARSEST = len(_ROOMS) - 1
_MAX_IN_FOCUS = 8


@dataclass(slots=True)
class _Written:
    reading: Reading
    lines: dict[int, Line] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ShownState:
    lines: list[Line]
    left_out: int = 0


class StateWriter:
    """Its work follows the room, not the number of bodies: it reads no body that cannot fit."""

    def __init__(self, writer: ValueWriter) -> None:
        self._writer = writer
        self._written: dict[str, _Written] = {}

    def forget(self) -> None:
        self._written.clear()

    def whole(self, state: Mapping[str, Reading], room: float) -> list[Line] | None:
        return self._all_within(state, state, 0, room)

    def shortened(self, state: Mapping[str, Reading], focus: list[str], room: float) -> ShownState:
        first = [body for body in focus if body in state]
        for degree in range(1, len(_ROOMS)):
            if (lines := self._all_within(state, state, degree, room)) is not None:
                shown = dict(zip(state, lines, strict=True))
                self._refine(state, shown, chain(first, state), degree, room)
                return ShownState([each for each in shown.values() if each.text])
        return self._some(state, first, room)

    def _some(self, state: Mapping[str, Reading], first: list[str], room: float) -> ShownState:
        shown: dict[str, Line] = {}
        self._add(state, shown, first, room)
        self._refine(state, shown, first[:_MAX_IN_FOCUS], _COARSEST, room * 0.75)
        self._add(state, shown, state, room)
        lines = [each for each in shown.values() if each.text]
        return ShownState(lines, len(state) - len(shown))

    def _add(
        self,
        state: Mapping[str, Reading],
        shown: dict[str, Line],
        bodies: Iterable[str],
        room: float,
    ) -> None:
        room -= total(shown.values())
        for body in bodies:
            if body not in shown:
                added = self._line(body, state[body], _COARSEST)
                room -= added.tokens
                if room < 0:
                    return
                shown[body] = added

    def _refine(
        self,
        state: Mapping[str, Reading],
        shown: dict[str, Line],
        bodies: Iterable[str],
        degree: int,
        room: float,
    ) -> None:
        """Spends what room is left on more detail, one degree for all before the next."""
        room -= total(shown.values())
        growing = [body for body in dict.fromkeys(bodies) if body in shown]
        for finer in reversed(range(degree)):
            grown = []
            for body in growing:
                better = self._line(body, state[body], finer)
                cost = better.tokens - shown[body].tokens
                if cost <= room:
                    room -= cost
                    shown[body] = better
                    grown.append(body)
            growing = grown

    def _all_within(
        self, state: Mapping[str, Reading], bodies: Iterable[str], degree: int, room: float
    ) -> list[Line] | None:
        lines = leading(self._lines(state, bodies, degree), room)
        return lines if len(lines) == len(state) else None

    def _lines(
        self, state: Mapping[str, Reading], bodies: Iterable[str], degree: int
    ) -> Iterator[Line]:
        return (self._line(body, state[body], degree) for body in bodies)

    def _line(self, body: str, reading: Reading, degree: int) -> Line:
        written = self._written.get(body)
        if written is None or written.reading is not reading:
            written = self._written[body] = _Written(reading)
        if degree in written.lines:
            return written.lines[degree]
        if not reading.values:
            return Line("", 0)
        writer = self._writer
        injections, cuts = writer.injections, writer.cuts
        fields = writer.fields(reading.values, _ROOMS[degree], reading.stale)
        if written.lines:
            writer.injections = injections  # this reading has been counted
        shown = written.lines[degree] = line(f"- {writer.name(body)}: {fields}")
        if writer.cuts == cuts:
            for other, room in enumerate(_ROOMS):
                if room >= len(fields):
                    written.lines[other] = shown
        return shown
