"""A model that waits, in a task, for something that is not coming."""

from collections.abc import Mapping

from plexa_ros.core.deciding.stillness import Stillness
from plexa_ros.core.errors import Rejection
from plexa_ros.core.situation import Reading

_STILL_FOR_S = 1.0  # a shorter time does not show that nothing moves
_NOTHING_COMES = (
    "nothing is running and nothing is changing, so waiting does not help: "
    "call a tool, finish or give up"
)


class Idling:
    def __init__(self) -> None:
        self.stillness: Stillness | None = None  # since the last of the waits in a row

    def end(self) -> None:
        self.stillness = None

    def objection(
        self, since_asked: Stillness, state: Mapping[str, Reading], now: float
    ) -> Rejection | None:
        """To a `wait` with nothing running. A robot that still moves is worth waiting for."""
        stillness = self.stillness = self.stillness or since_asked
        if now - stillness.since < _STILL_FOR_S:
            return None
        self.stillness = stillness.renewed(state, now)
        return None if stillness.change(state) else Rejection("invalid_intent", _NOTHING_COMES)
