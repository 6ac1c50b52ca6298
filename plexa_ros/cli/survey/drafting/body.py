"""The draft of one robot's body."""

import math
from collections.abc import Iterator
from functools import partial

from rclpy.node import Node

from plexa_ros.cli.survey.drafting.entries import (
    DraftEntry,
    commented,
    flow,
    installed,
    uniquely_named,
)
from plexa_ros.cli.survey.drafting.hearing import Footing, HeardTopic, footing_in
from plexa_ros.cli.survey.drafting.robots import FoundRobot
from plexa_ros.cli.survey.drafting.sensors import apply_heard, camera_entries, state_entries
from plexa_ros.cli.survey.drafting.tools import tool_entries
from plexa_ros.cli.survey.graph import Graph
from plexa_ros.core.cameras import LOOK
from plexa_ros.ros.transforms import Transforms
from plexa_ros.spacefile.declared_body import JOINT_STATE

_CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"


class BodyDraft:
    """Listen to its `topics` and `transforms`, and then call `finish`."""

    def __init__(self, node: Node, graph: Graph, robot: FoundRobot) -> None:
        self.name = robot.body
        self.state = list(state_entries(graph, robot))
        self.cameras = list(uniquely_named(camera_entries(robot)))
        self.tools: list[DraftEntry] = []
        self.footing: Footing | None = None
        self.transforms = Transforms(None, [f"{robot.prefix}tf"])
        self.topics: dict[str, HeardTopic] = {}
        self._graph, self._robot = graph, robot
        for entry in self.state:
            topic, kind = entry.keys["topic"], entry.keys["type"]
            is_wanted = entry.is_enabled or (kind == _CONTROLLER_STATE and not entry.note)
            if is_wanted and topic not in self.topics:
                is_latched = "latched" in entry.keys
                self.topics[topic] = HeardTopic(node, topic, installed(kind), is_latched)

    def finish(self) -> None:
        robot = self._robot
        for entry in self.state:
            if entry.is_enabled:
                apply_heard(entry, self.topics[entry.keys["topic"]])
        home = self._graph.full(robot.prefix)
        is_own_tree = robot.is_alone or self.transforms.topic == f"{home}tf"
        self.footing = footing_in(self.transforms, home.lstrip("/"), is_own_tree)
        if self.footing and self.footing.world:
            frames = {"from": self.footing.world, "to": self.footing.base}
            self.state.insert(0, DraftEntry("pose", {"tf": frames}, is_enabled=True))
        self.state = list(uniquely_named(self.state))
        tools = tool_entries(robot, self._joints_of)
        self.tools = list(uniquely_named(tools, *[LOOK] * bool(self.cameras)))

    def lines(self, most: int) -> list[str]:
        """`most` limits the entries of each section."""
        state = sorted(self.state, key=lambda entry: not entry.is_enabled)
        lines = ['description: ""']
        if self.footing:
            lines.append(f"frame: {flow(self.footing.base)}")
            if self.footing.topic != "/tf":
                lines.append(f"tf_topic: {self._graph.relative(self.footing.topic)}")
        section = partial(_section, most=most)
        lines += [*section("state", state), *section("cameras", self.cameras)]
        lines += section("tools", self.tools)
        lines = [f"{self.name}:", *(f"  {line}" for line in lines)]
        if any(entry.is_enabled for entry in state):
            return lines
        # A body with nothing in it is refused, so its own lines wait for the first tool.
        return [line if line.lstrip().startswith("#") else _muted(line) for line in lines]

    def _joints_of(self, action: str) -> dict[str, float]:
        """The controller's own joints if it names them, and else all of the robot's."""
        heard = self.topics.get(f"{action.rpartition('/')[0]}/controller_state")
        own = getattr(heard and heard.newest, "joint_names", None)
        joints: dict[str, float] = {}
        for topic, kind in self._robot.listed("published"):
            if kind == JOINT_STATE and topic in self.topics and (seen := self.topics[topic].newest):
                joints = dict(zip(seen.name, seen.position, strict=False)) | joints
        return {
            name: joints[name]
            for name in own or joints
            if math.isfinite(joints.get(name, math.nan))
        }


def _section(key: str, entries: list[DraftEntry], most: int) -> Iterator[str]:
    if entries:
        yield f"{key}:"
    for entry in entries[:most]:
        yield from (f"  {line}" for line in (entry.as_block if key == "tools" else entry.as_line)())
    if len(entries) > most:
        yield f"  ## {len(entries) - most} more did not fit in the file: scan with --namespace."


def _muted(line: str) -> str:
    text = line.lstrip()
    return line.removesuffix(text) + commented([text])[0]
