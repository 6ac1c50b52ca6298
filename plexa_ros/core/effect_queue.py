"""Collects the reactor's effects, and counts them."""

import itertools
from collections import Counter, defaultdict, deque
from typing import TYPE_CHECKING

from plexa_ros.core.effects import Effect, Notice, Ruled
from plexa_ros.core.errors import Rejection
from plexa_ros.core.intents import Intent, Result, Ruling

if TYPE_CHECKING:
    from plexa_ros.core.gate.gate import Finding

_REPEAT_NOTICE_S = 10
_MAX_SUBJECTS = 1000


class EffectQueue:
    def __init__(self, id_prefix: str) -> None:
        self.pending: list[Effect] = []
        self.outcomes: deque[Ruling | Result] = deque()  # for the reactor's own parts to hear of
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._intent_ids = (f"{id_prefix}-{number}" for number in itertools.count(1))
        self._question_ids = (f"{id_prefix}-q{number}" for number in itertools.count(1))
        self._told: set[tuple[str, str]] = set()
        self._forget_told_at = 0.0

    def new_intent_id(self) -> str:
        return next(self._intent_ids)

    def new_question_id(self) -> str:
        return next(self._question_ids)

    def add(self, effect: Effect) -> None:
        self.pending.append(effect)

    def rule(self, ruling: Ruling, finding: "Finding | None" = None) -> Ruling:
        self.counts["verdicts"][ruling.verdict] += 1
        self.counts["sources"][ruling.intent.source] += 1
        if ruling.reason:
            self.counts["reasons"][ruling.reason] += 1
        self.pending.append(Ruled(ruling, finding))
        self.outcomes.append(ruling)
        return ruling

    def reject(self, intent: Intent, why: Rejection, finding: "Finding | None" = None) -> Ruling:
        return self.rule(Ruling(intent, "rejected", why.reason, why.detail), finding)

    def conclude(self, result: Result) -> None:
        self.counts["statuses"][result.status] += 1
        self.pending.append(result)
        self.outcomes.append(result)

    def inform(self, kind: str, text: str) -> None:
        self.pending.append(Notice("info", kind, text))

    def fault(self, kind: str, subject: str, text: str, now: float, count: int = 1) -> None:
        """Always counted, but told once in a while for each subject: a flood must stay cheap."""
        self.counts["faults"][kind] += count
        if now >= self._forget_told_at:
            self._told.clear()
            self._forget_told_at = now + _REPEAT_NOTICE_S
        if (kind, subject) not in self._told and len(self._told) < _MAX_SUBJECTS:
            self._told.add((kind, subject))
            self.pending.append(Notice("error", kind, text))
