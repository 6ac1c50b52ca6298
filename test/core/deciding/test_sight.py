"""Which pictures a model gets, on a fake clock."""

import json
from base64 import b64encode
from io import BytesIO

import pytest
from PIL import Image

from plexa_ros.core.deciding.sight import KEPT_S, MAX_PICTURES, WAIT_FOR_CAMERAS_S
from plexa_ros.core.effects import AskBrain, Dispatch, Notice, Ruled, StopCall, TaskEnded
from plexa_ros.core.intents import Decision, Result
from plexa_ros.core.plans.steps import CallStep, Plan
from plexa_ros.core.world import KnownBody
from test.core.deciding.test_deciding import PICK, Rig
from test.core.plans.test_routines import RoutineRig

LOOK, WAIT = Decision("call", "eye", "look"), Decision("wait")


def jpeg(colour, size=(64, 48)):
    Image.new("RGB", size, colour).save(file := BytesIO(), "JPEG")
    return file.getvalue()


RED, BLUE = jpeg("red"), jpeg("blue")


def report_look(rig, picture, status="succeeded", message=""):
    *_, look = (call.intent for call in rig.all(Dispatch) if call.intent.tool == "look")
    result = json.dumps({"jpeg": b64encode(picture).decode()})
    rig.reactor.call_reported(look.id, "eye", status, result, message, rig.now)
    rig.wait(0.01)


class SeeingRig(Rig):
    def __init__(self, always=False, cameras=("front",), **settings):
        super().__init__(**settings)
        look = {"concurrent": True, "cameras": {name: {"always": always} for name in cameras}}
        if len(cameras) > 1:
            look["parameters"] = {"camera": {"type": "string"}}
        self.reactor.body_found("eye", KnownBody("1", "", json.dumps({"look": look}), True), 0)
        self.wait()

    @property
    def questions(self):
        return [each.question for each in self.all(AskBrain)]

    @property
    def seen(self):
        return [picture.jpeg for picture in self.questions[-1].prompt.pictures]

    @property
    def looks(self):
        return [call.intent for call in self.all(Dispatch) if call.intent.tool == "look"]

    def answer_look(self, picture=RED, status="succeeded", message=""):
        report_look(self, picture, status, message)

    def submit(self, body, tool):
        ruling = self.reactor.submit("operator", body, tool, "", "", self.now)
        self.wait()
        return ruling

    def next_question(self):
        count = len(self.questions)
        for _ in range(600):
            self.wait(0.1)
            if len(self.questions) > count:
                return self.questions[-1]
        raise AssertionError("the brain was not asked")


def on_a_task(**options):
    rig = SeeingRig(goal="", **options)
    rig.reactor.start_task("task", "Check the stove.", (0, 0), "", rig.now)
    rig.wait()
    return rig


def test_a_look_brings_its_picture_to_the_next_prompt_and_to_nothing_else():
    rig = on_a_task()
    rig.reply(LOOK)
    rig.answer_look()

    assert rig.seen == [RED]
    assert rig.all(Result)[0].value == {"camera": "eye.front", "width": 64, "height": 48}
    assert rig.reactor.view.picture(rig.looks[0].id).jpeg == RED


@pytest.mark.parametrize("is_under_way", [False, True])
def test_a_picture_is_not_shown_once_any_body_has_moved(is_under_way):
    rig = SeeingRig()
    rig.reply(LOOK)
    if not is_under_way:
        rig.answer_look()
    rig.submit("arm", "pick")
    rig.end_call()
    if is_under_way:
        rig.answer_look()

    assert "has moved" in rig.next_question().prompt.user
    assert rig.seen == []


def test_while_a_call_runs_a_picture_is_good_for_only_a_moment():
    rig = SeeingRig()
    rig.submit("arm", "pick")
    rig.reply(LOOK)
    rig.answer_look()
    assert rig.reactor.view.situation(rig.now).pictures
    assert not rig.reactor.view.situation(rig.now + 1.5).pictures


