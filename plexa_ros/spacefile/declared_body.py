"""A declared body's entry in a space file. The Space reads it too, so it imports no ROS type."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from plexa_ros.core.cameras import LOOK, MAX_CAMERAS, CameraOptions
from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.events import Priority
from plexa_ros.core.places.specs import FrameName
from plexa_ros.core.settings import Positive, Section
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.tools.tool import MAX_TOOLS, checked_tool_name
from plexa_ros.spacefile.declared_tool import Stop, StopStep, ToolSpec
from plexa_ros.spacefile.value_types import (
    Description,
    FieldName,
    Location,
    MessageType,
    MisplacedError,
    OrEmpty,
    RosName,
)

SENSOR_SILENT = "sensor_silent"
CLOCK_SKEW = "clock_skew"
LASER_SCAN = "sensor_msgs/msg/LaserScan"
RANGE = "sensor_msgs/msg/Range"
JOINT_STATE = "sensor_msgs/msg/JointState"
IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"

Degrees = Annotated[float, Field(ge=-360, le=360)]
Arc = tuple[Degrees, Degrees]  # counter-clockwise, from the first angle to the second
ToolName = Annotated[str, AfterValidator(checked_tool_name)]

_QUARTERS = {"front": (-45, 45), "left": (45, 135), "back": (135, 225), "right": (-135, -45)}
_RAY_FIELDS = {LASER_SCAN: "ranges", RANGE: "range"}


def _needs_reducer(*names: str) -> str:
    return f"this key needs {' or '.join(f'`reduce: {name}`' for name in names)}"


class FramePair(Section):
    from_frame: FrameName = Field(alias="from")
    to: FrameName


class StateSpec(Section):
    topic: RosName = ""
    type: MessageType = ""
    tf: FramePair | None = None
    field: str = ""
    reduce: Literal["min", "max", "mean", "count", "sectors", "yaw", "pose", "joints"] | None = None
    arc_deg: Arc | None = None
    sectors: dict[FieldName, Arc] | None = Field(None, min_length=1, max_length=36)
    joints: tuple[str, ...] = ()
    source: FrameName | None = None
    frame: FrameName | None = None
    max_blind_deg: float = Field(10, ge=0, le=360)
    min_readable: float = Field(0.5, ge=0, le=1)
    ignore_below_m: float = Field(0, ge=0)
    no_return: Literal["clear", "unknown"] | None = None
    max_age_s: Positive | None = None
    latched: bool = False

    @property
    def reads_rays(self) -> bool:
        is_whole = self.type in _RAY_FIELDS and self.field in ("", _RAY_FIELDS[self.type])
        return is_whole and self.reduce in (None, "min", "max", "mean", "sectors")

    @property
    def arcs(self) -> Mapping[str, Arc]:
        """The directions that it reads. A single arc has no name."""
        if self.arc_deg:
            return {"": self.arc_deg}
        is_default = self.reads_rays and self.type == LASER_SCAN and not self.reduce
        return self.sectors or (_QUARTERS if is_default or self.reduce == "sectors" else {})

    @model_validator(mode="after")
    def _has_one_origin(self) -> "StateSpec":
        if self.tf:
            for key in sorted(self.model_fields_set - {"tf", "max_age_s"}):
                raise MisplacedError((key,), "this key cannot be used with `tf`")
            if self.tf.from_frame == self.tf.to:
                raise MisplacedError(("tf",), "`from` and `to` are the same frame")
        elif not (self.topic and self.type):
            raise ConfigError("a state field needs `topic` and `type`, or else `tf`")
        return self

    @model_validator(mode="after")
    def _options_fit(self) -> "StateSpec":
        reducers = {
            "arc_deg": ("min", "max", "mean"),
            "sectors": ("sectors",),
            "joints": ("joints",),
        }
        for key, names in reducers.items():
            if getattr(self, key) and self.reduce not in names:
                raise MisplacedError((key,), _needs_reducer(*names))
        for key in sorted(self.model_fields_set & {"max_blind_deg", "ignore_below_m", "no_return"}):
            if not self.reads_rays:
                raise MisplacedError(
                    (key,), "this key needs the distances of a LaserScan or a Range"
                )
        is_statistic = self.reads_rays or self.reduce in reducers["arc_deg"]
        if "min_readable" in self.model_fields_set and not is_statistic:
            raise MisplacedError(("min_readable",), _needs_reducer(*reducers["arc_deg"], "sectors"))
        if self.frame and not self.arcs:
            raise MisplacedError(
                ("frame",),
                "this key is for arcs and sectors only. To choose one of several sensors on a "
                "topic, use `source`.",
            )
        if self.latched and self.max_age_s is not None:
            raise ConfigError(
                "a `latched` value stays valid while its publisher runs, so remove `max_age_s`"
            )
        return self


class CameraSpec(CameraOptions):
    description: Description = ""
    topic: RosName
    type: MessageType = IMAGE

    @model_validator(mode="after")
    def _is_an_image(self) -> "CameraSpec":
        if self.type not in (IMAGE, COMPRESSED_IMAGE):
            raise MisplacedError(("type",), f"a camera's type is {IMAGE} or {COMPRESSED_IMAGE}")
        return self


class EventSpec(Section):
    when: Condition
    until: Condition | None = None
    rearm_s: float = Field(0.5, ge=0)
    priority: Priority = Priority.NORMAL
    stop: bool = False

    @property
    def fields(self) -> list[str]:
        """The state that it watches."""
        read = self.when.state | (self.until.state if self.until else frozenset())
        return sorted({field for _, field in read})


class DeclaredBodySpec(Section):
    description: Description = ""
    frame: FrameName | None = None
    tf_topic: RosName | None = None
    state: Annotated[dict[FieldName, StateSpec], OrEmpty] = {}
    cameras: Annotated[dict[FieldName, CameraSpec], OrEmpty] = Field({}, max_length=MAX_CAMERAS)
    events: Annotated[dict[FieldName, EventSpec], OrEmpty] = {}
    tools: Annotated[dict[ToolName, ToolSpec], OrEmpty] = Field({}, max_length=MAX_TOOLS)
    stop: Stop = ()

    def conditions(self) -> Iterator[tuple[Location, Condition]]:
        for name, event in self.events.items():
            yield ("events", name, "when"), event.when
            if event.until:
                yield ("events", name, "until"), event.until
        for name, tool in self.tools.items():
            if tool.require:
                yield ("tools", name, "require"), tool.require

    def can_stop(self, tool: ToolSpec) -> bool:
        return bool(tool.action or tool.stop or self.stop) or not tool.may_move

    def events_against(self, tool: ToolSpec) -> list[str]:
        """While one of these holds, the body refuses the tool."""
        stopping = (name for name, event in self.events.items() if event.stop)
        return [name for name in stopping if tool.moves and name not in tool.despite]

    def ros_names(self) -> Iterator[tuple[Location, str, str]]:
        """Each use of a topic, service or action, with its name and type."""
        for name, source in self.state.items():
            if not source.tf:
                yield ("state", name, "topic"), source.topic, source.type
        for name, camera in self.cameras.items():
            yield ("cameras", name, "topic"), camera.topic, camera.type
        senders: list[tuple[Location, ToolSpec | StopStep]] = []
        for name, tool in self.tools.items():
            senders += [(("tools", name), tool), *((("tools", name, "stop"), s) for s in tool.stop)]
        for location, sender in [*senders, *((("stop",), step) for step in self.stop)]:
            for key in ("publish", "service", "action"):
                if call := getattr(sender, key, None):
                    yield (*location, key), call.topic if key == "publish" else call.name, call.type

    @model_validator(mode="after")
    def _each_name_has_one_type(self) -> "DeclaredBodySpec":
        first: dict[tuple[str, str], tuple[Location, str]] = {}
        for location, name, kind in self.ros_names():
            where, other = first.setdefault((name, kind.split("/")[1]), (location, kind))
            if other != kind:
                place = ".".join(map(str, where))
                raise MisplacedError(location, f"{name} is a {kind} here, but a {other} in {place}")
        return self

    @model_validator(mode="after")
    def _is_whole(self) -> "DeclaredBodySpec":
        if not (self.state or self.cameras or self.tools or self.stop):
            raise ConfigError("a body needs `class`, `http`, `state`, `cameras` or `tools`")
        if self.cameras and LOOK in self.tools:
            raise MisplacedError(("tools", LOOK), "the cameras need this name, so rename the tool")
        for name, tool in self.tools.items():
            if tool.needs_stop and not (tool.stop or self.stop):
                cause = "this tool keeps the robot moving, so the body or the tool needs a `stop`"
                raise MisplacedError(("tools", name), cause)
            for event in set(tool.despite) - self.events.keys():
                cause = f"there is no event {event!r}{did_you_mean(event, self.events)}"
                raise MisplacedError(("tools", name, "despite"), cause)
        for location, condition in self.conditions():
            if condition.events or (condition.args and location[0] == "events"):
                allowed = "`state`" if location[0] == "events" else "`state` and `args`"
                raise MisplacedError(location, f"only {allowed} can be used here")
            for _, field in sorted(condition.state):
                if field not in self.state:
                    cause = f"there is no state field {field!r}{did_you_mean(field, self.state)}"
                    raise MisplacedError(location, cause)
        return self
