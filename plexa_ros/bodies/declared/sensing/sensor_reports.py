"""Tells the Space and the log what is wrong with a declared body's sensors."""

from collections.abc import Collection, Mapping
from typing import Any

from plexa_ros.bodies.body import Body, internals_of
from plexa_ros.bodies.declared.acting.tool import DISCOVERY_S
from plexa_ros.bodies.declared.sensing.readings import Readings
from plexa_ros.core.events import Priority
from plexa_ros.ros.discovery import isolation_hint
from plexa_ros.spacefile.declared_body import CLOCK_SKEW, SENSOR_SILENT, DeclaredBodySpec


class SensorReports:
    """Reports each trouble once, when it begins."""

    def __init__(
        self, body: Body, spec: DeclaredBodySpec, readings: Readings, watched: Collection[str]
    ) -> None:
        self._body = body
        self._spec = spec
        self._readings = readings
        self._watched = frozenset(watched)
        self._silent: Collection[str] = ()
        self._faulty: Collection[str] = ()
        self._skewed: Collection[str] = ()

    def report_silence(self, stale: frozenset[str], running_s: float) -> None:
        """Of the fields that the body's own conditions watch."""
        readings = self._readings
        silent = set(self._watched & (stale | readings.faults.keys()))
        for field in self._watched.difference(readings.values, readings.unsettled):
            if running_s > DISCOVERY_S + readings.max_ages[field]:
                silent.add(field)
        for field in sorted(silent.difference(self._silent)):
            is_critical = any(
                field in event.fields and (event.stop or event.priority is Priority.CRITICAL)
                for event in self._spec.events.values()
            )
            payload = {"field": field, "topic": self._spec.state[field].topic or "tf"}
            if field not in readings.values:
                self._log(field, f"no message has come on {payload['topic']}. {isolation_hint()}")
            if cause := readings.faults.get(field):
                payload["cause"] = cause
            priority = Priority.CRITICAL if is_critical else Priority.HIGH
            self._body.emit(SENSOR_SILENT, payload, priority)
        self._silent = silent

    def report_faults(self) -> None:
        faults, skews = self._readings.faults, self._readings.clock_skews()
        for field in faults.keys() - self._faulty:
            self._log(field, faults[field])
        for topic in skews.keys() - self._skewed:
            self._report_skew({"topic": topic, "seconds": round(skews[topic], 1)})
        self._faulty, self._skewed = set(faults), skews

    def _report_skew(self, payload: Mapping[str, Any]) -> None:
        seconds = payload["seconds"]
        self._problem(
            CLOCK_SKEW,
            f"the stamps on {payload['topic']} are {abs(seconds)} s "
            f"{'ahead of' if seconds > 0 else 'behind'} this body's clock, so the robot may "
            "misjudge the stamps of its commands. With a simulator, set use_sim_time; "
            "with a real robot, synchronise the two clocks",
        )
        self._body.emit(CLOCK_SKEW, payload, Priority.NORMAL)

    def _log(self, field: str, cause: str) -> None:
        self._problem(f"unknown_{field}", f"{field} is unknown: {cause}".strip())

    def _problem(self, kind: str, text: str) -> None:
        internals_of(self._body).report_problem(kind, text)
