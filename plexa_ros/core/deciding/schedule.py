"""When the next decision starts."""

import math
from collections.abc import Collection

from plexa_ros.core.settings import Settings

Kind = tuple[str, str]  # an event's body and type
_LOOK_AGAIN_S = 0.005  # new state wakes nothing


class Schedule:
    def __init__(self, settings: Settings) -> None:
        self._started_at = self._woken_at = -math.inf
        self._forward_to = math.inf
        self._woken_by: Collection[Kind] = ()
        self._is_woken = self._is_repeat = False
        self._held_for, self._held_at = "", -math.inf
        self._postponed_at, self._not_before = math.inf, -math.inf
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._interval_s = settings.brain_interval_ms / 1000
        self._gap_s = self._least_gap_s = settings.wake_gap_ms / 1000

    @property
    def due(self) -> float:
        timer = max(self._started_at, self._held_at) + self._interval_s
        return max(min(timer, self._forward_to), self._not_before)

    def postpone(self, most_s: float, now: float) -> bool:
        """By a moment. False for a CRITICAL event, or after `most_s` of postponing."""
        self._postponed_at = min(self._postponed_at, now)
        if self._is_woken or now - self._postponed_at >= most_s:
            return False
        self._not_before = now + _LOOK_AGAIN_S
        return True

    def hold(self, intent_id: str, now: float) -> None:
        """Gives a call one interval to end, since its end would void a question asked now."""
        self._held_for, self._held_at = intent_id, now

    def release(self, intent_id: str) -> None:
        if intent_id == self._held_for:
            self._held_at = -math.inf

    def at_once(self) -> None:
        self._forward_to = -math.inf

    def wake(self, kind: Kind, now: float) -> None:
        """Brings the decision forward for a CRITICAL event, less so while it keeps coming."""
        keeps_coming = kind in self._woken_by and now - self._woken_at <= 2 * self._gap_s
        self._is_repeat = keeps_coming and (self._is_repeat or not self._is_woken)
        self._is_woken, self._not_before = True, -math.inf
        gap_s = self._gap_s if keeps_coming else self._least_gap_s
        self._forward_to = min(self._forward_to, self._woken_at + gap_s)

    def start(self, critical_kinds: Collection[Kind], now: float) -> None:
        if self._is_woken:
            doubled = min(2 * self._gap_s, self._interval_s)
            self._gap_s = doubled if self._is_repeat else self._least_gap_s
            self._woken_at, self._woken_by = now, critical_kinds
        self._started_at, self._forward_to, self._is_woken = now, math.inf, False
        self._postponed_at = math.inf