def test_a_picture_ends_with_age_or_once_the_brain_has_dealt_with_it():
    rig = SeeingRig()
    rig.reply(LOOK)
    rig.answer_look()
    assert not rig.reactor.view.situation(rig.now + KEPT_S + 1).pictures
    assert rig.next_question().prompt.pictures
    rig.reply(WAIT)
    assert not rig.next_question().prompt.pictures


def test_a_picture_that_comes_while_the_brain_decides_outlasts_that_decision():
    rig = SeeingRig()
    rig.reply(LOOK)
    rig.next_question()
    rig.answer_look()
    rig.reply(WAIT)
    assert rig.next_question().prompt.pictures


def test_the_pictures_of_several_cameras_are_shown_together_up_to_a_limit():
    rig = on_a_task(cameras="abcde")
    for name in "abcde":
        rig.reply(Decision("call", "eye", "look", {"camera": name}))
        rig.answer_look()

    assert len(rig.seen) == MAX_PICTURES
    assert rig.questions[-1].situation.missing_pictures.keys() == {"eye.a"}


def test_a_look_that_fails_does_not_leave_the_older_picture_as_its_answer():
    rig = on_a_task()
    for status in "succeeded", "failed":
        rig.reply(LOOK)
        rig.answer_look(status=status, message="the camera is stale")

    assert rig.seen == []
    assert rig.all(Result)[-1].value is None


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (RED[:-50], "not a whole JPEG"),
        (b"GIF89a", "not a whole"),
        (jpeg("red", (1281, 8)), "1281x8"),
    ],
    ids=["cut off", "another format", "too large"],
)
def test_a_plain_nodes_bad_picture_fails_the_look(picture, cause):
    rig = on_a_task()
    rig.reply(LOOK)
    rig.answer_look(picture)

    assert (rig.all(Result)[0].status, rig.seen) == ("failed", [])
    assert cause in rig.all(Result)[0].message


def test_a_tool_that_lists_no_camera_gives_no_picture():
    rig = on_a_task()
    rig.reply(PICK)
    result = json.dumps({"jpeg": b64encode(RED).decode()})
    rig.reactor.call_reported(rig.all(Dispatch)[0].intent.id, "", "succeeded", result, "", 0)
    assert not rig.next_question().prompt.pictures


def test_a_plain_nodes_look_is_refused_for_a_camera_that_it_does_not_list():
    rig = on_a_task(cameras=("front", "rear"))
    rig.reply(Decision("call", "eye", "look", {"camera": "bedroom"}))

    assert not rig.looks
    assert rig.all(Ruled)[-1].ruling.reason == "invalid_parameters"


def test_an_operators_look_reaches_no_model_and_voids_no_reply():
    rig = SeeingRig()
    rig.submit("eye", "look")
    rig.answer_look()
    rig.reply(LOOK)

    assert len(rig.looks) == 2
    assert rig.reactor.view.picture(rig.looks[0].id).jpeg == RED
    situation = rig.reactor.view.situation(rig.now)
    assert not (situation.pictures or situation.history)


def test_a_plan_that_looks_cannot_finish_before_the_brain_has_seen_the_picture():
    rig = on_a_task()
    steps = CallStep("arm", "pick"), CallStep("eye", "look")
    rig.reply(Decision("plan", plan=Plan(steps, finishes=True, answer="It is off.")))
    rig.end_call()
    rig.answer_look()

    assert (rig.seen, rig.all(TaskEnded)) == ([RED], [])


def test_the_end_of_a_routine_does_not_discard_the_picture_of_its_last_step():
    rig = RoutineRig("{steps: [{tool: arm.pick}, {tool: eye.look}]}")
    tools = json.dumps({"look": {"cameras": {"front": {}}}})
    rig.reactor.body_found("eye", KnownBody("1", "", tools, True), 0)
    rig.reactor.start_task("task", "Check the stove.", (0, 0), "", 0)
    rig.wait()
    rig.reply(Decision("call", "routine", "job"))
    rig.end("arm")
    report_look(rig, RED)

    assert rig.ending() == ("succeeded", "")
    assert [each.jpeg for each in rig.all(AskBrain)[-1].question.prompt.pictures] == [RED]


