"""A reply runs only in the moment that it was made for, and nothing is asked for nothing."""

import json
import time

import pytest

from test.cli.command import plexa
from test.support.model_server import HANG, WAIT, Held, call
from test.support.space_files import asking
from test.support.waiting import wait_until

NEVER_MS = 600_000  # as an interval: each decision must follow from what happened
NO_GOAL = "goal: ''\n"


def test_a_model_slower_than_the_interval_sends_a_command_once(start_space, cart, model):
    cart.answers["hold"] = "running"
    slow = Held(call("cart.hold"))

    def reply(prompt):
        return WAIT if "succeeded" in prompt else slow if "running" in prompt else call("cart.hold")

    model.default = reply
    space = start_space(asking(model), bodies=["cart"])
    assert slow.asked.wait(30)

    cart.report(cart.calls[0].call_id, "succeeded")
    space.result(tool="hold")
    slow.release()

    wait_until(lambda: len(cart.calls) > 1 or any(i.verdict == "wait" for i in space.intents))
    assert cart.called == [("hold", {})]
    assert model.prompts[-1].count("cart.hold") == 1


def test_a_step_is_not_repeated_on_state_from_before_its_end(start_space, cart):
    def level(_):
        cart.state = {"angle": 1.0}  # its timer publishes that a little later
        return {"status": "succeeded"}

    cart.answers["reset"] = level
    rule = {"when": "goal != '' and state.cart.angle == 0", "tool": "cart.reset"}
    brain = {"provider": "rules", "rules": [rule, {"action": "finish"}]}
    space = start_space(json.dumps({"brain": brain}), bodies=["cart"])
    wait_until(lambda: space.world()["bodies"]["cart"]["state"] == {"angle": 0})

    plexa("do", "Level the cart.")

    assert cart.called == [("reset", {})]


def test_with_no_goal_only_an_urgent_event_calls_the_model(start_space, cart, model):
    model.default = call("cart.hold")
    space = start_space(asking(model, 20) + NO_GOAL, bodies=["cart"])
    cart.emit("squeak", priority="NORMAL")
    for angle in (0.1, 0.2, 0.3):
        cart.state = {"angle": angle}
        wait_until(lambda: space.world()["bodies"]["cart"]["state"] == cart.state)
    assert (model.prompts, cart.calls) == ([], [])

    for count, priority in enumerate(["HIGH", "CRITICAL"], 1):
        cart.emit("bump", priority=priority)
        wait_until(lambda count=count: len(space.results) == count)
        skipped = space.stats()["decisions"]["skipped_no_goal"]
        wait_until(lambda n=skipped: space.stats()["decisions"]["skipped_no_goal"] > n + 3)
        assert len(model.prompts) == count
    space.process.wait_for_output("no goal and no task")
    assert space.process.output.count("no goal and no task") == 1


def test_rules_decide_with_no_goal(start_space, cart):
    space = start_space("brain: {provider: rules, rules: [{tool: cart.hold}]}", bodies=["cart"])

    assert space.result(tool="hold").status == "succeeded"


@pytest.fixture(params=["rules", "model"])
def reacting(request, model):
    """A brain that answers a body's alarm by holding that body."""
    names = ("left", "right")
    model.default = lambda prompt: next(
        (call(f"{name}.hold") for name in names if f"{name}: alarm" in prompt), WAIT
    )
    rules = [{"when": f"events.{name}.alarm > 0", "tool": f"{name}.hold"} for name in names]
    ruled = f"brain: {{provider: rules, rules: {rules}}}\nbrain_interval_ms: {NEVER_MS}\n"
    return ruled if request.param == "rules" else asking(model, NEVER_MS)


def test_alarms_from_two_bodies_at_once_are_each_acted_on(start_space, make_body, reacting):
    left, right = make_body("left"), make_body("right")
    space = start_space(reacting, bodies=["left", "right"])
    space.estop()  # so that one decision sees both
    left.emit("alarm")
    right.emit("alarm")
    wait_until(lambda: space.stats()["events"]["pending"] == 2)

    space.resume()

    wait_until(lambda: len(space.results) == 2, what="both reactions")
    assert space.stats()["events"]["pending"] == 0
    assert left.called == right.called == [("hold", {})]


def test_an_alarm_outlasts_its_busy_body(start_space, make_body, reacting):
    left = make_body("left")
    left.answers["reset"] = "running"
    space = start_space(reacting, bodies=["left"])
    running = space.submit("left.reset").id
    left.emit("alarm")
    wait_until(lambda: any(i.reason == "body_busy" or "busy" in i.rationale for i in space.intents))

    left.report(running, "succeeded")

    space.result(tool="hold")
    assert space.stats()["events"]["pending"] == 0
    assert left.called == [("reset", {}), ("hold", {})]


@pytest.mark.parametrize("server", ["is slow", "hangs"])
def test_the_fallback_answers_for_a_model_that_is_too_late(start_space, cart, model, server):
    def slowly(_):
        time.sleep(1)
        return call("cart.reset")

    model.default = slowly if server == "is slow" else HANG
    fallback = "{provider: rules, rules: [{tool: cart.hold}]}"
    file = asking(model, NEVER_MS, fallback=fallback, timeout_s=600) + "max_decision_age_s: 0.5"
    space = start_space(file, bodies=["cart"])

    space.result(tool="hold")

    assert cart.called == [("hold", {})]
    space.process.wait_for_output("takes longer than a reply may (0.5 s)")
