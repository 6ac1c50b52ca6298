"""The gate, through the ROS interface."""

import json

import pytest

from plexa_ros.ros import names
from plexa_ros.srv import Stop
from test.support.model_server import Held, call
from test.support.plain_body import CART_TOOLS, slowly
from test.support.space_files import IDLE, asking
from test.support.waiting import wait_until

UPRIGHT = "safety: [{name: upright, tool: cart.push, require: abs(state.cart.angle) < 0.5}]\n"
ASK_FIRST = "approval: [{tool: cart.push}]\n"
JOINTS = {
    "type": "object",
    "properties": {
        "joints": {"type": "array", "items": {"type": "number", "minimum": -1}, "maxItems": 2},
        "gear": {"type": "integer", "enum": [1, 2]},
    },
}


def set_angle(space, cart, angle):
    cart.state = {"angle": angle}
    wait_until(lambda: space.world()["bodies"]["cart"]["state"] == cart.state)


def test_each_rejection_has_its_reason_on_the_topic_and_in_the_stats(start_space, make_body):
    cart = make_body(tools=CART_TOOLS | {"pose": {"parameters": JOINTS}})
    space = start_space(IDLE + "allowed_tools: [cart.p*]", bodies=["cart"])
    refused = [
        (".push", "{}", "missing_target_body"),
        ("cart.", "{}", "missing_tool"),
        ("crat.push", "{}", "unknown_body"),
        ("cart.fly", "{}", "unknown_tool"),
        ("cart.reset", "{}", "tool_not_allowed"),
        ("cart.push", "{}", "invalid_parameters"),
        ("cart.push", "{", "invalid_parameters"),
        ("cart.push", '{"magnitude": 0.5, "extra": 1}', "invalid_parameters"),
        ("cart.push", '{"magnitude": 1e999}', "invalid_parameters"),
        ("cart.push", '{"magnitude": true}', "invalid_parameters"),
        ("cart.pose", '{"joints": [0, -2]}', "invalid_parameters"),
        ("cart.pose", '{"joints": [0, 0, 0]}', "invalid_parameters"),
        ("cart.pose", '{"gear": 3}', "invalid_parameters"),
    ]

    for name, parameters, reason in refused:
        reply = space.submit(name, parameters)
        assert (reply.verdict, reply.reason) == ("rejected", reason), (name, parameters)
        assert space.intent(id=reply.id).detail == reply.detail != ""

    assert space.stats()["translator"]["by_reason"]["invalid_parameters"] == 8
    space.result(call_id=space.submit("cart.pose", {"joints": [0, 1], "gear": 2}).id)
    assert cart.called == [("pose", {"joints": [0, 1], "gear": 2})]


def test_a_rule_blocks_on_false_missing_and_frozen_state(start_space, cart):
    space = start_space(IDLE + UPRIGHT, bodies=["cart"])

    def push():
        return space.submit("cart.push", {"magnitude": 1})

    set_angle(space, cart, 0.9)
    assert (push().reason, "upright" in push().detail) == ("safety_blocked", True)
    set_angle(space, cart, None)
    assert push().reason == "safety_blocked"
    set_angle(space, cart, 0.1)
    space.result(call_id=push().id)

    cart.ages = {"angle": 5}
    wait_until(lambda: space.world()["bodies"]["cart"]["stale"] == ["angle"])
    assert "stale" in push().detail
    cart.ages = {}
    wait_until(lambda: not space.world()["bodies"]["cart"]["stale"])
    cart.state = None
    wait_until(lambda: space.world()["bodies"]["cart"]["stale"] == ["angle"])
    assert push().reason == "safety_blocked"
    assert len(cart.calls) == 1


def test_a_misspelt_rule_is_reported_and_blocks_what_it_meant(start_space, cart):
    rules = """
safety:
  - {tool: cart.psuh, require: args.magnitude < 0.5}
  - {tool: crat.hold, require: state.cart.angel < 1}
  - {tool: cart.reset, require: args.speed < 1}
"""
    space = start_space(IDLE + rules, bodies=["cart"])

    assert space.submit("cart.push", {"magnitude": 1}).reason == "safety_blocked"
    for typo in ("did you mean 'cart.push'", "crat.hold", "'angel'", "no argument 'speed'"):
        space.process.wait_for_output(typo)
    assert len(space.stats()["typos"]) == 4


def test_a_during_rule_cancels_its_running_call(start_space, cart):
    cart.answers["push"] = "running"
    space = start_space(IDLE + UPRIGHT.replace("name:", "during: true, name:"), bodies=["cart"])
    set_angle(space, cart, 0.1)
    call_id = space.submit("cart.push", {"magnitude": 1}).id

    cart.state = {"angle": 0.9}

    result = space.result(call_id=call_id)
    assert (result.status, "upright" in result.message) == ("cancelled", True)
    assert [stop.call_id for stop in cart.stops] == [call_id]


def test_an_approval_is_visible_later_may_be_edited_and_works_once(start_space, cart, make_probe):
    space = start_space(IDLE + ASK_FIRST, bodies=["cart"])
    asked = space.submit("cart.push", {"magnitude": 1})
    assert asked.verdict == "awaiting_approval"
    assert space.submit("cart.push", {"magnitude": 1}).reason == "body_busy"
    space.result(call_id=space.submit("cart.hold").id)

    latecomer = type(space)(make_probe())
    assert [pending.id for pending in wait_until(lambda: latecomer.status.approvals)] == [asked.id]
    assert not space.approve(asked.id, parameters=[1]).ok
    assert space.approve(asked.id, parameters={"magnitude": 0.2}).ok
    space.result(call_id=asked.id)

    assert not space.approve(asked.id).ok
    assert cart.called == [("hold", {}), ("push", {"magnitude": 0.2})]


