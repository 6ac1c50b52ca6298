"""Divides the graph among the robots in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from plexa_ros.cli.survey.drafting.entries import unique_name
from plexa_ros.cli.survey.graph import Graph
from plexa_ros.spacefile.declared_tool import VELOCITIES

_PLUMBING = re.compile(
    r"(rcl_interfaces|rosgraph_msgs|type_description_interfaces|tf2_msgs|lifecycle_msgs|bond"
    r"|composition_interfaces|statistics_msgs|visualization_msgs|diagnostic_msgs"
    r"|controller_manager_msgs|pal_statistics_msgs|theora_image_transport)/"
)
# A robot has each of these names once. ros2_control puts them under the name of a controller.
_ROBOT_SIGN = re.compile(
    r"((?:\w+/)*?)(?:\w+_(?:controller|broadcaster)/)?(cmd_vel|odom|joint_states|navigate_to_pose)"
)
_TABLES = ("published", "subscribed", "services", "actions")
_SHARED = "shared"


class GraphName(NamedTuple):
    table: str  # the attribute of Graph that lists it
    name: str  # relative to the graph's namespace
    type: str


@dataclass
class FoundRobot:
    body: str
    prefix: str  # its namespace with a final slash, or nothing
    is_alone: bool
    endpoints: list[GraphName] = field(default_factory=list)

    def listed(self, table: str) -> Iterator[tuple[str, str]]:
        return ((each.name, each.type) for each in self.endpoints if each.table == table)

    def short(self, name: str) -> str:
        return name.removeprefix(self.prefix)


def endpoints_of(graph: Graph) -> list[GraphName]:
    return [
        GraphName(table, name, kind)
        for table in _TABLES
        for full, kinds in sorted(getattr(graph, table).items())
        if not (name := graph.relative(full)).startswith("/") and "/plexa/" not in full
        for kind in kinds
        if "/" in kind and not _PLUMBING.match(kind)
        # Whoever reads a sensor, as RViz does, takes no commands on its topic.
        if table != "subscribed" or kind in VELOCITIES or full not in graph.published
    ]


def robots_in(graph: Graph, body: str) -> list[FoundRobot]:
    """`body` names the only robot, or the one that has no namespace of its own."""
    endpoints = endpoints_of(graph)
    owners: dict[str, set[str]] = {}
    for endpoint in endpoints:
        if found := _ROBOT_SIGN.fullmatch(endpoint.name):
            owners.setdefault(found[2], set()).add(found[1])
    prefixes = {prefix for each in owners.values() if len(each) > 1 for prefix in each}
    if not prefixes:
        homes = {prefix for each in owners.values() for prefix in each}
        return [FoundRobot(body, homes.pop() if len(homes) == 1 else "", True, endpoints)]

    taken: set[str] = set()
    names = {"": body if "" in prefixes else _SHARED}
    robots = [
        FoundRobot(unique_name(names.get(prefix, prefix), taken), prefix, False)
        for prefix in sorted({"", *prefixes})
    ]
    for endpoint in endpoints:
        owner = next(each for each in reversed(robots) if endpoint.name.startswith(each.prefix))
        owner.endpoints.append(endpoint)
    return [*robots[1:], robots[0]]
