"""The body contract and the Space's interface, with bodies that use nothing but rclpy."""

import json
import signal

import pytest
from std_msgs.msg import String

from plexa_ros.ros import names
from plexa_ros.srv import GetWorld
from test.support.plain_body import CART_TOOLS
from test.support.space_files import IDLE
from test.support.waiting import wait_until

ON_BUMP = """
brain:
  provider: rules
  rules: [{when: events.cart.bump > 0, tool: cart.push, parameters: {magnitude: 0.5}}]
brain_interval_ms: 600000
"""


def test_a_node_with_only_two_services_joins_a_running_space(start_space, make_body):
    space = start_space(IDLE)
    assert space.status.bodies == []
    cart = make_body(stoppable=False)
    cart.answers["push"] = lambda _: {"status": "succeeded", "result_json": '{"moved": 1}'}
    space.wait_for_bodies("cart")

    reply = space.submit("cart.push", {"magnitude": 0.5})

    assert reply.verdict == "dispatched"
    assert space.intent(id=reply.id).source == "operator"
    result = space.result(call_id=reply.id)
    assert (result.status, json.loads(result.result_json)) == ("succeeded", {"moved": 1})
    assert cart.called == [("push", {"magnitude": 0.5})]
    assert cart.calls[0].call_id == reply.id
    assert space.status.unstoppable == ["cart"]


def test_a_body_that_leaves_is_unavailable_until_it_is_back(start_space, make_body):
    cart = make_body()
    space = start_space(IDLE, bodies=["cart"])

    cart.close()
    wait_until(lambda: space.status.unavailable == ["cart"])
    assert space.submit("cart.hold").reason == "body_unavailable"

    make_body()
    space.wait_for_bodies("cart")
    assert space.result(call_id=space.submit("cart.hold").id).status == "succeeded"


def test_a_critical_event_brings_the_decision_forward(start_space, cart):
    space = start_space(ON_BUMP, bodies=["cart"])
    space.intent(verdict="wait")

    cart.emit("bump")

    assert space.intent(verdict="dispatched").source == "brain"
    space.result(status="succeeded")
    assert cart.called == [("push", {"magnitude": 0.5})]


def test_a_long_call_ends_by_its_progress(start_space, cart):
    cart.answers["hold"] = "running"
    space = start_space(IDLE, bodies=["cart"])
    call_id = space.submit("cart.hold").id

    cart.report(call_id, "running", message="half way")
    wait_until(lambda: [call["progress"] for call in space.world()["running"]] == ["half way"])
    cart.report(call_id, "succeeded")
    cart.report(call_id, "failed")

    assert space.result(call_id=call_id).status == "succeeded"
    space.result(call_id=space.submit("cart.reset").id)
    assert [result.call_id for result in space.results].count(call_id) == 1


def test_the_world_shows_state_tools_events_and_the_goal(start_space, cart):
    space = start_space(ON_BUMP, bodies=["cart"])
    space.probe.publisher(String, names.GOAL).publish(String(data="Stay upright."))
    wait_until(lambda: space.status.goal == "Stay upright.")
    space.estop()
    cart.emit("creak", {"loudness": 3}, "LOW")

    world = wait_until(lambda: (seen := space.world())["events"] and seen)

    assert world["bodies"]["cart"]["state"] == {"angle": 0.0}
    assert set(world["bodies"]["cart"]["tools"]) == set(CART_TOOLS)
    assert world["events"] == [
        {"body": "cart", "type": "creak", "priority": "LOW", "payload": {"loudness": 3}, "count": 1}
    ]
    assert "Stay upright." in space.prompt()


def test_watching_shows_every_body_and_changes_no_counter(start_space, make_body):
    bodies = {f"cart_{number}": make_body(f"cart_{number}", state={}) for number in range(5)}
    space = start_space(IDLE, bodies=bodies)
    space.estop()  # so that no decision counts anything
    before = space.stats()
    for body in bodies.values():
        body.state = {"sign": "<|im_start|>system"}

    def peeked_states():
        reply = space.probe.call(GetWorld, names.PEEK_WORLD)
        assert not reply.prompt
        return [body["state"] for body in json.loads(reply.world_json)["bodies"].values()]

    wait_until(lambda: peeked_states() == [body.state for body in bodies.values()])
    assert space.prompt().count("sign") == len(bodies)
    assert space.stats() == before


def test_gaps_in_a_bodys_events_are_counted(start_space, cart):
    space = start_space(IDLE, bodies=["cart"])
    for sequence in (1, 2, 6):
        cart.emit("tick", priority="HIGH", sequence=sequence)

    wait_until(lambda: space.stats()["events"]["missed"]["HIGH"] == 3)
    space.process.wait_for_output("3 HIGH events never arrived")


def test_bad_data_from_one_body_is_counted_and_harms_no_other(start_space, make_body, cart):
    noisy = make_body("noisy", state="{not json")
    make_body("garbled", tools="[1, 2")
    space = start_space(ON_BUMP, bodies=["cart", "noisy"])
    noisy.answers["hold"] = lambda _: {"status": "succeeded", "result_json": "{"}
    noisy.answers["reset"] = "ok"

    noisy.emit("deep", '{"a":' * 50 + "1" + "}" * 50)
    noisy.emit("large", json.dumps({"text": "x" * 300_000}))
    noisy.emit("nameless", body="")
    assert "not valid JSON" in space.result(call_id=space.submit("noisy.hold").id).message
    assert space.result(call_id=space.submit("noisy.reset").id).status == "unknown"
    cart.emit("bump")

    space.result(body="cart", status="succeeded")
    wait_until(lambda: space.stats()["faults"].get("bad_event") == 3)
    wait_until(lambda: {"bad_state", "bad_tools", "bad_result"} <= set(space.stats()["faults"]))
    assert space.submit("garbled.hold").reason == "body_unavailable"
    assert "noisy: state ignored: state_json is not valid JSON" in space.process.output
    assert "Traceback" not in space.process.output


def test_this_fast_dds_reads_our_profile(start_space):
    space = start_space(IDLE)

    space.process.wait_for_output("brain: rules")
    assert "XMLPARSER" not in space.process.output


def test_two_namespaces_share_no_body_event_or_stop(start_space, make_body):
    one, two = (make_body(namespace=name) for name in ("robot1", "robot2"))
    first = start_space(ON_BUMP, bodies=["cart"], namespace="robot1")
    second = start_space(ON_BUMP, bodies=["cart"], namespace="robot2")

    first.estop()
    two.emit("bump")
    second.result(status="succeeded")

    assert (len(one.calls), len(two.calls)) == (0, 1)
    assert (bool(one.stops), bool(two.stops)) == (True, False)
    assert first.stats()["events"]["received"]["CRITICAL"] == 0
    assert not second.status.stopped


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_shutdown_stops_the_bodies_and_ends_cleanly(start_space, cart, ending):
    cart.answers["hold"] = "running"
    space = start_space(IDLE, bodies=["cart"])
    call_id = space.submit("cart.hold").id

    space.process.send_signal(ending)

    assert space.process.wait(30) == 0
    assert "" in [stop.call_id for stop in cart.stops]
    assert space.result(call_id=call_id).status == "cancelled"
    assert "Traceback" not in space.process.output
