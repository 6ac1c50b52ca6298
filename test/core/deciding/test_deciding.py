"""When a decision starts, and what the operator is told, on a fake clock."""

import json
from collections import Counter

import pytest

from plexa_ros.brains.rules import RulesBrain
from plexa_ros.core.deciding.inbox import EventSample
from plexa_ros.core.effects import AskBrain, Dispatch, Notice, TaskEnded
from plexa_ros.core.events import Priority
from plexa_ros.core.intents import Decision
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import Answer
from plexa_ros.core.state import StateSample
from plexa_ros.core.world import KnownBody

PICK = Decision("call", "arm", "pick")


class Rig:
    def __init__(self, bodies=("arm",), rules=None, **settings):
        self.now, self.effects, self._samples = 0, [], {}
        self.reactor = Reactor(
            Settings(**{"goal": "Work."} | settings),
            self,
            id_prefix="id",
            now=0,
            instant_brain=rules and RulesBrain(rules).decide,
        )
        for body in bodies:
            self.reactor.body_found(body, KnownBody("1", "", '{"pick": {}, "drop": {}}', True), 0)

    def newest_state(self, body):
        return self._samples.pop(body, None)

    def doubt(self, body):
        return ""

    def sense(self, ages=None, after_call="", **values):
        texts = json.dumps(values), json.dumps(ages or {})
        self._samples["arm"] = StateSample(*texts, self.now, after_call)

    def all(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    def wait(self, seconds=0):
        """Steps as the host does: whenever the reactor is due."""
        until = self.now + seconds
        while True:
            self.effects += self.reactor.take_effects(self.now)
            if self.reactor.due > until:
                break
            self.now = max(self.now, self.reactor.due)
            self.reactor.step(self.now)
        self.now = until

    def reply(self, decision):
        self.reactor.brain_answered(self.all(AskBrain)[-1].question_id, Answer(decision), self.now)
        self.wait()

    def end_call(self):
        self.reactor.call_reported(
            self.all(Dispatch)[-1].intent.id, "", "succeeded", "", "", self.now
        )
        self.wait()

    def alarm(self, body="arm", kind="alarm", priority=Priority.CRITICAL):
        self.reactor.event(EventSample(body, kind, priority), self.now)

    def tools_called(self):
        return [call.intent.tool for call in self.all(Dispatch)]

    def verdicts(self):
        return +Counter(self.reactor.view.stats()["intents"]["by_verdict"])

    def told(self, kind):
        return [notice.text for notice in self.all(Notice) if notice.kind == kind]


def test_a_slow_model_is_not_asked_about_a_call_that_ends_within_the_interval():
    rig = Rig()
    rig.wait(5)
    rig.reply(PICK)
    rig.wait(1.5)
    assert len(rig.all(AskBrain)) == 1

    rig.end_call()

    assert rig.all(AskBrain)[1].question.prompt.user.endswith("arm.pick() succeeded")


def test_a_call_that_outlasts_the_interval_does_not_hold_the_model_back():
    rig = Rig()
    rig.wait(5)
    rig.reply(PICK)

    rig.wait(2)

    assert "Still running" in rig.all(AskBrain)[1].question.prompt.user


def test_the_operator_is_told_when_their_calls_void_every_reply():
    rig = Rig()
    rig.wait()
    for _ in range(6):
        assert not rig.told("replies_void")
        asked = len(rig.all(AskBrain))
        rig.reactor.submit("operator", "arm", "drop", "", "", rig.now)
        rig.wait()
        rig.end_call()
        if len(rig.all(AskBrain)) == asked:
            rig.reply(PICK)

    assert "6 replies in a row were void" in rig.told("replies_void")[0]
    assert {call.intent.tool for call in rig.all(Dispatch)} == {"drop"}


def picking(success_when=""):
    """Its call is running, 0.05 s after the last state."""
    rig = Rig(rules=[{"when": "not state.arm.holding", "tool": "arm.pick"}])
    rig.sense(holding=False)
    rig.reactor.start_task("task", "Pick.", (0, 0), success_when, 0)
    rig.wait(0.05)
    return rig


def test_the_next_step_waits_for_state_from_after_the_call():
    rig = picking()
    rig.end_call()
    rig.wait(0.1)
    rig.sense(holding=False, ages={"holding": 0.15})  # a newer message, with the old measurement
    rig.wait(0.1)
    rig.sense(holding=True, battery=50, ages={"battery": 0.9})

    rig.wait(0.01)

    assert rig.verdicts() == {"dispatched": 1, "wait": 1}


def test_the_wait_for_state_is_short_and_a_critical_event_ends_it():
    silent, alarmed = picking(), picking()
    for rig in (silent, alarmed):
        rig.end_call()
    alarmed.alarm()

    silent.wait(0.51)
    alarmed.wait()

    assert [len(rig.all(Dispatch)) for rig in (silent, alarmed)] == [2, 2]


def test_an_event_that_waited_for_its_body_also_waits_for_newer_state():
    rule = {"when": "events.arm.part > 0 and not state.arm.holding", "tool": "arm.pick"}
    rig = Rig(rules=[rule], brain_interval_ms=100)
    rig.sense(holding=False)
    rig.reactor.submit("operator", "arm", "drop", "", "", rig.now)
    rig.alarm(kind="part", priority=Priority.HIGH)
    rig.wait(0.05)

    rig.end_call()
    rig.wait(0.2)
    assert rig.tools_called() == ["drop"]

    rig.sense(holding=False)
    rig.wait(0.01)
    assert rig.tools_called() == ["drop", "pick"]


def awaiting_approval(*more_rules):
    """An event has asked for arm.pick, and the last rule would call arm.drop at every decision."""
    rules = [*more_rules, {"when": "events.arm.part > 0", "tool": "arm.pick"}, {"tool": "arm.drop"}]
    rig = Rig(rules=rules, approval=[{"tool": "arm.pick", "timeout_s": 60}])
    rig.alarm(kind="part", priority=Priority.HIGH)
    rig.wait()
    return rig


def test_the_brain_does_not_void_its_own_request_while_a_person_decides():
    rig = awaiting_approval()
    [request] = rig.reactor.view.approvals

    rig.wait(50)
    rig.reactor.operator_answered(request.finding.intent.id, True, None, rig.now)
    rig.wait()

    assert rig.tools_called() == ["pick"]


def test_a_reaction_to_a_critical_event_does_not_wait_for_another_calls_approval():
    rig = awaiting_approval({"when": "events.arm.alarm > 0", "tool": "arm.drop"})

    rig.alarm()
    rig.wait()

    assert rig.tools_called() == ["drop"]


def test_an_event_outlasts_requests_that_other_calls_keep_voiding():
    rig = awaiting_approval()

    for _ in range(5):
        rig.reactor.submit("operator", "arm", "drop", "", "", rig.now)
        rig.wait()
        rig.end_call()

    assert [each.finding.intent.tool for each in rig.reactor.view.approvals] == ["pick"]
    assert not rig.told("event_unanswered")


def test_calls_that_keep_ending_do_not_postpone_a_decision_for_ever():
    rig = Rig(rules=[{"action": "wait"}])
    rig.wait()
    for _ in range(26):
        rig.sense(holding=False, ages={"holding": 0.2})
        rig.reactor.submit("operator", "arm", "drop", "", "", rig.now)
        rig.wait()
        rig.end_call()
        rig.wait(0.1)

    assert rig.verdicts()["wait"] == 2


def test_a_task_does_not_succeed_on_state_from_before_its_call_ended():
    rig = picking("state.arm.holding")
    rig.sense(holding=True)
    rig.wait(0.01)
    rig.end_call()  # the object slipped in its last moment

    rig.wait(0.3)

    assert not rig.all(TaskEnded)


@pytest.mark.parametrize(
    ("after_call", "ages", "waits"),
    [("id-1", {}, False), ("id-1", {"holding": 0}, True), ("id-0", {}, True), ("", {}, True)],
)
def test_state_that_names_the_call_is_not_waited_for_unless_measured(after_call, ages, waits):
    rig = picking("state.arm.holding")
    rig.sense(ages, after_call, holding=True)
    rig.wait(0.01)
    rig.end_call()

    rig.wait(0.3)

    assert bool(rig.all(TaskEnded)) != waits


def test_alarms_from_many_bodies_are_answered_without_a_pause():
    bodies = [f"arm_{number}" for number in range(50)]
    rig = Rig(bodies, [{"when": f"events.{b}.alarm > 0", "tool": f"{b}.drop"} for b in bodies])
    for body in bodies:
        rig.alarm(body)

    rig.wait()

    assert [call.intent.target_body for call in rig.all(Dispatch)] == bodies


def test_a_blocked_reaction_is_given_up_aloud_and_the_next_rule_has_its_turn():
    rules = [
        {"when": "events.arm.fire > 0", "tool": "arm.drop"},
        {"when": "events.arm.alarm > 0", "tool": "arm.pick"},
    ]
    rig = Rig(rules=rules, safety=[{"tool": "arm.drop", "require": "goal == 'Never.'"}])
    rig.alarm(kind="fire")
    rig.alarm()

    rig.wait(1)

    assert [call.intent.tool for call in rig.all(Dispatch)] == ["pick"]
    assert rig.told("event_unanswered") == [
        "the CRITICAL event arm.fire is dropped: its reaction was rejected 3 times"
    ]


def test_fallback_rules_answer_an_event_that_the_prompt_had_no_room_for():
    rig = Rig(token_budget=100)
    for number in range(20):
        rig.alarm(kind=f"alarm_{number}")
    rig.wait()
    question = rig.all(AskBrain)[0].question
    assert "alarm_19" not in question.prompt.user

    rules = RulesBrain([{"when": "events.arm.alarm_19 > 0", "tool": "arm.drop"}])
    rig.reply(rules.decide(question.situation))

    assert (len(rig.all(Dispatch)), rig.reactor.view.pending_events) == (1, ())
