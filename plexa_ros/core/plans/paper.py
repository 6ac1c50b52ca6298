"""The check on paper: a plan is played from the present state before anything moves."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from plexa_ros.core.errors import Rejection
from plexa_ros.core.gate.gate import Facts, Gate
from plexa_ros.core.plans.paper_authorship import Authorship
from plexa_ros.core.plans.paper_call import UNKNOWN, Fact, PaperCall
from plexa_ros.core.plans.paper_repair import RepairSearch
from plexa_ros.core.plans.paper_state import (
    Foresight,
    OutOfWorkError,
    PaperState,
    WorkMeter,
    Write,
    overlaps,
)
from plexa_ros.core.plans.paper_words import (
    call_text,
    intent_of,
    place_text,
    unmet_text,
    values_text,
)
from plexa_ros.core.plans.steps import CallStep, Plan, Step, Together, calls_in

MAX_WORK = 20_000  # a unit is about one value that is read or written
_WORK_OF_THE_GATE = 8

StepsOf = Callable[[CallStep], Sequence[Step] | None]


@dataclass(frozen=True, slots=True)
class CheckedPlan:
    plan: Plan
    notes: tuple[str, ...] = ()  # one for each step that was added or dropped


def check_on_paper(
    plan: Plan,
    gate: Gate,
    facts: Facts,
    *,
    may_repair: bool = True,
    in_motion: Collection[str] = (),
    max_steps: int = 64,
    steps_of: StepsOf = lambda _: None,
) -> CheckedPlan:
    """Raises Rejection. `steps_of` gives the steps of a routine's call, and None for any other."""
    player = _Player(gate, facts, steps_of, max_steps - sum(1 for _ in calls_in(plan.steps)))
    parts = player.admitted(plan.steps)
    with player.meter.paused():
        state = PaperState(facts.state, player.meter).after(Write((b,), UNKNOWN) for b in in_motion)
    helpers = frozenset(facts.bodies).difference(in_motion) if may_repair else None
    steps = player.play_while_able(parts, _Track(state, Authorship(), helpers))
    if plan.steps and not steps and not plan.finishes:
        raise Rejection("invalid_intent", f"{player.notes[0]}. Go on with what comes after it.")
    return CheckedPlan(replace(plan, steps=steps) if player.notes else plan, tuple(player.notes))


@dataclass(frozen=True, slots=True)
class _Part:
    """A step that has passed the checks on arguments: a call, or else runs of other parts."""

    step: Step
    label: str = ""
    call: PaperCall | None = None
    runs: "Sequence[Sequence[_Part]]" = ()  # branches, or the one run of a routine


@dataclass(slots=True)
class _Track:
    """How far a run of steps has been played."""

    state: PaperState
    authorship: Authorship
    helpers: frozenset[str] | None  # the bodies that a repair may use; None if nothing may change
    steps: list[Step] = field(default_factory=list)


