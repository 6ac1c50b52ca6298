"""All that memory knows about one goal, with one set of tools and one brain."""

from collections import deque
from dataclasses import dataclass
from math import ceil, inf
from typing import Any, Literal, NamedTuple

from plexa_ros.memory.entries import EXAMPLE_KINDS, Entry, Subject
from plexa_ros.memory.regions import Region, Regions, locate
from plexa_ros.memory.snapshot import Snapshot
from plexa_ros.memory.trial import Trial

Route = Literal["repeat", "region"]

REPEATS = 5  # equal answers in a row, before a situation that recurs exactly is predicted
PROBATION = 10  # successes from the brain, before a decision that failed is reused anywhere
_MAX_EXAMPLES = 1500  # the newest, which regions are fitted to


class _Repeat(NamedTuple):
    newest: Entry
    times: int  # in a row; 0 if `newest` did not work


@dataclass(slots=True)
class Guess:
    """What memory expects the brain to say."""

    route: Route
    label: str = ""
    decision: str = ""
    why: str = ""
    counts: bool = False  # it would be reused, had its route passed its trial
    region: Region | None = None
    clearance: int | None = None  # set if only `Regions.least_clearance` stands in the way


class Topic:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.trials: dict[Route, Trial] = {
            "repeat": Trial(subject.max_error),
            "region": Trial(subject.max_error),
        }
        self.examples: deque[Entry] = deque(maxlen=_MAX_EXAMPLES)
        self.regions = Regions()
        self.entries = 0
        self.drifts = 0
        self.unfitted = 0  # examples that `regions` has not seen
        self._repeats: dict[str, _Repeat] = {}
        self._probation: dict[str, _Repeat] = {}  # by label: the failure, and successes since
        self._contradicted = False
        self._debt = 0.0  # differing answers, less max_error for each check since

    def by_repeat(self, snapshot: Snapshot) -> Guess:
        repeat = self._repeats.get(snapshot.digest)
        if repeat is None or not repeat.times:
            return Guess("repeat")
        why = f"this exact situation had this answer {repeat.times} times in a row"
        counts = repeat.times >= REPEATS
        return Guess("repeat", repeat.newest.label, repeat.newest.decision, why, counts)

    def by_region(self, snapshot: Snapshot) -> Guess:
        tree = self.regions.trees.get(snapshot.critical)
        if tree is None:
            pending = snapshot.critical and f" with CRITICAL {snapshot.critical}"
            return Guess("region", why=f"too few decisions have been learned{pending}")
        region, clearance = locate(tree, snapshot.values)
        guess = Guess("region", region.label, region.decision, region=region)
        repeat = self._repeats.get(snapshot.digest)
        if region.least_clearance == inf:
            guess.why = f"the brain has no steady answer {region.description}"
        elif strange := region.unfamiliar(snapshot.values):
            guess.why = f"{strange[0]} = {snapshot.values.get(strange[0], 'absent')} is unfamiliar"
        elif repeat and not (repeat.times and repeat.newest.label == region.label):
            guess.why = "this exact situation last had another answer, or a failure"
        else:
            guess.clearance = clearance if clearance >= region.least_clearance else None
            guess.counts = clearance >= max(region.least_clearance, self.regions.least_clearance)
            guess.why = _explain(region, clearance, guess.counts, self.regions)
        return guess

    def is_on_credit(self, route: Route) -> bool:
        """Repeats are reused before their trial ends, until the brain first contradicts itself."""
        return route == "repeat" and not self._contradicted and not self.trials[route].passed

    def objection(self, guess: Guess) -> str:
        """Why a guess that counts may not be reused now; empty if it may."""
        if failure := self._probation.get(guess.label):
            return f"this decision failed, and must work {PROBATION - failure.times} more times"
        return self.route_objection(guess.route)

    def route_objection(self, route: Route) -> str:
        trial = self.trials[route]
        if not trial.passed and not self.is_on_credit(route):
            return (
                f"the error bound is not shown yet: {trial.errors} of {trial.checks} checks "
                f"differed, and {self.checks_to_go(route)} more must agree"
            )
        if self._debt > 0:
            return (
                f"a check differed, so reuse is paused until {self.checks_to_go(route)} more agree"
            )
        return ""

    def checks_to_go(self, route: Route) -> int:
        for_trial = 0 if self.is_on_credit(route) else self.trials[route].checks_to_go()
        return max(for_trial, ceil(self._debt / self.subject.max_error))

    def stats(self) -> dict[str, Any]:
        routes: dict[str, Any] = {
            route: {
                "why_not": self.route_objection(route),
                "checks_to_go": self.checks_to_go(route),
                "bound_shown": trial.passed,
                "checks": trial.checks,
                "differed": trial.errors,
            }
            for route, trial in self.trials.items()
        }
        return {"topic": self.subject.id, "drifts": self.drifts, **routes}

    def wants_fit(self) -> bool:
        if self._debt > 0 and self.trials["region"].passed:
            # A refit now would blur a change of policy, and inherit the trust that it should end.
            return self.unfitted >= 100
        return self.unfitted >= min(max(10, len(self.examples) // 10), 50)

    def learn(self, entry: Entry) -> None:
        self.entries += 1
        if entry.kind in EXAMPLE_KINDS:
            self._add_example(entry)
        elif entry.kind == "contradicted":
            self._contradicted = True
            self._repeats[entry.situation] = _Repeat(entry, 0)
        else:
            self._count_check(entry)

    def evict(self, oldest: Entry) -> None:
        self.entries -= 1
        if self.examples and self.examples[0] is oldest:
            self.examples.popleft()
        for table, key in ((self._repeats, oldest.situation), (self._probation, oldest.label)):
            if key in table and table[key].newest is oldest:
                del table[key]

    def _add_example(self, entry: Entry) -> None:
        times = 0
        if entry.kind == "worked":
            before = self._repeats.get(entry.situation)
            times = 1 + (before.times if before and before.newest.label == entry.label else 0)
            failure = self._probation.pop(entry.label, None)
            if failure and failure.times + 1 < PROBATION:
                self._probation[entry.label] = _Repeat(failure.newest, failure.times + 1)
        elif entry.kind == "failed":
            self._probation[entry.label] = _Repeat(entry, 0)
            if entry.situation in self._repeats:
                undone = ("worked", entry.situation, entry.label)
                kept = (each for each in self.examples if each[:3] != undone)
                self.examples = deque(kept, _MAX_EXAMPLES)
        self._repeats[entry.situation] = _Repeat(entry, times)
        self.examples.append(entry)
        self.unfitted += 1

    def _count_check(self, check: Entry) -> None:
        for route, trial in self.trials.items():
            if route in check.label:
                trial.count(check.kind == "agreed")
        # A CUSUM: the debt grows only while answers differ more often than max_error allows.
        self._debt = max(0, self._debt + (check.kind == "differed") - self.subject.max_error)
        # A brain that may differ more often also runs up more debt by chance.
        if self._debt >= 4.5 + 40 * self.subject.max_error:
            self._start_afresh()

    def _start_afresh(self) -> None:
        self.drifts += 1
        self._debt = self.unfitted = 0
        self._repeats.clear()
        self.examples.clear()
        self.regions = Regions()
        for trial in self.trials.values():
            trial.withdraw()


def _explain(region: Region, clearance: int, is_clear: bool, regions: Regions) -> str:
    if is_clear:
        return (
            f"the brain said this {region.agreeing} of {region.examples} times "
            f"{region.description}; {clearance} of its answers lie nearer the edge"
        )
    if regions.least_clearance == inf:
        return "too few predictions have agreed with the brain to begin a trial"
    return f"the situation is too near the edge of the region {region.description}"
