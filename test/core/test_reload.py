"""What a reload does to routines, tasks and limits. The state machine tries the interleavings."""

from plexa_ros.core.effects import Dispatch, StopCall, TaskEnded
from test.core.deciding.test_dialogue import ASK, Talk
from test.core.plans.test_routines import RoutineRig, loaded

PICK = "{steps: [{tool: arm.pick}]}"


def reload(rig, settings):
    ended = rig.reactor.reload(settings, "news", rig.now)
    rig.wait()
    return ended


def succeed(rig):
    intent = rig.all(Dispatch)[-1].intent
    rig.reactor.call_reported(intent.id, intent.target_body, "succeeded", "", "", rig.now)
    rig.wait()


def test_a_body_that_a_routine_has_left_moving_is_stopped():
    routine = "{steps: [{tool: arm.lift, parameters: {m: 1}}, {wait_s: 5}, {tool: arm.home}]}"
    rig = RoutineRig(routine)
    rig.call()
    succeed(rig)

    assert reload(rig, loaded(routine)) == [
        "cancelled: id-1 routine.job()",
        "told to stop: arm: the space file was reloaded",
    ]
    assert rig.ending() == ("cancelled", "the space file was reloaded; not run: arm.home()")


def test_a_running_routine_may_leave_the_file_while_a_rule_covers_it():
    rule = "safety: [{tool: '*', require: goal != 'x', during: true}]"
    rig = RoutineRig(PICK, rule)
    rig.call()
    without = loaded(PICK, rule).model_copy()
    without._routines = {}

    reload(rig, without)

    assert [stop.call_id for stop in rig.all(StopCall)] == ["id-1.1"]
    assert rig.call().reason == "unknown_body"


def test_a_new_or_rewritten_rate_limit_counts_the_calls_from_before():
    rig = RoutineRig(PICK)
    for _ in range(2):
        rig.call("arm.beep")
        succeed(rig)

    for tool in ("arm.beep", "arm.*"):
        reload(rig, loaded(PICK, f"safety: [{{tool: {tool}, rate_limit: {{calls: 2, per_s: 9}}}}]"))
        assert rig.call("arm.beep").reason == "rate_limited"
    assert rig.call("crane.beep").verdict == "dispatched"


def test_a_task_and_its_question_outlast_a_reload():
    talk = Talk().start(ASK)

    assert reload(talk, loaded(PICK)) == []
    talk.answer("The red one.")
    assert talk.seen.is_task and "routine" in talk.seen.catalog.bodies


def test_a_task_ends_if_its_place_has_left_the_file():
    talk = Talk(file=loaded(PICK, "places: {dock: {x: 0, y: 0}}"))
    talk.reactor.start_task("t", "Dock.", (0, 0), "distance(state.arm.at, places.dock) < 1", 0)

    reload(talk, loaded(PICK))

    assert "there is no place 'dock'" in talk.all(TaskEnded)[0].summary
