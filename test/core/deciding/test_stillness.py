"""Slow replies, and a model that waits for nothing."""

import math
from random import Random

import pytest

from plexa_ros.core.effects import AskBrain, Ruled, TaskEnded
from plexa_ros.core.events import Priority
from plexa_ros.core.intents import Decision
from test.core.deciding.test_deciding import PICK, Rig


def at_rest(random, t):
    return {
        "pose": {"x": 3 + random.gauss(0, 0.002), "yaw": 0.0001 * t},
        "front_m": 2 + random.gauss(0, 0.03),
        "ranges": [4 + random.gauss(0, 0.03) for _ in range(40)] + [None],
        "battery": 87.3 - 0.004 * t,
        "latitude": 48.1 + random.gauss(0, 1e-6),
        "gap": math.nan,
        "holding": "",
        "seen": 3,
    }


def live(rig, seconds, change=lambda state, t: None):
    random = Random(rig.now)
    for _ in range(round(seconds * 10)):
        state = at_rest(random, rig.now)
        change(state, rig.now)
        rig.sense(**state)
        rig.wait(0.1)


def verdict(rig):
    ruling = rig.all(Ruled)[-1].ruling
    return ruling.detail or ruling.verdict


@pytest.mark.parametrize("seconds", [10, 30])
def test_a_slow_reply_runs_on_a_robot_at_rest_with_noisy_sensors(seconds):
    rig = Rig()
    live(rig, seconds)
    rig.reply(PICK)
    assert rig.tools_called() == ["pick"]


CHANGES = {
    "pose.x": lambda s, t: s["pose"].update(x=s["pose"]["x"] + 0.01 * t),
    "pose.y": lambda s, t: s["pose"].update(y=5000 + 0.5 * t),
    "front_m": lambda s, t: s.update(front_m=s["front_m"] - 0.5 * (t > 1)),
    "ranges.least": lambda s, t: s["ranges"].append(1.0 if t > 11 else 4.0),
    "latitude": lambda s, t: s.update(latitude=s["latitude"] + 1e-5 * t),
    "holding": lambda s, t: s.update(holding="cup" * (t > 11)),
    "seen": lambda s, t: s.update(seen=3 + (t > 5)),
    "gap": lambda s, t: t > 5 and s.pop("gap"),
}


@pytest.mark.parametrize("field", CHANGES)
def test_a_slow_reply_is_void_after_a_change_that_is_named(field):
    rig = Rig()
    live(rig, 12, CHANGES[field])
    rig.reply(PICK)
    assert f"meanwhile arm.{field} changed" in verdict(rig)
    assert not rig.tools_called()


@pytest.mark.parametrize(
    ("happens", "cause"),
    [
        (lambda rig: rig.wait(2), "went stale"),
        (lambda rig: rig.alarm(priority=Priority.NORMAL), "the event arm.alarm came"),
        (lambda rig: rig.reactor.submit("operator", "leg", "drop", "", "", 12), "was running"),
        (lambda rig: rig.reactor.body_lost("leg", "silent", 12), "a body came, left or changed"),
        (lambda rig: live(rig, 110), "max_decision_age_at_rest_s is 120"),
    ],
)
def test_a_slow_reply_is_void_if_anything_else_has_happened(happens, cause):
    rig = Rig(("arm", "leg"))
    live(rig, 12)
    happens(rig)
    rig.reply(PICK)
    assert cause in verdict(rig)
    assert "pick" not in rig.tools_called()


def test_a_limit_that_the_user_chose_holds_at_rest_too():
    rig = Rig(max_decision_age_s=8)
    live(rig, 9)
    rig.reply(PICK)
    assert "max_decision_age_s is 8:" in verdict(rig)


def wait_at_each_question(rig, seconds, think_s, change=lambda state, t: None):
    rig.reactor.start_task("task", "Fetch it.", (0, 0), "", 0)
    while rig.now < seconds and not rig.all(TaskEnded):
        live(rig, think_s, change)
        rig.reply(Decision("wait"))


@pytest.mark.parametrize("think_s", [0.1, 5])
def test_a_model_that_waits_for_nothing_is_told_and_then_its_task_fails(think_s):
    rig = Rig()
    wait_at_each_question(rig, 30, think_s)

    [ended] = rig.all(TaskEnded)
    assert not ended.succeeded
    assert "nothing is running" in ended.summary
    assert "waiting does not help" in rig.all(AskBrain)[-2].question.prompt.user


def test_a_model_may_wait_while_the_robot_moves():
    rig = Rig()
    wait_at_each_question(rig, 30, 0.1, CHANGES["latitude"])
    assert not rig.all(TaskEnded)