class _Player:
    def __init__(self, gate: Gate, facts: Facts, steps_of: StepsOf, room: int) -> None:
        self.meter = WorkMeter(MAX_WORK)
        self.notes: list[str] = []
        self._gate = gate
        self._facts = facts
        self._steps_of = steps_of
        self._room = room  # for added steps
        self._searches: dict[frozenset[str], RepairSearch] = {}

    def admitted(self, steps: Sequence[Step], within: str = "") -> list[_Part]:
        """Calls are numbered in the order in which they are written."""
        numbers = itertools.count(1)

        def part(step: Step) -> _Part:
            if isinstance(step, Together):
                return _Part(step, runs=[list(map(part, branch)) for branch in step.branches])
            label = f"{within}step {next(numbers)}, {call_text(step)}"
            with _blaming(label):
                inner = self._steps_of(step)
                if inner is None:
                    return _Part(step, label, self._admit(step))
            return _Part(step, label, runs=[self.admitted(inner, f"{label}: its ")])

        return list(map(part, steps))

    def play_while_able(self, parts: Sequence[_Part], track: _Track) -> tuple[Step, ...]:
        """The steps beyond the bound on work stay as they are. The gate still checks each."""
        for index, part in enumerate(parts):
            played, notes = tuple(track.steps), list(self.notes)
            try:
                self.play([part], track)
            except OutOfWorkError:
                self.notes = notes
                return (*played, *(each.step for each in parts[index:]))
        return tuple(track.steps)

    def play(self, parts: Sequence[_Part], track: _Track) -> tuple[Step, ...]:
        for part in parts:
            if part.call:
                self._play_call(part.call, part.label, track)
            elif isinstance(part.step, Together):
                self._play_together(part.runs, track)
            else:
                self._play_routine(part, track)
        return tuple(track.steps)

    def _admit(self, step: CallStep) -> PaperCall:
        finding = self._gate.check_arguments(intent_of(step), self._facts)
        if finding.rejection:
            raise finding.rejection
        tool = self._facts.bodies[step.target_body].tools[step.tool]
        return PaperCall(step, tool.model, finding.intent.parameters)

    def _play_call(self, call: PaperCall, label: str, track: _Track) -> None:
        facts = call.false_facts(track.state)
        if facts and track.helpers is not None and _is_done(call, facts, track.state):
            self.notes.append(f"{label} is left out, because it is already done")
            return
        self._prepare(call, facts, label, track)
        before, track.state = track.state, call.played(track.state)
        track.authorship.note_written(call, before, track.state)
        track.steps.append(call.step)

    def _play_routine(self, part: _Part, track: _Track) -> None:
        """Its steps stay as they are, so only its first can be prepared for."""
        (parts,) = part.runs
        if parts and (first := parts[0].call):
            self._prepare(first, first.false_facts(track.state), parts[0].label, track)
        inner = _Track(track.state, track.authorship, None)
        self.play(parts, inner)
        track.state = inner.state
        track.steps.append(part.step)

    def _play_together(self, runs: Sequence[Sequence[_Part]], track: _Track) -> None:
        """No branch can count on a value that another one writes."""
        start, authorship = track.state, track.authorship.copy()
        written = [_writes_of(run, start) for run in runs]
        branches, writes = [], list[Write]()
        for index, run in enumerate(runs):
            others = [write for i, each in enumerate(written) if i != index for write in each]
            state = start.after(map(_blurred, others))
            bodies = {call.step.target_body for call in _calls(run)}
            helpers = None if track.helpers is None else track.helpers & bodies
            branch = _Track(state, authorship.copy(), helpers)
            branches.append(self.play(run, branch))
            track.authorship.adopt(branch.authorship)
            for write in branch.state.writes[len(state.writes) :]:
                self.meter.spend(len(others) / 5)
                is_raced = any(overlaps(write.place, other.place) for other in others)
                writes.append(_blurred(write) if is_raced else write)
        track.state = start.after(writes)
        left = tuple(filter(None, branches))
        track.steps += [Together(left)] if left else []

    def _prepare(self, call: PaperCall, facts: list[Fact], label: str, track: _Track) -> None:
        """Adds what must come before it, or raises Rejection."""
        if facts:
            with self.meter.paused():
                why = unmet_text(call, facts, track.state)
            try:
                obstacle = self._repair(call, facts, label, track)
            except OutOfWorkError:
                obstacle = "."
            if obstacle:
                raise Rejection("invalid_intent", f"{label}: {why}{obstacle}")
        for displaced in list(track.authorship.misleading(call, track.state)):
            values, author = values_text([displaced.place], track.state), displaced.author
            if author and self._can_repeat(author, call, track):
                why = f"{label} was written for the {place_text(displaced.place)} that this sets"
                again = PaperCall(replace(author.step, repair=why), author.model, author.args)
                self._add([again], author.played(track.state), label, track)
            else:
                advice = f"Put a step before it that sets {place_text(displaced.place)}."
                detail = f"{label}: after what the earlier steps need, {values}. {advice}"
                raise Rejection("invalid_intent", detail)

    def _repair(self, call: PaperCall, facts: list[Fact], label: str, track: _Track) -> str:
        """Gives the end of the reason if there is no repair."""
        if track.helpers is None:
            return "."
        search = self._search(track.helpers)
        repair = search.find(call, track.state, self._room)
        if repair and not track.authorship.is_undone_by(repair, track.state):
            self._add(repair.calls, repair.state, label, track)
            return ""
        places = [read.place for read in call.reads([facts[0].node], track.state)]
        tools = {key: None for p in places for key in search.writers_of(p) if key != call.tool}
        names = " or ".join(".".join(key) for key in list(tools)[:3])
        return f". A step with {names} before it can change that." if names else "."

    def _can_repeat(self, author: PaperCall, call: PaperCall, track: _Track) -> bool:
        if self._room < 1 or author.step.target_body not in (track.helpers or ()):
            return False
        return not (author.false_facts(track.state) or call.false_facts(author.played(track.state)))

    def _add(
        self, calls: Sequence[PaperCall], after: PaperState, label: str, track: _Track
    ) -> None:
        track.authorship.note_repair(track.state, after)
        track.state = after
        self._room -= len(calls)
        for call in calls:
            track.steps.append(call.step)
            before = label.partition(",")[0]
            self.notes.append(
                f"{call_text(call.step)} is added before {before}, because {call.step.repair}"
            )

    def _search(self, bodies: frozenset[str]) -> RepairSearch:
        def admit(step: CallStep) -> PaperCall:
            self.meter.spend(_WORK_OF_THE_GATE)
            return self._admit(step)

        if bodies not in self._searches:
            tools = {
                (body, name): tool
                for body in sorted(bodies)
                for name, tool in self._facts.bodies[body].tools.items()
                if tool.model and self._gate.allows(body, name)
            }
            self.meter.spend(len(tools))
            self._searches[bodies] = RepairSearch(tools, admit)
        return self._searches[bodies]


@contextmanager
def _blaming(label: str) -> Iterator[None]:
    try:
        yield
    except Rejection as rejection:
        raise Rejection(rejection.reason, f"{label}: {rejection.detail}") from None


def _is_done(call: PaperCall, facts: list[Fact], state: PaperState) -> bool:
    """All its changes hold already, and they are why it cannot run."""
    writes = [call.write_of(change, state) for change in call.model.changes]
    after = state.after(writes)
    if any(
        not after.foresees(w.place) or state.seen(w.place) != after.get(w.place) for w in writes
    ):
        return False
    reads = call.reads([fact.node for fact in facts], state)
    return any(overlaps(read.place, write.place) for read in reads for write in writes)


def _calls(parts: Sequence[_Part]) -> Iterator[PaperCall]:
    for part in parts:
        yield from [part.call] if part.call else (c for run in part.runs for c in _calls(run))


def _writes_of(parts: Sequence[_Part], start: PaperState) -> Sequence[Write]:
    state = start
    for call in _calls(parts):
        state = call.played(state)
    return state.writes[len(start.writes) :]


def _blurred(write: Write) -> Write:
    return write if write.value is Foresight.REVEALED else Write(write.place, UNKNOWN)
