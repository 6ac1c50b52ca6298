"""Hands the events that peers send to one body's `on_peer_event`."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from plexa_ros.bodies.host.admission import Admission
from plexa_ros.bodies.host.problems import Problems
from plexa_ros.bodies.host.worker import Worker
from plexa_ros.bodies.outcomes import describe
from plexa_ros.bodies.scope import peer_hops
from plexa_ros.core.events import Priority
from plexa_ros.core.jsontext import load_object
from plexa_ros.ros.resent import SeenEvents

MAX_UNHANDLED = 1000


class PeerInbox:
    def __init__(
        self,
        handler: Callable[[str, str, dict[str, Any], Priority], Any],
        worker: Worker,
        admission: Admission,
        problems: Problems,
    ) -> None:
        self._handler = handler
        self._worker = worker
        self._admission = admission
        self._problems = problems
        self._seen = SeenEvents()
        self._unhandled: deque[None] = deque()  # a count that two threads may change
        self._tasks: set[asyncio.Future[Any]] = set()

    def receive(self, message: Any) -> None:
        if self._seen.is_repeat(message) or self._admission.stop_reason is not None:
            return
        try:
            payload = load_object(message.payload_json, "payload_json")
            priority = Priority(message.priority or Priority.NORMAL)
        except ValueError as error:
            self._problems.report("bad_peer_event", f"a bad event from {message.body}: {error}")
            return
        if len(self._unhandled) >= MAX_UNHANDLED:
            self._problems.report(
                "peer_events_dropped",
                "events from peers were dropped, because on_peer_event is too slow",
            )
            return
        self._unhandled.append(None)
        handler = partial(self._handler, message.body, message.type, payload, priority)
        self._worker.post(self._handle, handler, message.hops)

    def cancel_all(self) -> None:
        if self._unhandled:
            self._worker.post(lambda: [task.cancel() for task in self._tasks])

    def _handle(self, handler: Callable[[], Any], hops: int) -> None:
        if self._admission.stop_reason is not None:
            self._unhandled.pop()
            return
        peer_hops.set(min(hops + 1, 255))
        if task := self._worker.invoke(handler, self._handled):
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    def _handled(self, error: BaseException | None) -> None:
        self._unhandled.pop()
        if error and not isinstance(error, asyncio.CancelledError):
            self._problems.report("peer_handler_failed", f"on_peer_event: {describe(error)}")
