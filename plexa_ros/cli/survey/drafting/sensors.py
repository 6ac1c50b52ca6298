"""Drafts state fields and cameras from the topics that a robot publishes."""

import re
from collections.abc import Iterator
from typing import Any

from plexa_ros.bodies.declared import interfaces
from plexa_ros.bodies.declared.sensing.readings import Readings
from plexa_ros.cli.survey.drafting.entries import NOT_INSTALLED, DraftEntry, installed
from plexa_ros.cli.survey.drafting.hearing import HeardTopic
from plexa_ros.cli.survey.drafting.robots import FoundRobot
from plexa_ros.cli.survey.graph import Graph
from plexa_ros.core.settings import Settings
from plexa_ros.spacefile.declared_body import COMPRESSED_IMAGE, IMAGE, StateSpec
from plexa_ros.spacefile.declared_tool import VELOCITIES

Options = dict[str, dict[str, Any]]  # the end of each field's name, and how it is read

_POSE: Options = {"": {"reduce": "pose"}}
_BY_TYPE: dict[str, Options] = {
    "sensor_msgs/msg/LaserScan": {
        "front_m": {"reduce": "min", "arc_deg": [-30, 30]},
        "clear_m": {"reduce": "sectors"},
    },
    "nav_msgs/msg/Odometry": {"pose": _POSE[""], "speed": {"field": "twist.twist.linear.x"}},
    "geometry_msgs/msg/PoseStamped": _POSE,
    "geometry_msgs/msg/PoseWithCovarianceStamped": _POSE,
    "sensor_msgs/msg/JointState": {"": {"reduce": "joints"}},
    "sensor_msgs/msg/Imu": {"yaw": {"reduce": "yaw"}},
    "sensor_msgs/msg/Range": {"m": {"field": "range"}},
    "sensor_msgs/msg/BatteryState": {"charge": {"field": "percentage"}},
    "sensor_msgs/msg/Temperature": {"celsius": {"field": "temperature"}},
}
_SCALARS = re.compile(r"std_msgs/msg/(Bool|String|Float\d+|U?Int\d+)")
# The other types of these packages are raw data, or a controller's workings.
_UNOPENED = re.compile(r"(std|sensor|geometry|nav|nav2|map|control|trajectory|stereo|dwb)_msgs/")
_MOST_FIELDS = 12  # of one message
_GAPS_UNTIL_STALE = 3
_DEFAULT_AGE_S = Settings.model_fields["state_max_age_s"].default


def state_entries(graph: Graph, robot: FoundRobot) -> Iterator[DraftEntry]:
    for topic, kind in robot.listed("published"):
        full = graph.full(topic)
        is_command = kind in VELOCITIES and full in graph.subscribed
        if is_command or kind in (IMAGE, COMPRESSED_IMAGE):
            continue
        options = _options(kind)
        # A steady sensor may be durable too, and must go stale when it stops.
        is_kept = _SCALARS.fullmatch(kind) or kind.endswith(("/OccupancyGrid", "CovarianceStamped"))
        latched = {"latched": True} if is_kept and full in graph.durable else {}
        for ending, keys in (options or {"": {}}).items():
            keys = {"topic": topic, "type": kind, **keys, **latched}
            entry = DraftEntry(f"{robot.short(topic)}_{ending}", keys, "", bool(options))
            if not installed(kind):
                entry.disable(NOT_INSTALLED)
            elif len({*graph.published[full], *graph.subscribed.get(full, ())}) > 1:
                entry.disable("nodes use this topic with different types")
            elif topic.endswith("robot_description"):
                entry.disable("this is too long for a prompt")
            elif cause := _flaw(keys):
                entry.disable(cause)
            yield entry


def apply_heard(entry: DraftEntry, heard: HeardTopic) -> None:
    """Gives a field its age and, if it is a pose, its frame."""
    frames = list(heard.times)
    if entry.keys.get("reduce") == "pose" and len(frames) == 1 and frames[0]:
        with_source = entry.keys | {"source": frames[0]}
        entry.keys = entry.keys if _flaw(with_source) else with_source
    if entry.keys.get("latched"):
        return
    gap_s = heard.longest_gap_s
    if gap_s is None or not heard.is_measured:
        entry.note = "too few messages came to measure its rate: set max_age_s"
    elif (age_s := round(gap_s * _GAPS_UNTIL_STALE, 1)) > _DEFAULT_AGE_S:
        entry.keys["max_age_s"], entry.note = age_s, f"a message came every {gap_s:.1f} s"


def camera_entries(robot: FoundRobot) -> Iterator[DraftEntry]:
    """Prefers compressed frames, since large raw ones are often lost on the way."""
    topics = dict(robot.listed("published"))
    for topic, kind in topics.items():
        raw, _, transport = topic.rpartition("/")
        if kind == COMPRESSED_IMAGE and (topic == _best_of(raw) or topics.get(raw) != IMAGE):
            name = raw if transport.startswith("compressed") else topic
        elif kind == IMAGE and _best_of(topic) not in topics:
            name = topic
        else:
            continue
        name = re.sub(r"/image(_raw)?$", "", robot.short(name))
        yield DraftEntry(name, {"topic": topic, "type": kind})


def _best_of(raw: str) -> str:
    return f"{raw}/compressed{'Depth' * ('depth' in raw.lower())}"


def _options(kind: str) -> Options:
    if _SCALARS.fullmatch(kind):
        return {"": {"field": "data"}}
    message = installed(kind)
    if _UNOPENED.match(kind) or not message or interfaces.is_bulky(message):
        return _BY_TYPE.get(kind, {})
    options: Options = {}
    for name, field_type in interfaces.fields_of(message).items():
        if field_type in ("geometry_msgs/Pose", "geometry_msgs/PoseStamped"):
            options[name] = {"field": name, "reduce": "pose"}
        elif "/" not in field_type and not interfaces.list_type(field_type):
            options[name] = {"field": name}
    return options if len(options) <= _MOST_FIELDS else {}


def _flaw(keys: dict[str, Any]) -> str:
    """Why a body would refuse this field."""
    try:
        Readings({"field": StateSpec.model_validate(keys)}, {"field": _DEFAULT_AGE_S}, ())
    except ValueError as error:
        return " ".join(str(error).split())
    return ""
