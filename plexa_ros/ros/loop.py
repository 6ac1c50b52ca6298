"""The thread that waits on ROS for the paths where latency counts.

An rclpy executor rebuilds its wait set from all of a node's entities at each wake-up, which at
100 bodies costs more than the work. This loop waits only on what is in use, and keeps steady time.
Only this module and quick_logger.py use what rclpy does not document. Parameters, actions and
users' own callbacks stay on a stock executor.
"""

import heapq
import itertools
import math
import struct
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

from rclpy.callback_groups import CallbackGroup
from rclpy.context import Context
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.node import Node
from rclpy.qos import QoSProfile

from plexa_ros.core.delay import DelayMeter
from plexa_ros.ros.pacing import ReplyPacer

Reply = Callable[[Any], None]
Key = TypeVar("Key")
_LONGEST_WAIT_S = 0.2  # Python runs signal handlers only between waits
# All clients share a server's queue, and DDS drops the oldest request once it is full. A client
# needs the same room, since its queue also receives the replies to the other clients.
SERVICE_QOS = QoSProfile(depth=1000)


class _NoExecutor(CallbackGroup):
    """Keeps an executor that spins the same node away from the loop's entities."""

    def add_entity(self, entity: Any) -> None:
        """rclpy would keep a weak reference for ever, and each look makes a subscription."""

    def can_execute(self, entity: Any) -> bool:
        return False

    def beginning_execution(self, entity: Any) -> bool:
        return False

    def ending_execution(self, entity: Any) -> None:
        pass


_NO_EXECUTOR = _NoExecutor()


class Sample(NamedTuple):
    message: Any
    sent: float  # on the publisher's wall clock; `received` if the RMW does not say
    received: float  # on ours; now if the RMW does not say


class RawSample(NamedTuple):
    raw: bytes
    sent: float
    received: float
    sender: bytes  # the publisher's GID; empty before Kilted

    def age(self, meter: DelayMeter) -> float:
        """`meter` belongs to the sender, since each machine has its own clock."""
        return max(time.time() - self.received + meter.delay(self.sent, self.received), 0)


def _times(info: dict[str, Any]) -> tuple[float, float]:
    received = info["received_timestamp"] / 1e9 or time.time()
    return info["source_timestamp"] / 1e9 or received, received


class Mailbox:
    """A subscription that wakes nobody: a message is decoded only when it is taken."""

    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile) -> None:
        self._node = node
        self._kind = kind
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=_NO_EXECUTOR
        )
        self.handle: Any = self._subscription.handle

    def take(self) -> Sample | None:
        taken = self.handle.take_message(self._kind, False)
        return None if taken is None else Sample(taken[0], *_times(taken[1]))

    def take_newest(self, key_of: Callable[[bytes], Key]) -> dict[Key, RawSample]:
        """Empties the queue. Gives the last message for each key, oldest first."""
        take, kind = self.handle.take_message, self._kind
        newest: dict[Key, tuple[bytes, Any]] = {}
        for _ in range(self._subscription.qos_profile.depth):  # a flood must not keep us here
            if (taken := take(kind, True)) is None:
                break
            try:
                key = key_of(taken[0])
            except struct.error:  # it is cut off, so DDS could not have decoded it either
                continue
            newest.pop(key, None)
            newest[key] = taken
        return {
            key: RawSample(raw, *_times(info), (info.get("publisher_gid") or {}).get("data", b""))
            for key, (raw, info) in newest.items()
        }

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


class Caller:
    """A service client that is waited on only while it has a call in flight."""

    def __init__(self, loop: "Loop", node: Node, kind: Any, name: str) -> None:
        self._loop = loop
        self._node = node
        self._client = node.create_client(
            kind, name, qos_profile=SERVICE_QOS, callback_group=_NO_EXECUTOR
        )
        self._full_name = node.resolve_service_name(name)
        self._response = kind.Response
        self._waiting: dict[int, Callable[[Any], bool | None]] = {}
        self._answered: deque[int] = deque(maxlen=16)
        self._heard_twice = False
        self.handle: Any = self._client.handle

    def is_ready(self) -> bool:
        return bool(self._client.service_is_ready())

    def count_servers(self) -> int:
        """As the graph shows them, which is for 20 s after a node is killed."""
        if not hasattr(self._node, "count_services"):  # Humble
            return int(self.is_ready())
        return int(self._node.handle.get_count_services(self._full_name))

    def call(self, request: Any, on_reply: Callable[[Any], bool | None], within_s: float) -> None:
        """Sends once. `on_reply` gets the response, or None when the time is up.

        If it returns True, it goes on listening for another server's reply.
        """
        sequence = self.handle.send_request(request)
        self._waiting[sequence] = on_reply
        self._loop.callers[self] = None
        self._loop.after(within_s, partial(self._deliver, sequence, None))

    def take(self) -> bool:
        header, response = self.handle.take_response(self._response)
        if header is None:
            return False
        sequence = header.request_id.sequence_number
        self._heard_twice |= sequence in self._answered
        self._answered.append(sequence)
        self._deliver(sequence, response)
        return True

    def heard_twice(self) -> bool:
        """Whether a call got two replies since this was last asked: two servers are alive."""
        while self.take():
            pass
        heard_twice, self._heard_twice = self._heard_twice, False
        return heard_twice

    def close(self) -> None:
        self._waiting.clear()
        self._loop.callers.pop(self, None)
        self._node.destroy_client(self._client)

    def _deliver(self, sequence: int, response: Any) -> None:
        on_reply = self._waiting.pop(sequence, None)
        if on_reply is not None and on_reply(response) and response is not None:
            self._waiting[sequence] = on_reply
        if not self._waiting:
            self._loop.callers.pop(self, None)


