"""plexa/estop and its latch."""

import threading

import pytest

from plexa_ros.ros.latch import StopLatch
from test.cli.command import plexa
from test.support.plain_body import PlainBody
from test.support.space_files import IDLE
from test.support.waiting import wait_until

STRICT = """
safety: [{rate_limit: {calls: 1, per_s: 1000}}]
approval: [{tool: cart.reset}]
"""


def test_stop_needs_no_approver_and_no_rate_and_voids_what_is_pending(start_space, cart):
    cart.answers["hold"] = "running"
    space = start_space(IDLE + STRICT, bodies=["cart"])
    pending, running = space.submit("cart.reset").id, space.submit("cart.hold").id
    assert space.submit("cart.push", {"magnitude": 1}).reason == "rate_limited"

    assert space.estop().success

    assert "" in [stop.call_id for stop in cart.stops]
    assert space.intent(id=pending, verdict="rejected").reason == "stopped"
    assert space.result(call_id=running).status == "cancelled"
    assert space.submit("cart.hold").reason == "stopped"
    assert space.resume().success
    assert not space.approve(pending).ok
    assert len(cart.calls) == 1


def test_a_hung_body_delays_no_other_and_is_named(start_space, make_body):
    hung, other = make_body("a_hung"), make_body("other")
    make_body("lamp", stoppable=False)
    space = start_space(IDLE, bodies=["a_hung", "other", "lamp"])
    release = threading.Event()
    hung.answers["hold"] = lambda _: release.wait(30) and {"status": "succeeded"}
    space.submit("a_hung.hold")
    wait_until(lambda: hung.calls)

    reply = space.estop()

    assert (len(hung.stops), len(other.stops)) == (0, 1)
    assert not reply.success
    assert "Did not confirm: a_hung" in reply.message
    assert "No way to stop: lamp" in reply.message
    wait_until(lambda: space.status.unconfirmed == ["a_hung"])
    release.set()
    wait_until(lambda: not space.status.unconfirmed)


def test_the_stop_outlasts_a_killed_space_and_reaches_late_bodies(start_space, make_body):
    first = start_space(IDLE)
    first.estop()
    first.process.kill()
    first.process.wait()

    cart = make_body()
    second = start_space(IDLE, bodies=["cart"])
    assert second.submit("cart.hold").reason == "stopped"
    wait_until(lambda: cart.stops)
    second.resume()
    second.process.end()

    assert start_space(IDLE, bodies=["cart"]).submit("cart.hold").verdict == "dispatched"


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b"[]", b'{"format": 99, "reason": "x"}'])
def test_an_unreadable_latch_means_stopped(content):
    latch = StopLatch(7, "/")
    latch.set("testing")
    latch.path.write_bytes(content)

    assert "unreadable" in latch.read()
    latch.clear()
    assert latch.read() == ""


def test_each_domain_and_namespace_has_its_own_latch():
    StopLatch(7, "/a/b").set("testing")

    assert "testing" in StopLatch(7, "/a/b").read()
    assert [StopLatch(*other).read() for other in [(8, "/a/b"), (7, "/a_b"), (7, "/")]] == [""] * 3


def test_a_latch_that_cannot_be_stored_still_stops_and_says_so(start_space, cart, ros_home):
    space = start_space(IDLE, bodies=["cart"])
    (ros_home / "plexa").write_text("in the way")

    reply = space.estop()

    assert (reply.success, "may not outlast a restart" in reply.message) == (False, True)
    assert cart.stops
    assert space.submit("cart.hold").reason == "stopped"


def test_a_body_that_has_vanished_confirms_no_stop_until_an_operator_releases_it(
    start_space, make_probe
):
    PlainBody(node := make_probe())
    space = start_space(IDLE, bodies=["cart"])
    assert "still answers" in plexa("release", "cart", "--wait", "4", code=1, patient=False).stdout
    node.close()
    wait_until(lambda: space.status.unavailable == ["cart"])

    reply = space.estop()
    assert (reply.success, "Did not confirm: cart (" in reply.message) == (False, True)
    assert "there is no body 'crat'" in plexa("release", "crat", code=1).stdout
    plexa("release", "cart")
    assert space.estop().message == "Stopped."
