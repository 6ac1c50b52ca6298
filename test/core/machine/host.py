"""The reactor's surroundings: its clock, sensors, memory and instant brain."""

import itertools
import json
from dataclasses import dataclass
from typing import NamedTuple

from plexa_ros.brains.rules import RulesBrain
from plexa_ros.core import effects
from plexa_ros.core.gate.gate import Gate
from plexa_ros.core.intents import Decision
from plexa_ros.core.plans.steps import CallStep, Plan, Together
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.state import StateSample
from test.core.machine import scene
from test.core.machine.oracle import Oracle, Proposal
from test.core.machine.pending import REACTIONS
from test.core.machine.truth import Command

NO_CALL = {
    "wait": Decision("wait"),
    "finish": Decision("finish"),
    "give up": Decision("give_up"),
    "cancel": Decision("cancel", "arm"),
    "ask": Decision("call", "", "ask", {"question": "Which one?"}),
}
_RULES = RulesBrain(
    {"when": f"events.{body}.{kind} > 0", "tool": command.name, "parameters": command.parameters}
    for (body, kind), command in REACTIONS.items()
)
_WITHOUT_TIMER = [settings.changed(brain_interval_ms=1e9) for settings in scene.SETTINGS]


class Planned(NamedTuple):
    steps: tuple
    finishes: bool


@dataclass
class _Lookup:
    decision: Decision | None
    why: str = ""
    intent_id: str = ""
    has_worked: bool = False

    def answered(self, decision):
        pass

    def saved_nothing(self):
        pass

    def worked(self):
        self.has_worked = True

    def failed(self):
        self.has_worked = False


class Host:
    def build(self, has_hook, brain, has_quick_bodies):
        """`brain` is a "model", the real "rules", or an "instant" one that follows a script."""
        self._has_quick_bodies = has_quick_bodies
        self.oracle = Oracle(has_hook, has_model=brain == "model")
        self.numbers = itertools.count()
        self.questions, self.hook_requests, self.lookups, self.held = [], [], [], {}
        self.next_hit = self.next_instant = None
        self.values = {"arm": 0, "base": 2}
        self.frozen, self.samples = set(), {}
        rules, timeout_s = {"odd": scene.python_rule}, scene.HOOK_TIMEOUT_S if has_hook else None
        self.reactor = Reactor(
            scene.SETTINGS[0],
            self,
            id_prefix="id",
            now=0,
            gate=Gate(scene.SETTINGS[0], rules, timeout_s),
            instant_brain=self._instant_brain(brain),
            memory=self,
        )
        self.brain = brain

    def reload(self, settings, is_second, brain):
        self.brain = brain
        self.oracle.reloaded(is_second, has_model=brain == "model")
        self.reactor.reload(settings, "", self.now, instant_brain=self._instant_brain(brain))
        self.perform(after_judging=self.oracle.check_after_reload)
        if brain != "model":
            self.questions.clear()
        self.take_owed_decision()

    def _instant_brain(self, brain):
        return {"instant": self.decide, "rules": self.decide_by_rules}.get(brain)

    def newest_state(self, body):
        return self.samples.pop(body, None)

    def doubt(self, body):
        return "a twin" if self.oracle.nodes[body].is_doubted else ""

    def look_up(self, situation):
        self.oracle.questions.has_decided = True
        hit, self.next_hit = self.next_hit, None
        decision = hit and self._decide_at_once(as_decision(hit), "memory", hit)
        self.lookups.append(_Lookup(decision))
        return self.lookups[-1]

    def task_ended(self, succeeded):
        pass

    def decide(self, situation):
        choice, self.next_instant = self.next_instant or "wait", None
        return self._decide_at_once(as_decision(choice), "instant brain", choice)

    def decide_by_rules(self, situation):
        return self._decide_at_once(_RULES.decide(situation), "rules")

    def report(self, call_id, status):
        call = self.oracle.calls[call_id]
        call.reported.add(status)
        if status == "running" and call.command.name == "base.drive":
            self.oracle.lasting_drive = None  # this one takes its place
        call.holds_body &= status in ("running", "unknown", "nonsense")
        self.reactor.call_reported(call_id, call.command.body, status, "", "", self.now)
        self.perform()

    @property
    def now(self):
        return self.oracle.now

    def pass_time(self, seconds, then_step=True):
        """Without the step, the next input finds deadlines that are past but not yet noticed."""
        self.oracle.now += seconds
        for body in scene.FIELDS.keys() - self.frozen:
            self.publish(body)
        if then_step:
            self._step_to_a_decision()
            self.oracle.check_after_watch()

    def take_owed_decision(self):
        """What was voided is decided again at once, with no help from the timer."""
        if self.oracle.questions.owes_decision:
            settings = self.reactor.settings
            self.reactor.reconfigure(_WITHOUT_TIMER[self.oracle.has_second_file])
            self._step_to_a_decision()
            self.reactor.reconfigure(settings)

    def publish(self, body, age=0):
        node = self.oracle.nodes.get(body)
        if node and node.is_available:
            name, value = scene.FIELDS[body], self.values[body]
            self.oracle.measurements[body] = (value, self.now - age)
            state = "{}" if value is None else json.dumps({name: value})
            self.samples[body] = StateSample(state, f'{{"{name}": {age}}}' if age else "", self.now)

    def _step_to_a_decision(self):
        questions = self.oracle.questions
        questions.has_decided = False
        self.reactor.step(self.now)
        self.perform(after_judging=questions.check_not_starved)

    def _decide_at_once(self, decision, origin, choice=None):
        self.oracle.at_once = decision, as_proposal(decision, choice, origin), origin
        return decision

    def perform(self, after_judging=None, batch=None):
        batch = self.reactor.take_effects(self.now) if batch is None else batch
        self.oracle.judge(batch)
        if after_judging:
            after_judging()
        for effect in batch:
            match effect:
                case effects.AskBrain(question_id):
                    self.questions.append(question_id)
                case effects.Answered([intent_id]):  # no look-up is made while a question is open
                    self.lookups[-1].intent_id = self.lookups[-1].intent_id or intent_id
                case effects.AskHooks():
                    self.hook_requests.append(effect)
                case effects.Ruled(ruling) if ruling.verdict == "awaiting_approval":
                    if ruling.intent.target_body:
                        self.held[ruling.intent.id] = ruling.intent
        for effect in batch:
            if self._has_quick_bodies and isinstance(effect, effects.Dispatch):
                self.report(
                    effect.intent.id, "running" if effect.intent.tool == "drive" else "succeeded"
                )
        for lookup in self.lookups:
            if lookup.has_worked:
                self.oracle.check_worked(lookup.intent_id)


def as_proposal(decision, choice, origin):
    if isinstance(choice, Planned):
        return Proposal(
            Command("", "plan", {}), origin, plan=choice.steps, finishes=choice.finishes
        )
    if decision and decision.action == "call" and decision.target_body:
        name = f"{decision.target_body}.{decision.tool}"
        return Proposal(Command.of(name, decision.parameters), origin)
    return None


def as_decision(choice):
    if isinstance(choice, str):
        return NO_CALL[choice]
    if isinstance(choice, Planned):
        return Decision("plan", plan=Plan(_as_steps(choice.steps), choice.finishes))
    return Decision("call", *choice[0].split("."), choice[1])


def _as_steps(steps):
    return tuple(
        Together(tuple(map(_as_steps, step)))
        if isinstance(step, list)
        else CallStep(*step[0].split("."), step[1])
        for step in steps
    )
