"""Counts how often each exact call was refused or failed, so that a retry loop can be ended."""

from plexa_ros.core import jsontext
from plexa_ros.core.intents import Intent

_MAX_CALLS = 1000


class Refusals:
    def __init__(self) -> None:
        self._by_call: dict[str, tuple[int, float]] = {}

    def add(self, intent: Intent, now: float) -> int:
        """How often this call has been refused, this time included."""
        key = _key(intent)
        count = self._by_call.pop(key, (0, 0))[0] + 1
        self._by_call[key] = (count, now)
        if len(self._by_call) > _MAX_CALLS:
            del self._by_call[next(iter(self._by_call))]
        return count

    def of(self, intent: Intent) -> tuple[int, float]:
        """How often, and when last."""
        return self._by_call.get(_key(intent), (0, 0)) if self._by_call else (0, 0)

    def clear(self) -> None:
        self._by_call.clear()


def _key(intent: Intent) -> str:
    return intent.name + jsontext.dump(sorted(intent.parameters.items()))
