"""One plan or routine under way.

Its steps are walked by a generator. That yields whenever it has to wait, and the value is the time
at which it can go on if no verdict or result comes first.
"""

import itertools
import math
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from plexa_ros.core.conditions.condition import Condition, Unknown
from plexa_ros.core.describe import describe_call, describe_steps
from plexa_ros.core.intents import Intent, Result, Ruling, Status
from plexa_ros.core.plans.limits import MIN_ROUND_S
from plexa_ros.core.plans.routines import (
    Fork,
    OnFailure,
    Repeat,
    Retry,
    RoutineStep,
    Wait,
    calls_of,
    filled,
)
from plexa_ros.core.plans.steps import CallStep, Together

UNTIL_KNOWN_WITHIN_S = 5
_FOR_AN_OUTCOME = math.inf
_SETTLE_PERIOD_S = 0.005  # new state wakes nothing
_CONDITION_PERIOD_S = 0.05
_MAX_NAMED = 8  # of the steps that did not run
_WORTH_A_RETRY = ("failed", "vetoed", "safety_blocked", "rate_limited", "body_busy")

Waits = Iterator[float]
Outcome = Ruling | Result


class Stage(Protocol):
    """What a run needs of the Space."""

    def submit(self, intent: Intent, now: float) -> None: ...

    def bodies_read_by(self, intent: Intent, now: float) -> Collection[str]:
        """Those whose state the gate would read."""

    def is_behind(self, bodies: Collection[str], now: float) -> bool:
        """Whether their state does not show yet what a call has just done."""

    def evaluate(self, condition: Condition, caller: Intent, now: float) -> bool | Unknown: ...

    def wind_up(self, run: "Run", why: str) -> None:
        """Its steps that await approval are void, and the routines that it called end."""


class _StepFailedError(Exception):
    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.remedy: list[RoutineStep] = []  # gathered on the way out, so the innermost is first


