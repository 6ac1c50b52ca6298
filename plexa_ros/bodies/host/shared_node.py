"""What all the bodies of one host share: a node, a loop, the heartbeat and the common topics."""

import time
from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from plexa_ros.bodies.host.heartbeat import HeartbeatWatch
from plexa_ros.core.events import Priority
from plexa_ros.msg import BodyEvent, ToolResult
from plexa_ros.ros import names
from plexa_ros.ros.loop import Caller, Loop, Mailbox
from plexa_ros.srv import BodyRequest


class SharedNode:
    def __init__(self, node: Node, check_deadman: Callable[[], None]) -> None:
        self.node = node
        self.loop = Loop(node.context)
        self.heartbeat = HeartbeatWatch()
        self.check_deadman = check_deadman
        self.progress = node.create_publisher(ToolResult, names.PROGRESS, names.STREAM_QOS)
        self.events = {
            priority: node.create_publisher(BodyEvent, names.of_events(priority), names.STREAM_QOS)
            for priority in Priority
        }
        self._peers: dict[str, Any] = {}
        self._space_caller: Caller | None = None
        self._sim_time = Time()
        self._clock = None
        if node.get_parameter("use_sim_time").value:
            self._clock = Mailbox(node, Clock, "/clock", names.NEWEST_QOS)

    def peer(self, body: str) -> Any:
        if body not in self._peers:
            topic = names.of_body(body, "peer")
            self._peers[body] = self.node.create_publisher(BodyEvent, topic, names.STREAM_QOS)
        return self._peers[body]

    def space_caller(self) -> Caller:
        """Made at first use, so a host whose bodies ask nothing needs no permission for it."""
        if self._space_caller is None:
            self._space_caller = Caller(self.loop, self.node, BodyRequest, names.BODY_REQUEST)
        return self._space_caller

    def header(self) -> Header:
        """Only stamps follow simulated time, so the watchdogs work while that is paused."""
        if self._clock is None:
            seconds, nanoseconds = divmod(time.time_ns(), 10**9)
            return Header(stamp=Time(sec=seconds, nanosec=nanoseconds))
        if sample := self._clock.take():
            self._sim_time = sample.message.clock
        return Header(stamp=self._sim_time)
