"""What one LaserScan or Range message has seen within an arc."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from plexa_ros.core.frames import Transform
from plexa_ros.spacefile.declared_body import Arc, StateSpec

_NAN = np.float32("nan")
_ABOVE_ZERO = 1e-30
_SLICE_DEG = 0.5  # an arc is judged in slices of at most this width
_SEAM_DEG = 1.5  # at each end of a scan: a full turn often lacks a ray or two
_BESIDE = math.cos(math.pi / 4)  # this far from the way to the sensor, the robot is beside it
_LEAST_UPRIGHT = 0.5  # the cosine of the steepest tilt at which a sensor still looks around


class Rays(NamedTuple):
    metres: Any  # 0 for too near to measure, and NaN for unreadable
    first: float
    step: float
    is_flawless: bool = False  # every ray is a plain distance
    least: float = 0  # the sensor's minimum range


class ArcReading(NamedTuple):
    metres: Any  # the readable distances
    uncovered: int  # a flag for each slice of the arc that no ray points to
    is_aimed: bool  # some ray points into the arc, or ends in it
    is_readable: bool  # in the part that is covered


def rays_of(message: Any, spec: StateSpec, is_inf_clear: bool) -> Rays:
    """By REP 117: -inf is too near to measure, and +inf is no return."""
    if is_scan := hasattr(message, "ranges"):
        given, least, most = message.ranges, message.range_min, message.range_max
        first, step = message.angle_min, message.angle_increment
    else:
        given, least, most = [message.range], message.min_range, message.max_range
        first, step = 0, message.field_of_view
    given = np.asarray(given, np.float32)
    most = most if most > 0 else math.inf
    # Many drivers send 0 for a ray that failed, and some of them give a range_min of 0.
    lowest = max(spec.ignore_below_m, _ABOVE_ZERO if is_scan or least > 0 else 0)
    if len(given) and given.min() >= max(lowest, least) and given.max() <= most < math.inf:
        return Rays(given, first, step, is_flawless=True)
    metres = np.where((given >= lowest) & (given <= most), given, _NAN)
    metres[metres < least] = 0
    if is_scan and spec.no_return == "clear":  # a TurtleBot 3 sends 0 for what is out of range
        metres[given == 0] = most
    if np.isinf(given).any():
        metres[given == -math.inf] = _NAN if spec.ignore_below_m >= max(least, _ABOVE_ZERO) else 0
        metres[given == math.inf] = most if is_inf_clear else _NAN
    return Rays(metres, first, step, least=least)


def has_echoes(message: Any) -> bool:
    intensities = getattr(message, "intensities", ())
    return bool(len(intensities) and np.any(np.asarray(intensities) > 0))


def whole_sight(rays: Rays, spec: StateSpec) -> ArcReading:
    if rays.is_flawless:
        return ArcReading(rays.metres, 0, True, True)
    is_blind = np.isnan(rays.metres)
    is_readable = _is_readable(is_blind, abs(math.degrees(rays.step)), spec)
    return ArcReading(rays.metres[~is_blind], 0, True, is_readable)


def sights(rays: Rays, mount: Transform, arcs: list[Arc], spec: StateSpec) -> list[ArcReading]:
    """Distances are from the origin of the frame in which the sensor has its `mount`."""
    geometry = rays.first, rays.step, len(rays.metres), mount.ground_axes
    is_blind = np.isnan(rays.metres)
    metres, bearings = rays.metres, None
    if mount != Transform():
        ahead, left = _directions(*geometry)
        reach = np.clip(metres, rays.least, np.finfo(np.float32).max)  # too near has a bearing too
        x, y = mount.x + reach * ahead, mount.y + reach * left
        metres = np.where((metres == 0) | np.isinf(metres), metres, np.hypot(x, y).round(4))
        if mount.x or mount.y:
            bearings = np.degrees(np.arctan2(y, x))
    found = []
    for arc in arcs:
        counts, covered, ray_of_slice = _aim(*geometry, (mount.x, mount.y), arc)
        if bearings is not None:
            # Away from the origin, a ray may end in the arc without pointing into it.
            counts = counts | _is_within(bearings, arc)
        is_slice_blind = covered & is_blind[ray_of_slice] if len(is_blind) else covered
        is_readable = _is_readable(is_slice_blind, _width(arc) / len(covered), spec)
        uncovered = int.from_bytes((~covered).tobytes(), "big")
        found.append(
            ArcReading(metres[counts & ~is_blind], uncovered, bool(counts.any()), is_readable)
        )
    return found


def _is_readable(is_blind: Any, degrees_each: float, spec: StateSpec) -> bool:
    blind = int(np.count_nonzero(is_blind))
    if len(is_blind) - blind < spec.min_readable * len(is_blind):
        return False
    if blind * degrees_each <= spec.max_blind_deg:
        return True
    if len(is_blind) * degrees_each >= 360 - 2 * _SEAM_DEG:  # its two ends meet
        is_blind = np.roll(is_blind, -np.argmin(is_blind))
    readable_at = np.flatnonzero(np.concatenate(([True], ~is_blind, [True])))
    return bool((np.diff(readable_at).max() - 1) * degrees_each <= spec.max_blind_deg + 1e-3)


@lru_cache(maxsize=256)
def _directions(first: float, step: float, count: int, axes: tuple[float, ...]) -> tuple[Any, Any]:
    with np.errstate(invalid="ignore"):
        angles = first + step * np.arange(count)
        cosines, sines = np.cos(angles), np.sin(angles)
    return axes[0] * cosines + axes[2] * sines, axes[1] * cosines + axes[3] * sines


@lru_cache(maxsize=1024)
def _aim(
    first: float,
    step: float,
    count: int,
    axes: tuple[float, ...],
    place: tuple[float, float],
    arc: Arc,
) -> tuple[Any, Any, Any]:
    """Which rays point into the arc, which of its slices have a ray, and which ray that is."""
    slices = max(math.ceil(_width(arc) / _SLICE_DEG), 1)
    upright = axes[0] * axes[3] - axes[1] * axes[2]  # negative when it is upside down
    if abs(upright) < _LEAST_UPRIGHT or not count or not math.isfinite(first + step):
        return np.zeros(count, bool), np.zeros(slices, bool), np.zeros(slices, int)
    bearings = np.radians(arc[0] + (np.arange(slices) + 0.5) * _width(arc) / slices)
    x, y = np.cos(bearings), np.sin(bearings)

    def look(x: Any, y: Any) -> tuple[Any, Any]:
        """Each ray stands for one step, and angles are counted from the middle of the scan."""
        angles = np.arctan2(
            (axes[0] * y - axes[1] * x) / upright, (axes[3] * x - axes[2] * y) / upright
        )
        offsets = (angles - first - step * (count - 1) / 2 + math.pi) % math.tau - math.pi
        return offsets, np.abs(offsets) <= abs(step) * count / 2 + math.radians(_SEAM_DEG)

    offsets, covered = look(x, y)
    if radius := math.hypot(*place):
        # A sensor at the front sees far to the side, but maybe not what is close beside the robot.
        is_towards_it = x * place[0] + y * place[1] >= radius * _BESIDE
        covered &= is_towards_it | look(radius * x - place[0], radius * y - place[1])[1]
    nearest = np.rint(offsets / (step or math.inf) + (count - 1) / 2)
    ray_of_slice = nearest.clip(0, count - 1).astype(int)
    ahead, left = _directions(first, step, count, axes)
    counts = _is_within(np.degrees(np.arctan2(left, ahead)), arc)
    counts[ray_of_slice[covered]] = True
    return counts, covered, ray_of_slice


def _width(arc: Arc) -> float:
    return (arc[1] - arc[0]) % 360 or (360 if arc[0] != arc[1] else 0)


def _is_within(degrees: Any, arc: Arc) -> Any:
    slack = 1e-3  # a float32 angle falls just short of an edge
    with np.errstate(invalid="ignore"):
        return (degrees - arc[0] + slack) % 360 <= _width(arc) + 2 * slack
