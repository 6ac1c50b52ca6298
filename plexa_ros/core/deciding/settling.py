"""Whether the state shows yet what the calls that have just ended did."""

from collections.abc import Collection

from plexa_ros.core.world import World

SETTLE_WITHIN_S = 0.5


class Settling:
    def __init__(self, world: World) -> None:
        self._world = world
        self._ended_at: dict[str, float] = {}

    def call_ended(self, body: str, now: float) -> None:
        self._ended_at[body] = now

    def bodies_behind(self, now: float) -> Collection[str]:
        """A field that was already older than the wait is too slow to wait for."""
        self._ended_at = {
            body: at
            for body, at in self._ended_at.items()
            if now - at < SETTLE_WITHIN_S
            and self._world.has_field_measured(body, at - SETTLE_WITHIN_S, at, now)
        }
        return self._ended_at.keys()