def test_no_approval_gets_past_the_schema_or_a_rule(start_space, cart):
    space = start_space(IDLE + UPRIGHT + ASK_FIRST, bodies=["cart"])
    set_angle(space, cart, 0.1)
    edited, denied, overtaken = (
        space.submit("cart.push", {"magnitude": size}).id for size in (0.1, 0.2, 0.3)
    )

    assert not space.approve(edited, parameters={"magnitude": 999}).ok
    assert space.approve(denied, approved=False).ok
    set_angle(space, cart, 0.9)
    assert not space.approve(overtaken).ok

    assert space.intent(id=edited, verdict="rejected").reason == "invalid_parameters"
    assert space.intent(id=denied, verdict="rejected").reason == "approval_rejected"
    assert space.intent(id=overtaken, verdict="rejected").reason == "safety_blocked"
    assert cart.calls == []


def test_an_approval_expires_to_a_denial(start_space, cart):
    space = start_space(IDLE + "approval: [{tool: cart.hold, timeout_s: 0.2}]", bodies=["cart"])
    asked = space.submit("cart.hold")

    assert space.intent(id=asked.id, verdict="rejected").reason == "approval_expired"
    assert not space.approve(asked.id).ok
    assert cart.calls == []


def test_a_brain_that_keeps_asking_piles_up_no_approvals(start_space, cart, model):
    model.default = lambda _: call("cart.push", magnitude=1 / (1 + len(model.questions)))
    space = start_space(asking(model, 20) + ASK_FIRST, bodies=["cart"])

    wait_until(lambda: len([i for i in space.intents if i.reason == "body_busy"]) >= 3)

    assert len(wait_until(lambda: space.status.approvals)) == 1


def test_a_running_call_makes_its_body_busy_until_it_is_cancelled(start_space, make_body):
    cart = make_body(tools=CART_TOOLS | {"beep": {"concurrent": True}})
    cart.answers["hold"] = "running"
    space = start_space(IDLE, bodies=["cart"])
    call_id = space.submit("cart.hold").id

    assert space.submit("cart.reset").reason == "body_busy"
    space.result(call_id=space.submit("cart.beep").id)
    assert not space.probe.call(Stop, names.CANCEL, call_id="nonsense").stopped
    assert space.probe.call(Stop, names.CANCEL, call_id=call_id).stopped

    assert space.result(call_id=call_id).status == "cancelled"
    assert space.submit("cart.reset").verdict == "dispatched"


def test_the_brain_sees_a_running_call_and_cancels_it(start_space, cart, model):
    cart.answers["hold"] = "running"
    cancel = json.dumps({"tool": "cancel", "parameters": {"body": "cart"}})
    model.say(call("cart.hold"), call("cart.hold"), cancel)
    space = start_space(asking(model), bodies=["cart"])

    assert space.result(tool="hold").status == "cancelled"
    space.intent(reason="body_busy")
    space.intent(verdict="cancelling")
    assert "cart.hold" in model.prompts[1]
    assert len(cart.calls) == 1


def test_a_running_call_is_cancelled_at_its_tools_deadline(start_space, make_body):
    make_body(tools={"drive": {"timeout_s": 1}}).answers["drive"] = "running"
    space = start_space(IDLE, bodies=["cart"])

    result = space.result(call_id=space.submit("cart.drive").id)

    assert (result.status, "deadline" in result.message) == ("cancelled", True)


@pytest.mark.parametrize("stoppable", [True, False])
def test_a_call_slower_than_its_timeout_is_unknown_and_never_resent(
    start_space, make_body, stoppable
):
    cart = make_body(stoppable=stoppable)
    cart.answers["hold"] = slowly(2)
    space = start_space(IDLE + "call_timeout_s: 0.2", bodies=["cart"])
    call_id = space.submit("cart.hold").id

    assert space.result(call_id=call_id).status == "unknown"
    assert space.submit("cart.reset").reason == "body_busy"

    space.result(call_id=wait_until(lambda: dispatched(space.submit("cart.reset"))))
    assert [tool for tool, _ in cart.called] == ["hold", "reset"]
    assert [result.call_id for result in space.results].count(call_id) == 1


def dispatched(reply):
    return reply.verdict == "dispatched" and reply.id


def test_a_reply_that_comes_after_a_stop_or_too_late_never_runs(start_space, cart, model):
    after_stop, too_late = Held(call("cart.hold")), Held(call("cart.reset"))
    model.say(after_stop, too_late)
    space = start_space(asking(model) + "max_decision_age_s: 0.01", bodies=["cart"])

    assert after_stop.asked.wait(30)
    space.estop()
    after_stop.release()
    space.intent(source="brain", reason="stopped")
    space.resume()
    assert too_late.asked.wait(30)
    beat = space.status.beat
    wait_until(lambda: space.status.beat > beat + 1)
    too_late.release()

    assert "max_decision_age_s" in space.intent(tool="reset", reason="stale").detail
    assert cart.calls == []


def test_a_dry_run_does_all_but_the_dispatch(start_space, cart):
    space = start_space(IDLE, "dry_run:=true", bodies=["cart"])

    assert space.submit("cart.push", {"magnitude": 2}).reason == "invalid_parameters"
    assert space.submit("cart.push", {"magnitude": 1}).verdict == "dry_run"
    space.estop()

    assert cart.calls == []
