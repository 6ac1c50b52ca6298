"""One look into memory: whether to reuse, and what the outcome teaches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from plexa_ros.core.intents import Decision
from plexa_ros.core.jsontext import dump
from plexa_ros.core.text import printable
from plexa_ros.memory.entries import (
    Entry,
    Kind,
    Subject,
    decode_decision,
    encode_decision,
    label_of,
)
from plexa_ros.memory.snapshot import Snapshot
from plexa_ros.memory.topic import Guess, Topic

_AUDIT_RATE_ON_CREDIT = 0.2


@dataclass(slots=True)
class Tally:
    """This run's counts."""

    lookups: int = 0
    hits: int = 0
    needless_hits: int = 0
    learned: int = 0
    failures: int = 0
    audits: int = 0
    audits_differed: int = 0
    # Audits are drawn at two rates, so each is weighted by the hits that it stands for.
    audited_weight: float = 0
    differed_weight: float = 0


@dataclass(frozen=True, slots=True)
class Miss:
    """A situation that memory can neither answer nor learn from."""

    why: str
    decision: None = None

    def answered(self, decision: Decision) -> None: ...

    def saved_nothing(self) -> None: ...

    def worked(self) -> None: ...

    def failed(self) -> None: ...


class MemoryLookup:
    """Its guesses are made before the brain is asked, so that each check is a real prediction."""

    def __init__(
        self,
        topic: Topic,
        snapshot: Snapshot,
        argument_steps: Mapping[str, float],
        record: Callable[[Subject, Entry], None],
        tally: Tally,
    ) -> None:
        self.decision: Decision | None = None
        self._topic = topic
        self._drifts = topic.drifts
        self._snapshot = snapshot
        self._steps = argument_steps
        self._record = record
        self._tally = tally
        self._repeat = topic.by_repeat(snapshot)
        self._region = topic.by_region(snapshot)
        self._checked: list[Guess] = []  # the guesses that the brain's answer is a check of
        self._audit_weight: float | None = None
        self._label = ""  # of the decision that went to the gate
        self._unproven = ""  # the brain's decision, until it works or fails
        self.why = ""

    def choose(self, audit_rate: float, draw: float) -> None:
        """Reuses the first guess that may be reused, unless `draw` picks it for an audit."""
        why = self._region.why
        for guess in (self._repeat, self._region):
            if not guess.counts:
                continue
            self._checked.append(guess)
            if why := self._topic.objection(guess):
                continue
            trial = self._topic.trials[guess.route]
            evidence = f"{trial.checks - trial.errors} of {trial.checks} checks agreed"
            if self._topic.is_on_credit(guess.route):
                audit_rate = max(audit_rate, _AUDIT_RATE_ON_CREDIT)
                evidence = "the brain has never contradicted itself"
            if draw < audit_rate:
                self._audit_weight = 1 / audit_rate
                why = "an audit: memory has an answer, and the brain is asked in order to check it"
            else:
                self.decision, self._label = decode_decision(guess.decision), guess.label
                self._tally.hits += 1
                why = f"{guess.why}; {evidence}"
            break
        self.why = printable(why, 1000)

    def answered(self, decision: Decision) -> None:
        if decision.plan and not self._topic.entries:
            return  # or each task with a plan would leave a topic that can reuse nothing
        self._label = label_of(decision, self._steps)
        if self._topic.drifts == self._drifts:
            self._check()
        if decision.action == "wait" or (decision.action == "call" and decision.target_body):
            self._unproven = encode_decision(decision)
        else:
            self._add_example("ask")
            self._label = ""

    def saved_nothing(self) -> None:
        self._tally.needless_hits += 1

    def worked(self) -> None:
        """A reused decision teaches nothing: memory would only be agreeing with itself."""
        if not self._unproven:
            return
        self._add_example("worked", self._unproven)
        self._unproven = ""
        self._tally.learned += 1
        if self._region.region and self._region.label == self._label:
            self._region.region.widen(self._snapshot.values)

    def failed(self) -> None:
        if self._label:
            self._add_example("failed")
            self._label = self._unproven = ""
            self._tally.failures += 1

    def _check(self) -> None:
        if self._repeat.label and self._repeat.label != self._label:
            self._record(self._topic.subject, Entry("contradicted", self._snapshot.digest))
        if not self._checked:
            return
        # Two guesses that both count have the same label: see `Topic.by_region`.
        agreed = self._checked[0].label == self._label
        routes = " ".join(guess.route for guess in self._checked)
        self._record(self._topic.subject, Entry("agreed" if agreed else "differed", label=routes))
        if self._audit_weight is not None:
            self._tally.audits += 1
            self._tally.audits_differed += not agreed
            self._tally.audited_weight += self._audit_weight
            self._tally.differed_weight += self._audit_weight * (not agreed)

    def _add_example(self, kind: Kind, decision: str = "{}") -> None:
        values, critical, digest = self._snapshot
        prediction = None
        if kind != "failed" and self._region.clearance is not None:
            prediction = (self._region.clearance, self._region.label == self._label)
        context = dump({"critical": critical, "values": values, "prediction": prediction})
        self._record(self._topic.subject, Entry(kind, digest, self._label, decision, context))
