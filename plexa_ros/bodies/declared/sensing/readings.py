"""A declared body's state: what its sensors last said, and which of it is too old."""

import math
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node

from plexa_ros.bodies.declared.interfaces import interface
from plexa_ros.bodies.declared.sensing.distances import Distances
from plexa_ros.bodies.declared.sensing.measurement import Measurement, Reducer
from plexa_ros.bodies.declared.sensing.mounts import SETTLE_S, Mounts
from plexa_ros.bodies.declared.sensing.reducers import reader
from plexa_ros.bodies.declared.sensing.sensors import Sensor
from plexa_ros.core.errors import DataError
from plexa_ros.core.situation import Reading
from plexa_ros.ros.transforms import Transforms
from plexa_ros.spacefile.declared_body import FramePair, StateSpec

_CPU_SHARE = 0.002  # of a core, for each topic that the body's own conditions do not watch
_LONGEST_QUEUED_S = 0.2  # so that the queue of a topic with several sources does not fill


@dataclass
class _Topic:
    sensor: Sensor
    fields: list[str]
    longest_rest: float
    due: float = -math.inf


class Readings:
    """`faults` says, for a field that is unknown until somebody mends something, what that is."""

    def __init__(
        self,
        specs: Mapping[str, StateSpec],
        max_ages: Mapping[str, float],
        watched: Collection[str],
        frame: str | None = None,
        tf_topic: str | None = None,
    ) -> None:
        self.values: dict[str, Any] = {}
        self.faults: dict[str, str] = {}
        self._reducers: dict[str, Reducer] = {}
        self._measured_at: dict[str, float] = {}  # infinite for a value that does not age
        self._unshared: set[str] = set()
        self.unsettled: set[str] = set()  # these have messages, and wait for something else
        self.specs = specs
        self._frame = frame
        self.max_ages = max_ages
        self._started_at = math.inf
        self._poses = {name: spec.tf for name, spec in specs.items() if spec.tf}
        users = [spec for spec in specs.values() if spec.tf or spec.arcs]
        self._transforms = Transforms(tf_topic, [spec.topic for spec in users if spec.topic])
        self._uses_tf = bool(users)
        self._watches_tf = any(specs[name] in users for name in watched)
        groups: dict[tuple[str, str], list[str]] = {}
        for name, spec in specs.items():
            if spec.tf:
                interface("tf2_msgs/msg/TFMessage", ("state", name, "tf"))
                self._transforms.need_moving_links(
                    spec.tf, True
                )  # a static frame may start to move
            else:
                groups.setdefault((spec.topic, spec.type), []).append(name)
        self._topics = [self._topic(fields, watched) for fields in groups.values()]

    def refresh(self, node: Node, now: float, watched_only: bool) -> None:
        self._started_at = min(self._started_at, now)
        if self._watches_tf or (self._uses_tf and not watched_only):
            self._transforms.refresh(node, now)
            for name, frames in self._poses.items():
                self._store(name, self._pose(frames, now))
        for topic in self._topics:
            if now < topic.due or (watched_only and topic.longest_rest):
                continue
            began = time.thread_time() if topic.longest_rest else 0
            if topic.sensor.refresh(node, now) or not self.unsettled.isdisjoint(topic.fields):
                for name in topic.fields:
                    self._measure(name, topic.sensor, now)
                if topic.longest_rest:
                    cost = time.thread_time() - began
                    topic.due = now + min(cost / _CPU_SHARE, topic.longest_rest)

    def reading(self, now: float) -> Reading:
        stale = [name for name, at in self._measured_at.items() if now - at > self.max_ages[name]]
        return Reading(self.values, frozenset(stale))

    def take_news(self, now: float) -> tuple[dict[str, Any], dict[str, float]]:
        """The values that have changed or were measured since the last call, and their ages."""
        values = {name: value for name, value in self.values.items() if name in self._unshared}
        self._unshared.clear()
        at = self._measured_at
        return values, {name: max(now - at[name], 0) for name in values if at[name] < math.inf}

    def clock_skews(self) -> dict[str, float]:
        """By topic, how far its stamps are ahead of the node's clock, where they are far apart."""
        return {
            each.sensor.topic: each.sensor.skew_s for each in self._topics if each.sensor.skew_s
        }

    def notes(self, field: str, node: Node) -> Iterator[str]:
        """What a person should know about a field that has a value."""
        if isinstance(reducer := self._reducers.get(field), Distances):
            yield from reducer.notes()
        for sensor in (topic.sensor for topic in self._topics if field in topic.fields):
            count = node.count_publishers(node.resolve_topic_name(sensor.topic))
            if count > len(sensor.origins):
                yield (
                    f"{sensor.topic} has {count} publishers, and no frame tells them all apart, "
                    "so the newest message of any of them gives the value"
                )

    def _topic(self, fields: list[str], watched: Collection[str]) -> _Topic:
        specs = [self.specs[name] for name in fields]
        kind = interface(specs[0].type, ("state", fields[0], "type"))
        for name, spec in zip(fields, specs, strict=True):
            mounts = Mounts(self._transforms, spec.frame or self._frame)
            self._reducers[name] = reader(kind, spec, ("state", name), self.max_ages[name], mounts)
        sensor = Sensor(specs[0].topic, kind, specs, [self._reducers[name] for name in fields])
        rest = min(0 if name in watched else self.max_ages[name] / 4 for name in fields)
        return _Topic(sensor, fields, min(rest, _LONGEST_QUEUED_S) if sensor.depth > 1 else rest)

    def _measure(self, name: str, sensor: Sensor, now: float) -> None:
        spec = self.specs[name]
        origins = [each for each in sensor.origins.values() if spec.source in (None, each.frame)]
        if origins:
            measurement = self._reducers[name].measure(origins, now)
            is_unsettled = measurement.fault if measurement else spec.arcs
            (self.unsettled.add if is_unsettled else self.unsettled.discard)(name)
            self._store(name, measurement)
        elif now - next(iter(sensor.origins.values())).first_heard_at > SETTLE_S:
            heard = ", ".join(sorted({repr(each.frame) for each in sensor.origins.values()})[:8])
            fault = f"no message has the frame {spec.source!r}; its topic has {heard}"
            self._store(name, Measurement(None, fault=fault))

    def _pose(self, frames: FramePair, now: float) -> Measurement | None:
        try:
            pose, at = self._transforms.locate(frames.to, frames.from_frame)
        except DataError as error:
            is_settled = now - self._started_at > SETTLE_S
            return Measurement(None, fault=str(error)) if is_settled else None
        numbers = {"x": pose.x, "y": pose.y, "yaw": pose.yaw}
        return Measurement({key: round(number, 4) + 0.0 for key, number in numbers.items()}, at)

    def _store(self, name: str, measurement: Measurement | None) -> None:
        if measurement is None and name not in self.values:
            return
        value, at, fault = measurement or Measurement(None)
        if fault:
            self.faults[name] = fault
        else:
            self.faults.pop(name, None)
        if at != self._measured_at.get(name) or value != self.values[name]:
            self.values[name], self._measured_at[name] = value, at
            self._unshared.add(name)
