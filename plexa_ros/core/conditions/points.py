"""The functions of places and zones, and what they take for a point."""

import math
import reprlib
from collections.abc import Callable
from typing import Any, NamedTuple

from plexa_ros.core.places.territory import Territory
from plexa_ros.core.places.ways import MAX_COORDINATE_M, Way

POINT, ZONE, EITHER, METRES = "point", "zone", "point or zone", "number"


class Point(NamedTuple):
    x: float
    y: float
    frame: str
    yaw: Any = None


def frame_label(value: Any) -> str | None:
    """The frame that a value gives for itself and for all that it holds, or None."""
    if type(value) is not dict:
        return None
    label = value.get("frame_id") or value.get("frame")
    if not label and type(header := value.get("header")) is dict:
        label = header.get("frame_id")
    return label.removeprefix("/") if type(label) is str else None


def point_of(value: Any, frame: str) -> Point:
    if isinstance(value, dict) and "x" in value and "y" in value:
        return Point(_metres(value["x"]), _metres(value["y"]), frame, value.get("yaw"))
    if isinstance(value, (list, tuple)) and len(value) in (2, 3):
        return Point(_metres(value[0]), _metres(value[1]), frame)
    raise TypeError(f"{reprlib.repr(value)} has no x and y")


def _metres(value: Any) -> float:
    if type(value) in (float, int) and -MAX_COORDINATE_M <= value <= MAX_COORDINATE_M:
        return value  # type: ignore[no-any-return]
    raise TypeError(f"{reprlib.repr(value)} is not a number within {MAX_COORDINATE_M:g} m")


def _check_frames(point: Point, other: Point | Territory) -> None:
    frames = (other.frame,) if isinstance(other, Point) else other.frames
    for frame in frames:
        if frame != point.frame:
            raise ValueError(f"the frames {point.frame!r} and {frame!r} differ")


def _inside(point: Point, territory: Territory) -> bool:
    _check_frames(point, territory)
    return territory.contains(point.x, point.y)


def _distance(one: Point | Territory, other: Point | Territory) -> float:
    point, other = (one, other) if isinstance(one, Point) else (other, one)
    assert isinstance(point, Point)  # the parser refuses two zones
    _check_frames(point, other)
    if isinstance(other, Point):
        return math.hypot(other.x - point.x, other.y - point.y)
    return other.distance(point.x, point.y)


def _of_the_way(
    test: Callable[[Territory, Way], bool],
) -> Callable[[Point, Point, Territory], bool]:
    def apply(start: Point, goal: Point, territory: Territory) -> bool:
        _check_frames(start, goal)
        _check_frames(start, territory)
        return test(territory, Way(start.x, start.y, goal.x, goal.y))

    return apply


def _ahead(pose: Point, metres: Any) -> Point:
    if type(pose.yaw) not in (float, int):
        raise TypeError("the pose has no yaw")
    metres = _metres(metres)
    x, y = pose.x + metres * math.cos(pose.yaw), pose.y + metres * math.sin(pose.yaw)
    return Point(_metres(x), _metres(y), pose.frame, pose.yaw)


class SpatialFunction(NamedTuple):
    apply: Callable[..., Any]
    takes: tuple[str, ...]
    gives: str


SPATIAL = {
    "inside": SpatialFunction(_inside, (POINT, ZONE), "boolean"),
    "distance": SpatialFunction(_distance, (EITHER, EITHER), METRES),
    "crosses": SpatialFunction(_of_the_way(Territory.is_crossed), (POINT, POINT, ZONE), "boolean"),
    "enters": SpatialFunction(_of_the_way(Territory.is_entered), (POINT, POINT, ZONE), "boolean"),
    "leaves": SpatialFunction(_of_the_way(Territory.is_left), (POINT, POINT, ZONE), "boolean"),
    "ahead": SpatialFunction(_ahead, (POINT, METRES), POINT),
}
