"""A goal that ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from plexa_ros.core.conditions.condition import Condition, Scope
from plexa_ros.core.conditions.point_flaws import missing_names
from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.deciding.refusals import Refusals
from plexa_ros.core.describe import describe
from plexa_ros.core.errors import Rejection
from plexa_ros.core.intents import Result, Ruling
from plexa_ros.core.places.site import NO_SITE, Site
from plexa_ros.core.situation import Reading, Remainder
from plexa_ros.core.spending import NOTHING_SPENT, Spending

# The brain could not have known better, and a retry may be right.
_BAD_TIMING = ("stale", "stopped", "body_busy")


class Ending(NamedTuple):
    succeeded: bool
    summary: str
    was_cancelled: bool = False  # or replaced, or stopped


@dataclass(slots=True)
class Task:
    id: str
    goal: str
    max_steps: int
    max_refused_repeats: int
    timeout_s: float
    started_at: float
    success_when: Condition | None = None
    manner: Manner = field(default_factory=Manner)
    site: Site = NO_SITE
    steps: int = 0
    paused_s: float = 0  # while it waited for its user
    spending: Spending = NOTHING_SPENT
    open_intents: set[str] = field(default_factory=set)  # running, or awaiting approval
    bodies: set[str] = field(default_factory=set)  # those that it has commanded
    _plans: set[str] = field(default_factory=set)  # the open intents whose steps count as its own
    _refusals: Refusals = field(default_factory=Refusals)

    def owns(self, outcome: Ruling | Result) -> bool:
        is_open = outcome.intent.id in self.open_intents
        return is_open if isinstance(outcome, Result) else outcome.intent.is_automatic

    def move_to(self, site: Site) -> Ending | None:
        """At a reload. What the old rules refused is not held against the task."""
        self.site = site
        self._refusals.clear()
        for _, lack in missing_names(self.success_when, site) if self.success_when else ():
            return Ending(False, f"after the reload, success_when cannot work: {lack}")
        return None

    def remainder(self, now: float) -> Remainder:
        seconds = self.started_at + self.paused_s + self.timeout_s - now
        return Remainder(max(self.max_steps - self.steps, 0), max(seconds, 0))

    def check_room_for(self, steps: int) -> None:
        if steps > (left := self.max_steps - self.steps):
            raise Rejection(
                "rate_limited", f"the plan has {steps} steps, and the task has {left} left"
            )

    def objection_to_finishing(self, state: Mapping[str, Reading]) -> Rejection | None:
        if self.open_intents:
            return Rejection("body_busy", "the task is not done: one of its calls has not ended")
        if why := self._unmet(state):
            return Rejection("invalid_intent", f"the task is not done: {why}")
        return None

    def check(self, state: Mapping[str, Reading], is_settled: bool, now: float) -> Ending | None:
        if is_settled and self.success_when and self.objection_to_finishing(state) is None:
            return Ending(True, f"{self.success_when.text} holds")
        if now - self.started_at - self.paused_s >= self.timeout_s:
            why = self._unmet(state)
            return Ending(False, f"not done within {self.timeout_s:g} s{why and ': '}{why}")
        return None

    def absorb(self, outcome: Ruling | Result, now: float) -> Ending | None:
        intent = outcome.intent
        is_new = intent.id not in self.open_intents
        self.open_intents.discard(intent.id)
        is_counted = not intent.plan_id or intent.plan_id in self._plans
        if isinstance(outcome, Result):
            if intent.is_plan:
                return self._plan_ended(outcome, now)
            if outcome.status != "succeeded" and is_counted:
                return self._count_refusal(outcome, now)
            self._refusals.clear()
            return None
        if outcome.verdict in ("finished", "gave_up"):
            summary = intent.rationale or f"the brain {outcome.verdict.replace('_', ' ')}"
            return Ending(outcome.verdict == "finished", summary)
        if outcome.verdict in ("wait", "cancelling") or outcome.reason in _BAD_TIMING:
            self.steps -= not is_new and is_counted  # when it began to await approval
            return None
        if outcome.verdict in ("dispatched", "awaiting_approval"):
            self.open_intents.add(intent.id)
            self.bodies.update(filter(None, [intent.target_body]))
        if not is_counted:
            return None
        self.steps += is_new
        if intent.is_plan and outcome.verdict == "dispatched":
            self._plans.add(intent.id)
            self.steps -= 1  # its steps count in its place
        if self.steps > self.max_steps:
            return Ending(False, f"not done within {self.max_steps} steps")
        return self._count_refusal(outcome, now) if outcome.reason else None

    def _plan_ended(self, result: Result, now: float) -> Ending | None:
        """One that fails takes a step itself, since it may have failed before it took any."""
        self._plans.discard(result.intent.id)
        if result.status == "succeeded":
            return None
        self.steps += 1
        if self.steps > self.max_steps:
            return Ending(False, f"not done within {self.max_steps} steps")
        return self._count_refusal(result, now)

    def _unmet(self, state: Mapping[str, Reading]) -> str:
        if self.success_when is None:
            return ""
        return self.success_when.why_unmet(Scope(state=state, goal=self.goal, site=self.site))

    def _count_refusal(self, outcome: Ruling | Result, now: float) -> Ending | None:
        count = self._refusals.add(outcome.intent, now)
        if count < self.max_refused_repeats:
            return None
        return Ending(False, f"refused {count} times: {describe(outcome)}")


def starts_next_step(outcome: Ruling | Result) -> bool:
    """Within a task. After bad timing the timer decides, or an instant brain would spin."""
    return isinstance(outcome, Result) or outcome.reason not in ("", *_BAD_TIMING)
