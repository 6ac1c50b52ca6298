"""When the next decision starts.

The timer starts one every `brain_interval_ms`. Three things move that moment:

- `at_once`, `wake` and `alarm` bring it forward. An event that keeps coming does so less and less.
- `hold` restarts the timer while the brain's last call is under way.
- `postpone` puts off a decision that is due, until the state shows what a call did.
"""

import math
from collections.abc import Collection
from enum import Enum, auto

from plexa_ros.core.settings import Settings

Kind = tuple[str, str]  # an event's body and type
_LONG_AGO, _NEVER = -math.inf, math.inf
_LOOK_AGAIN_S = 0.002  # new state wakes nothing


class _Woken(Enum):
    """By the events that have called for attention since the last decision."""

    NO = auto()
    BY_NEWS = auto()
    BY_REPEATS = auto()  # only by kinds that the last woken decision saw, a moment ago


class Schedule:
    def __init__(self, settings: Settings) -> None:
        self._started_at = _LONG_AGO
        self._brought_forward_to = _NEVER

        self._woken = _Woken.NO
        self._last_woken_at = _LONG_AGO
        self._last_woken_by: Collection[Kind] = ()

        self._held_for_intent = ""
        self._held_at = _LONG_AGO

        self._first_postponed_at = _NEVER
        self._postponed_to = _LONG_AGO
        self._is_alarmed = False
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._interval_s = settings.brain_interval_ms / 1000
        self._repeat_gap_s = self._news_gap_s = settings.wake_gap_ms / 1000

    @property
    def due(self) -> float:
        timer = max(self._started_at, self._held_at) + self._interval_s
        return max(min(timer, self._brought_forward_to), self._postponed_to)

    def start(self, critical_kinds: Collection[Kind], now: float) -> None:
        """A decision starts, and sees these kinds of CRITICAL event."""
        if self._woken is _Woken.BY_NEWS:
            self._repeat_gap_s = self._news_gap_s
        elif self._woken is _Woken.BY_REPEATS:
            self._repeat_gap_s = min(2 * self._repeat_gap_s, self._interval_s)
        if self._woken is not _Woken.NO:
            self._last_woken_at, self._last_woken_by = now, critical_kinds
        self._started_at, self._woken, self._is_alarmed = now, _Woken.NO, False
        self._brought_forward_to = self._first_postponed_at = _NEVER

    def at_once(self) -> None:
        self._brought_forward_to = _LONG_AGO

    def wake(self, kind: Kind, now: float) -> None:
        """For an event. The decision keeps a gap from the last one that an event woke."""
        is_recent = now - self._last_woken_at <= 2 * self._repeat_gap_s
        is_repeat = is_recent and kind in self._last_woken_by
        if not is_repeat:
            self._woken = _Woken.BY_NEWS
        elif self._woken is _Woken.NO:
            self._woken = _Woken.BY_REPEATS
        gap_s = self._repeat_gap_s if is_repeat else self._news_gap_s
        self._brought_forward_to = min(self._brought_forward_to, self._last_woken_at + gap_s)

    def alarm(self, kind: Kind, now: float) -> None:
        """For a CRITICAL event that has not had its turn. That decision is never postponed."""
        self.wake(kind, now)
        self._is_alarmed, self._postponed_to = True, _LONG_AGO

    def hold(self, intent_id: str, now: float) -> None:
        """Gives a call one interval to end, since its end would void a question asked now."""
        self._held_for_intent, self._held_at = intent_id, now

    def release(self, intent_id: str) -> None:
        if intent_id == self._held_for_intent:
            self._held_at = _LONG_AGO

    def postpone(self, most_s: float, now: float) -> bool:
        """By a moment. False after an alarm, or after `most_s` of postponing."""
        self._first_postponed_at = min(self._first_postponed_at, now)
        if self._is_alarmed or now - self._first_postponed_at >= most_s:
            return False
        self.look_again(now)
        return True

    def look_again(self, now: float) -> None:
        self._postponed_to = now + _LOOK_AGAIN_S
