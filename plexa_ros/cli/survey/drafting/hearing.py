"""Listens to a robot, for what the graph does not tell: rates, frames, joints and TF."""

import itertools
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from plexa_ros.bodies.declared import interfaces
from plexa_ros.core.errors import DataError
from plexa_ros.ros import cdr
from plexa_ros.ros.loop import Mailbox
from plexa_ros.ros.transforms import Transforms

_SHORTEST_S = 1.5  # so that each source on a topic, and each link of TF, is heard
_MEASURED_OVER_S = 1  # a burst of messages says nothing about the rate
_BASES = ("base_link", "base_footprint")
_WORLDS = ("map", "odom")  # the better one first


class HeardTopic:
    def __init__(self, node: Node, topic: str, kind: Any, is_latched: bool) -> None:
        self.times: dict[str, list[float]] = {}  # by frame
        self._kind, self._is_latched, self._newest = kind, is_latched, b""
        self._frame_of = cdr.frame_of if interfaces.has_header(kind) else lambda _: (b"",)
        self._count = itertools.count()
        qos = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
        if is_latched:
            qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.mailbox = Mailbox(node, kind, topic, qos)

    @property
    def longest_gap_s(self) -> float | None:
        pairs = (pair for times in self.times.values() for pair in itertools.pairwise(times))
        return max((after - before for before, after in pairs), default=None)

    @property
    def is_measured(self) -> bool:
        spans = (times[-1] - times[0] for times in self.times.values())
        return self._is_latched or max(spans, default=0) >= _MEASURED_OVER_S

    @property
    def newest(self) -> Any:
        with suppress(RuntimeError, ValueError):  # as from another distro's version of the type
            return deserialize_message(self._newest, self._kind) if self._newest else None
        return None

    def refresh(self) -> None:
        taken = self.mailbox.take_newest(lambda raw: (self._frame_of(raw)[0], next(self._count)))
        for (frame, _), sample in taken.items():
            self.times.setdefault(cdr.frame_name(frame), []).append(sample.received)
            self._newest = sample.raw


class Footing(NamedTuple):
    """Where TF says that a robot is."""

    topic: str
    base: str
    world: str  # empty if TF has nothing above the base
    place: dict[str, float]


def listen(
    node: Node, topics: Collection[HeardTopic], trees: Iterable[Transforms], longest_s: float
) -> None:
    """Ends as soon as the rate of each topic is known."""
    began = time.monotonic()
    while (waited_s := time.monotonic() - began) < longest_s:
        time.sleep(0.05)
        for topic in topics:
            topic.refresh()
        for tree in trees:
            tree.need_moving_links("all", True)
            tree.refresh(node, time.monotonic())
        if waited_s > _SHORTEST_S and all(topic.is_measured for topic in topics):
            break
    for topic in topics:
        topic.mailbox.close()


def footing_in(transforms: Transforms, prefix: str, is_own_tree: bool) -> Footing | None:
    """In a tree that several robots share, a frame must have the robot's name."""
    tree = transforms.tree
    frames = {*tree.links, *(link.parent for link in tree.links.values())}
    starts = [prefix, prefix.replace("/", "_"), *[""] * is_own_tree]
    for base in (start + name for start in starts for name in _BASES):
        if base in frames:
            with suppress(DataError):
                above = tree.lineage(base)[1:]
                named = (frame for name in _WORLDS for frame in above if frame.endswith(name))
                outer = (frame for frame in reversed(above) if not frame.endswith(_BASES))
                world = next(itertools.chain(named, outer), "")
                pose = tree.locate(base, world or base).transform
                place = {key: round(getattr(pose, key), 2) + 0.0 for key in ("x", "y", "yaw")}
                return Footing(transforms.topic, base, world, place)
    return None
