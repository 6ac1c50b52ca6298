"""Who listens to one topic of events. A recorder or `ros2 topic echo` is not their addressee."""

import math
from collections import Counter
from typing import Any

from rclpy.node import Node

from plexa_ros.bodies.event_queue import MAX_COUNT, MAX_WAITING
from plexa_ros.ros.resent import RESENT

_UNNAMED = "_NODE_NAME_UNKNOWN_"  # the graph tells of an endpoint before it tells of its node


class Audience:
    """Until the addressee is known to listen, each new listener gets what was sent before.

    The addressee is the node that publishes `signature_topic`.
    """

    def __init__(
        self, node: Node, topic: str, signature_topic: str, keep_s: float = math.inf
    ) -> None:
        self._node = node
        self._topic = topic
        self._signature_topic = signature_topic
        self._keep_s = keep_s
        self._size = 0
        self._listeners: set[bytes] = set()
        self._has_addressee = False
        self.copies: list[tuple[float, Any]] = []  # each with the time that it was raised

    def note_sent(self, message: Any, raised_at: float) -> int:
        """Gives the number of events that had to be dropped for it."""
        if not self._has_addressee:
            self.copies.append((raised_at, message))
        return self._make_room() if len(self.copies) > MAX_WAITING else 0

    def owed(self, publisher: Any, now: float, *, is_alive: bool, look: bool) -> list[Any]:
        """What to send again. The graph is slow, so it is read on a change, or when told to.

        `is_alive` is false while the addressee is silent: a killed node stays in the graph.
        """
        self._has_addressee &= is_alive
        if not (look and self.copies) and publisher.get_subscription_count() == self._size:
            return []
        subscribers = self._node.get_subscriptions_info_by_topic(self._topic)
        listeners = {bytes(each.endpoint_gid) for each in subscribers}
        size = publisher.get_subscription_count()
        has_newcomer = size > self._size or not listeners <= self._listeners
        self._size, self._listeners = size, listeners
        self._has_addressee = is_alive and size > 0 and self._includes_addressee(subscribers)

        self.copies = [copy for copy in self.copies if now - copy[0] <= self._keep_s]
        owed = [message for _, message in self.copies] if has_newcomer else []
        for message in owed:
            message.header.frame_id = RESENT
        if self._has_addressee:
            self.copies = []
        return owed

    def _includes_addressee(self, subscribers: list[Any]) -> bool:
        """Counted, since a killed node and its successor have the same name."""
        wanted = Counter(
            map(_node_of, self._node.get_publishers_info_by_topic(self._signature_topic))
        )
        present = Counter(_node_of(each) for each in subscribers if each.node_name != _UNNAMED)
        return bool(wanted) and wanted <= present

    def _make_room(self) -> int:
        """Merges the two oldest of one kind, so that a flood pushes no rare event out."""
        first: dict[tuple[str, str], int] = {}
        for index, (_, message) in enumerate(self.copies):
            earlier = first.setdefault((message.type, message.priority), index)
            if earlier != index:
                message.count = min(message.count + self.copies.pop(earlier)[1].count, MAX_COUNT)
                return 0
        return int(self.copies.pop(0)[1].count)


def _node_of(endpoint: Any) -> tuple[str, str]:
    return endpoint.node_namespace, endpoint.node_name
