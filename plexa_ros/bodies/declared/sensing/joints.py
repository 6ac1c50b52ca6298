"""The joints of a robot, which several publishers may each give a part of."""

from collections.abc import Sequence
from typing import Any

from plexa_ros.bodies.declared.sensing.measurement import Measurement, Origin
from plexa_ros.spacefile.declared_body import StateSpec

MAX_JOINTS = 100


class Joints:
    def __init__(self, spec: StateSpec, max_age_s: float) -> None:
        self._spec = spec
        self._max_age_s = max_age_s

    def __call__(self, message: Any) -> dict[str, Any]:
        return self._shown(self._values(message))

    def measure(self, origins: Sequence[Origin], now: float) -> Measurement | None:
        """Listed joints are all needed. Of the others, one that falls silent is only null."""
        wanted = self._spec.joints
        values: dict[str, Any] = {}
        times: dict[str, float] = {}
        for origin in origins:
            given = self._values(origin.message)
            values |= given
            times |= dict.fromkeys(given, origin.valid_at(self._spec.latched))
        if wanted:
            times = {name: times[name] for name in wanted if name in times}
            if not times:
                return None
        elif fresh := {name: at for name, at in times.items() if now - at <= self._max_age_s}:
            values = {name: values[name] if name in fresh else None for name in values}
            times = fresh
        return Measurement(self._shown(values), min(times.values(), default=origins[-1].at))

    def _values(self, message: Any) -> dict[str, Any]:
        numbers = getattr(message, self._spec.field or "position")
        return dict(zip(message.name, numbers, strict=False))

    def _shown(self, values: dict[str, Any]) -> dict[str, Any]:
        wanted = self._spec.joints
        # Sorted, so that the state does not change with the publisher that was heard last.
        joints = {name[:200]: values.get(name) for name in wanted or sorted(values)[:MAX_JOINTS]}
        if not wanted and len(values) > MAX_JOINTS:
            joints["(left out)"] = len(values) - MAX_JOINTS
        return joints
