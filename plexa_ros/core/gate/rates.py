"""The calls that count against rate limits."""

import itertools
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from plexa_ros.core.errors import Rejection
from plexa_ros.core.settings import SafetyRule

_KEPT_FOR_NEW_RULES = 1000


class _Counted(NamedTuple):
    number: int
    at: float
    tool: str


class Rates:
    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._recent: deque[_Counted] = deque(maxlen=_KEPT_FOR_NEW_RULES)
        self._by_rule: dict[int, deque[_Counted]] = {}

    def count_for(self, rules: Iterable[SafetyRule]) -> None:
        """Each rule starts with the calls so far, so that no edit of a rule frees its limit."""
        calls = sorted(set(self._recent).union(*self._by_rule.values()))
        tools = {call.tool for call in calls}
        self._by_rule = {}
        for rule in rules:
            if rule.rate_limit:
                covered = set(filter(rule.covers, tools))
                own = (call for call in calls if call.tool in covered)
                self._by_rule[id(rule)] = deque(own, maxlen=rule.rate_limit.calls)

    def count(self, tool: str, rules: Iterable[SafetyRule], now: float) -> None:
        self._recent.append(call := _Counted(next(self._numbers), now, tool))
        for rule in rules:
            if rule.rate_limit:
                self._by_rule[id(rule)].append(call)

    def check(self, rule: SafetyRule, now: float) -> None:
        if limit := rule.rate_limit:
            calls = self._by_rule[id(rule)]
            if len(calls) == limit.calls and now - calls[0].at < limit.per_s:
                detail = f"{rule.label}: at most {limit.calls} calls in {limit.per_s:g} s"
                raise Rejection("rate_limited", detail)
