"""Publishes one body's state: when it changes, and often enough to show that the body is alive."""

import asyncio
import math
import threading
import time

from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.bodies.host.worker import Worker
from plexa_ros.bodies.internals import BodyInternals
from plexa_ros.msg import BodyState
from plexa_ros.ros import names

_AFTER_RESULT_S = 0.01
_REPUBLISH_AFTER_S = 0.22  # with upkeep each 0.2 s, no gap reaches 0.5 s


class StatePublisher:
    def __init__(
        self,
        name: str,
        internals: BodyInternals,
        shared: SharedNode,
        worker: Worker,
        period_s: float,
    ) -> None:
        self._internals = internals
        self._shared = shared
        self._worker = worker
        self._period_s = period_s
        self._publisher = shared.node.create_publisher(BodyState, names.of_body(name, "state"), 1)
        self._lock = threading.Lock()
        self._published_at = -math.inf
        self._is_scheduled = False
        self._after_call = ""
        self._again: asyncio.TimerHandle | None = None

    def publish(self) -> None:
        internals = self._internals
        if internals.problem:
            return
        with self._lock:
            internals.state.is_unpublished = False
            self._published_at = now = time.monotonic()
            header = self._shared.header()
            header.frame_id = self._after_call
            state_json, ages_json = internals.state.encoded(now)
            self._publisher.publish(
                BodyState(
                    header=header,
                    state_json=state_json,
                    ages_json=ages_json,
                    instance_id=internals.instance_id,
                )
            )

    def publish_if_new(self) -> None:
        if self._internals.state.is_unpublished:
            self.publish()

    def publish_if_quiet(self) -> None:
        if time.monotonic() - self._published_at > _REPUBLISH_AFTER_S:
            self.publish()

    def publish_soon(self) -> None:
        """At most once in a period."""
        if not self._is_scheduled:
            self._is_scheduled = True
            due = max(self._published_at + self._period_s, time.monotonic())
            self._worker.post(self._worker.loop.call_at, due, self._publish_when_due)

    def publish_around_result(self, call_id: str) -> None:
        """The Space's next decision waits for state that names the call, or is newer than its end.

        A body that ticks names none, since it may be the next tick that shows what the call did.
        """
        if self._internals.state.ticked_at is None:
            self._after_call = call_id
            self._internals.state.is_unpublished = True
        self.publish_if_new()
        if self._again:
            self._again.cancel()
        self._again = self._worker.loop.call_later(_AFTER_RESULT_S, self.publish)

    def _publish_when_due(self) -> None:
        self._is_scheduled = False
        self.publish_if_new()
