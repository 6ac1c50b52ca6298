"""plexa/status: the Space's heartbeat, and its watch for a second Space."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from plexa_ros.core.reactor import Reactor
from plexa_ros.core.settings import Link
from plexa_ros.msg import SpaceStatus
from plexa_ros.ros import names
from plexa_ros.ros.loop import Loop
from plexa_ros.space import messages
from plexa_ros.space.roster import Roster

PERIOD_S = 0.2
_STALL_S = 0.7  # the bodies' deadman: what was asked before they stopped must not run after
_BACKLOG_S = 0.5
_SAME_AGE_S = 0.3  # allows for transit, so that two Spaces never both think they are the elder
# Deep enough that our own beat cannot evict another Space's.
_LISTEN_QOS = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class HeartbeatSender:
    def __init__(
        self,
        node: Node,
        loop: Loop,
        reactor: Reactor,
        roster: Roster,
        space_id: str,
        on_elder_space: Callable[[str], None],
    ) -> None:
        self._node = node
        self._reactor = reactor
        self._roster = roster
        self._on_elder_space = on_elder_space
        self._publisher = node.create_publisher(SpaceStatus, names.STATUS, names.STATUS_QOS)
        self._started_at = self._beat_at = time.monotonic()
        self._stalled_at = -math.inf
        self.space_id = space_id
        self.beat = 0
        self.links: Sequence[Link] = reactor.settings.links
        self.is_silent = False
        self.on_thaw: Callable[[], None] = lambda: None
        loop.subscribe(node, SpaceStatus, names.STATUS, _LISTEN_QOS, self._heard)
        loop.every(PERIOD_S, self.publish)

    @property
    def backlog(self) -> str:
        """After the process was frozen, queued requests look new. This says to refuse them."""
        now = time.monotonic()
        is_behind = now - self._beat_at > _STALL_S or now - self._stalled_at < _BACKLOG_S
        return (
            "the Space was frozen, so this request may be old; send it again" if is_behind else ""
        )

    def publish(self) -> None:
        if self.is_silent:
            return
        now, reactor = time.monotonic(), self._reactor
        silence_s, self._beat_at = now - self._beat_at, now
        if silence_s > _STALL_S and self.beat:
            self._stalled_at = now
            reactor.host_was_frozen()
            self.on_thaw()  # before a beat lets the bodies go on
        self.beat += 1
        view = reactor.view
        status = SpaceStatus(
            header=messages.header(self._node),
            name=reactor.settings.name,
            space_id=self.space_id,
            beat=self.beat,
            uptime_s=now - self._started_at,
            stopped=bool(view.stop_reason),
            stop_reason=view.stop_reason,
            goal=view.goal,
            bodies=list(view.available),
            unavailable=list(view.unavailable),
            unstoppable=self._roster.unstoppable(),
            unconfirmed=self._roster.unconfirmed(),
            links=[messages.link(link) for link in self.links],
            approvals=[messages.approval(p, now) for p in view.approvals],
        )
        self._publisher.publish(status)

    def _heard(self, status: Any) -> None:
        if status.space_id == self.space_id:
            return
        now = time.monotonic()
        other = f"{status.name[:100]!r} ({status.space_id[:40]})"
        where = f"the namespace {self._node.get_namespace()}"
        if status.uptime_s + _SAME_AGE_S > now - self._started_at:
            self._on_elder_space(
                f"another Space, {other}, already runs in {where}: end it, or use another namespace"
            )
        else:
            text = f"a second Space, {other}, started in {where}; it must end, and this one stays"
            self._reactor.fault("second_space", status.space_id[:40], text, now)
