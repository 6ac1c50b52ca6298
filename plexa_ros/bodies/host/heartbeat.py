"""Which Space a host follows, and what its beats prove. Times are the host's steady clock."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from plexa_ros.core.delay import DelayMeter

DEADMAN_S = 0.7
_PERIOD_S = 0.2
_FRESH_S = 0.3
_MAX_SPACES = 8
_MAX_BEATS = 64


class Beat(NamedTuple):
    number: int
    sent: float  # when it would have arrived with no unusual delay
    stopped: bool


@dataclass
class _Space:
    meter: DelayMeter = field(default_factory=DelayMeter)
    beats: deque[Beat] = field(default_factory=lambda: deque(maxlen=_MAX_BEATS))


class GoAhead(NamedTuple):
    """A fresh beat of the followed Space, while no Space says stop."""

    sent: float
    first_number: int  # the lowest beat that a call may name from now on
    is_resume: bool  # the beat before it said stop


class HeartbeatWatch:
    """Call `has_lapsed` before all else, so that a queued beat cannot hide a silence."""

    def __init__(self) -> None:
        self.space_id: str | None = None
        self.deadline = math.inf
        self._spaces: dict[str, _Space] = {}

    def has_lapsed(self, now: float) -> bool:
        """True once for each silence, after which any Space may be followed."""
        if now < self.deadline:
            return False
        self.space_id, self.deadline = None, math.inf
        return True

    def hear(
        self, space_id: str, number: int, uptime_s: float, stopped: bool, now: float
    ) -> GoAhead | None:
        if not math.isfinite(uptime_s):
            return None
        space = self._space(space_id)
        before = space.beats[-1] if space.beats else None
        if before and number <= before.number:
            return None
        delay = space.meter.delay(uptime_s, now)
        beat = Beat(number, now - delay, stopped)
        space.beats.append(beat)
        is_fresh = delay <= _FRESH_S
        if self.space_id is None and is_fresh:
            self.space_id = space_id
        if self.space_id != space_id:
            return None
        self.deadline = beat.sent + DEADMAN_S
        if not is_fresh or self._is_anyone_stopped(now):
            return None
        if before and before.stopped:
            return GoAhead(beat.sent, before.number + 1, is_resume=True)
        return GoAhead(beat.sent, number, is_resume=False)

    def sent_at(self, space_id: str, number: int) -> float | None:
        """The earliest that this beat can have been sent, or None if it is still to come."""
        space = self._spaces.get(space_id)
        if space is None or number > space.beats[-1].number:
            return None
        for beat in reversed(space.beats):
            if beat.number <= number:
                return beat.sent
        oldest = space.beats[0]
        return oldest.sent - (oldest.number - number) * _PERIOD_S

    def _is_anyone_stopped(self, now: float) -> bool:
        newest = (space.beats[-1] for space in self._spaces.values())
        return any(beat.stopped and now - beat.sent < DEADMAN_S for beat in newest)

    def _space(self, space_id: str) -> _Space:
        space = self._spaces.pop(space_id, None) or _Space()
        if len(self._spaces) >= _MAX_SPACES:
            del self._spaces[next(each for each in self._spaces if each != self.space_id)]
        self._spaces[space_id] = space
        return space
