"""Coordinate frames, and where each is within another."""

import math
from typing import NamedTuple

from plexa_ros.core.errors import ConfigError, DataError
from plexa_ros.core.text import did_you_mean

MAX_FRAMES = 10_000


def checked_frame_name(name: str) -> str:
    name = name.removeprefix("/")  # as TF does
    if not 0 < len(name) <= 200 or not name.isprintable():
        raise ConfigError(f"{name!r} is not a valid frame name; write a name such as base_link")
    return name


class Transform(NamedTuple):
    """A position, and a unit quaternion."""

    x: float = 0
    y: float = 0
    z: float = 0
    qx: float = 0
    qy: float = 0
    qz: float = 0
    qw: float = 1

    def of(self, inner: "Transform") -> "Transform":
        """Takes `inner`, which is given in this transform's frame, to the frame around it."""
        x, y, z, a, b, c, w = self
        px, py, pz, d, e, f, v = inner
        tx, ty, tz = 2 * (b * pz - c * py), 2 * (c * px - a * pz), 2 * (a * py - b * px)
        return Transform(
            x + px + w * tx + b * tz - c * ty,
            y + py + w * ty + c * tx - a * tz,
            z + pz + w * tz + a * ty - b * tx,
            w * d + a * v + b * f - c * e,
            w * e - a * f + b * v + c * d,
            w * f + a * e - b * d + c * v,
            w * v - a * d - b * e - c * f,
        )

    def inverse(self) -> "Transform":
        turned_back = Transform(0, 0, 0, -self.qx, -self.qy, -self.qz, self.qw)
        return turned_back.of(Transform(-self.x, -self.y, -self.z))

    @property
    def ground_axes(self) -> tuple[float, float, float, float]:
        """Its x axis and then its y axis, each as x and y when seen from above."""
        _, _, _, a, b, c, w = self
        return (
            1 - 2 * (b * b + c * c),
            2 * (a * b + c * w),
            2 * (a * b - c * w),
            1 - 2 * (a * a + c * c),
        )

    @property
    def yaw(self) -> float:
        x, y, _, _ = self.ground_axes
        return math.atan2(y, x)


class FrameLink(NamedTuple):
    parent: str
    numbers: tuple[float, ...]  # those of a Transform, as they were sent
    at: float  # when it was measured; infinite for a static link, which never ages


class Placement(NamedTuple):
    transform: Transform = Transform()
    at: float = math.inf  # that of its oldest link


class FrameTree:
    """Holds the newest link of each frame, so a frame that gets a new parent loses its old one."""

    def __init__(self) -> None:
        self.links: dict[str, FrameLink] = {}

    def __contains__(self, frame: str) -> bool:
        return frame in self.links or any(link.parent == frame for link in self.links.values())

    def add(self, child: str, link: FrameLink) -> None:
        if child == link.parent:
            return
        self.links.pop(child, None)  # so that the links stay in the order of their arrival
        self.links[child] = link
        if len(self.links) > MAX_FRAMES:
            moving = (frame for frame, each in self.links.items() if each.at < math.inf)
            del self.links[next(moving, child)]

    def lineage(self, frame: str, static_only: bool = False) -> list[str]:
        """The frame, its parent, and so on. Raises DataError."""
        frames = {frame: None}
        while (link := self.links.get(frame)) and (link.at == math.inf or not static_only):
            frame = link.parent
            if frame in frames:
                raise DataError(f"TF has a loop through {frame!r}")
            frames[frame] = None
        return list(frames)

    def locate(self, frame: str, within: str) -> Placement:
        """Raises DataError."""
        inner, outer = self.lineage(frame), self.lineage(within)
        if inner[-1] != outer[-1]:
            raise DataError(self._why_apart(frame, within))
        while inner and outer and inner[-1] == outer[-1]:
            del inner[-1], outer[-1]
        transform = self._along(outer).inverse().of(self._along(inner))
        return Placement(transform, min([math.inf, *(self.links[f].at for f in inner + outer)]))

    def _along(self, frames: list[str]) -> Transform:
        transform = Transform()
        for frame in frames:
            numbers = self.links[frame].numbers
            length = math.hypot(*numbers[3:])
            if not (math.isfinite(sum(numbers)) and 0.9 < length < 1.1):
                raise DataError(f"TF gives {frame!r} a position or a rotation that is not valid")
            step = Transform(*numbers[:3], *[part / length for part in numbers[3:]])
            transform = step.of(transform)
        return transform

    def _why_apart(self, frame: str, within: str) -> str:
        for name, other in (within, frame), (frame, within):
            if name not in self:
                return f"TF has no frame {name!r}{did_you_mean(name, self.lineage(other)[1:])}"
        return f"TF does not connect {frame!r} with {within!r}"
