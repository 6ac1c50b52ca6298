"""Searches for the few calls that, put before a step, make its needs hold.

They move a robot in a way that nobody wrote. So where there is a choice, there is no repair.
"""

import ast
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from plexa_ros.core.conditions.parser import Reference
from plexa_ros.core.errors import Rejection
from plexa_ros.core.plans.paper_call import UNKNOWN, Fact, PaperCall, references
from plexa_ros.core.plans.paper_state import PaperState, Place, overlaps
from plexa_ros.core.plans.paper_words import call_text, fact_text
from plexa_ros.core.plans.steps import CallStep
from plexa_ros.core.tools.model import StatePath
from plexa_ros.core.tools.tool import Tool

MAX_REPAIR_STEPS = 4  # before one step


@dataclass(frozen=True, slots=True)
class Repair:
    calls: tuple[PaperCall, ...]
    state: PaperState  # after them
    wanted: tuple[Place, ...] = ()  # what the needs that they meet read


class RepairSearch:
    """`admit` passes a step through the gate's checks on arguments, or raises Rejection."""

    def __init__(
        self, tools: Mapping[tuple[str, str], Tool], admit: Callable[[CallStep], PaperCall]
    ) -> None:
        self._admit = admit
        self._writers: dict[Place, dict[tuple[str, str], Tool]] = defaultdict(dict)
        for (body, name), tool in tools.items():
            blank = PaperCall(CallStep(body, name), tool.model, {})
            for target in blank.model.targets:
                self._writers[blank.body_named(target.start[0]), target.start[1]][body, name] = tool

    def writers_of(self, place: Place) -> Mapping[tuple[str, str], Tool]:
        return self._writers.get(place[:2], {})

    def find(self, call: PaperCall, state: PaperState, room: int) -> Repair | None:
        for most in range(1, min(room, MAX_REPAIR_STEPS) + 1):
            if repairs := list(self._repairs(call, state, most, (call,))):
                repair = _least(repairs, state)
                return None if repair is None or _hides_a_choice(repair, state) else repair
        return None

    def _repairs(
        self, call: PaperCall, state: PaperState, room: int, served: tuple[PaperCall, ...]
    ) -> Iterator[Repair]:
        facts = call.false_facts(state)
        if not facts:
            yield Repair((), state)
        for fact in facts if room else ():
            places = [read.place for read in call.reads([fact.node], state) if not read.is_key]
            for helper in self._helpers(call, fact, places, state):
                if any((helper.tool, helper.args) == (each.tool, each.args) for each in served):
                    continue
                for before in self._repairs(helper, state, room - 1, (*served, helper)):
                    left = room - len(before.calls) - 1
                    for rest in self._repairs(call, helper.played(before.state), left, served):
                        wanted = (*before.wanted, *places, *rest.wanted)
                        yield Repair((*before.calls, helper, *rest.calls), rest.state, wanted)

    def _helpers(
        self, call: PaperCall, fact: Fact, places: Sequence[Place], state: PaperState
    ) -> Iterator[PaperCall]:
        """The calls that would meet this need, whatever they need themselves."""
        tools = {key: tool for place in places for key, tool in self.writers_of(place).items()}
        for (body, name), tool in tools.items():
            blank = PaperCall(CallStep(body, name), tool.model, {})
            helpers, outcomes = [], []
            for parameters in _parameter_sets(blank, tool, call, fact, places, state):
                try:
                    helper = self._admit(CallStep(body, name, parameters))
                except Rejection:
                    continue
                after = helper.played(state)
                outcome = [after.seen(place) for place in places]
                if _meets(helper, call, fact, places, state, after):
                    helpers.append(helper)
                    outcomes.append(outcome)
                    if outcome != outcomes[0]:  # as for `at != 'dock'`, which any place meets
                        break
            else:
                for helper in helpers:
                    why = f"{call_text(call.step)} needs {fact_text(call, fact)}"
                    yield PaperCall(replace(helper.step, repair=why), tool.model, helper.args)


def _meets(
    helper: PaperCall,
    call: PaperCall,
    fact: Fact,
    places: Sequence[Place],
    before: PaperState,
    after: PaperState,
) -> bool:
    """A look may meet a need. To make a value unknown, or to swap the subject, does not."""
    subjects = [read.place for read in call.reads([fact.node], before) if read.is_key]
    if any(after.seen(place) != before.seen(place) for place in subjects):
        return False
    answer = call.value(fact.node, after)
    if answer is not UNKNOWN:
        return answer is True
    writes = after.writes[len(before.writes) :]
    touching = [w for w in writes if any(overlaps(w.place, place) for place in places)]
    looks = writes[: len(helper.model.reveals)]
    return bool(touching) and all(write in looks for write in touching)


def _parameter_sets(
    blank: PaperCall,
    tool: Tool,
    call: PaperCall,
    fact: Fact,
    places: Sequence[Place],
    state: PaperState,
) -> Iterator[dict[str, Any]]:
    """Each value comes from the need, the tool's choices, or the step's own parameters."""
    demanded: dict[str, list[Any]] = defaultdict(list)
    for name, value in _demands(blank, call, fact, places, state):
        if value not in demanded[name]:
            demanded[name].append(value)
    declared = {name for *_, condition in blank.model.conditions() for name in condition.args}
    domains = {}
    for name, schema in tool.schema["properties"].items():
        choices = schema.get("enum") or ([True, False] if schema.get("type") == "boolean" else [])
        is_required = name in tool.schema.get("required", ())
        own = [call.args[name]] if name in call.args else []
        if name in demanded:
            domains[name] = demanded[name]
        elif name in declared and choices:
            domains[name] = choices
        elif is_required:  # with no value for it, the tool is not used
            domains[name] = choices if len(choices) == 1 else own
    for values in itertools.product(*domains.values()):
        yield dict(zip(domains, values, strict=True))


def _demands(
    blank: PaperCall, call: PaperCall, fact: Fact, places: Sequence[Place], state: PaperState
) -> Iterator[tuple[str, Any]]:
    """The arguments with which a tool writes to the right place, and writes the right value."""

    def reaches(target: StatePath, place: Place) -> bool:
        state.meter.spend(0.2)
        return overlaps((blank.body_named(target.start[0]), *target.start[1:]), place)

    for target, place in itertools.product(blank.model.targets, places):
        if reaches(target, place):
            for node, key in zip(target.keys, place[len(target.start) :], strict=False):
                if name := _argument(node):
                    yield name, key
    for side, other in _equated(fact.node):
        where, value = call.place_of(side, state), call.value(other, state)
        for change in blank.model.changes if where and value is not UNKNOWN else ():
            name = _argument(change.value.tree) if change.value else ""
            if name and where and reaches(change.target, where):
                yield name, value


def _equated(node: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    match node:
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            return [(left, right), (right, left)]
    return []


def _argument(node: ast.expr) -> str:
    match node:
        case Reference(path=("args", str() as name)):
            return name
    return ""


def _least(repairs: Sequence[Repair], start: PaperState) -> Repair | None:
    """The one that does nothing but what all the others do too."""
    effects = [_effect(repair.state, start) for repair in repairs]
    repair, least = min(zip(repairs, effects, strict=True), key=lambda pair: len(pair[1]))
    return repair if all(part in effect for effect in effects for part in least) else None


def _effect(state: PaperState, start: PaperState) -> list[tuple[Place, Any]]:
    places = dict.fromkeys(write.place for write in state.writes[len(start.writes) :])
    return [(p, state.seen(p)) for p in places if state.seen(p) != start.seen(p)]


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
