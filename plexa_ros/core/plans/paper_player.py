"""Plays steps on paper, adding the ones that are missing and dropping the ones that are done."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from plexa_ros.core.errors import Rejection
from plexa_ros.core.plans.paper_admission import Admitted, StepAdmission, calls_of
from plexa_ros.core.plans.paper_authorship import Authorship, Displacement
from plexa_ros.core.plans.paper_call import UNKNOWN, Fact, PaperCall
from plexa_ros.core.plans.paper_refusal import refusal_text
from plexa_ros.core.plans.paper_state import Foresight, OutOfWorkError, PaperState, Write, overlaps
from plexa_ros.core.plans.paper_words import call_text, place_text, unmet_text, values_text
from plexa_ros.core.plans.steps import Step, Together


class UnmetNeedError(Rejection):
    def __init__(self, label: str, why: str) -> None:
        super().__init__("invalid_intent", f"{label}: {why}")


@dataclass(slots=True)
class Playthrough:
    """How far a run of steps has been played."""

    admission: StepAdmission
    state: PaperState
    helpers: frozenset[str] | None  # the bodies that a repair may use; None if nothing may change
    room: int  # for added steps
    authorship: Authorship = field(default_factory=Authorship)
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    previous: PaperCall | None = None

    @classmethod
    def begin(
        cls, admission: StepAdmission, in_motion: Collection[str], may_repair: bool, room: int
    ) -> "Playthrough":
        facts = admission.facts
        helpers = frozenset(facts.bodies).difference(in_motion) if may_repair else None
        return cls(admission, PaperState(facts.state, admission.meter, in_motion), helpers, room)

    def then(self, parts: Sequence[Admitted]) -> "Playthrough":
        """Leaves this one as it is. Raises UnmetNeedError or OutOfWorkError."""
        self.state.meter.spend(3 + len(self.steps) / 10)
        after = replace(
            self, authorship=self.authorship.copy(), steps=[*self.steps], notes=[*self.notes]
        )
        for part in parts:
            if part.call:
                after._play_call(part.call, part.label)
            elif isinstance(part.step, Together):
                after._play_together(part.runs)
            else:
                after._play_routine(part)
            after.previous = part.call
        return after

    def then_added(self, call: PaperCall) -> "Playthrough":
        """The same as `then`, for a call that nobody wrote."""
        if self.room < 1:
            raise UnmetNeedError("", "the plan is full")
        after = replace(self.then([]), room=self.room - 1, previous=None)
        after._prepare(call, call.false_facts(after.state), "")
        after.room += 1
        after._add([call], call.played(after.state))
        return after

    def preparation(self, part: Admitted, later: Sequence[PaperCall]) -> PaperCall | None:
        """The one call that would let this step pass, if it could be made earlier."""
        call, state = part.call, self.state
        if call is None or self.helpers is None or not (facts := call.false_facts(state)):
            return None
        search = self.admission.search_among(self.helpers)
        blocked = [each for fact in facts for each in search.blocked(call, fact, state, self.room)]
        if len(blocked) == 1:
            return blocked[0]
        # The step itself may come earlier for a later one, if its effect is the same at any time.
        after = call.played(state)
        changed = after.changed_since(state)
        values = [change.value.tree for change in call.model.changes if change.value]
        if any(call.reads(values, state)) or not call.is_done(after):
            return None
        for user in later:
            reads = user.reads((need.tree for need in user.model.needs), state)
            if any(read.place in changed for read in reads):
                return call.as_repair(f"{call_text(user.step)} needs it, and it cannot come later")
        return None

    def _play_call(self, call: PaperCall, label: str) -> None:
        facts = call.false_facts(self.state)
        if facts and self.helpers is not None and self._is_needless(call, facts):
            self.notes.append(f"{label} is left out, because it is already done")
            return
        self._prepare(call, facts, label)
        before, self.state = self.state, call.played(self.state)
        self.authorship.note_written(call, before, self.state)
        self.steps.append(call.step)

    def _play_routine(self, part: Admitted) -> None:
        """Its steps stay as they are, so only its first can be prepared for."""
        (parts,) = part.runs
        if parts and (first := parts[0].call):
            self._prepare(first, first.false_facts(self.state), parts[0].label)
        inner = replace(self, helpers=None).then(parts)
        self.state, self.authorship = inner.state, inner.authorship
        self.steps.append(part.step)

    def _play_together(self, runs: Sequence[Sequence[Admitted]]) -> None:
        """No branch can count on a value that another one writes."""
        start, authorship = self.state, self.authorship.copy()
        written = [_writes_of(run, start) for run in runs]
        branches, writes = [], list[Write]()
        for index, run in enumerate(runs):
            others = [write for i, each in enumerate(written) if i != index for write in each]
            state = start.after(map(_blurred, others))
            bodies = {call.step.target_body for call in calls_of(run)}
            helpers = None if self.helpers is None else self.helpers & bodies
            branch = Playthrough(self.admission, state, helpers, self.room, authorship).then(run)
            branches.append(tuple(branch.steps))
            self.room = branch.room
            self.notes += branch.notes
            self.authorship.adopt(branch.authorship, authorship)
            for write in branch.state.writes[len(state.writes) :]:
                start.meter.spend(len(others) / 5)
                is_raced = any(overlaps(write.place, other.place) for other in others)
                writes.append(_blurred(write) if is_raced else write)
        self.state = start.after(writes)
        if any(branches):
            self.steps.append(Together(tuple(filter(None, branches))))

    def _is_needless(self, call: PaperCall, facts: list[Fact]) -> bool:
        """It is done, and either that is why it cannot run, or no repair would let it run."""
        reads = [read.place for read in call.reads([fact.node for fact in facts], self.state)]
        held = call.changes_in_effect(self.state)
        if any(overlaps(read, place) for read in reads for place in held):
            return bool(self.previous and self.previous.is_same(call)) or call.is_done(self.state)
        return (
            not call.model.reveals and call.is_done(self.state) and not self.then([])._repair(call)
        )

    def _prepare(self, call: PaperCall, facts: list[Fact], label: str) -> None:
        """Adds what must come before it, or raises UnmetNeedError."""
        if facts and not self._repair(call):
            raise self._refusal(call, facts, label)
        for displaced in list(self.authorship.misleading(call, self.state)):
            self._restore(displaced, call, label)

    def _repair(self, call: PaperCall) -> bool:
        if self.helpers is None:
            return False
        try:
            repair = self.admission.search_among(self.helpers).find(call, self.state, self.room)
            if repair is None or self.authorship.is_undone_by(repair, self.state):
                return False
        except OutOfWorkError:
            return False
        self._add(repair.calls, repair.state)
        return True

    def _refusal(self, call: PaperCall, facts: list[Fact], label: str) -> UnmetNeedError:
        try:
            search = self.admission.search_among(self.helpers or frozenset())
            why = refusal_text(call, facts, self.state, search)
        except OutOfWorkError:
            with self.state.meter.paused():
                why = f"it {unmet_text(call, facts[0], self.state)}."
        return UnmetNeedError(label, why)

    def _restore(self, displaced: Displacement, call: PaperCall, label: str) -> None:
        """Repeats the written step whose value a repair has replaced, since `call` builds on it."""
        author, place = displaced.author, place_text(displaced.place)
        if author and self.room > 0 and author.step.target_body in (self.helpers or ()):
            after = author.played(self.state)
            if not (author.false_facts(self.state) or call.false_facts(after)):
                why = f"{call_text(call.step)} was written for the {place} that this sets"
                self._add([author.as_repair(why)], after)
                return
        values = values_text([displaced.place], self.state)
        advice = f"Put a step before it that sets {place}."
        raise UnmetNeedError(label, f"after what the earlier steps need, {values}. {advice}")

    def _add(self, calls: Sequence[PaperCall], after: PaperState) -> None:
        self.authorship.note_repair(self.state, after)
        self.state = after
        self.room -= len(calls)
        for call in calls:
            self.steps.append(call.step)
            self.notes.append(f"{call_text(call.step)} is added, because {call.step.repair}")


def _writes_of(parts: Sequence[Admitted], start: PaperState) -> Sequence[Write]:
    state = start
    for call in calls_of(parts):
        state = call.played(state)
    return state.writes[len(start.writes) :]


def _blurred(write: Write) -> Write:
    return write if write.value is Foresight.REVEALED else Write(write.place, UNKNOWN)
