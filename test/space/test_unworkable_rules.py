"""A running Space blocks what a rule that cannot work was meant to guard, on any kind of body."""

from typing import Literal

from plexa_ros import Body, RulesBrain, Space, tool
from test.support.live_space import LiveSpace
from test.support.space_files import IDLE

GO_TO = {"go_to": {"parameters": {"place": {"enum": ["dock", "stairs"]}}}}


def test_a_body_that_joins_late_is_held_to_its_rule_and_delays_no_other(
    start_space, cart, make_body
):
    rule = "safety: [{tool: rover.go_to, require: args.place != 'stiars'}]"
    space = start_space(IDLE + rule, bodies=["cart"])
    assert space.submit("cart.hold").verdict == "dispatched"

    rover = make_body("rover", GO_TO)
    space.wait_for_bodies("rover")

    refusal = space.submit("rover.go_to", {"place": "stairs"})
    assert (refusal.reason, rover.calls) == ("safety_blocked", [])
    assert "did you mean 'stairs'?" in refusal.detail
    space.process.wait_for_output("is never 'stiars'")


def test_a_key_that_a_yaml_bodys_state_cannot_have_blocks_even_behind_known(start_space):
    file = """
safety: [{tool: base.beep, require: not known(state.base.pose.z) or state.base.pose.z < 1}]
bodies:
  base:
    state: {pose: {topic: odom, type: nav_msgs/Odometry, reduce: pose}}
    tools: {beep: {publish: {topic: beep, type: std_msgs/Empty}}}
"""
    refusal = start_space(IDLE + file, bodies=["base"]).submit("base.beep")

    assert refusal.reason == "safety_blocked"
    assert "has no 'z'" in refusal.detail


def test_a_during_rule_blocks_a_body_that_cannot_be_stopped(start_space, make_body):
    make_body(state={"angle": 0}, stoppable=False)
    rule = "safety: [{tool: cart.hold, require: goal != 'rest', during: true}]"
    space = start_space(IDLE + rule, bodies=["cart"])

    assert "needs a way to stop" in space.submit("cart.hold").detail
    space.process.wait_for_output("needs a way to stop")


def test_rules_given_in_python_are_held_to_the_same_standard(probe):
    class Base(Body):
        @tool
        def go_to(self, place: Literal["dock", "stairs"]): ...

        @tool
        def beep(self): ...

    space = Space(
        safety=[{"tool": "bsae.beep", "require": "goal != 'sleep'"}],
        approval=[{"tool": "base.go_to", "when": "args.place == 'stiars'"}],
    )
    space.add_body(Base())
    space.set_brain(RulesBrain())
    with space:
        live = LiveSpace(probe)
        live.wait_for_bodies("base")

        assert live.submit("base.beep").reason == "safety_blocked"
        assert live.submit("base.go_to", {"place": "stairs"}).verdict == "awaiting_approval"
