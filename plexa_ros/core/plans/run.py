"""One plan under way.

Its steps are walked by a generator. That yields whenever it has to wait, and the value is the time
at which it can go on if no verdict or result comes first.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Protocol

from plexa_ros.core.describe import describe_call, describe_steps
from plexa_ros.core.intents import Intent, Result, Ruling, Status
from plexa_ros.core.plans.steps import CallStep, Step, Together, calls_in

Waits = Iterator[float]
_FOR_AN_OUTCOME = math.inf
_LOOK_AGAIN_S = 0.005  # new state wakes nothing
_MAX_NAMED = 8  # of the steps that did not run


class Stage(Protocol):
    """What a run needs of the Space."""

    def submit(self, intent: Intent, now: float) -> None: ...

    def rules_see_old_state(self, intent: Intent, now: float) -> bool:
        """Whether a rule of that call reads state that does not show the last call's effect yet."""


class _StepFailedError(Exception):
    pass


class Run:
    def __init__(
        self,
        intent: Intent,
        steps: Sequence[Step],
        bodies: frozenset[str],
        stage: Stage,
        now: float,
    ) -> None:
        self.intent = intent
        self.bodies = bodies
        self.started_at = self.due = self._now = now
        self._stage = stage
        self._numbers = itertools.count(1)
        self._not_run = list(calls_in(steps))
        self._open: dict[str, Intent] = {}  # the steps that are running or await approval
        self._outcomes: dict[str, Ruling | Result] = {}
        self._ending: tuple[Status, str] | None = None  # once it is set, no step starts
        self._walk = self._in_turn(steps)

    @property
    def is_ending(self) -> bool:
        return self._ending is not None

    @property
    def progress(self) -> str:
        return f"it is ending: {self._ending[1]}" if self._ending else ""

    def halt(self, why: str, status: Status = "cancelled") -> None:
        self._ending = self._ending or (status, why)
        self.due = -math.inf

    def step_ended(self, outcome: Ruling | Result) -> None:
        del self._open[outcome.intent.id]
        self._outcomes[outcome.intent.id] = outcome
        self.due = -math.inf

    def advance(self, now: float) -> Result | None:
        """Goes on until it has to wait. The result comes when no step is open any more."""
        self._now = now
        if not self.is_ending:
            try:
                self.due = next(self._walk)
                return None
            except StopIteration:
                return Result(self.intent, "succeeded")
            except _StepFailedError as failure:
                self.halt(str(failure), "failed")
        self.due = _FOR_AN_OUTCOME
        if self._open or self._ending is None:
            return None
        status, why = self._ending
        return Result(self.intent, status, message=why + self._what_did_not_run())

    def _in_turn(self, steps: Sequence[Step]) -> Waits:
        for step in steps:
            if isinstance(step, Together):
                yield from self._together(step.branches)
            else:
                yield from self._call(step)

    def _together(self, branches: Sequence[Sequence[Step]]) -> Waits:
        walks = [self._in_turn(branch) for branch in branches]
        while waits := {walk: due for walk in walks if (due := next(walk, None)) is not None}:
            walks = list(waits)
            yield min(waits.values())

    def _call(self, step: CallStep) -> Waits:
        step_id, source = f"{self.intent.id}.{next(self._numbers)}", self.intent.source
        intent = Intent(step_id, source, step.target_body, step.tool, step.parameters, step.repair)
        while self._stage.rules_see_old_state(intent, self._now) or self._has_unread_failure():
            yield self._now + _LOOK_AGAIN_S
        self._not_run.remove(step)
        self._open[step_id] = intent
        self._stage.submit(intent, self._now)
        while step_id not in self._outcomes:
            yield _FOR_AN_OUTCOME
        outcome = self._outcomes.pop(step_id)
        if not _is_success(outcome):
            raise _StepFailedError(_failure(outcome))

    def _has_unread_failure(self) -> bool:
        """Of a branch whose turn comes later."""
        return not all(map(_is_success, self._outcomes.values()))

    def _what_did_not_run(self) -> str:
        named, others = self._not_run[:_MAX_NAMED], self._not_run[_MAX_NAMED:]
        more = f" and {len(others)} more" if others else ""
        return f"; not run: {describe_steps(named)}{more}" if named else ""


def _is_success(outcome: Ruling | Result) -> bool:
    return isinstance(outcome, Result) and outcome.status == "succeeded"


def _failure(outcome: Ruling | Result) -> str:
    how: str
    if isinstance(outcome, Result):
        how, why = outcome.status, outcome.message
    else:
        how, why = f"was rejected ({outcome.reason})", outcome.detail
    return f"{describe_call(outcome.intent)} {how}{why and ': '}{why}"
