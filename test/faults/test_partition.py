"""The Space and a moving body in two network namespaces, with a cable that is pulled."""

import time

from test.faults.watching import HALT_WITHIN_S, assert_within, get_through, results_of, set_moving
from test.support.network import (
    in_own_network,
    ip,
    second_host,
)
from test.support.space_files import IDLE
from test.support.waiting import wait_until


@in_own_network
def test_a_partition_halts_the_body_and_no_old_call_runs_when_it_heals(
    spawn, monkeypatch, start_body, request
):
    far = second_host(spawn, monkeypatch)
    wheel = start_body("wheel", prefix=far)
    start_space = request.getfixturevalue("start_space")  # its node must be made on the cable
    space = start_space(f"{IDLE}localhost_only: false", bodies=["wheel"])

    for is_long in (False, True):
        drive = set_moving(space, wheel)

        ip("link set far down", far)
        lost_at = time.monotonic()
        old = space.submit("wheel.mark", {"label": "old"})
        assert old.verdict == "dispatched"
        assert_within(HALT_WITHIN_S, wheel.halted_at() - lost_at, "halt after a partition")
        if is_long:
            wait_until(lambda: space.status.unavailable == ["wheel"])
        ip("link set far up", far)

        # The call is still in DDS's queue, and arrives now: the body must be the one to refuse it.
        assert results_of(space, old.id) == ["vetoed"]
        get_through(space, "wheel.mark", {"label": "after"})
        assert results_of(space, drive) in (["cancelled"], ["unknown"])
    assert (wheel.deeds.count("moving"), wheel.marks) == (2, ["before", "after"] * 2)
