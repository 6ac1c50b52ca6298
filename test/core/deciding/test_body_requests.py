"""A body's own decisions, on a fake clock."""

import pytest

from plexa_ros.core.body_wish import ANSWER_WITHIN_S, BodyWish
from plexa_ros.core.deciding.body_requests import MAX_BURST, MAX_REQUESTS_PER_S
from plexa_ros.core.effects import AskBrain, QuestionSettled, Ruled
from plexa_ros.core.errors import Rejection
from plexa_ros.core.intents import Decision
from test.core.deciding.test_deciding import PICK, Rig


class BodyRig(Rig):
    def __init__(self, **settings):
        super().__init__(("arm", "crane"), **{"goal": ""} | settings)
        self.wait(0.5)

    def wish(self, kind, body="arm", **fields):
        answer = self.reactor.body_requested(BodyWish(kind, body, **fields), self.now)
        self.wait()
        return answer

    def ask(self, body="arm"):
        return self.wish("request_decision", body, text="Which one?", data_json='{"seen": 2}')

    def answers(self):
        return [settled.answer for settled in self.all(QuestionSettled)]


def test_a_proposal_is_a_call_of_the_body_itself_with_the_source_body():
    rig = BodyRig()
    ruling = rig.wish("propose_call", tool="pick", text="It is slipping.")

    assert (ruling.intent.name, ruling.intent.source) == ("arm.pick", "body")
    assert rig.tools_called() == ["pick"]
    assert rig.wish("propose_call", tool="crane.pick").reason == "unknown_tool"


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({"allowed_tools": ["*.drop"]}, "tool_not_allowed"),
        ({"safety": [{"require": "state.arm.is_clear"}]}, "safety_blocked"),
        ({"approval": [{"tool": "arm.pick"}]}, "awaiting_approval"),
        ({"dry_run": True}, "dry_run"),
    ],
)
def test_a_proposal_meets_the_whole_gate(settings, verdict):
    rig = BodyRig(**settings)
    ruling = rig.wish("propose_call", tool="pick")

    assert verdict in (ruling.verdict, ruling.reason)
    assert not rig.tools_called()


@pytest.mark.parametrize(
    ("wish", "reason"),
    [
        (BodyWish("propose_call", "ghost", tool="pick"), "unknown_body"),
        (BodyWish("propose_call", "arm", tool="pick", data_json="[1"), "invalid_parameters"),
        (
            BodyWish("request_decision", "arm", data_json=f'{{"a": "{"x" * 5000}"}}'),
            "invalid_parameters",
        ),
        (BodyWish("dance", "arm"), "invalid_intent"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(wish, reason):
    assert BodyRig().reactor.body_requested(wish, 1).reason == reason


def test_a_flood_of_requests_stays_out_of_the_journal_and_spares_other_bodies():
    rig = BodyRig(dry_run=True)
    reasons = [rig.wish("propose_call", tool="pick").reason for _ in range(500)]

    assert reasons.count("rate_limited") == 500 - MAX_REQUESTS_PER_S
    assert len(rig.all(Ruled)) == MAX_REQUESTS_PER_S
    assert rig.wish("propose_call", "crane", tool="pick").verdict == "dry_run"


def test_a_question_reaches_the_model_at_once_and_the_body_hears_the_decision():
    rig = BodyRig()
    request_id = rig.ask()
    assert "Which one?" in rig.all(AskBrain)[0].question.prompt.user
    assert rig.ask().reason == "rate_limited"

    rig.reply(PICK)

    [settled] = rig.all(QuestionSettled)
    assert (settled.request_id, settled.answer.verdict) == (request_id, "dispatched")
    assert [each.ruling.intent.source for each in rig.all(Ruled)] == ["body", "body", "brain"]


def test_two_bodies_that_ask_together_each_get_their_own_decision():
    rig = BodyRig()
    rig.ask("arm")
    rig.ask("crane")
    rig.reply(PICK)
    rig.reply(Decision("call", "crane", "drop"))

    assert [answer.intent.name for answer in rig.answers()] == ["arm.pick", "crane.drop"]


def test_bodies_that_never_stop_asking_cost_one_model_call_an_interval():
    rig, answered = BodyRig(dry_run=True), 0
    for turn in range(600):
        rig.ask("arm")
        rig.ask("crane")
        while answered < len(rig.all(AskBrain)):
            answered += 1
            rig.reply(Decision("call", ("arm", "crane")[turn % 2], "pick"))
        rig.wait(0.1)

    assert 30 <= answered <= 30 + MAX_BURST


def test_questions_that_need_no_model_are_not_rationed():
    rules = [{"when": "known(events.arm.decision_needed)", "tool": "arm.pick"}]
    rig = BodyRig(rules=rules, dry_run=True)
    for asked in range(1, 20):
        rig.ask()
        assert [answer.intent.name for answer in rig.answers()] == ["arm.pick"] * asked
        rig.wait(0.06)


def test_a_stop_ends_a_question_and_nothing_is_decided_for_it_after_the_resume():
    rig = BodyRig()
    rig.ask()
    rig.reactor.stop("emergency stop", rig.now)
    assert rig.ask().reason == "stopped"
    rig.reactor.resume()
    rig.wait(10)

    assert [answer.reason for answer in rig.answers()] == ["stopped"]
    assert len(rig.all(AskBrain)) == 1


def test_a_question_that_gets_no_readable_reply_ends_in_time():
    rig = BodyRig()
    rig.ask()
    while not rig.answers() and rig.now < ANSWER_WITHIN_S + 5:
        rig.reply(Rejection("invalid_intent", "it is not JSON"))
        rig.wait(2)

    assert [answer.reason for answer in rig.answers()] == ["stale"]


def test_a_body_reports_only_on_its_own_decisions_and_the_brain_hears_of_a_bad_one():
    rig = BodyRig()
    rig.ask()
    rig.reply(Decision("wait"))
    decided = rig.answers()[0].intent.id

    assert rig.wish("report_bad", "crane", id=decided).reason == "invalid_intent"
    assert rig.wish("report_good", id=decided).verdict == "wait"
    assert rig.wish("report_bad", id=decided, text="It fell.").verdict == "wait"
    rig.ask()
    assert "It fell." in rig.all(AskBrain)[-1].question.prompt.user
