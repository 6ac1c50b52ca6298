"""One body's newest state, and which of its fields are too old."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from plexa_ros.core import jsontext
from plexa_ros.core.errors import DataError
from plexa_ros.core.situation import Reading


class StateSample(NamedTuple):
    state_json: str
    ages_json: str
    sent_at: float  # on the reactor's clock
    after_call: str = ""  # its fields that have no age show what this call did


class StateTracker:
    def __init__(self, max_age_s: float, field_max_age_s: Mapping[str, float]) -> None:
        self._max_age_s = max_age_s
        self._field_max_age_s = field_max_age_s
        self._state_json = ""
        self._values: dict[str, Any] = {}
        self._ages: dict[str, float] = {}
        self._sent_at = -math.inf
        self._after_call = ""
        self._reading = Reading(self._values)

    def update(self, sample: StateSample) -> None:
        """A bad sample changes nothing, so the state before it goes stale."""
        ages = jsontext.load_object(sample.ages_json, "ages_json")
        if not all(type(age) in (int, float) and age >= 0 for age in ages.values()):
            raise DataError("each age in ages_json must be a number of seconds, 0 or more")
        if sample.state_json != self._state_json:
            self._values = jsontext.load_object(sample.state_json, "state_json")
            self._state_json = sample.state_json
        self._ages, self._sent_at, self._after_call = ages, sample.sent_at, sample.after_call

    def reading(self, now: float) -> Reading:
        """The same object until a value or its staleness changes."""
        age = now - self._sent_at
        # Most fields share the message's age, so look only at the exceptions while it is fresh.
        is_fresh = age <= self._max_age_s
        suspects = (*self._ages, *self._field_max_age_s) if is_fresh else self._values
        stale = self._stale(suspects, age) if suspects else frozenset()
        if self._reading.values is not self._values or self._reading.stale != stale:
            self._reading = Reading(self._values, stale)
        return self._reading

    def is_behind(self, call_id: str, since: float, ended_at: float) -> bool:
        """Whether any field was last measured between `since` and the end of that call."""
        is_vouched = bool(call_id) and call_id == self._after_call
        doubtful = self._values.keys() & self._ages if is_vouched else self._values
        return any(since < self._sent_at - self._ages.get(name, 0) < ended_at for name in doubtful)

    def _stale(self, suspects: Iterable[str], age: float) -> frozenset[str]:
        return frozenset(
            name
            for name in suspects
            if name in self._values
            and self._ages.get(name, 0) > self._field_max_age_s.get(name, self._max_age_s) - age
        )
