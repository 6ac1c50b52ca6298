"""What happens to a case's call, and why."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from plexa_ros.cli.evaluation.written import CallSpec, States, readings
from plexa_ros.cli.testing.case_file import Expected, GateCase
from plexa_ros.cli.testing.guards import ALLOWED_TOOLS, NEEDS, PARAMETER, Guard
from plexa_ros.cli.testing.rig import GateRig
from plexa_ros.core.conditions.condition import Condition, Scope, Unknown
from plexa_ros.core.describe import describe_call
from plexa_ros.core.errors import Rejection
from plexa_ros.core.gate.gate import Facts, Finding, Gate
from plexa_ros.core.intents import Intent
from plexa_ros.core.plans.admission import admitted
from plexa_ros.core.plans.paper_player import UnmetNeedError
from plexa_ros.core.plans.run import Run
from plexa_ros.core.plans.steps import CallStep, Plan


@dataclass(frozen=True, slots=True)
class Cause:
    by: str
    unknown: str = ""
    is_decided: bool = True  # its condition gave an answer, so the case exercises that condition


@dataclass(frozen=True, slots=True)
class Fate:
    """It has no cause if it is allowed, or if a rule that cannot work has blocked it."""

    verdict: Expected | Literal["undecided"]  # a routine waits for state that the case lacks
    detail: str = ""
    causes: tuple[Cause, ...] = ()


ALLOWED = Fate("allowed")
_WORST_FIRST = ("refused", "held", "undecided", "allowed")


def fate_of(case: GateCase, usual: States, rig: GateRig) -> Fate:
    goal = rig.space.goal if case.goal is None else case.goal
    facts = Facts(0, rig.bodies, readings(usual, case.state, case.stale), goal)
    is_counting = case.earlier or rig.book.has_body(case.intent().target_body)
    gate = Gate(rig.space) if is_counting else rig.gate  # no case may spend another's rate limit
    for call in sorted(case.earlier, key=lambda call: -call.seconds_ago):
        intent = CallSpec(tool=call.tool).intent()
        sent = Finding(intent, replace(facts, now=-call.seconds_ago), intent)
        for _ in range(call.times):
            gate.count_call(sent)
    return _Passage(rig, gate, facts).of_call(replace(case.intent(), id="case"))


class _Passage:
    """One instant. It is also the stage on which a routine proposes its first steps."""

    def __init__(self, rig: GateRig, gate: Gate, facts: Facts) -> None:
        self._rig = rig
        self._gate = gate
        self._facts = facts
        self._proposed: list[Intent] = []
        self._undecided: list[Fate] = []

    def of_call(self, intent: Intent) -> Fate:
        finding = self._gate.check(intent, self._facts)
        is_routine = self._rig.book.has_body(intent.target_body)
        if finding.rejection:
            return self._of_finding(finding)
        if is_routine and not intent.plan_id and (refusal := self._admission(finding.intent)):
            return refusal
        if finding.approver:
            return self._of_finding(finding)
        if self._gate is not self._rig.gate:
            self._gate.count_call(finding)
        return self._of_first_steps(finding.intent) if is_routine else self._of_body(finding.intent)

    def _of_finding(self, finding: Finding) -> Fate:
        rejection, intent = finding.rejection, finding.intent
        is_rate = rejection is not None and rejection.reason == "rate_limited"
        guards = [self._rig.guards.of_rule(rule, is_rate) for rule in finding.objectors]
        causes = tuple(filter(None, (self._cause(guard, intent) for guard in guards)))
        if rejection is None:
            return Fate("held", "" if causes else "its approval rule cannot work", causes)
        if rejection.reason == "tool_not_allowed":
            causes = (Cause(ALLOWED_TOOLS),)
        elif rejection.reason == "invalid_parameters":
            causes = (Cause(PARAMETER + re.split(r"[ .\[]", rejection.detail)[0]),)
        return Fate("refused", rejection.detail, causes)

    def _of_body(self, intent: Intent) -> Fate:
        for guard in self._rig.guards.of_bodies:
            if guard.covers(intent.name) and (cause := self._cause(guard, intent)):
                how = "its stopping event" if guard.objects_at else "its requirement"
                return Fate("refused", f"the body vetoes it for {how} {guard.condition}", (cause,))
        return ALLOWED

    def _cause(self, guard: Guard, intent: Intent) -> Cause | None:
        if guard.condition is None:
            return Cause(guard.name)
        answer = guard.condition.evaluate(self._scope(intent))
        if isinstance(answer, Unknown):
            return Cause(guard.name, answer.why, is_decided=False)
        if answer is not guard.objects_at:
            return None
        # `known` turns forgotten state into a plain answer, which must not pass unnoticed.
        return Cause(guard.name, guard.condition.why_not_known(self._scope(intent)))

    def _scope(self, intent: Intent) -> Scope:
        facts, site = self._facts, self._rig.space.site.for_tool(intent.name)
        return Scope(intent.parameters, facts.state, goal=facts.goal, site=site)

    # A routine.

    def _admission(self, routine: Intent) -> Fate | None:
        book, call = self._rig.book, CallStep(routine.target_body, routine.tool, routine.parameters)
        try:
            for step in book.calls_inside(call):  # `admitted` would not say which rule objects
                intent = Intent("", "operator", step.target_body, step.tool, step.parameters)
                if (finding := self._gate.check_arguments(intent, self._facts)).rejection:
                    return _as_step(intent, self._of_finding(finding))
            admitted(Plan((call,)), book, self._gate, self._facts, (), may_repair=False)
        except Rejection as rejection:
            causes = (Cause(NEEDS),) if isinstance(rejection, UnmetNeedError) else ()
            return Fate("refused", rejection.detail.removeprefix("step 1, "), causes)
        return None

    def _of_first_steps(self, routine: Intent) -> Fate:
        """The others meet a state that only running the routine can tell."""
        self._proposed = steps = list[Intent]()
        run = Run(routine, self._rig.book.routines[routine.tool].steps, frozenset(), self, 0)
        while run.due <= 0 and not run.advance(0):
            pass
        fates = [_as_step(step, self.of_call(step)) for step in steps] + self._undecided
        return min(fates, key=lambda fate: _WORST_FIRST.index(fate.verdict), default=ALLOWED)

    def submit(self, intent: Intent, now: float) -> None:
        self._proposed.append(intent)

    def evaluate(self, condition: Condition, caller: Intent, now: float) -> bool | Unknown:
        if isinstance(answer := condition.evaluate(self._scope(caller)), Unknown):
            self._undecided.append(Fate("undecided", f"{condition} is unknown: {answer.why}"))
        return answer

    def bodies_read_by(self, intent: Intent, now: float) -> Collection[str]:
        return ()

    def is_behind(self, bodies: Collection[str], now: float) -> bool:
        return False

    def wind_up(self, run: Run, why: str) -> None:
        """Nothing was sent."""


def _as_step(step: Intent, fate: Fate) -> Fate:
    if fate.verdict == "allowed":
        return fate
    return replace(fate, detail=f"its step {describe_call(step)}: {fate.detail}".removesuffix(": "))
