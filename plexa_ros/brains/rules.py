"""A brain with no model: the first rule that matches and can run decides."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

from plexa_ros.brains.base import Brain
from plexa_ros.brains.settings import Rule
from plexa_ros.core.conditions.condition import Condition, Scope
from plexa_ros.core.gate.busy import call_in_the_way
from plexa_ros.core.intents import Decision, Reaction
from plexa_ros.core.jsontext import dump
from plexa_ros.core.plans.routines import ROUTINE
from plexa_ros.core.settings import checked
from plexa_ros.core.situation import Answer, Question, Situation
from plexa_ros.core.text import did_you_mean


class RulesBrain(Brain):
    def __init__(self, rules: Iterable[Rule | Mapping[str, Any]] = ()) -> None:
        self.rules = tuple(checked(Rule, rule) for rule in rules)
        self.conditions: tuple[Condition, ...] = tuple(
            rule.when for rule in self.rules if rule.when is not None
        )

    def decide(self, situation: Situation) -> Decision:
        self.usage.calls += 1
        scope = Scope.of(situation)
        pending = {(event.body, event.type) for event in situation.events}
        chosen, passed_over = None, ""
        answers: frozenset[tuple[str, str]] = frozenset()
        defers: dict[tuple[str, str], str] = {}
        for number, rule in enumerate(self.rules, 1):
            events = rule.when.events & pending if rule.when else frozenset()
            if chosen and not events:
                continue
            if rule.when is not None and rule.when.evaluate(scope) is not True:
                continue
            body, _, tool = (rule.body or rule.tool).partition(".")
            if obstacle := _obstacle(rule, body, tool, situation):
                passed_over = passed_over or f"rule {number} matches, but {obstacle}"
                if _must_wait(rule, situation):
                    defers = dict.fromkeys(events, body) | defers
            elif chosen:
                defers |= dict.fromkeys(events, "")
            else:
                rationale = rule.rationale or (rule.when.text if rule.when else f"rule {number}")
                chosen = rule.action, body, tool, deepcopy(rule.parameters), rationale
                answers = events
        reaction = Reaction(answers, defers) if pending else None
        if chosen:
            return Decision(*chosen, reaction)
        return Decision("wait", rationale=passed_over or "no rule matches", reaction=reaction)

    async def answer(self, question: Question) -> Answer:
        return Answer(self.decide(question.situation))

    @property
    def identity(self) -> str:
        return "rules " + dump([rule.model_dump(exclude={"rationale"}) for rule in self.rules])


def _must_wait(rule: Rule, situation: Situation) -> bool:
    """Whether a rule that cannot run now should still run later."""
    going_on = (call for call in situation.running if not call.is_halted)
    is_under_way = any(call.does(rule.tool, rule.parameters) for call in going_on)
    return rule.action == "call" and not is_under_way


def _obstacle(rule: Rule, body: str, tool: str, situation: Situation) -> str:
    """Why the gate would refuse the rule's decision whatever its parameters, or nothing."""
    if not body:
        return ""
    running = [call.intent.tool for call in situation.running if call.intent.target_body == body]
    if rule.action == "cancel":
        return "" if running else f"{body} runs nothing"
    offer = situation.catalog.bodies.get(body)
    if offer is None:
        return f"{body} is not available"
    if tool not in offer.tools:
        return f"{body} offers no tool {tool!r}{did_you_mean(tool, offer.tools)}"
    if body == ROUTINE and any(call.does(rule.tool, rule.parameters) for call in situation.running):
        return f"{rule.tool} is running"
    shared = {
        name for name in (tool, *running) if name in offer.tools and offer.tools[name].concurrent
    }
    if call_in_the_way(tool not in shared, running, lambda name: name not in shared):
        return f"{body} is busy"
    return ""
