"""Searches for the few calls that, put before a step, make its needs hold.

They move a robot in a way that nobody wrote. So where there is a choice, there is no repair.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from plexa_ros.core.errors import Rejection
from plexa_ros.core.plans.paper_arguments import equated, parameter_sets
from plexa_ros.core.plans.paper_call import UNKNOWN, Fact, PaperCall, references
from plexa_ros.core.plans.paper_state import Foresight, PaperState, Place, Write, overlaps
from plexa_ros.core.plans.paper_words import call_text, fact_text
from plexa_ros.core.plans.steps import CallStep
from plexa_ros.core.tools.model import ToolModel
from plexa_ros.core.tools.tool import Tool

MAX_REPAIR_STEPS = 4  # before one step


@dataclass(frozen=True, slots=True)
class Repair:
    calls: tuple[PaperCall, ...]
    state: PaperState  # after them
    wanted: tuple[Place, ...] = ()  # what the needs that they meet read


@dataclass(slots=True)
class Remedies:
    """What would meet one need, whatever it needs itself."""

    calls: list[PaperCall] = field(default_factory=list)
    choices: list[PaperCall] = field(default_factory=list)  # tools that can do so in several ways
    forbidden: list[tuple[CallStep, Rejection]] = field(default_factory=list)  # by a safety rule


class RepairSearch:
    """`admit` passes a step through the gate's checks on arguments, or raises Rejection."""

    def __init__(
        self, tools: Mapping[tuple[str, str], Tool], admit: Callable[[CallStep], PaperCall]
    ) -> None:
        self._admit = admit
        self._lacks_room = False  # a longer repair may exist
        self._writers: dict[Place, dict[PaperCall, Tool]] = defaultdict(dict)  # by state field
        for (body, name), tool in tools.items():
            blank = PaperCall(CallStep(body, name), tool.model or ToolModel())
            for target in blank.model.targets:
                self._writers[blank.body_named(target.start[0]), target.start[1]][blank] = tool

    def writers_of(self, places: Iterable[Place]) -> dict[PaperCall, Tool]:
        """The tools that may change these places, each as a call with no arguments."""
        return {c: tool for p in places for c, tool in self._writers.get(p[:2], {}).items()}

    def find(self, call: PaperCall, state: PaperState, room: int) -> Repair | None:
        for most in range(1, min(room, MAX_REPAIR_STEPS) + 1):
            self._lacks_room = False
            if repairs := list(self._repairs(call, state, most, (call,))):
                repair = _least(repairs, state)
                return None if repair is None or _hides_a_choice(repair, state) else repair
            if not self._lacks_room:
                break
        return None

    def remedies(self, call: PaperCall, fact: Fact, state: PaperState) -> Remedies:
        remedies, places = Remedies(), places_in(call, fact, state)
        for blank, tool in self.writers_of(places).items():
            if not _touching(blank.writes(state), places):
                continue
            sure, looks, effects = [], [], []
            for parameters in parameter_sets(blank, tool, call, places, state):
                step = replace(blank.step, parameters=parameters)
                try:
                    helper = self._admit(step)
                except Rejection as refusal:
                    if refusal.reason == "safety_blocked":
                        after = PaperCall(step, blank.model, parameters).played(state)
                        if call.value(fact.node, after) is True:
                            remedies.forbidden.append((step, refusal))
                    continue
                after = helper.played(state)
                answer = _answer_after(call, fact, state, after)
                if answer is UNKNOWN and _is_new_look(helper, places, state):
                    looks.append(helper)
                elif answer is True and not _is_circular(helper, state, after):
                    sure.append(helper)
                    effects.append(_effect(after, state))
                    if effects[-1] != effects[0]:  # as for `at != 'dock'`, which any place meets
                        remedies.choices.append(blank)
                        break
            else:
                here = [look for look in looks if len(looks) == 1 or _is_at_hand(look, state)]
                remedies.calls += sure + here
                remedies.choices += [blank] if looks and not here else []
        if remedies.calls:
            why = f"{call_text(call.step)} needs {fact_text(call, fact)}"
            remedies.calls = [helper.as_repair(why) for helper in remedies.calls]
        return remedies

    def blocked(self, call: PaperCall, fact: Fact, state: PaperState, room: int) -> list[PaperCall]:
        """The calls that would meet this need, if none of them can have its own needs met here."""
        helpers = self.remedies(call, fact, state).calls
        if any(not each.false_facts(state) or self.find(each, state, room) for each in helpers):
            return []
        return [each for each in helpers if not _hides_a_choice(Repair((each,), state), state)]

    def _repairs(
        self, call: PaperCall, state: PaperState, room: int, served: tuple[PaperCall, ...]
    ) -> Iterator[Repair]:
        facts = call.false_facts(state)
        if not facts:
            yield Repair((), state)
            return
        if not room:
            self._lacks_room = True
            return
        options = [(fact, self.remedies(call, fact, state)) for fact in facts]
        if any(remedies.choices and not remedies.calls for _, remedies in options):
            return
        for fact, remedies in options:
            for helper in remedies.calls:
                if any(map(helper.is_same, served)):
                    continue
                for before in self._repairs(helper, state, room - 1, (*served, helper)):
                    left = room - len(before.calls) - 1
                    for rest in self._repairs(call, helper.played(before.state), left, served):
                        wanted = (*before.wanted, *places_in(call, fact, state), *rest.wanted)
                        yield Repair((*before.calls, helper, *rest.calls), rest.state, wanted)


