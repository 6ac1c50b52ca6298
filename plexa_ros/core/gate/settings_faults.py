"""Lists what is wrong in the settings, given the bodies. A typo can turn a rule off."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import filter as matching
from typing import NamedTuple

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.gate.coverage import Address, body_part
from plexa_ros.core.gate.model_faults import model_faults
from plexa_ros.core.gate.vetting import States, Vetting
from plexa_ros.core.names import is_body_name
from plexa_ros.core.plans.routine_book import RoutineBook
from plexa_ros.core.plans.routine_faults import call_fault
from plexa_ros.core.plans.routines import calls_of
from plexa_ros.core.plans.steps import CallStep
from plexa_ros.core.settings import Settings, ToolRule
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.world import KnownBody, routines_as_a_body


class Fault(NamedTuple):
    text: str
    awaits: str = ""  # a body, or a pattern of bodies, whose joining may put it right


def find_faults(
    settings: Settings,
    bodies: Mapping[str, KnownBody],
    state: States,
    brain_conditions: Iterable[Condition] = (),
) -> list[Fault]:
    bodies = {**bodies, **routines_as_a_body(RoutineBook(settings.named_routines))}
    vetting = Vetting(settings, bodies)
    finder = _FaultFinder(vetting, state)
    found = [("allowed_tools", finder.pattern(pattern)) for pattern in settings.allowed_tools]
    found += [(f"safety {rule.label}", finder.rule(rule)) for rule in settings.safety]
    found += [(f"approval for {rule.tool}", finder.rule(rule)) for rule in settings.approval]
    found += [(f"condition {c.text!r}", finder.brain_condition(c)) for c in brain_conditions]
    for name, routine in settings.named_routines.items():
        found += [(f"routine {name}", finder.call(s, settings)) for s in calls_of(routine.steps)]
        found += [(f"routine {name}", finder.brain_condition(c)) for c in routine.conditions]
    for link in settings.links:
        found += [("links", finder.body(link.from_body)), ("links", finder.body(link.to_body))]
    for key in settings.field_max_age_s:
        found.append(("field_max_age_s", finder.field(*key.split(".", 1))))
    faults = (Fault(f"{where}: {f.text}", f.awaits) for where, each in found for f in each)
    return list(dict.fromkeys([*faults, *map(Fault, model_faults(vetting, state, settings.site))]))


def absence(name: str, bodies: Iterable[str], listed: Iterable[str]) -> str:
    """A name in the file's own `bodies` is no typo."""
    if name in listed:
        return f"the body {name} is listed, but has not joined"
    return f"there is no body {name[:100]!r}{did_you_mean(name, bodies)}"


class _FaultFinder:
    def __init__(self, vetting: Vetting, state: States) -> None:
        self._vetting = vetting
        self._coverage = vetting.coverage
        self._state = state
        self._names = {*vetting.bodies, *vetting.coverage.awaited}

    def body(self, name: str) -> Iterator[Fault]:
        if name not in self._vetting.bodies:
            text = absence(name, self._names, self._coverage.awaited)
            yield Fault(text, name if self._may_join(name) else "")

    def call(self, step: CallStep, settings: Settings) -> Iterator[Fault]:
        yield from self.body(step.target_body)
        body = self._vetting.bodies.get(step.target_body)
        if body and (text := call_fault(step, body, settings)):
            yield Fault(text)

    def field(self, body: str, name: str) -> Iterator[Fault]:
        yield from self.body(body)
        fields = self._vetting.fields(body, self._state)
        if fields and name not in fields:
            yield Fault(f"{body} has no state {name!r}{did_you_mean(name, fields)}")

    def pattern(self, pattern: str, meant: Collection[Address] = ()) -> Iterator[Fault]:
        coverage, body = self._coverage, body_part(pattern)
        if body in coverage.awaited:
            yield from self.body(body)
        elif pattern != "*" and not coverage.covered(pattern):
            tools = map(".".join, coverage.tools_of(coverage.bodies))
            is_open = self._may_join(body) if is_body_name(body) else self._awaits_any(body)
            hint = f"; did you mean {'.'.join(*meant)!r}?" if len(meant) == 1 else ""
            text = f"no tool matches {pattern!r}{hint or did_you_mean(pattern, tools)}"
            yield Fault(text, body if is_open and not meant else "")

    def rule(self, rule: ToolRule) -> Iterator[Fault]:
        vetting, condition = self._vetting, rule.condition
        for address in vetting.suspects(rule):
            if defect := vetting.defect(rule, address):
                yield Fault(defect)
            for flaw in () if rule.if_present else vetting.flaws(rule, address):
                if not flaw.is_silent or vetting.is_general(rule, flaw):
                    yield Fault(flaw.text)
        if rule.if_present:
            return
        yield from self.pattern(rule.tool, self._coverage.meant(rule))
        if condition:
            yield from self._absent_bodies(condition)
            for flaw in vetting.live_flaws(condition, self._state):
                is_optional_key = flaw.is_nested and flaw.is_silent
                if flaw.is_certain or flaw.is_typo or not is_optional_key:
                    yield Fault(flaw.text)

    def brain_condition(self, condition: Condition) -> Iterator[Fault]:
        """It may well wait for a key that a value does not have yet, so that is no fault."""
        yield from self._absent_bodies(condition)
        flaws = self._vetting.live_flaws(condition, self._state)
        yield from (Fault(flaw.text) for flaw in flaws if flaw.is_certain or not flaw.is_nested)

    def _absent_bodies(self, condition: Condition) -> Iterator[Fault]:
        for body, _ in sorted(condition.state | condition.events):
            yield from self.body(body)

    def _may_join(self, name: str) -> bool:
        return name in self._coverage.awaited or not did_you_mean(name, self._names)

    def _awaits_any(self, pattern: str) -> bool:
        return not self._names or bool(matching(self._coverage.awaited, pattern))
