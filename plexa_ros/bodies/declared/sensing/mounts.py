"""Decides how a sensor's angles relate to the robot's, and never guesses."""

import math

from plexa_ros.core.errors import DataError
from plexa_ros.core.frames import Placement
from plexa_ros.ros.transforms import Transforms

SETTLE_S = 3.5  # from a sensor's first message, for its mount: discovery alone may take three
_BASES = ("base_link", "base_footprint")  # REP 105 and REP 120
_STRAIGHT_DEG = 5


class Mounts:
    """`notes` has, by the sensor's frame, what a person should know about its mount."""

    def __init__(self, transforms: Transforms, frame: str | None) -> None:
        self.notes: dict[str, str] = {}
        self._transforms = transforms
        self._frame = frame

    def of(self, sensor: str, waited_s: float) -> Placement | None:
        """None while TF may still be on its way. Raises DataError."""
        self.notes.pop(sensor, None)
        if sensor == self._frame or (not self._frame and _is_base(sensor)):
            return Placement()
        if not sensor:
            return self._its_own(sensor, "its messages name no frame")
        is_settled = waited_s >= SETTLE_S
        if not self._transforms.topic:
            return self._its_own(sensor, "nothing publishes TF") if is_settled else None
        try:
            if self._frame:
                return self._in_frame(sensor, self._frame)
            return self._unturned(sensor, is_settled)
        except DataError:
            if is_settled:
                raise
            return None

    def _in_frame(self, sensor: str, frame: str) -> Placement:
        try:
            mount = self._transforms.locate(sensor, frame)
        except DataError as error:
            raise DataError(
                f"the mount of {sensor!r} in {frame!r} is not known, since {error}. Publish it, "
                f"or write `frame: {sensor}` to use the sensor's own angles"
            ) from None
        if (metres := math.hypot(mount.transform.x, mount.transform.y)) >= 0.05:
            self.notes[sensor] = (
                f"distances count from {frame!r}, which is {metres:.2f} m from {sensor!r}"
            )
        return mount

    def _unturned(self, sensor: str, is_settled: bool) -> Placement | None:
        """With no `frame`, the angles of a turned sensor could be meant either way."""
        tree = self._transforms.tree
        rigid = tree.lineage(sensor, static_only=True)[-1]
        base = next(filter(_is_base, tree.lineage(sensor)), None) or next(
            (f for f in filter(_is_base, tree.links) if rigid in tree.lineage(f, True)), None
        )
        self._transforms.need_moving_links(sensor, base is None)
        if base is None and not is_settled:
            return None
        base = base or rigid
        mount, at = self._transforms.locate(sensor, base)
        if base == sensor:
            return self._its_own(sensor, f"TF gives no mount for {sensor!r}")
        degrees, (xx, xy, yx, yy) = round(math.degrees(mount.yaw)), mount.ground_axes
        is_upside_down = xx * yy < xy * yx
        if is_upside_down or abs(degrees) > _STRAIGHT_DEG:
            how = "upside down" if is_upside_down else f"turned by {degrees} degrees"
            raise DataError(
                f"TF says that {sensor!r} is {how} on {base!r}, and the body has no `frame`. "
                f"Write `frame: {base}` if the file's angles are the robot's, or "
                f"`frame: {sensor}` if they are the sensor's"
            )
        return self._its_own(sensor, "the body has no `frame`")._replace(at=at)

    def _its_own(self, sensor: str, why: str) -> Placement:
        self.notes[sensor] = f"angles and distances are in the sensor's own frame, since {why}"
        return Placement()


def _is_base(frame: str) -> bool:
    return frame.rpartition("/")[2] in _BASES