class Loop:
    """Only `post`, `stop` and a service's `reply` may be called from another thread once it runs.

    An exception in a callback ends `run`.
    """

    def __init__(self, context: Context, after_each: Callable[[], object] = lambda: None) -> None:
        """`after_each` follows every callback."""
        self._after_each = after_each
        self._context = context
        self._waker = GuardCondition(None, None, context=context)
        self._posted: deque[Callable[[], object]] = deque()
        self._timers: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self._subscriptions: list[tuple[Any, Callable[[], None]]] = []
        self._services: list[tuple[Any, Callable[[], object]]] = []
        self.callers: dict[Caller, None] = {}
        self._room = (0, 0, 0)
        self._wait_set: Any = None
        self._stopping = threading.Event()

    def subscribe(
        self,
        node: Node,
        kind: Any,
        topic: str,
        qos: QoSProfile,
        on_message: Callable[[Any], object],
    ) -> None:
        handle = Mailbox(node, kind, topic, qos).handle

        def take() -> None:
            if taken := handle.take_message(kind, False):
                on_message(taken[0])

        self._subscriptions.append((handle, take))

    def serve(
        self, node: Node, kind: Any, name: str, on_request: Callable[[Any, Reply], object]
    ) -> Callable[[], bool]:
        """`on_request(request, reply)` may call `reply(response)` later, from any thread.

        The function returned serves one waiting request out of turn, and is False if none waits.
        """
        service = node.create_service(
            kind, name, lambda *_: None, qos_profile=SERVICE_QOS, callback_group=_NO_EXECUTOR
        )
        handle: Any = service.handle
        pacer, lock = ReplyPacer(), threading.Lock()

        def reply(header: Any, response: Any) -> None:
            with lock:
                delay = pacer.delay(header.request_id.sequence_number, time.monotonic())
            if delay:
                self.post(partial(self.after, delay, partial(send, header, response)))
            else:
                send(header, response)

        def send(header: Any, response: Any) -> None:
            try:
                service.send_response(response, header)
            except rcl.RCLError as error:  # the client is gone: ros2/rclpy#1136
                node.get_logger().warning(f"{name}: a reply was not sent: {error}")

        def take() -> bool:
            request, header = handle.service_take_request(kind.Request)
            if header is not None:
                on_request(request, partial(reply, header))
            return header is not None

        self._services.append((handle, take))
        return take

    def post(self, callback: Callable[[], object]) -> None:
        self._posted.append(callback)
        self._waker.trigger()

    def after(self, seconds: float, callback: Callable[[], object]) -> None:
        heapq.heappush(self._timers, (time.monotonic() + seconds, next(self._order), callback))

    def every(self, seconds: float, callback: Callable[[], object]) -> None:
        def repeat() -> None:
            self.after(seconds, repeat)
            callback()

        self.after(0, repeat)

    def stop(self) -> None:
        self._stopping.set()
        self._waker.trigger()

    def run(self) -> None:
        while not self._stopping.is_set():
            self.turn()

    def turn(self, until: float = math.inf) -> None:
        """Waits once, then handles services, subscriptions, replies, posts and timers."""
        callers = list(self.callers)
        wait_set = self._filled_wait_set(callers)
        wait_s = min(until, self._timers[0][0] if self._timers else math.inf) - time.monotonic()
        wait_set.wait(int(min(max(wait_s, 0), _LONGEST_WAIT_S) * 1e9))

        for callback in self._ready_callbacks(wait_set, callers):
            callback()
            self._after_each()

    def _ready_callbacks(
        self, wait_set: Any, callers: list[Caller]
    ) -> Iterator[Callable[[], object]]:
        for kind, entities in ("service", self._services), ("subscription", self._subscriptions):
            if ready := wait_set.get_ready_entities(kind):
                yield from [take for handle, take in entities if handle.pointer in ready]
        if callers and (ready := wait_set.get_ready_entities("client")):
            for caller in callers:
                if caller in self.callers and caller.handle.pointer in ready:
                    yield caller.take
        for _ in range(len(self._posted)):
            yield self._posted.popleft()
        now = time.monotonic()
        while self._timers and self._timers[0][0] <= now:
            yield heapq.heappop(self._timers)[2]

    def _filled_wait_set(self, callers: list[Caller]) -> Any:
        subscriptions, services = len(self._subscriptions), len(self._services)
        room = (subscriptions, max(len(callers), self._room[1]), services)
        if self._wait_set is None or room != self._room:
            self._room = room
            self._wait_set = rcl.WaitSet(
                subscriptions, 1, 0, room[1], services, 0, self._context.handle
            )
        wait_set = self._wait_set
        wait_set.clear_entities()
        wait_set.add_guard_condition(self._waker.handle)
        for handle, _ in self._subscriptions:
            wait_set.add_subscription(handle)
        for handle, _ in self._services:
            wait_set.add_service(handle)
        for caller in callers:
            wait_set.add_client(caller.handle)
        return wait_set
