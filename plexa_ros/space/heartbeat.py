"""plexa/status: the Space's heartbeat."""

import math
import time
from collections.abc import Callable, Sequence

from rclpy.node import Node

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


class HeartbeatSender:
    def __init__(
        self,
        node: Node,
        loop: Loop,
        reactor: Reactor,
        roster: Roster,
        space_id: str,
        started_at: float,
    ) -> None:
        self._node = node
        self._reactor = reactor
        self._roster = roster
        self._publisher = node.create_publisher(SpaceStatus, names.STATUS, names.STATUS_QOS)
        self._started_at = self._beat_at = started_at
        self._stalled_at = -math.inf
        self.space_id = space_id
        self.beat = 0
        self.links: Sequence[Link] = reactor.settings.links
        self.is_silent = False
        self.on_thaw: Callable[[], None] = lambda: None
        loop.every(PERIOD_S, self.publish)

    @property
    def backlog(self) -> str:
        """After the process was frozen, queued requests look new. This says to refuse them."""
        now = time.monotonic()
        is_behind = now - self._beat_at > _STALL_S or now - self._stalled_at < _BACKLOG_S
        return (
            "the Space was frozen, so this request may be old; send it again" if is_behind else ""
        )

    @property
    def is_overdue(self) -> bool:
        """The process was frozen, and what was queued meanwhile comes before the next beat."""
        return self.beat > 0 and time.monotonic() - self._beat_at > _STALL_S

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
            approvals=messages.approvals(view, now),
        )
        self._publisher.publish(status)
