"""What a sensor hands to a reducer, and what the reducer hands back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from plexa_ros.core.delay import DelayMeter

MAX_SOURCES = 256


@dataclass(eq=False)
class Origin:
    """One of the sources that share a topic: a frame, or a set of joints."""

    frame: str
    first_heard_at: float
    message: Any = None  # its newest
    at: float = -math.inf  # when that was measured
    heard_at: float = -math.inf
    sent: float = 0.0  # on its own clock
    sender: bytes = b""
    delay: DelayMeter = field(default_factory=DelayMeter)
    publishers: frozenset[bytes] = frozenset()  # those that may have sent it, for a latched field
    is_alive: bool = False  # one of them still exists

    def valid_at(self, is_latched: bool) -> float:
        return math.inf if is_latched and self.is_alive else self.at


class Measurement(NamedTuple):
    value: Any  # None if it is not known
    at: float = math.inf  # infinite while it does not age
    fault: str = ""  # why it is not known, if somebody has to mend that


class Reducer(Protocol):
    def __call__(self, message: Any) -> Any:
        """The value of one message alone."""

    def measure(self, origins: Sequence[Origin], now: float) -> Measurement | None:
        """The value of all of them, of which the last is the newest. None means not yet."""
