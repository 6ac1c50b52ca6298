"""The gate. Every intent passes `Gate.check`, and again after each approval or edit."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from plexa_ros.core.conditions.condition import Scope
from plexa_ros.core.errors import Rejection
from plexa_ros.core.gate.rates import Rates
from plexa_ros.core.gate.settings_faults import absence
from plexa_ros.core.gate.vetting import Vetting
from plexa_ros.core.intents import Intent
from plexa_ros.core.places.site import Site
from plexa_ros.core.settings import ApprovalRule, SafetyRule, Settings, ToolRule
from plexa_ros.core.situation import Reading
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.tools.tool import Tool
from plexa_ros.core.world import KnownBody

PYTHON_RULE = "Python rule"

Approver = Literal["hook", "operator"]
PythonRule = Callable[[Intent, Mapping[str, Reading]], object]


@dataclass(slots=True)
class Facts:
    """All that a verdict depends on, besides the rules and the calls counted against rates."""

    now: float
    bodies: Mapping[str, KnownBody]
    state: Mapping[str, Reading]
    goal: str = ""
    stopped: str = ""  # why the gate is closed
    busy: str = ""  # what keeps the body from taking this call
    approved: frozenset[Approver] = frozenset()


@dataclass(slots=True)
class Finding:
    """With neither `rejection` nor `approver`, `intent` may run."""

    proposed: Intent
    facts: Facts
    intent: Intent  # with the parameters as they would be sent
    passed: list[str] = field(default_factory=list)
    rejection: Rejection | None = None
    approver: Approver | None = None
    approval_timeout_s: float = 0
    objectors: Sequence[ToolRule] = ()  # the rule that refuses it, or those that ask an operator


@dataclass(frozen=True, slots=True)
class _Rules:
    """Those that cover one tool."""

    allowed: bool
    misspelt: str  # why a rule that should guard it cannot work
    safety: Sequence[SafetyRule]
    approval: Sequence[tuple[ApprovalRule, bool]]  # each with whether its `when` can work
    site: Site


class Gate:
    def __init__(
        self,
        settings: Settings,
        python_rules: Mapping[str, PythonRule] | None = None,
        hook_timeout_s: float | None = None,
    ) -> None:
        """`hook_timeout_s` is None where there is no approval hook."""
        self._python_rules = python_rules or {}
        self._hook_timeout_s = hook_timeout_s
        self._rates = Rates()
        self.reload(settings)

    def reload(self, settings: Settings) -> None:
        """Only the calls that were counted against rates outlast this."""
        self.settings = settings
        self._listed_bodies = settings.listed_bodies
        self._vetting = Vetting(settings, {})
        self._rules: dict[str, _Rules] = {}
        self._rates.count_for(settings.safety)

    def check(self, intent: Intent, facts: Facts) -> Finding:
        return self._find(self._run_checks, Finding(intent, facts, intent))

    def check_arguments(self, intent: Intent, facts: Facts) -> Finding:
        """The part of `check` that no state can change, for a call whose turn is still to come."""
        return self._find(self._run_argument_checks, Finding(intent, facts, intent))

    def _find(self, run_checks: Callable[[Finding], None], finding: Finding) -> Finding:
        try:
            run_checks(finding)
        except Rejection as rejection:
            finding.rejection = rejection
        except Exception as error:  # the gate fails closed, whatever went wrong
            finding.rejection = Rejection("safety_blocked", f"a check failed with {error!r}")
        return finding

    def _run_argument_checks(self, finding: Finding) -> None:
        rules, scope = self._admit(finding)
        for rule in rules.safety:
            is_timeless = rule.require and not rule.require.state
            if is_timeless and (objection := self._objection(rule, scope)):
                finding.objectors = (rule,)
                raise Rejection("safety_blocked", objection)

    def _admit(self, finding: Finding) -> tuple[_Rules, Scope]:
        """Checks the tool and its parameters, and gives what the rules need."""
        intent, facts, passed = finding.intent, finding.facts, finding.passed
        tool = _translate(intent, facts.bodies, self._listed_bodies)
        rules = self._rules_for(intent, facts.bodies)
        if not rules.allowed:
            raise Rejection("tool_not_allowed", f"{intent.name} is not in allowed_tools")
        passed.append("tool")

        intent = finding.intent = intent.with_parameters(tool.check(intent.parameters))
        passed.append("parameters")

        if rules.misspelt:
            raise Rejection("safety_blocked", rules.misspelt)
        return rules, Scope(intent.parameters, facts.state, goal=facts.goal, site=rules.site)

    def _run_checks(self, finding: Finding) -> None:
        facts, passed = finding.facts, finding.passed
        if facts.stopped:
            raise Rejection("stopped", facts.stopped)

        rules, scope = self._admit(finding)
        intent = finding.intent
        for rule in rules.safety:
            try:
                if objection := self._objection(rule, scope):
                    raise Rejection("safety_blocked", objection)
                self._rates.check(rule, facts.now)
            except Rejection:
                finding.objectors = (rule,)
                raise
            passed.append(rule.label)

        for name, python_rule in self._python_rules.items():
            answer = python_rule(intent, facts.state)
            if answer is not True:
                said = answer if isinstance(answer, str) else f"it returned {answer!r}, not True"
                raise Rejection("safety_blocked", f"{PYTHON_RULE} {name}: {said}")
            passed.append(f"{PYTHON_RULE} {name}")

        if facts.busy:
            raise Rejection("body_busy", facts.busy)
        passed.append("body free")

        asking = [r for r, can_work in rules.approval if not can_work or self._asks(r, scope)]
        if self._hook_timeout_s is not None and "hook" not in facts.approved:
            finding.approver, finding.approval_timeout_s = "hook", self._hook_timeout_s
        elif asking and "operator" not in facts.approved:
            finding.approver, finding.objectors = "operator", asking
            finding.approval_timeout_s = min(rule.timeout_s for rule in asking)

    def bodies_read_by(self, intent: Intent, facts: Facts) -> Collection[str]:
        """Those on whose state the verdict may depend."""
        if self._python_rules:
            return facts.bodies.keys()
        rules = self._rules_for(intent, facts.bodies)
        conditions = [r.require for r in rules.safety] + [r.when for r, _ in rules.approval]
        return {body for each in conditions if each for body, _ in each.state}

    def count_call(self, finding: Finding) -> None:
        """Spends the rate limits, which only a call that is sent may do."""
        intent = finding.intent
        rules = self._rules_for(intent, finding.facts.bodies).safety
        self._rates.count(intent.name, rules, finding.facts.now)

    def objection_while_running(self, intent: Intent, facts: Facts) -> str:
        rules = self._rules_for(intent, facts.bodies)
        scope = Scope(intent.parameters, facts.state, goal=facts.goal, site=rules.site)
        objections = (self._objection(rule, scope) for rule in rules.safety if rule.during)
        return next(filter(None, objections), "")

    def _objection(self, rule: SafetyRule, scope: Scope) -> str:
        if rule.require is None:
            return ""
        if why := rule.require.why_unmet(scope):
            return f"{rule.label}: {why}"
        return _cannot_work(rule, self._vetting.live_defect(rule, scope.state))

    def _asks(self, rule: ApprovalRule, scope: Scope) -> bool:
        if rule.when is None or rule.when.evaluate(scope) is not False:
            return True
        return bool(self._vetting.live_defect(rule, scope.state))

    def _rules_for(self, intent: Intent, bodies: Mapping[str, KnownBody]) -> _Rules:
        name, settings = intent.name, self.settings
        if bodies is not self._vetting.bodies:  # it is copied on each change
            self._vetting, self._rules = Vetting(settings, bodies), {}
        if name not in self._rules:
            vetting, address = self._vetting, (intent.target_body, intent.tool)
            safety = [rule for rule in settings.safety if rule.covers(name)]
            defects = (_cannot_work(rule, vetting.defect(rule, address)) for rule in safety)
            self._rules[name] = _Rules(
                allowed=settings.allows(name),
                misspelt=vetting.stray_rule(address) or next(filter(None, defects), ""),
                safety=safety,
                approval=[
                    (rule, not vetting.defect(rule, address))
                    for rule in settings.approval
                    if rule.covers(name)
                ],
                site=settings.site.for_tool(name),
            )
        return self._rules[name]


def _translate(intent: Intent, bodies: Mapping[str, KnownBody], listed: frozenset[str]) -> Tool:
    name = intent.target_body
    if not name:
        raise Rejection("missing_target_body", "the intent names no body")
    if not intent.tool:
        raise Rejection("missing_tool", "the intent names no tool")
    body = bodies.get(name)
    if body is None:
        raise Rejection("unknown_body", absence(name, bodies, listed))
    if body.problem:
        raise Rejection("body_unavailable", f"{name} is unavailable: {body.problem}")
    if why := body.unavailable_tools.get(intent.tool):
        raise Rejection("unknown_tool", f"{intent.name} is unavailable: {why}")
    tool = body.tools.get(intent.tool)
    if tool is None:
        hint = did_you_mean(intent.tool, body.tools) or f"; it has {', '.join(body.tools)[:300]}"
        raise Rejection("unknown_tool", f"{name} has no tool {intent.tool[:100]!r}{hint}")
    return tool


def _cannot_work(rule: SafetyRule, defect: str) -> str:
    return defect and f"{rule.label} cannot work: {defect}"