def places_in(call: PaperCall, fact: Fact, state: PaperState) -> list[Place]:
    return [read.place for read in call.reads([fact.node], state) if not read.is_key]


def _answer_after(call: PaperCall, fact: Fact, before: PaperState, after: PaperState) -> Any:
    """To change what the need is about, such as the door that is meant, does not meet it."""
    subjects = [read.place for read in call.reads([fact.node], before) if read.is_key]
    is_same = all(after.seen(place) == before.seen(place) for place in subjects)
    return is_same and call.value(fact.node, after)


def _is_circular(helper: PaperCall, before: PaperState, after: PaperState) -> bool:
    """It needs the very thing that it would bring about."""
    return any(helper.value(fact.node, after) is True for fact in helper.false_facts(before))


def _is_new_look(helper: PaperCall, places: Sequence[Place], state: PaperState) -> bool:
    """A look may meet a need. A call that only makes a value unknown does not."""
    touching = _touching(helper.writes(state), places)
    is_look = bool(touching) and all(write.value is Foresight.REVEALED for write in touching)
    return is_look and not helper.is_in_effect(state)


def _is_at_hand(look: PaperCall, state: PaperState) -> bool:
    """Of several places to look at, only the one that the state names now is no choice."""
    return not any(equated(fact.node) for fact in look.false_facts(state))


def _touching(writes: Iterable[Write], places: Sequence[Place]) -> list[Write]:
    return [write for write in writes if any(overlaps(write.place, place) for place in places)]


def _least(repairs: Sequence[Repair], start: PaperState) -> Repair | None:
    """The one that does nothing but what all the others do too."""
    effects = [_effect(repair.state, start) for repair in repairs]
    sizes = [
        (len(effect), sum(len(call.step.parameters) for call in repair.calls))
        for repair, effect in zip(repairs, effects, strict=True)
    ]
    index = sizes.index(min(sizes))
    repair, least = repairs[index], effects[index]
    return repair if all(part in effect for effect in effects for part in least) else None


def _effect(state: PaperState, start: PaperState) -> list[tuple[Place, Any]]:
    return [(place, state.seen(place)) for place in state.changed_since(start)]


def _hides_a_choice(repair: Repair, state: PaperState) -> bool:
    """A side effect that takes its value from the state alone, as putting a thing down here."""
    for call in repair.calls:
        for change in call.model.changes:
            place = call.write_of(change, state).place
            if not change.value or any(overlaps(place, wanted) for wanted in repair.wanted):
                continue
            reads = call.reads([change.value.tree], state)
            is_told = any(each.path[0] == "args" for each in references(change.value.tree))
            if not is_told and any(not overlaps(read.place, place) for read in reads):
                return True
        state = call.played(state)
    return False
