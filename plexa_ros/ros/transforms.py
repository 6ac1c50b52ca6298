"""Keeps a FrameTree current from /tf and /tf_static, at a small cost for each message."""

import math
from collections.abc import Hashable, Iterable
from importlib.util import find_spec
from struct import Struct

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from plexa_ros.core.delay import DelayMeter
from plexa_ros.core.errors import DataError
from plexa_ros.core.frames import FrameLink, FrameTree, Placement
from plexa_ros.ros.cdr import TransformLayout
from plexa_ros.ros.loop import Mailbox

_GRAPH_EVERY_S = 0.5
_MAX_LAYOUTS = 2000
_STATIC_QOS = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING_QOS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)


class Transforms:
    """Subscribes only to what is published, and to the busy /tf only while it is needed."""

    def __init__(self, topic: str | None, beside: Iterable[str]) -> None:
        """With no `topic`, it looks in the namespaces of the topics `beside` and of the node."""
        self.topic = ""  # once somebody has published it
        self.tree = FrameTree()
        self._wanted_topic = topic
        self._beside = list(beside)
        self._graph_due = -math.inf
        self._static: _Feed | None = None
        self._moving: _Feed | None = None
        self._unanswered_by_static: set[Hashable] = set()

    def refresh(self, node: Node, now: float) -> None:
        if now >= self._graph_due:
            self._graph_due = now + _GRAPH_EVERY_S
            self._find_topic(node)
        if self._static is None:
            return
        self._static.pour(self.tree, math.inf)
        if self._unanswered_by_static:
            self._moving = self._moving or _Feed(node, self.topic, _MOVING_QOS)
            self._moving.pour(self.tree, now)
        elif self._moving:
            self._moving.close()
            self._moving = None

    def locate(self, frame: str, within: str) -> Placement:
        """Raises DataError."""
        if not self.topic:
            raise DataError(f"nothing publishes {self._wanted_topic or 'tf'}")
        if self._static is None:
            raise DataError(f"{self.topic} cannot be read: install tf2_msgs, and source it")
        self.need_moving_links((frame, within), True)
        placement = self.tree.locate(frame, within)
        self.need_moving_links((frame, within), placement.at < math.inf)
        return placement

    def need_moving_links(self, question: Hashable, is_needed: bool) -> None:
        questions = self._unanswered_by_static
        (questions.add if is_needed else questions.discard)(question)

    def _find_topic(self, node: Node) -> None:
        """Never moves outwards when a publisher dies, since that may be another robot's TF."""
        for topic in self._topics(node):
            if topic == self.topic:
                return
            names = map(node.resolve_topic_name, (topic, f"{topic}_static"))
            if any(map(node.count_publishers, names)):
                for feed in filter(None, (self._static, self._moving)):
                    feed.close()
                self.topic, self.tree, self._static, self._moving = topic, FrameTree(), None, None
                if find_spec("tf2_msgs"):
                    self._static = _Feed(node, f"{topic}_static", _STATIC_QOS)
                return

    def _topics(self, node: Node) -> list[str]:
        if self._wanted_topic:
            return [self._wanted_topic]
        paths = [node.resolve_topic_name(name).split("/") for name in (*self._beside, "tf")]
        topics = ["/".join([*path[:n], "tf"]) for path in paths for n in range(1, len(path))]
        return sorted(dict.fromkeys(topics), key=lambda topic: -topic.count("/"))


class _Stream:
    """The messages that hold the same frames, and so come from one publisher with one clock."""

    def __init__(self, layout: TransformLayout) -> None:
        self.layout = layout
        self.delay = DelayMeter()
        self.links: dict[str, tuple[float, ...]] = {}


class _Feed:
    """Takes each message, since a rare link hides among the others, but reads only the newest."""

    def __init__(self, node: Node, topic: str, qos: QoSProfile) -> None:
        from tf2_msgs.msg import TFMessage  # a robot with no TF need not have it

        self._mailbox = Mailbox(node, TFMessage, topic, qos)
        self._texts_by_length: dict[int, list[Struct]] = {}
        self._streams: dict[tuple[bytes, ...], _Stream] = {}

    def pour(self, tree: FrameTree, now: float) -> None:
        """`now` is infinite for static links."""
        for stream, sample in self._mailbox.take_newest(self._stream_of).items():
            at = now - sample.age(stream.delay)
            numbers = stream.layout.numbers.unpack_from(sample.raw)
            for index, (parent, child) in enumerate(stream.layout.frames):
                link = numbers[8 * index : 8 * index + 8]
                # A publisher that repeats a link, stamp and all, has measured nothing.
                if at == math.inf or not link[0] or link != stream.links.get(child):
                    stream.links[child] = link
                    tree.add(child, FrameLink(parent, link[1:], at))

    def close(self) -> None:
        self._mailbox.close()

    def _stream_of(self, raw: bytes) -> _Stream:
        for text in self._texts_by_length.get(len(raw), ()):
            if stream := self._streams.get(text.unpack_from(raw)):
                return stream
        if len(self._streams) >= _MAX_LAYOUTS:
            self._streams.clear()
            self._texts_by_length.clear()
        layout = TransformLayout(raw)
        stream = self._streams[layout.text.unpack_from(raw)] = _Stream(layout)
        texts = self._texts_by_length.setdefault(len(raw), [])
        if all(text.format != layout.text.format for text in texts):
            texts.append(layout.text)
        return stream