class Run:
    def __init__(
        self,
        intent: Intent,
        steps: Sequence[RoutineStep],
        bodies: frozenset[str],
        stage: Stage,
        now: float,
    ) -> None:
        self.intent = intent
        self.bodies = bodies
        self.started_at = self._now = now
        self.due = -math.inf
        self._stage = stage
        self._numbers = itertools.count(1)
        self._not_run = calls_of(steps, with_remedies=False)
        self._open: dict[str, CallStep] = {}  # the steps that are running or await approval
        self._outcomes: dict[str, Outcome] = {}
        self._halt: tuple[Status, str] | None = None  # once it is set, no step starts
        self._failure = ""
        self._has_proposed = False  # one step at a time, since its verdict may end the others
        self._waits_for: list[Condition] = []
        self._walk = self._whole(steps)

    @property
    def progress(self) -> str:
        if why := self._why_it_ends():
            return f"it is ending: {why}"
        return ", ".join(f"it waits until {condition}" for condition in self._waits_for)

    @property
    def is_halted(self) -> bool:
        return self._halt is not None

    def halt(self, why: str, status: Status) -> None:
        """Not even a step for a failure runs after this."""
        self._halt = self._halt or (status, why)
        self.due = -math.inf

    def step_ended(self, outcome: Outcome) -> None:
        step = self._open.pop(outcome.intent.id)
        if _how_it_ended(outcome) in ("stale", "stopped"):  # it only awaited approval
            self._not_run.insert(0, step)
        self._outcomes[outcome.intent.id] = outcome
        self.due = -math.inf

    def advance(self, now: float) -> Result | None:
        """Goes on until it has to wait. The result comes when no step is open any more."""
        self._now, self._has_proposed = now, False
        due = None if self._halt else next(self._walk, None)
        if due is not None or self._open:
            self.due = _FOR_AN_OUTCOME if due is None else due
            return None
        if why := self._why_it_ends():
            status = self._halt[0] if self._halt else "failed"
            return Result(self.intent, status, message=why + self._what_did_not_run())
        return Result(self.intent, "succeeded")

    def _whole(self, steps: Sequence[RoutineStep]) -> Waits:
        try:
            yield from self._in_turn(steps)
        except _StepFailedError as failure:
            yield from self._after(failure)
            try:
                yield from self._in_turn(failure.remedy)
            except _StepFailedError as second:
                yield from self._after(second)

    def _after(self, failure: _StepFailedError) -> Waits:
        """The other branches start nothing more, and their running steps come to their end."""
        self._failure += f"; then {failure}" if self._failure else str(failure)
        self._waits_for.clear()
        self._stage.wind_up(self, str(failure))
        while self._open:
            yield _FOR_AN_OUTCOME
        self._outcomes.clear()

    def _in_turn(self, steps: Sequence[RoutineStep]) -> Waits:
        for step in steps:
            match step:
                case CallStep():
                    yield from self._call(step)
                case Retry():
                    yield from self._call(step.call, step.retries, step.after_s)
                case Together() | Fork():
                    yield from self._together(step.branches)
                case Repeat():
                    yield from self._repeat(step)
                case Wait():
                    yield from self._wait(step)
                case OnFailure():
                    try:
                        yield from self._in_turn(step.steps)
                    except _StepFailedError as failure:
                        failure.remedy += step.remedy
                        raise

    def _together(self, branches: Sequence[Sequence[RoutineStep]]) -> Waits:
        walks = [self._in_turn(branch) for branch in branches]
        while waits := {walk: due for walk in walks if (due := next(walk, None)) is not None}:
            walks = list(waits)
            yield min(waits.values())

    def _call(self, step: CallStep, retries: int = 0, after_s: float = 0) -> Waits:
        for retries_left in range(retries, -1, -1):
            outcome = yield from self._attempt(step)
            if _how_it_ended(outcome) == "succeeded":
                return
            if not retries_left or _how_it_ended(outcome) not in _WORTH_A_RETRY:
                raise _StepFailedError(describe_failure(outcome))
            yield from self._sleep_until(self._now + after_s)

    def _attempt(self, step: CallStep) -> Generator[float, None, Outcome]:
        step_id, call = f"{self.intent.id}.{next(self._numbers)}", self._filled(step)
        intent = Intent(
            step_id, self.intent.source, call.target_body, call.tool, call.parameters, call.repair
        )
        read = self._stage.bodies_read_by(intent, self._now)
        while self._has_proposed or self._has_unread_failure() or self._is_behind(read):
            yield self._now + (0 if self._has_proposed else _SETTLE_PERIOD_S)
        self._has_proposed = True
        with suppress(ValueError):  # it has run before, or is a remedy
            self._not_run.remove(step)
        self._open[step_id] = step
        self._stage.submit(intent, self._now)
        while step_id not in self._outcomes:
            yield _FOR_AN_OUTCOME
        return self._outcomes.pop(step_id)

    def _repeat(self, loop: Repeat) -> Waits:
        next_round_at = -math.inf
        for _ in itertools.count() if loop.times is None else range(loop.times):
            yield from self._sleep_until(next_round_at)
            if loop.until:
                answer = yield from self._watch(loop.until, (True, False), UNTIL_KNOWN_WITHIN_S)
                if isinstance(answer, Unknown):
                    raise _StepFailedError(f"{loop.until} is unknown: {answer.why}")
                if answer:
                    return
            next_round_at = self._now + MIN_ROUND_S
            yield from self._in_turn(loop.steps)

    def _wait(self, wait: Wait) -> Waits:
        if wait.until is None:
            yield from self._sleep_until(self._now + wait.seconds)
            return
        self._waits_for.append(wait.until)
        answer = yield from self._watch(wait.until, (True,), wait.seconds)
        self._waits_for.remove(wait.until)
        if answer is not True:
            why = f": {answer.why}" if isinstance(answer, Unknown) else ""
            raise _StepFailedError(f"{wait.until} did not hold within {wait.seconds:g} s{why}")

    def _watch(
        self, condition: Condition, awaited: Collection[bool], seconds: float
    ) -> Generator[float, None, bool | Unknown]:
        """Until its answer is one of those, or the time is up."""
        deadline, read = self._now + seconds, {body for body, _ in condition.state}
        while self._now < deadline and self._is_behind(read):
            yield self._now + _SETTLE_PERIOD_S
        while True:
            answer = self._stage.evaluate(condition, self.intent, self._now)
            if answer in awaited or self._now >= deadline:
                return answer
            yield min(self._now + _CONDITION_PERIOD_S, deadline)

    def _sleep_until(self, moment: float) -> Waits:
        while self._now < moment:
            yield moment

    def _is_behind(self, bodies: Collection[str]) -> bool:
        return bool(bodies) and self._stage.is_behind(bodies, self._now)

    def _has_unread_failure(self) -> bool:
        """Of a branch whose turn comes later."""
        return any(_how_it_ended(outcome) != "succeeded" for outcome in self._outcomes.values())

    def _filled(self, step: CallStep) -> CallStep:
        return step if self.intent.is_plan else filled(step, self.intent.parameters)

    def _why_it_ends(self) -> str:
        return "; then ".join(filter(None, (self._failure, self._halt and self._halt[1])))

    def _what_did_not_run(self) -> str:
        named, others = self._not_run[:_MAX_NAMED], self._not_run[_MAX_NAMED:]
        more = f" and {len(others)} more" if others else ""
        return f"; not run: {describe_steps([*map(self._filled, named)])}{more}" if named else ""


def describe_failure(outcome: Outcome) -> str:
    if isinstance(outcome, Result):
        how, why = str(outcome.status), outcome.message
    else:
        how, why = f"was rejected ({outcome.reason})", outcome.detail
    return f"{describe_call(outcome.intent)} {how}{why and ': '}{why}"


def _how_it_ended(outcome: Outcome) -> str:
    return outcome.status if isinstance(outcome, Result) else outcome.reason
