"""Events on their way to one topic: repeats merge, and all wait while nobody listens."""

import itertools
import math
from collections.abc import Hashable
from dataclasses import dataclass

from plexa_ros.core.events import Priority

MAX_WAITING = 256
MAX_COUNT = 2**32 - 1  # what a message can carry
MERGE_S = 0.1


@dataclass(slots=True)
class Letter:
    type: str
    priority: Priority
    payload_json: str
    hops: int = 0
    count: int = 1
    sequence: int = 0
    at: float = 0  # when its newest repeat was raised
    due: float = 0


class EventQueue:
    """An event is due at once, unless it repeats one raised under `repeat_s` before."""

    def __init__(self, repeat_s: float, keep_s: float = math.inf) -> None:
        self._repeat_s = repeat_s
        self._keep_s = keep_s
        self._waiting: dict[Hashable, Letter] = {}
        self._raised_at: dict[Hashable, float] = {}
        self._apart = itertools.count()
        self._sequence = 0
        self.dropped = 0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def put(self, letter: Letter, now: float, *, merge: bool = True) -> None:
        key = (letter.type, letter.priority) if merge else next(self._apart)
        letter.at = letter.due = now
        if earlier := self._waiting.get(key):
            letter.count += earlier.count
            letter.hops = min(letter.hops, earlier.hops)
            letter.due = earlier.due
        elif now - self._raised_at.get(key, -math.inf) < self._repeat_s:
            letter.due = now + MERGE_S
        self._waiting[key] = letter
        if merge:
            self._raised_at.pop(key, None)
            self._raised_at[key] = now
            if len(self._raised_at) > MAX_WAITING:
                del self._raised_at[next(iter(self._raised_at))]
        if len(self._waiting) > MAX_WAITING:
            self._drop(next(iter(self._waiting)))

    def take(self, now: float, *, everything: bool = False) -> list[Letter]:
        """What is due, numbered, oldest first."""
        due = [key for key, letter in self._waiting.items() if everything or letter.due <= now]
        letters = [self._waiting.pop(key) for key in due]
        for letter in letters:
            self._sequence += 1
            letter.sequence = self._sequence
        return letters

    def start_afresh(self) -> None:
        """The next event of each kind does not count as a repeat."""
        self._raised_at.clear()

    def expire(self, now: float) -> None:
        for key in [key for key, each in self._waiting.items() if now - each.at > self._keep_s]:
            self._drop(key)

    def _drop(self, key: Hashable) -> None:
        self.dropped += self._waiting.pop(key).count
        self._sequence += 1  # the gap tells the receiver
