"""Sends one body's events to the Space and to its peers, from whichever thread raised them."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from plexa_ros.bodies.event_queue import MAX_COUNT, MERGE_S, EventQueue, Letter
from plexa_ros.bodies.host.audience import Audience
from plexa_ros.bodies.host.problems import Problems
from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.core.events import Priority
from plexa_ros.core.jsontext import dump
from plexa_ros.core.names import is_body_name
from plexa_ros.msg import BodyEvent
from plexa_ros.ros import names

MAX_HOPS = 8
_CRITICAL_REPEAT_S = 0.02  # only a flood, such as one at each tick, is worth any delay
_PEER_KEEP_S = 5  # discovery can take over 3 s; much later, a peer would react to the past
_RETRY_S = 0.02


@dataclass
class _Route:
    publisher: Any
    queue: EventQueue
    audience: Audience
    listener: str


class EventSender:
    def __init__(
        self, body: str, shared: SharedNode, problems: Problems, publish_state: Callable[[], None]
    ) -> None:
        self._body = body
        self._shared = shared
        self._problems = problems
        self._publish_state = publish_state
        self._lock = threading.Lock()
        self._to_space = {
            priority: _Route(
                publisher,
                EventQueue(_CRITICAL_REPEAT_S if priority is Priority.CRITICAL else MERGE_S),
                Audience(shared.node, names.of_events(priority), names.STATUS),
                "the Space",
            )
            for priority, publisher in shared.events.items()
        }
        self._to_peers: dict[str, _Route] = {}
        self._links: list[tuple[str, frozenset[str]]] = []
        self._is_retry_set = False

    def set_links(self, links: Iterable[Any]) -> None:
        self._links = [
            (link.to_body, frozenset(link.events))
            for link in links
            if link.from_body == self._body and is_body_name(link.to_body)
        ]
        with self._lock:
            for peer, _ in self._links:
                self._peer_route(peer)  # discovery starts now, not at the first event

    def emit(self, letter: Letter) -> None:
        linked = {peer for peer, types in self._links if not types or letter.type in types}
        for peer in linked:
            self.send_to_peer(peer, replace(letter))
        self.tell_space(letter)

    def tell_space(self, letter: Letter) -> None:
        with self._lock:
            self._send(self._to_space[letter.priority], letter, merge=True)

    def send_to_peer(self, peer: str, letter: Letter) -> None:
        if peer == self._body:
            return
        if letter.hops >= MAX_HOPS:
            text = (
                f"{letter.type} was not passed to {peer}, because it has been passed on "
                f"{MAX_HOPS} times. Check for bodies that answer each other in a cycle"
            )
            self._problems.report("peer_cycle", text)
            payload = dump({"type": letter.type, "to": peer, "hops": letter.hops})
            self.tell_space(Letter("peer_cycle", Priority.HIGH, payload))
            return
        with self._lock:
            # Merging what is passed on keeps a cycle that branches from growing at each hop.
            self._send(self._peer_route(peer), letter, merge=letter.hops > 0)

    def answered(self) -> None:
        """A CRITICAL event that follows a call is news, however soon: the call did not help."""
        with self._lock:
            self._to_space[Priority.CRITICAL].queue.start_afresh()

    def flush(self, *, everything: bool = False) -> None:
        with self._lock:
            now = time.monotonic()
            for route in (*self._to_space.values(), *self._to_peers.values()):
                if route.queue or route.audience.copies:
                    route.queue.expire(now)
                    self._drain(route, now, everything, look=True)

    def _peer_route(self, peer: str) -> _Route:
        if peer not in self._to_peers:
            queue = EventQueue(_CRITICAL_REPEAT_S, _PEER_KEEP_S)
            topics = names.of_body(peer, "peer"), names.of_body(peer, "state")
            audience = Audience(self._shared.node, *topics, _PEER_KEEP_S)
            self._to_peers[peer] = _Route(self._shared.peer(peer), queue, audience, peer)
        return self._to_peers[peer]

    def _send(self, route: _Route, letter: Letter, merge: bool) -> None:
        now = time.monotonic()
        route.queue.put(letter, now, merge=merge)
        self._drain(route, now)

    def _drain(
        self, route: _Route, now: float, everything: bool = False, look: bool = False
    ) -> None:
        queue = route.queue
        is_heard = route.publisher.get_subscription_count() > 0
        is_alive = route.listener in self._to_peers or self._shared.heartbeat.space_id is not None
        for message in route.audience.owed(route.publisher, now, is_alive=is_alive, look=look):
            route.publisher.publish(message)
        for letter in queue.take(now, everything=everything) if is_heard else ():
            if letter.priority is Priority.CRITICAL:
                self._publish_state()
            message = self._message(letter)
            route.publisher.publish(message)
            queue.dropped += route.audience.note_sent(message, letter.at)
        if dropped := queue.dropped:
            queue.dropped = 0
            why = "too many different events were waiting" if is_heard else "it is not listening"
            text = f"events for {route.listener} were dropped: {why}"
            self._problems.report("events_dropped", text, dropped)
        # The host's regular flush is soon enough for a Space that is not there.
        if queue and not self._is_retry_set and (is_heard or route.listener in self._to_peers):
            self._is_retry_set = True
            loop = self._shared.loop
            loop.post(lambda: loop.after(MERGE_S if is_heard else _RETRY_S, self._retry))

    def _message(self, letter: Letter) -> Any:
        return BodyEvent(
            header=self._shared.header(),
            body=self._body,
            type=letter.type,
            priority=letter.priority.value,
            payload_json=letter.payload_json,
            sequence=letter.sequence,
            hops=letter.hops,
            count=min(letter.count, MAX_COUNT),
        )

    def _retry(self) -> None:
        self._is_retry_set = False
        self.flush()
