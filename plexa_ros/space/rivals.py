"""The watch for a second Space in the same namespace. The younger one gives way."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from plexa_ros.core.effects import Notice
from plexa_ros.core.reactor import Reactor
from plexa_ros.msg import SpaceStatus
from plexa_ros.ros import names
from plexa_ros.ros.loop import Loop
from plexa_ros.system.claims import claim

_SAME_AGE_S = 0.3  # allows for transit, so that two Spaces never both think they are the elder
_AWAIT_BEAT_S = 5.0  # from the start; a Space that is silent for longer is frozen
# Deep enough that our own beat cannot evict another Space's.
_LISTEN_QOS = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Rivals:
    def __init__(
        self,
        node: Node,
        loop: Loop,
        reactor: Reactor,
        space_id: str,
        started_at: float,
        on_elder_space: Callable[[str], None],
    ) -> None:
        self._node = node
        self._reactor = reactor
        self._space_id = space_id
        self._started_at = started_at
        self._on_elder_space = on_elder_space
        self._doubts_until = started_at + _AWAIT_BEAT_S
        self._has_told = False
        self._claim_name = f"space in {node.context.get_domain_id()}{node.get_namespace()}"
        self._claim = claim(self._claim_name)
        loop.subscribe(node, SpaceStatus, names.STATUS, _LISTEN_QOS, self._heard)

    def doubt(self) -> str:
        """Why no call may leave yet, or "". DDS can find a body before it delivers a beat."""
        if time.monotonic() >= self._doubts_until:
            return ""
        self._claim = self._claim or claim(self._claim_name)
        if self._claim and self._node.count_publishers(names.STATUS) <= 1:
            return ""
        return "another Space seems to run in this namespace, so this one sends no call yet"

    def may_decide(self) -> bool:
        """Says once why not, since no rejection will."""
        doubt = self.doubt()
        if doubt and not self._has_told:
            self._has_told = True
            self._reactor.notify(Notice("warning", "second_space", doubt))
        return not doubt

    def close(self) -> None:
        if self._claim:
            self._claim.close()

    def _heard(self, status: Any) -> None:
        if status.space_id == self._space_id:
            return
        now = time.monotonic()
        other = f"{status.name[:100]!r} ({status.space_id[:40]})"
        where = f"the namespace {self._node.get_namespace()}"
        if status.uptime_s + _SAME_AGE_S > now - self._started_at:
            self._on_elder_space(
                f"another Space, {other}, already runs in {where}: end it, or use another namespace"
            )
        else:
            self._doubts_until = now
            text = f"a second Space, {other}, started in {where}; the newer one will exit"
            self._reactor.fault("second_space", status.space_id[:40], text, now)
