"""Turns messages into one state field. None stands for a value that is not known."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from plexa_ros.bodies.declared import interfaces
from plexa_ros.bodies.declared.sensing.distances import Distances
from plexa_ros.bodies.declared.sensing.joints import Joints
from plexa_ros.bodies.declared.sensing.measurement import Measurement, Origin, Reducer
from plexa_ros.bodies.declared.sensing.mounts import Mounts
from plexa_ros.bodies.declared.summary import rounded, summarized
from plexa_ros.spacefile import Location, MisplacedError
from plexa_ros.spacefile.declared_body import JOINT_STATE, StateSpec

Reader = Callable[[Any], Any]

_STATISTICS: dict[str, Reader] = {"min": np.min, "max": np.max, "mean": np.mean}


def reader(
    kind: Any,
    spec: StateSpec,
    where: Location,
    max_age_s: float = math.inf,
    mounts: Mounts | None = None,
) -> Reducer:
    """Checks the field path and the reducer against the type."""
    at_reduce = (*where, "reduce")
    if spec.source and not interfaces.has_header(kind):
        raise MisplacedError((*where, "source"), f"a {spec.type} does not start with a header")
    if spec.reads_rays:
        return Distances(spec, mounts)
    if spec.arcs:
        raise MisplacedError(at_reduce, "sectors and arcs need the ranges of a LaserScan or Range")
    if spec.reduce == "joints":
        if spec.type != JOINT_STATE or spec.field not in ("", "position", "velocity", "effort"):
            raise MisplacedError(at_reduce, "needs a JointState's position, velocity or effort")
        return Joints(spec, max_age_s)
    return _Newest(_path_reader(kind, spec, where), spec, max_age_s)


class _Newest:
    """A value that cannot be merged, so it is unknown while two sources disagree."""

    def __init__(self, read: Reader, spec: StateSpec, max_age_s: float) -> None:
        self._read = read
        self._spec = spec
        self._max_age_s = max_age_s

    def __call__(self, message: Any) -> Any:
        return self._read(message)

    def measure(self, origins: Sequence[Origin], now: float) -> Measurement:
        *others, newest = origins
        value = self._read(newest.message)
        for other in others:
            # One source that moves on to a new frame does not take turns with its old one.
            takes_turns = newest.first_heard_at < other.heard_at > other.first_heard_at
            is_rival = takes_turns and now - other.at <= self._max_age_s
            if is_rival and repr(self._read(other.message)) != repr(value):
                return Measurement(None, newest.at, _rivalry(newest.frame, other.frame))
        return Measurement(value, newest.valid_at(self._spec.latched))


def _rivalry(*frames: str) -> str:
    first, second = sorted(frames)
    if first == second:
        return "several sets of joints share its topic: use `reduce: joints`"
    return f"the frames {first!r} and {second!r} share its topic: pick one with `source`"


def _path_reader(kind: Any, spec: StateSpec, where: Location) -> Reader:
    path = [step for step in re.split(r"[.\[\]]+", spec.field) if step]
    steps, found = _checked_path(kind, path, (*where, "field"))
    reduce = _reducer(spec, found, kind if not path else None, (*where, "reduce"))

    def read(value: Any) -> Any:
        try:
            for step in steps:
                value = value[step] if isinstance(step, int) else getattr(value, step)
        except IndexError:
            return None
        return reduce(value)

    return read


def _checked_path(kind: Any, path: list[str], where: Location) -> tuple[list[str | int], str]:
    steps: list[str | int] = []
    found = interfaces.type_name(kind)
    for step in path:
        if kind is not None:
            found = interfaces.field_type(kind, step, where)
            steps.append(step)
        elif (listed := interfaces.list_type(found)) and re.fullmatch(r"-?[0-9]{1,9}", step):
            found = listed.item
            steps.append(int(step))
        else:
            raise MisplacedError(where, f"{steps[-1]} is a {found}, which has no {step!r}")
        kind = interfaces.message_class(found)
    return steps, found


def _reducer(spec: StateSpec, found: str, kind: Any, where: Location) -> Reader:
    name, listed = spec.reduce, interfaces.list_type(found)
    if name is None:
        return summarized
    if name == "count" and listed:
        return len
    if name in _STATISTICS and listed and interfaces.is_number(listed.item):
        return partial(_statistic, _STATISTICS[name], spec.min_readable)
    if name in ("yaw", "pose"):
        wanted = interfaces.QUATERNION if name == "yaw" else "geometry_msgs/Pose"
        steps: list[str] = []
        kind = kind or interfaces.message_class(found)
        while kind is not None and interfaces.type_name(kind) != wanted:
            fields = interfaces.fields_of(kind)
            step = next((key for key in ("pose", "orientation", "quaternion") if key in fields), "")
            steps.append(step)
            kind = interfaces.message_class(fields.get(step, ""))
        if kind is not None:
            return partial(_inside, steps, _yaw if name == "yaw" else _pose)
    needs = {"count": "a list", "yaw": "a quaternion", "pose": "a pose"}
    cause = f"{name} needs {needs.get(name, 'a list of numbers')}, and `field` gives {found}"
    raise MisplacedError(where, cause)


def _inside(steps: list[str], reduce: Reader, value: Any) -> Any:
    for step in steps:
        value = getattr(value, step)
    return reduce(value)


def _statistic(statistic: Reader, min_readable: float, given: Any) -> float | None:
    numbers = np.asarray(given)
    valid = numbers[numbers == numbers]
    if not len(valid) or len(valid) < min_readable * len(numbers):
        return None
    with np.errstate(all="ignore"):
        return rounded(statistic(valid).item())


def _yaw(q: Any) -> float | None:
    sine, cosine = 2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z
    return round(math.atan2(sine, cosine), 4) if sine or cosine else None


def _pose(pose: Any) -> dict[str, float | None]:
    x, y = round(pose.position.x, 4), round(pose.position.y, 4)
    return {"x": x, "y": y, "yaw": _yaw(pose.orientation)}
