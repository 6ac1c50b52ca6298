"""The places and zones of a Space, and what it knows of the points that conditions read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from plexa_ros.core.places.territory import Territory

DEFAULT_FRAME = "map"


@dataclass(frozen=True, slots=True)
class Unframed:
    """Stands for the frame of a point that has one, where the file does not tell which."""

    why: str


@dataclass(frozen=True, slots=True)
class ToolTerms:
    """What a tool's arguments mean."""

    named_values: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by parameter
    frame: str | Unframed | None = None
    frame_argument: tuple[str, ...] = ()  # the path of the argument that names the frame


@dataclass(frozen=True, eq=False)
class Site:
    frame: str = DEFAULT_FRAME  # of every point that names no other
    places: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # x, y, yaw, frame
    zones: Mapping[str, Territory] = field(default_factory=dict)
    state_frames: Mapping[tuple[str, str], str | Unframed] = field(default_factory=dict)
    tools: Mapping[str, ToolTerms] = field(default_factory=dict)  # by body.tool
    terms: ToolTerms = ToolTerms()  # of the tool whose arguments are being read
    _territories: dict[tuple[str, ...], Territory] = field(default_factory=dict)

    def for_tool(self, name: str) -> "Site":
        """The site for a condition that reads the arguments of `body.tool`."""
        return replace(self, terms=self.tools[name]) if name in self.tools else self

    def named_values(self, path: tuple[Any, ...]) -> Mapping[str, Any]:
        """What a text at this path stands for: one of its parameter's values, or else a place."""
        if len(path) == 2 and path[0] == "args":
            return self.terms.named_values.get(path[1], self.places)
        return self.places

    def declared_frame(self, path: tuple[Any, ...]) -> str | Unframed | None:
        if path[0] == "state":
            return self.state_frames.get(path[1:3])
        return self.terms.frame if path[0] == "args" else None

    def territory(self, names: tuple[str, ...]) -> Territory:
        """No name stands for all zones. Raises LookupError."""
        if names not in self._territories:
            self._territories[names] = joined([self.zones[name] for name in names or self.zones])
        return self._territories[names]


def joined(territories: list[Territory]) -> Territory:
    if len(territories) < 2:
        return territories[0]
    areas = (area for territory in territories for area in territory.areas)
    return Territory(areas, (frame for territory in territories for frame in territory.frames))


NO_SITE = Site()
