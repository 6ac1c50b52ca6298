"""Whether the state is still what it was, when each sensor has its noise.

The state has no units, so a number's noise is measured: it goes back and forth, and gets nowhere.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from plexa_ros.core.prompt.values import is_coordinate
from plexa_ros.core.situation import Reading
from plexa_ros.core.text import printable

SLIGHT = 0.005  # a number may always move this much, such as an idle robot's heading
SLIGHT_SHARE = 0.002  # or this share of its value, such as a battery's charge
_AXES = ("x", "y", "z")  # they get no share, since a position may be far from its origin
_NOISE_STEPS = 4  # noise reaches no further than this many of its usual steps,
_NOISE_SHARE = 0.2  # nor further than this share of the whole way that it went
_MAX_LISTED = 32  # a longer list of numbers, such as a scan, counts by its least, mean and most
_MISSING = object()

_Path = tuple[str | int, ...]


@dataclass(slots=True)
class _Wander:
    last: float
    way: float = 0
    steps: int = 0

    @property
    def noise(self) -> float:
        return self.way * min(_NOISE_STEPS / max(self.steps, 1), _NOISE_SHARE)


class Stillness:
    def __init__(self, snapshot: Mapping[str, Reading], now: float) -> None:
        self.since = now
        self._snapshot = snapshot
        self._sampled = dict(snapshot)
        self._tracks: dict[_Path, _Wander] = {}

    def renewed(self, state: Mapping[str, Reading], now: float) -> "Stillness":
        """For the same bodies, from now on."""
        return Stillness({body: state[body] for body in self._snapshot if body in state}, now)

    def sample(self, state: Mapping[str, Reading]) -> None:
        """Learns the noise."""
        for body, before in self._sampled.items():
            reading = self._sampled[body] = state.get(body, before)
            for path, value in _leaves(reading.values, (body,)) if reading is not before else ():
                if type(value) is float and math.isfinite(value):
                    track = self._tracks.setdefault(path, _Wander(value))
                    track.way += abs(value - track.last)
                    track.steps += value != track.last
                    track.last = value

    def change(self, state: Mapping[str, Reading]) -> str:
        """Names something that differs from the snapshot, or is ""."""
        for body, before in self._snapshot.items():
            reading = state.get(body, Reading())
            if fields := before.stale ^ reading.stale:
                how = "went stale" if min(fields) in reading.stale else "is no longer stale"
                return printable(f"{body}.{min(fields)} {how}", 200)
            if reading.values is before.values:
                continue
            old, new = (dict(_leaves(each.values, (body,))) for each in (before, reading))
            for path in old | new:
                if not self._is_same(path, old.get(path, _MISSING), new.get(path, _MISSING)):
                    return printable(f"{'.'.join(map(str, path))} changed", 200)
        return ""

    def _is_same(self, path: _Path, old: Any, new: Any) -> bool:
        if not (type(old) is type(new) is float and math.isfinite(old) and math.isfinite(new)):
            return bool(old == new or (old != old and new != new))
        track = self._tracks.get(path)
        share = 0 if path[-1] in _AXES else SLIGHT_SHARE
        slight = 0 if is_coordinate(str(path[-1])) else max(SLIGHT, share * abs(old))
        return abs(new - old) <= max(slight, track.noise if track else 0)


def _leaves(value: Any, path: _Path) -> Iterator[tuple[_Path, Any]]:
    if isinstance(value, list) and len(value) > _MAX_LISTED and (numbers := _readings_in(value)):
        value = {"least": min(numbers), "mean": sum(numbers) / len(numbers), "most": max(numbers)}
    if isinstance(value, (dict, list)) and value:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*path, key))
    else:
        yield path, value


def _readings_in(values: list[Any]) -> list[float]:
    """Nothing unless the list holds only measurements, of which some may be missing."""
    if all(value is None or type(value) is float for value in values):
        return [value for value in values if value is not None and math.isfinite(value)]
    return []