def test_a_rule_that_fails_after_a_look_stops_no_body():
    rig = SeeingRig(safety=[{"tool": "eye.*", "require": "state.arm.safe", "during": True}])
    rig.sense(safe=True)
    rig.reply(LOOK)
    rig.answer_look()
    rig.sense(safe=False)
    rig.wait(1)

    assert rig.looks and not rig.all(StopCall)


def test_an_always_camera_looks_before_each_question_and_only_the_same_picture_is_skipped():
    rig = SeeingRig(always=True)
    for picture, count in (RED, 1), (RED, 1), (BLUE, 2):
        rig.answer_look(picture)
        assert (len(rig.questions), rig.seen) == (count, [picture])
        rig.reply(WAIT)
        rig.wait(2)

    assert not rig.questions[-1].situation.history


def test_a_task_may_wait_for_what_only_an_always_camera_shows():
    rig = on_a_task(always=True)
    for shade in range(5):
        rig.answer_look(jpeg((50 * shade, 0, 0)))
        rig.reply(WAIT)
        rig.wait(2)

    assert [each.ruling.detail for each in rig.all(Ruled) if each.ruling.reason] == []


def test_an_always_camera_looks_again_after_a_move_and_takes_no_step_of_a_task():
    rig = on_a_task(always=True)
    rig.answer_look(RED)
    rig.reply(PICK)
    rig.wait(5)
    assert len(rig.looks) == 1
    rig.end_call()
    rig.answer_look(BLUE)

    before, after = (question.situation.remainder.steps for question in rig.questions)
    assert (rig.seen, before - after) == ([BLUE], 1)


@pytest.mark.parametrize(
    "settings",
    [
        {"goal": ""},
        {"rules": [{"action": "wait"}]},
        {"allowed_tools": ["arm.*"]},
        {"dry_run": True},
    ],
    ids=str,
)
def test_an_always_camera_does_not_look_for_no_model_or_against_the_settings(settings):
    rig = SeeingRig(always=True, **settings)
    rig.wait(10)
    assert rig.looks == []


def test_a_rule_blocks_an_always_camera_and_the_brain_is_told():
    rule = {"name": "privacy", "tool": "eye.look", "require": "state.arm.outdoors"}
    rig = SeeingRig(always=True, safety=[rule])

    assert (rig.looks, rig.seen) == ([], [])
    assert "privacy" in rig.questions[0].prompt.user
    assert [notice for notice in rig.all(Notice) if notice.kind == "no_picture"]


def test_an_always_camera_asks_for_one_approval_and_the_brain_goes_on_meanwhile():
    rig = SeeingRig(always=True, approval=[{"tool": "eye.look"}])
    rig.reply(WAIT)
    rig.wait(7)
    (held,) = (each.ruling for each in rig.all(Ruled) if each.ruling.intent.source == "camera")
    rig.reactor.operator_answered(held.intent.id, True, None, rig.now)
    rig.wait()
    rig.answer_look()

    assert rig.next_question().prompt.pictures


def test_a_slow_camera_holds_up_one_question_and_a_failed_one_no_more():
    rig = SeeingRig(always=True)
    rig.wait(WAIT_FOR_CAMERAS_S - 0.1)
    assert not rig.questions
    assert not rig.next_question().situation.running
    rig.answer_look(status="failed", message="the camera is stale")
    rig.reply(PICK)
    assert rig.tools_called()[-1] == "pick"
    rig.end_call()

    began = rig.now
    assert "the camera is stale" in rig.next_question().prompt.user
    assert rig.now - began < 2.2


def test_a_critical_event_does_not_wait_for_a_camera():
    rig = SeeingRig(always=True)
    rig.alarm()
    rig.wait()
    assert rig.questions
