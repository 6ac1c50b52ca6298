"""Drafts a space file from the graph: sensors as state, and every tool commented out."""

import re
from collections.abc import Iterator
from textwrap import dedent, indent
from typing import Any

from plexa_ros.bodies.declared import interfaces
from plexa_ros.cli.survey.graph import Graph, Types
from plexa_ros.core.errors import ConfigError
from plexa_ros.ros.discovery import isolation_hint, opening
from plexa_ros.spacefile.declared_tool import VELOCITIES

_PLUMBING = re.compile(
    r"(rcl_interfaces|rosgraph_msgs|type_description_interfaces|tf2_msgs|lifecycle_msgs|bond"
    r"|composition_interfaces|statistics_msgs|visualization_msgs|diagnostic_msgs)/"
)
# By type: the end of each field's name, and how it is read.
_READINGS = {
    "LaserScan": {"front_m": "reduce: min, arc_deg: [-30, 30]", "clear_m": "reduce: sectors"},
    "Odometry": {"pose": "reduce: pose", "speed": "field: twist.twist.linear.x"},
    "PoseStamped": {"": "reduce: pose"},
    "PoseWithCovarianceStamped": {"": "reduce: pose"},
    "JointState": {"": "reduce: joints"},
    "Imu": {"yaw": "reduce: yaw"},
    "Range": {"m": "field: range"},
    "BatteryState": {"charge": "field: percentage"},
    "Temperature": {"celsius": "field: temperature"},
}
_SCALARS = re.compile(r"std_msgs/msg/(Bool|String|Float\d+|U?Int\d+)")
_HEAD = """\
# Drafted by `plexa scan`. The brain can read the state below, and can do nothing yet:
# remove the `# ` before each tool that it may use, set its bounds, and run `plexa check`.
name: {body}
localhost_only: {reach}
goal: ""
brain: {{provider: rules, rules: []}}  # for an LLM: {{provider: ollama, model: llama3.2}}
bodies:
  {body}:
    description: ""
    state:"""
_LOCAL = "true  # set it to false for a robot on another machine"
_REMOTE = "false  # the robot is reached over the network, where any ROS node can move it"
_DRIVE = """\
{name}:
  description: Drive for a time. A positive turn is to the left.
  parameters:
    speed: {{type: number, min: -0.2, max: 0.2, description: m/s}}
    turn: {{type: number, min: -0.5, max: 0.5, default: 0, description: rad/s}}
    seconds: {{type: number, min: 0, max: 3}}
  publish:
    topic: {topic}
    type: {type}
    message: {message}
    for_s: $seconds
  stop:
    publish: {{topic: {topic}, type: {type}, message: {{}}}}"""
_TWIST = "{linear: {x: $speed}, angular: {z: $turn}}"


def starter_file(graph: Graph, local_graph: Graph, body: str) -> str:
    """Raises ConfigError if the graph has nothing to wrap."""
    state, tools = list(_state(graph)), list(_tools(graph))
    if not state and not tools:
        raise ConfigError(
            f"no robot was found in the namespace {graph.namespace}. Start the robot, and check "
            f"ROS_DOMAIN_ID and --namespace. {isolation_hint()}".rstrip()
        )
    is_local = (state, tools) == (list(_state(local_graph)), list(_tools(local_graph)))
    head = _HEAD.format(body=body, reach=_LOCAL if is_local and not opening() else _REMOTE)
    parts = [head, *(indent(line, " " * 6) for line in state), "    tools:"]
    parts += [indent(dedent(tool), "      # ") for tool in tools]
    return "\n".join(parts) + "\n"


def _entries(graph: Graph, table: Types) -> Iterator[tuple[str, str]]:
    for full, types in sorted(table.items()):
        name = graph.relative(full)
        if not name.startswith("/") and "/plexa/" not in full:
            yield from ((name, t) for t in types if "/" in t and not _PLUMBING.match(t))


def _unique(name: str, taken: set[str]) -> str:
    """A name that is not taken, and is valid in `state.BODY.FIELD`."""
    name = re.sub(r"\W", "_", name)[-56:].lstrip("0123456789")
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _state(graph: Graph) -> Iterator[str]:
    taken: set[str] = set()
    for topic, kind in _entries(graph, graph.published):
        if kind in VELOCITIES and graph.full(topic) in graph.subscribed:
            continue  # somebody's command, and no sensor
        readings = {"": "field: data"} if _SCALARS.fullmatch(kind) else None
        is_kept = readings or kind.endswith(("/OccupancyGrid", "/PoseWithCovarianceStamped"))
        latched = ", latched: true" if is_kept and graph.full(topic) in graph.durable else ""
        readings = readings or _READINGS.get(kind.rpartition("/")[2])
        is_usable = readings is not None and _class_of(kind) is not None
        for ending, options in (readings or {"": ""}).items():
            name = _unique(f"{topic}_{ending}".rstrip("_"), taken)
            line = f"{name}: {{topic: {topic}, type: {kind}{options and ', '}{options}{latched}}}"
            yield line if is_usable else f"# {line}"


def _tools(graph: Graph) -> Iterator[str]:
    taken: set[str] = set()
    for topic, kind in _entries(graph, graph.subscribed):
        if kind in VELOCITIES:
            message = f"{{twist: {_TWIST}}}" if kind.endswith("Stamped") else _TWIST
            name = _unique("drive" if topic == "cmd_vel" else f"drive_{topic}", taken)
            yield _DRIVE.format(name=name, topic=topic, type=kind, message=message)
        elif graph.full(topic) not in graph.published:
            call = f"publish: {{topic: {topic}, type: {kind}, message"
            yield _tool(_unique(topic, taken), f"Publish on {topic}.", call, _class_of(kind))
    for name, kind in _entries(graph, graph.services):
        call = f"service: {{name: {name}, type: {kind}, request"
        request = getattr(_class_of(kind), "Request", None)
        yield _tool(_unique(name, taken), f"Call {name}.", call, request)
    for name, kind in _entries(graph, graph.actions):
        call = f"action: {{name: {name}, type: {kind}, goal"
        goal = getattr(_class_of(kind), "Goal", None)
        yield _tool(_unique(name, taken), f"Send a goal to {name}.", call, goal)


def _tool(name: str, description: str, call: str, kind: Any) -> str:
    parameters, template = [], []
    unfilled = [] if kind else ["its package is not installed here"]
    for key, field_type in interfaces.fields_of(kind).items() if kind else ():
        if declaration := _parameter(field_type):
            parameters.append(f"    {key}: {{{declaration}}}")
            template.append(f"{key}: ${key}")
        elif field_type != interfaces.HEADER:
            unfilled.append(f"fill in {key} ({field_type})")
    lines = [f"{name}:", f"  description: {description}"]
    lines += ["  parameters:", *parameters] if parameters else []
    note = f"  # {'; '.join(unfilled)}" if unfilled else ""
    return "\n".join([*lines, f"  {call}: {{{', '.join(template)}}}}}{note}"])


def _parameter(field_type: str) -> str:
    if interfaces.is_number(field_type):
        kind = "integer" if "int" in field_type else "number"
        return f"type: {kind}, min: {0 if field_type.startswith('u') else -1}, max: 1"
    return f"type: {field_type}" if field_type in ("string", "boolean") else ""


def _class_of(kind: str) -> Any:
    try:
        return interfaces.interface(kind)
    except ValueError:
        return None
