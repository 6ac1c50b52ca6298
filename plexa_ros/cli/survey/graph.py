"""What the live ROS graph offers."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rclpy.action import get_action_server_names_and_types_by_node
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from plexa_ros.ros.context import ros_context
from plexa_ros.ros.names import checked_namespace

_LONGEST_EXTRA_WAIT_S = 5
_SETTLED_S = 0.4

Types = dict[str, list[str]]  # by full name


@dataclass
class Graph:
    namespace: str
    published: Types = field(default_factory=dict)
    subscribed: Types = field(default_factory=dict)
    services: Types = field(default_factory=dict)
    actions: Types = field(default_factory=dict)
    durable: set[str] = field(default_factory=set)

    @property
    def is_empty(self) -> bool:
        return not (self.published or self.subscribed or self.services or self.actions)

    def full(self, name: str) -> str:
        return name if name.startswith("/") else f"{self.namespace.rstrip('/')}/{name}"

    def relative(self, name: str) -> str:
        return name.removeprefix(self.full(""))


@contextmanager
def surveyor(namespace: str) -> Iterator[Node]:
    namespace = checked_namespace(namespace)
    with ros_context([]) as context:
        node = Node(
            "_plexa_survey",
            context=context,
            namespace=namespace,
            enable_rosout=False,
            start_parameter_services=False,
        )
        try:
            yield node
        finally:
            node.destroy_node()


def read_graph(node: Node, wait_s: float) -> Graph:
    """Discovery has no end, so this waits, and then a little longer while the graph still grows."""
    time.sleep(max(wait_s - _SETTLED_S, 0))
    graph, deadline = _snapshot(node), time.monotonic() + _LONGEST_EXTRA_WAIT_S
    while True:
        time.sleep(min(wait_s, _SETTLED_S))
        before, graph = graph, _snapshot(node)
        if graph == before or time.monotonic() > deadline:
            return graph


def _snapshot(node: Node) -> Graph:
    graph = Graph(node.get_namespace())
    for name, namespace in node.get_node_names_and_namespaces():
        if name.startswith("_"):  # hidden, as this node and the ros2 daemon are
            continue
        try:
            found = [
                (graph.published, node.get_publisher_names_and_types_by_node(name, namespace)),
                (graph.subscribed, node.get_subscriber_names_and_types_by_node(name, namespace)),
                (graph.services, node.get_service_names_and_types_by_node(name, namespace)),
                (graph.actions, get_action_server_names_and_types_by_node(node, name, namespace)),
            ]
        except rcl.NodeNameNonExistentError:  # it has just ended
            continue
        for table, entries in found:
            for entry, types in entries:
                if "/_" not in entry:
                    table[entry] = sorted({*table.get(entry, ()), *types})
    for topic in graph.published:
        offers = {info.qos_profile.durability for info in node.get_publishers_info_by_topic(topic)}
        if offers == {DurabilityPolicy.TRANSIENT_LOCAL}:
            graph.durable.add(topic)
    return graph
