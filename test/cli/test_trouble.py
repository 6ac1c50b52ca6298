"""The Space is absent, frozen, or one of two."""

import signal
import sys

import pytest

from plexa_ros.ros import names
from plexa_ros.srv import CallTool, Stop
from test.bodies.remote import Remote
from test.cli.command import plexa, plexa_json
from test.faults.watching import get_through
from test.support.plain_body import PlainBody
from test.support.space_files import IDLE
from test.support.waiting import PATIENCE_S, wait_until


@pytest.fixture
def cart(probe):
    return PlainBody(probe)


def test_with_no_space_estop_stops_the_bodies_and_the_next_space(probe, make_probe, start_space):
    cart, arm = PlainBody(probe), PlainBody(probe, "arm")
    arm.confirms_stops = False
    PlainBody(probe, "lamp", stoppable=False)
    elsewhere = PlainBody(make_probe("robot2"))
    hung = make_probe()
    PlainBody(hung, "hung")
    hung.executor.remove_node(hung.node)
    for kind, part in ((Stop, "stop"), (CallTool, "call_tool")):
        probe.node.create_client(kind, names.of_body("dead", part))

    report = plexa_json("estop", code=1, patient=False)
    assert (report["stopped"], report["unstoppable"]) == (["cart"], ["lamp"])
    assert "Did not confirm: arm, hung." in report["message"]
    assert cart.stops[0].call_id == ""
    assert not elsewhere.stops
    assert start_space(IDLE).status.stopped


def test_estop_fails_if_it_finds_nothing_to_stop(ros_domain):
    output = plexa("estop", "--wait", "0.5", code=3, patient=False).stdout
    assert "nothing was stopped" in output
    assert "only if it has `localhost_only: false`" in output
    assert "hardware emergency stop" in output
    assert "plexa release" not in output


def test_a_frozen_space_is_passed_by_and_thaws_stopped(cart, start_space, start_plexa):
    space = start_space(IDLE, bodies=["cart"])
    cart.answers["hold"] = "running"
    caller = start_plexa("call", "cart.hold")
    caller.wait_for_output("dispatched")
    space.process.send_signal(signal.SIGSTOP)

    assert "Stopped directly: cart" in plexa("estop", patient=False).stdout
    assert cart.stops
    assert caller.wait(PATIENCE_S) == 4
    frozen_at = space.status.beat
    space.process.send_signal(signal.SIGCONT)
    later = wait_until(lambda: [s for s in space.statuses if s.beat > frozen_at])
    assert all(status.stopped for status in later)


def test_two_spaces_with_the_same_bodies_are_steered_apart(make_probe, start_space):
    carts = [PlainBody(make_probe(namespace)) for namespace in ("robot1", "robot2")]
    spaces = [start_space(IDLE, bodies=["cart"], namespace=ns) for ns in ("robot1", "robot2")]
    carts[0].confirms_stops = False

    output = plexa("estop", "-n", "robot1", code=1).stdout
    assert "Did not confirm: cart" in output
    assert "`plexa status --namespace robot1`" in output
    assert "`plexa release BODY --namespace robot1`" in output
    plexa("--namespace", "/robot2", "call", "cart.hold")
    assert (len(carts[0].calls), len(carts[1].calls)) == (0, 1)
    assert not carts[1].stops
    assert [space.status.stopped for space in spaces] == [True, False]
    assert "keeps no journal" in plexa("why", "x-1", "-n", "robot2", code=2).stderr


def test_a_space_that_missed_the_stop_and_its_latch_is_stopped_by_a_body_that_did_not(
    start_space, spawn, probe, monkeypatch, tmp_path
):
    spawn(sys.executable, "-m", "test.faults.wheel")
    Remote(probe, "wheel").discover()
    with monkeypatch.context() as laptop:
        laptop.setenv("ROS_HOME", str(tmp_path / "laptop"))
        assert "Stopped directly: wheel" in plexa("estop", patient=False).stdout

    space = start_space(IDLE, bodies=["wheel"])

    wait_until(lambda: space.status.stopped, timeout=10)
    wait_until(lambda: not space.status.unconfirmed)
    space.resume()
    get_through(space, "wheel.mark", {"label": "after"})
