"""The same file is started twice."""

import os
import signal

import pytest

from test.faults.watching import get_through
from test.support.network import in_own_network, second_host
from test.support.waiting import PATIENCE_S, wait_until
from test.support.ways import LAUNCH


@pytest.mark.parametrize("way", ["plexa run", "python", LAUNCH])
def test_a_second_start_ends_whole_and_leaves_the_running_robot_alone(way, robot, spawn, probe):
    spawn(*robot.command(way))
    space = robot.set_moving(probe)
    deeds = robot.deeds

    second = spawn(*robot.command(way))

    assert second.wait(PATIENCE_S) != 0
    assert "already runs" in second.output
    assert robot.deeds == deeds
    get_through(space, "motor.go")


def test_a_second_bodies_process_starts_only_after_the_first_has_ended(robot, spawn):
    first = spawn(*robot.command("bodies"))
    robot.pids()

    second = spawn(*robot.command("bodies"))
    wait_until(lambda: "waiting for it to end" in second.output or len(robot.pids()) > 1)
    assert len(robot.pids()) == 1

    first.signal_group(signal.SIGINT)
    robot.pids(at_least=2)


def test_a_forked_worker_of_a_killed_body_does_not_block_the_restart(robot, spawn):
    spawn(*robot.command(forks=True))

    os.kill(robot.pids()[0], signal.SIGKILL)

    robot.pids(at_least=2)


@in_own_network
def test_a_body_that_runs_on_another_machine_is_not_started_again(robot, spawn, monkeypatch):
    far = second_host(spawn, monkeypatch)
    command = robot.command("bodies", "localhost_only: false")
    spawn(*far, *command)
    robot.pids()

    second = spawn(*command)

    wait_until(lambda: "elsewhere on the network" in second.output or len(robot.pids()) > 1)
    assert len(robot.pids()) == 1
