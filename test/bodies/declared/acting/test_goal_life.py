"""A wrapped action, with its server in another process, through faults on either side."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest
from action_msgs.msg import GoalStatus
from test_msgs.action import Fibonacci

from test.cli.command import plexa
from test.faults.watching import freeze, get_through, results_of, thaw
from test.support.network import (
    in_own_network,
    ip,
    second_host,
)
from test.support.space_files import IDLE
from test.support.waiting import PATIENCE_S, wait_until

BASE = """
bodies:
  base:
    tools:
      drive:
        parameters: {order: {type: integer, min: 1, max: 9}}
        action: {name: drive, type: test_msgs/action/Fibonacci, goal: {order: $order}}
"""


@pytest.fixture
def start_driver(spawn, tmp_path):
    def start(*prefix):
        driver = spawn(
            *prefix, sys.executable, "-m", "test.bodies.declared.acting.driver", tmp_path
        )
        driver.wait_for_output("<serving>")
        return driver

    return start


@pytest.fixture
def driver(start_driver):
    return start_driver()


@pytest.fixture
def space(driver, start_space):
    return start_space(IDLE + BASE, bodies=["base"])


def drive(space, driver, order=5, until="running"):
    def has_begun():
        return f"<{until} {order}>" in driver.output

    return get_through(space, "base.drive", {"order": order}, until=has_begun)


def is_refused(space):
    reply = space.submit("base.drive", {"order": 9})
    return reply.verdict == "rejected" or results_of(space, reply.id) == ["vetoed"]


def descendants(pid):
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in files for child in file.read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


def bodies_process(space):
    """Of the processes that `plexa run` has started, the one with DDS's many threads."""
    return max(descendants(space.process.pid), key=lambda pid: len(os.listdir(f"/proc/{pid}/task")))


def send_foreign_goal(probe, driver, order):
    client = probe.action_client(Fibonacci, "drive")
    sending = probe.on_its_thread(client.send_goal_async, Fibonacci.Goal(order=order))
    driver.wait_for_output(f"<running {order}>")
    return sending


@in_own_network
def test_a_stop_sent_while_the_link_is_down_is_unconfirmed_until_the_cancel_has_arrived(
    spawn, monkeypatch, start_driver, request
):
    far = second_host(spawn, monkeypatch)
    driver = start_driver(*far)
    start_space = request.getfixturevalue("start_space")
    space = start_space(f"{IDLE}localhost_only: false\n{BASE}", bodies=["base"])
    call_id = drive(space, driver)

    ip("link set far down", far)
    assert results_of(space, call_id) == ["unknown"]  # once DDS gives the server up, after 20 s
    for _ in range(2):
        reply = space.estop()
        assert not reply.success
        assert "base (the server of /drive cannot be reached)" in reply.message
    space.resume()
    assert is_refused(space)

    ip("link set far up", far)
    driver.wait_for_output("<cancelled 5>")
    wait_until(lambda: space.estop().success)
    space.resume()
    get_through(space, "base.drive", {"order": 1})
    assert "<asked 9>" not in driver.output


def test_a_frozen_server_confirms_nothing_and_gets_the_cancel_as_it_thaws(space, driver):
    call_id = drive(space, driver)
    freeze(driver)

    assert not space.estop().success
    assert results_of(space, call_id) == ["unknown"]
    assert not space.estop().success
    thaw(driver)
    driver.wait_for_output("<cancelled 5>")
    wait_until(lambda: not space.status.unconfirmed)


def test_a_killed_bodies_process_comes_back_and_cancels_only_its_own_goal(space, driver, probe):
    call_id = drive(space, driver)
    send_foreign_goal(probe, driver, 7)

    os.kill(bodies_process(space), signal.SIGKILL)

    driver.wait_for_output("<cancelled 5>")
    assert results_of(space, call_id) == ["unknown"]
    get_through(space, "base.drive", {"order": 1})
    assert "<cancelled 7>" not in driver.output
    space.process.send_signal(signal.SIGINT)
    assert space.process.wait(PATIENCE_S) != 0


