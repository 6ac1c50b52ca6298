"""A body's process is killed, frozen or started twice."""

import time

import pytest

from test.faults.watching import (
    HALT_WITHIN_S,
    MISSED_WITHIN_S,
    assert_within,
    freeze,
    get_through,
    results_of,
    seconds_until,
    set_moving,
    thaw,
)
from test.support.space_files import IDLE
from test.support.waiting import wait_until


def test_a_body_killed_in_mid_call_is_missed_and_its_successor_gets_no_old_call(
    wheel, start_body, start_space
):
    space = start_space(IDLE + "call_timeout_s: 2", bodies=["wheel"])
    drive = set_moving(space, wheel)

    wheel.process.kill()
    killed_at = time.monotonic()
    old = space.submit("wheel.mark", {"label": "old"})
    wait_until(lambda: space.status.unavailable == ["wheel"])

    assert_within(MISSED_WITHIN_S, time.monotonic() - killed_at, "killed Body is unavailable")
    assert space.submit("wheel.drive").reason == "body_unavailable"
    successor = start_body("wheel")
    get_through(space, "wheel.mark", {"label": "after"})
    assert results_of(space, drive) == results_of(space, old.id) == ["unknown"]
    assert ("moving" in successor.deeds, successor.marks) == (False, ["after"])


def test_a_frozen_body_halts_as_it_thaws_and_runs_nothing_that_queued_up(wheel, start_space):
    space = start_space(IDLE, bodies=["wheel"])
    drive = set_moving(space, wheel)

    freeze(wheel.process)
    old = space.submit("wheel.mark", {"label": "old"})
    assert results_of(space, drive) == ["unknown"]
    thaw(wheel.process)
    thawed_at = time.monotonic()

    assert_within(HALT_WITHIN_S, wheel.halted_at() - thawed_at, "halt after SIGCONT of the body")
    get_through(space, "wheel.mark", {"label": "after"})
    assert results_of(space, drive) == ["unknown"]
    assert results_of(space, old.id) in (["vetoed"], ["unknown"])
    assert (wheel.deeds.count("moving"), wheel.marks) == (1, ["before", "after"])


def test_a_body_frozen_before_its_answer_stays_busy_until_it_confirms_a_stop(wheel, start_space):
    space = start_space(IDLE + "call_timeout_s: 1.5", bodies=["wheel"])
    ponder = get_through(space, "wheel.ponder", until=lambda: "pondering" in wheel.deeds)

    freeze(wheel.process)
    assert results_of(space, ponder) == ["unknown"]
    refusal = space.submit("wheel.mark", {"label": "old"}).reason
    thaw(wheel.process)

    assert refusal in ("body_busy", "body_unavailable")
    get_through(space, "wheel.mark", {"label": "after"})
    assert results_of(space, ponder) == ["unknown"]
    assert (wheel.deeds.count("pondering"), wheel.marks) == (1, ["after"])


@pytest.mark.parametrize("has", ["state", "services alone"])
def test_a_killed_plain_node_is_missed_and_rejoins_when_restarted(has, start_body, start_space):
    cart = start_body("plain_node", has)
    space = start_space(IDLE, bodies=["cart"])
    hold = get_through(space, "cart.hold", until=lambda: cart.deeds)
    assert space.submit("cart.reset").reason == "body_busy"

    cart.process.kill()

    seconds = seconds_until(lambda: space.status.unavailable == ["cart"])
    assert_within(MISSED_WITHIN_S, seconds, f"killed plain node with {has} is unavailable")
    successor = start_body("plain_node", has)
    get_through(space, "cart.reset")
    assert results_of(space, hold) == ["unknown"]
    assert successor.deeds == []


def test_twins_halt_get_no_call_and_vouch_for_nothing_until_one_is_killed(
    wheel, start_body, start_space
):
    start_body("plain_node")
    rule = "safety: [{tool: cart.reset, require: state.wheel.speed == 0}]"
    space = start_space(IDLE + rule, bodies=["wheel", "cart"])
    drive = set_moving(space, wheel)

    twin = start_body("wheel")
    space.process.wait_for_output("two nodes serve this name")

    assert results_of(space, drive) == ["unknown"]
    assert space.submit("wheel.drive").reason == "body_unavailable"
    wheel.halted_at()
    wait_until(lambda: "stale" in space.submit("cart.reset").detail, what="the state to go stale")
    assert "Did not confirm: wheel (two nodes" in space.estop().message
    space.resume()

    wheel.process.kill()
    get_through(space, "wheel.mark", {"label": "after"})
    assert (wheel.marks, twin.marks, "moving" in twin.deeds) == (["before"], ["after"], False)
