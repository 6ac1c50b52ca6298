"""Follows one topic, and decodes the newest message of each source on it only when asked."""

import math
import time
from collections.abc import Callable, Collection
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from plexa_ros.bodies.declared import interfaces
from plexa_ros.bodies.declared.sensing.measurement import MAX_SOURCES, Origin, Reducer
from plexa_ros.ros import cdr
from plexa_ros.ros.loop import Mailbox, RawSample
from plexa_ros.spacefile.declared_body import JOINT_STATE, StateSpec

_GRAPH_EVERY_S = 0.5
_GRAPH_LAG_S = 2.0  # a message may arrive before the graph lists its publisher
_SKEW_S = 1.0
_SKEW_LASTS_S = 2.0
_SHARED_DEPTH = 1000
_BULKY_DEPTH = 30

Key = tuple[bytes, ...]


class Sensor:
    """`specs` and `reducers` are those of the state fields that come from this topic."""

    def __init__(
        self, topic: str, kind: Any, specs: Collection[StateSpec], reducers: Collection[Reducer]
    ) -> None:
        self.topic = topic
        self.origins: dict[Key, Origin] = {}  # the one heard last is last
        self.skew_s = 0.0
        self._skewed_since = math.inf
        self._kind = kind
        self._reducers = reducers
        self._is_latched = any(spec.latched for spec in specs)
        # Sources share a queue, so a fast one would push a slow one out of a short queue.
        self._key_of: Callable[[bytes], Key] = lambda _: (b"",)
        self.depth = 1
        is_bulky = interfaces.is_bulky(kind)
        if interfaces.has_header(kind) and (not is_bulky or any(s.source for s in specs)):
            is_joints = any(spec.type == JOINT_STATE for spec in specs)
            self._key_of = cdr.frame_and_names_of if is_joints else cdr.frame_of
            self.depth = _BULKY_DEPTH if is_bulky else _SHARED_DEPTH
        self._qos: tuple[bool, bool] | None = None
        self._mailboxes: list[Mailbox] = []
        self._graph_due = -math.inf
        self._durable_since = -math.inf
        self._heard_here: set[Key] = set()  # through the newest mailbox

    def refresh(self, node: Node, now: float) -> bool:
        """Whether an origin has changed."""
        has_news = False
        for mailbox in self._mailboxes:
            for key, sample in mailbox.take_newest(self._key_of).items():
                has_news |= self._hear(key, sample, mailbox is self._mailboxes[-1], now)
        if now >= self._graph_due or (has_news and self._is_latched):
            publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(self.topic))
            if now >= self._graph_due:
                self._graph_due = now + _GRAPH_EVERY_S
                self._follow(node, [publisher.qos_profile for publisher in publishers])
                self._compare_clocks(node, now)
            if self._is_latched:
                has_news |= self._see({bytes(each.endpoint_gid) for each in publishers}, now)
        return has_news

    def _follow(self, node: Node, offers: list[QoSProfile]) -> None:
        """Asks for as much reliability and durability as every publisher offers."""
        while len(self._mailboxes) > 1:  # the one before stayed for what was on its way
            self._mailboxes.pop(0).close()
        if self._mailboxes and not offers:
            return
        is_reliable = {offer.reliability for offer in offers} == {ReliabilityPolicy.RELIABLE}
        is_durable = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        if (is_reliable, is_durable) != self._qos:
            self._qos = is_reliable, is_durable
            qos = QoSProfile(depth=self.depth)
            if not is_reliable:
                qos.reliability = ReliabilityPolicy.BEST_EFFORT
            if is_durable:
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            self._durable_since = time.time() if is_durable else -math.inf
            self._heard_here.clear()
            self._mailboxes.append(Mailbox(node, self._kind, self.topic, qos))

    def _compare_clocks(self, node: Node, now: float) -> None:
        newest = next(reversed(self.origins.values()), None)
        if self._is_latched or newest is None or now - newest.at > _GRAPH_EVERY_S:
            return
        seconds, nanoseconds = _stamp(newest.message) or (0, 0)
        skew_s = seconds + (nanoseconds - node.get_clock().now().nanoseconds) / 1e9
        skew_s += now - newest.at
        if abs(skew_s) <= _SKEW_S or not (seconds or nanoseconds):
            self._skewed_since = math.inf
        else:
            self._skewed_since = min(self._skewed_since, now)
        self.skew_s = skew_s if now - self._skewed_since >= _SKEW_LASTS_S else 0

    def _hear(self, key: Key, sample: RawSample, is_newest_mailbox: bool, now: float) -> bool:
        origin = self.origins.get(key) or Origin(cdr.frame_name(key[0]), now)
        was_kept = False
        if is_newest_mailbox and key not in self._heard_here:
            self._heard_here.add(key)
            was_kept = sample.sent < self._durable_since
        if len(self._mailboxes) > 1 and sample.sent <= origin.sent:
            return False
        # A message that its publisher kept for late joiners is older than its arrival says.
        age = max(time.time() - sample.sent, 0) if was_kept else sample.age(origin.delay)
        try:
            message = deserialize_message(sample.raw, self._kind)
        except (RuntimeError, ValueError):  # as from another distro's version of the type
            return False  # its fields go stale, and the tick that would notice must go on
        if not self._is_repeat(origin.message, message):
            origin.at = now - age
        origin.message, origin.sent, origin.sender = message, sample.sent, sample.sender
        origin.heard_at, origin.publishers = now, frozenset()
        self.origins.pop(key, None)
        self.origins[key] = origin
        if len(self.origins) > MAX_SOURCES:
            self._heard_here.discard(oldest := next(iter(self.origins)))
            del self.origins[oldest]
        return True

    def _is_repeat(self, before: Any, message: Any) -> bool:
        """A driver that repeats its last message, stamp and all, has measured nothing."""
        stamp = _stamp(message)
        return (
            stamp not in (None, (0, 0))
            and stamp == _stamp(before)
            # As text, since NaN differs from itself.
            and all(repr(read(before)) == repr(read(message)) for read in self._reducers)
        )

    def _see(self, publishers: set[bytes], now: float) -> bool:
        """A publisher that came after a message, as after a restart, does not vouch for it."""
        has_news = False
        for origin in self.origins.values():
            if not origin.publishers and now - origin.heard_at < _GRAPH_LAG_S:
                origin.publishers = frozenset(publishers & {origin.sender} or publishers)
            was_alive, origin.is_alive = origin.is_alive, bool(origin.publishers & publishers)
            has_news |= origin.is_alive != was_alive
        return has_news


def _stamp(message: Any) -> tuple[int, int] | None:
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return stamp and (stamp.sec, stamp.nanosec)
