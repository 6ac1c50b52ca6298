"""Places and zones as the user writes them."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, field_validator, model_validator

from plexa_ros.core.errors import ConfigError, MisplacedError
from plexa_ros.core.frames import checked_frame_name
from plexa_ros.core.places.areas import Area, Disc, Outline, polygon
from plexa_ros.core.places.site import Site, joined
from plexa_ros.core.places.territory import Territory
from plexa_ros.core.places.ways import MAX_COORDINATE_M
from plexa_ros.core.section import Section
from plexa_ros.core.text import did_you_mean

MAX_PLACES = 500
MAX_ZONES = 500
MAX_CORNERS = 1000  # of one polygon


def checked_site_name(name: str) -> str:
    if not re.fullmatch(r"\w([\w -]{0,62}\w)?", name):
        raise ConfigError(
            f"{name[:80]!r} is not a valid name: use up to 64 letters, digits and _, "
            "with spaces or hyphens between them"
        )
    return name


SiteName = Annotated[str, AfterValidator(checked_site_name)]
FrameName = Annotated[str, AfterValidator(checked_frame_name)]
Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]


class Place(Section):
    x: Coordinate
    y: Coordinate
    z: Coordinate | None = None
    yaw: float = 0
    frame: FrameName | None = None

    @field_validator("yaw")
    @classmethod
    def _is_in_radians(cls, yaw: float) -> float:
        if abs(yaw) > 6.3:
            raise ConfigError("must be in radians, from -6.3 to 6.3; 90 degrees are 1.57")
        return yaw


class Circle(Section):
    x: Coordinate
    y: Coordinate
    radius: float = Field(ge=0.001, le=MAX_COORDINATE_M)


class Zone(Section):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    polygon: tuple[tuple[Coordinate, Coordinate], ...] | None = Field(None, max_length=MAX_CORNERS)
    circle: Circle | None = None
    mask: Outline | None = None
    group: tuple[str, ...] | None = Field(None, min_length=1, max_length=MAX_ZONES)
    frame: FrameName | None = None

    @cached_property
    def area(self) -> Area | None:
        if self.polygon is not None:
            return polygon(self.polygon)
        return Disc(self.circle.x, self.circle.y, self.circle.radius) if self.circle else self.mask

    @field_validator("mask", mode="before")
    @classmethod
    def _has_been_read(cls, mask: Any) -> Any:
        if mask is not None and not isinstance(mask, Outline):
            raise ConfigError(
                "must be the path of a map's YAML file. In Python, pass read_mask(path)"
            )
        return mask

    @model_validator(mode="after")
    def _has_one_shape(self) -> "Zone":
        if [self.polygon, self.circle, self.mask, self.group].count(None) != 3:
            raise ConfigError("a zone needs exactly one of `polygon`, `circle`, `mask` and `group`")
        if self.area is None and self.frame:
            raise MisplacedError(("frame",), "a group has the frames of its zones")
        return self


Places = Annotated[dict[SiteName, Place], Field(max_length=MAX_PLACES)]
Zones = Annotated[dict[SiteName, Zone], Field(max_length=MAX_ZONES)]


def place_values(places: Mapping[str, Place], frame: str) -> dict[str, dict[str, Any]]:
    """As templates and conditions read them."""
    return {
        name: place.model_dump(exclude_none=True) | {"frame": place.frame or frame}
        for name, place in places.items()
    }


def site_of(frame: str, places: Mapping[str, Place], zones: Mapping[str, Zone]) -> Site:
    shapes = {name: Territory([z.area], [z.frame or frame]) for name, z in zones.items() if z.area}
    groups = {}
    for name, zone in zones.items():
        for member in zone.group or ():
            if member not in shapes:
                cause = f"there is no zone {member!r}{did_you_mean(member, shapes)}"
                cause = f"{member!r} is a group too: list its zones" if member in zones else cause
                raise MisplacedError(("zones", name, "group"), cause)
        if zone.group:
            groups[name] = joined([shapes[member] for member in zone.group])
    return Site(frame, place_values(places, frame), shapes | groups)
