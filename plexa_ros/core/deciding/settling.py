"""Whether the state shows yet what the calls that have just ended did."""

from collections.abc import Collection

from plexa_ros.core.intents import Intent
from plexa_ros.core.world import World

SETTLE_WITHIN_S = 0.5


class Settling:
    def __init__(self, world: World) -> None:
        self._world = world
        self._ended: dict[str, tuple[str, float]] = {}  # for each body, which call and when

    def call_ended(self, call: Intent, now: float) -> None:
        """Two results may overtake each other, so only the time can settle both."""
        body = call.target_body
        self._ended[body] = ("" if body in self._ended else call.id), now

    def bodies_behind(self, now: float) -> Collection[str]:
        """A field that was already older than the wait is too slow to wait for."""
        self._ended = {
            body: (call_id, at)
            for body, (call_id, at) in self._ended.items()
            if now - at < SETTLE_WITHIN_S
            and self._world.is_behind(body, call_id, at - SETTLE_WITHIN_S, at, now)
        }
        return self._ended.keys()