def test_a_goal_left_by_a_killed_run_keeps_the_next_run_busy_and_unconfirmed(
    space, driver, start_space, tmp_path
):
    (tmp_path / "refuses_to_cancel").touch()
    drive(space, driver)
    space.process.signal_group(signal.SIGKILL)
    space.process.wait()

    second = start_space(IDLE + BASE, bodies=["base"])
    wait_until(
        lambda: second.status.space_id != space.statuses[0].space_id and second.status.bodies
    )
    driver.wait_for_output("<refused 5>")
    assert is_refused(second)
    assert not second.estop().success
    (tmp_path / "refuses_to_cancel").unlink()
    driver.wait_for_output("<cancelled 5>")
    wait_until(lambda: second.estop().success)


def test_a_body_is_busy_and_unconfirmed_while_its_server_refuses_to_cancel(space, driver, tmp_path):
    (tmp_path / "refuses_to_cancel").touch()
    call_id = drive(space, driver)

    plexa("cancel", call_id)
    assert results_of(space, call_id) == ["unknown"]
    until = time.monotonic() + 4  # past every wait of the Space and the body
    while time.monotonic() < until:
        assert space.submit("base.drive", {"order": 9}).reason == "body_busy"
        time.sleep(0.2)
    assert "has not ended its goal" in space.estop().message
    (tmp_path / "refuses_to_cancel").unlink()
    wait_until(lambda: "<cancelled 5>" in driver.output and not space.status.unconfirmed)
    space.resume()
    get_through(space, "base.drive", {"order": 1})


@pytest.mark.parametrize("accepts_in_time", [True, False])
def test_ctrl_c_before_a_goal_is_accepted_cancels_it_or_says_that_it_could_not(
    space, driver, tmp_path, accepts_in_time
):
    (tmp_path / "slow_to_accept").touch()
    call_id = drive(space, driver, until="asked")

    space.process.signal_group(signal.SIGINT)
    if accepts_in_time:
        time.sleep(3)
        (tmp_path / "slow_to_accept").unlink()
        driver.wait_for_output("<cancelled 5>")
    else:
        assert space.process.wait(PATIENCE_S) != 0
        assert results_of(space, call_id) == ["unknown"]


def test_a_server_that_is_replaced_ends_the_call_as_unknown_and_is_then_usable(
    space, driver, start_driver
):
    call_id = drive(space, driver)
    driver.kill()
    successor = start_driver()

    wait_until(lambda: [each for each in space.results if each.call_id == call_id], timeout=12)
    assert results_of(space, call_id) == ["unknown"]
    drive(space, successor, 6)
    wait_until(lambda: space.estop().success, timeout=12)


def test_an_operator_releases_a_body_whose_server_is_gone_for_good(space, driver):
    drive(space, driver)
    driver.kill()
    assert not space.estop().success

    assert "no longer waits for /drive" in plexa("release", "base").stdout
    wait_until(lambda: not space.status.unconfirmed)
    assert space.status.stopped
    assert space.estop().success


def test_another_clients_goal_is_cancelled_by_each_emergency_stop_and_nothing_else(
    space, driver, probe
):
    sending = send_foreign_goal(probe, driver, 7)
    call_id = drive(space, driver)
    plexa("cancel", call_id)
    assert results_of(space, call_id) == ["cancelled"]
    assert "<cancelled 7>" not in driver.output

    wait_until(lambda: space.estop().success)
    assert "<cancelled 7>" in driver.output
    wait_until(lambda: sending.done() and sending.result().status == GoalStatus.STATUS_CANCELED)

    send_foreign_goal(probe, driver, 8)
    wait_until(lambda: space.estop().success)
    assert "<cancelled 8>" in driver.output


def test_the_first_call_waits_for_a_server_that_discovery_has_not_shown_yet(
    driver, serve, tmp_path
):
    freeze(driver)  # as if its announcement had been missed
    base = serve(BASE.partition("  base:\n")[2])
    base.call("drive", {"order": 1}, call_id="first")
    time.sleep(1.5)
    thaw(driver)

    assert base.end_of("first").status == "succeeded"


def test_a_release_does_not_hold_for_a_server_that_still_answers(space, driver, tmp_path):
    (tmp_path / "refuses_to_cancel").touch()
    drive(space, driver)
    plexa("release", "base")

    driver.wait_for_output("<refused 5>")
    assert not space.estop().success
    (tmp_path / "refuses_to_cancel").unlink()
    driver.wait_for_output("<cancelled 5>")
