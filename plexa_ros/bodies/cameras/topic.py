"""Gets a new frame from a camera's topic.

It subscribes only for that moment. DDS copies every frame to every subscriber, read or not, and
many drivers do not even compress a frame that nobody has subscribed to.
"""

import asyncio
from functools import cache
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from plexa_ros.bodies.outcomes import ToolError
from plexa_ros.ros.discovery import isolation_hint
from plexa_ros.ros.loop import Mailbox
from plexa_ros.system.waiting import holds_within

_POLL_S = 0.001
_STOP_FIRST_S = 0.1
_LARGEST_KEPT_BYTES = 31 << 20  # glibc ignores a block of 32 MiB or more
_OTHER_CLOCK_S = 60.0  # a stamp that is this far off counts from boot, or is simulated


class _Freshness:
    """Judges frames by their stamps, since one that is sent now may have been exposed earlier."""

    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._asked_at = self._clock.now().nanoseconds / 1e9
        self._last_stamp: float | None = None
        self.objection = ""  # to the last frame

    def accepts(self, frame: Any) -> bool:
        stamp = frame.header.stamp.sec + frame.header.stamp.nanosec / 1e9
        before, self._last_stamp = self._last_stamp, stamp
        age = self._clock.now().nanoseconds / 1e9 - stamp
        if stamp == 0 or (stamp >= self._asked_at and age > -_OTHER_CLOCK_S):
            return True
        if stamp == before:
            self.objection = "repeats one frame, with the same stamp"
        elif abs(age) < _OTHER_CLOCK_S:
            self.objection = (
                f"sends frames that are stamped {age:.1f} s ago, so they are late or a clock is off"
            )
        elif before is None:
            self.objection = "sent only one frame, whose stamp is from another clock"
        else:
            return True
        return False


async def new_frame(node: Node, kind: Any, topic: str, timeout_s: float) -> Any:
    """A message that was taken after this call began. Raises ToolError."""
    freshness, name = _Freshness(node), node.resolve_topic_name(topic)
    mailbox: Mailbox | None = None
    frame = None
    _keep_freed_frames()

    def has_frame() -> bool:
        nonlocal mailbox, frame
        mailbox = mailbox or _subscribed(node, kind, topic)
        frame = sample.message if mailbox and (sample := mailbox.take()) else None
        return frame is not None and freshness.accepts(frame)

    try:
        is_found = await holds_within(has_frame, timeout_s, _POLL_S)
    except BaseException:
        if mailbox:  # a stop goes first, since closing waits for a frame that is arriving
            asyncio.get_running_loop().call_later(_STOP_FIRST_S, mailbox.close)
        raise
    if mailbox is None:
        raise ToolError(
            f"the camera is stale: nothing publishes {name}. {isolation_hint()}".strip()
        )
    asyncio.get_running_loop().call_soon(mailbox.close)  # once the encoding has begun
    if is_found:
        return frame
    why = freshness.objection or (
        f"sent no {kind.__name__} within {timeout_s:g} s, or DDS lost each one for its size"
    )
    raise ToolError(f"the camera is stale: {name} {why}")


@cache
def _keep_freed_frames() -> None:
    """Or each copy of a frame gets new pages, which is five times slower, and holds the GIL.

    glibc keeps freed memory up to twice the largest block that was freed: see mallopt(3).
    """
    bytes(_LARGEST_KEPT_BYTES)


def _subscribed(node: Node, kind: Any, topic: str) -> Mailbox | None:
    """Reliably if it can, since a large frame seldom arrives whole otherwise."""
    publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
    offers = {publisher.qos_profile.reliability for publisher in publishers}
    if not offers:
        return None
    qos = QoSProfile(depth=1)
    if offers != {ReliabilityPolicy.RELIABLE}:
        qos.reliability = ReliabilityPolicy.BEST_EFFORT
    return Mailbox(node, kind, topic, qos)
