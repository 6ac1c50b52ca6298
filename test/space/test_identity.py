"""Bodies that restart, change or share a name, and a second Space."""

import json
import os
import signal

from plexa_ros.msg import SpaceStatus
from plexa_ros.ros import names
from test.support.space_files import IDLE
from test.support.waiting import wait_until


def test_a_restart_voids_approvals_and_ends_calls(start_space, cart):
    cart.instance_id, cart.answers["hold"] = "first", "running"
    space = start_space(IDLE + "approval: [{tool: cart.reset}]", bodies=["cart"])
    pending, running = space.submit("cart.reset").id, space.submit("cart.hold").id

    cart.instance_id = "second"

    assert space.intent(id=pending, verdict="rejected").reason == "stale"
    assert space.result(call_id=running).status == "unknown"
    space.result(call_id=space.submit("cart.push", {"magnitude": 1}).id)
    assert [call.instance_id for call in cart.calls] == ["first", "second"]
    assert "cart restarted" in space.process.output


def test_changed_tools_replace_the_old_ones(start_space, cart):
    space = start_space(IDLE, bodies=["cart"])

    cart.tools_json = json.dumps({"fly": {}, "odd": {"parameters": {"x": {"type": "colour"}}}})

    wait_until(lambda: list(space.world()["bodies"]["cart"]["tools"]) == ["fly"])
    assert space.submit("cart.hold").reason == "unknown_tool"
    assert "colour" in space.submit("cart.odd").detail


def test_two_nodes_with_one_name_get_no_call_until_one_is_gone(start_space, make_body):
    first = make_body()
    space = start_space(IDLE, bodies=["cart"])

    second = make_body()
    space.process.wait_for_output("two nodes serve this name")
    assert space.submit("cart.hold").reason == "body_unavailable"
    wait_until(lambda: not space.status.bodies)

    first.close()
    space.wait_for_bodies("cart")
    space.result(call_id=space.submit("cart.hold").id)
    assert (len(first.calls), len(second.calls)) == (0, 1)


def test_a_second_space_gives_way_and_leaves_the_bodies_alone(start_space, cart):
    first = start_space(IDLE + "name: elder", bodies=["cart"])

    second = start_space("brain: {provider: rules, rules: [{tool: cart.hold}]}").process

    assert second.wait(30) == 2
    assert "another Space, 'elder'" in second.output
    first.result(call_id=first.submit("cart.reset").id)
    assert (cart.called, cart.stops) == ([("reset", {})], [])


def test_a_second_space_calls_nothing_before_it_has_heard_the_elder(start_space, cart):
    first = start_space(IDLE, bodies=["cart"]).process
    os.kill(first.pid, signal.SIGSTOP)
    try:
        second = start_space("brain: {provider: rules, rules: [{tool: cart.hold}]}").process
        second.wait_for_output("sends no call yet")
    finally:
        os.kill(first.pid, signal.SIGCONT)

    assert second.wait(30) == 2
    assert cart.called == []


def test_a_space_that_only_the_graph_shows_holds_back_calls_too(start_space, cart, probe):
    elder = probe.node.create_publisher(SpaceStatus, names.STATUS, names.STATUS_QOS)
    second = start_space("brain: {provider: rules, rules: [{tool: cart.hold}]}").process
    second.wait_for_output("sends no call yet")

    elder.publish(SpaceStatus(name="far", space_id="far", uptime_s=100.0))

    assert second.wait(30) == 2
    assert cart.called == []


def test_a_paused_simulation_clock_freezes_no_watchdog(start_space, cart):
    file = IDLE + "approval: [{tool: cart.hold, timeout_s: 0.3}]"
    space = start_space(file, "use_sim_time:=true", bodies=["cart"])

    expired = space.intent(id=space.submit("cart.hold").id, reason="approval_expired")

    assert expired.header.stamp.sec == 0
    assert space.status.beat > 1
