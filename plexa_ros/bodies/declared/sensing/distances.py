"""Distances from every laser or range sensor on a topic. An arc is clear only if it is seen."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_
from typing import Any

import numpy as np

from plexa_ros.bodies.declared.sensing.measurement import MAX_SOURCES, Measurement, Origin
from plexa_ros.bodies.declared.sensing.mounts import Mounts
from plexa_ros.bodies.declared.sensing.rays import (
    ArcReading,
    has_echoes,
    rays_of,
    sights,
    whole_sight,
)
from plexa_ros.bodies.declared.summary import rounded
from plexa_ros.core.errors import DataError
from plexa_ros.core.frames import Placement, Transform
from plexa_ros.spacefile.declared_body import StateSpec


class Distances:
    def __init__(self, spec: StateSpec, mounts: Mounts | None) -> None:
        """With no `mounts`, each sensor's own frame is used."""
        self._spec = spec
        self._mounts = mounts
        self._arcs = spec.arcs
        self._no_return = spec.no_return
        self._seen: dict[Origin, tuple[Any, Transform, list[ArcReading]]] = {}

    def __call__(self, message: Any) -> Any:
        return self._value([self._look(message, Transform())])

    def measure(self, origins: Sequence[Origin], now: float) -> Measurement | None:
        """A source that falls silent is never forgotten, since nothing else sees what it saw."""
        if len(origins) >= MAX_SOURCES:
            return Measurement(None, fault=f"its topic has {MAX_SOURCES} frames or more")
        times, seen = [], {}
        for origin in origins:
            try:
                mount = self._mount(origin, now)
            except DataError as error:
                return Measurement(None, fault=str(error))
            if mount is None:
                return None
            message, transform, found = self._seen.get(origin, (None, None, []))
            if message is not origin.message or transform != mount.transform:
                found = self._look(origin.message, mount.transform)
            seen[origin] = origin.message, mount.transform, found
            if len(origins) == 1 or any(sight.is_aimed for sight in found):
                times.append(min(origin.valid_at(self._spec.latched), mount.at))
        self._seen = seen
        value = self._value([found for _, _, found in seen.values()])
        return Measurement(value, min(times, default=origins[-1].at))

    def notes(self) -> Iterator[str]:
        if self._mounts:
            yield from dict.fromkeys(self._mounts.notes.values())
        by_arc = zip(*(found for _, _, found in self._seen.values()), strict=True)
        for name, found in zip(self._arcs or [""], by_arc, strict=False):
            what = repr(name) if name else "it"
            if not _is_covered(found):
                yield f"{what} is unknown, since no sensor covers the whole arc"
            elif not all(sight.is_readable for sight in found):
                yield (
                    f"{what} is unknown at present, since too many of its rays have no reading. "
                    "If that is normal here, see `max_blind_deg` and `no_return` in docs/sensors.md"
                )

    def _mount(self, origin: Origin, now: float) -> Placement | None:
        if self._mounts is None or not self._arcs:
            return Placement()
        return self._mounts.of(origin.frame, now - origin.first_heard_at)

    def _look(self, message: Any, mount: Transform) -> list[ArcReading]:
        # A real lidar also gets no echo from what is dark, shiny or too near, or covers it whole.
        if self._no_return is None and has_echoes(message):
            self._no_return = "unknown"
        rays = rays_of(message, self._spec, is_inf_clear=self._no_return != "unknown")
        if not self._arcs:
            return [whole_sight(rays, self._spec)]
        return sights(rays, mount, list(self._arcs.values()), self._spec)

    def _value(self, by_origin: list[list[ArcReading]]) -> Any:
        values = [self._distance(found) for found in zip(*by_origin, strict=True)]
        if self._arcs and not self._spec.arc_deg:
            return dict(zip(self._arcs, values, strict=True))
        return values[0]

    def _distance(self, found: Sequence[ArcReading]) -> float | None:
        metres = np.concatenate([each.metres for each in found]) if found[1:] else found[0].metres
        if not metres.size:
            return None
        statistic = self._spec.reduce if self._spec.reduce in ("max", "mean") else "min"
        distance = rounded(getattr(metres, statistic)().item())
        if statistic == "min" and distance == 0:  # what was not seen cannot be nearer
            return distance
        is_seen = all(sight.is_readable for sight in found) and _is_covered(found)
        return distance if is_seen else None


def _is_covered(found: Sequence[ArcReading]) -> bool:
    return not reduce(and_, [sight.uncovered for sight in found])
