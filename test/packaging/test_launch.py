import json
import os
import re
import signal

import pytest

from plexa_ros.srv import CallTool
from test.support.live_space import LiveSpace
from test.support.paths import ROOT
from test.support.waiting import wait_until
from test.support.ways import needs_launch

pytestmark = needs_launch


@pytest.fixture
def launch(make_probe, spawn):
    def start(name, *arguments, namespace=None, **options):
        space = LiveSpace(make_probe(namespace))
        space.process = spawn(
            "ros2", "launch", "plexa_ros", f"{name}.launch.py", *arguments, **options
        )
        return space

    return start


def pid_of(space, executable):
    pattern = rf"\[{executable}-\d\]: process started with pid \[(\d+)\]"
    return int(wait_until(lambda: re.search(pattern, space.process.output))[1])


@pytest.mark.parametrize("name", ["balancer", "pick_and_place", "rover", "mujoco_cart"])
def test_an_example_runs_in_a_namespace_and_ctrl_c_ends_it_cleanly(launch, name):
    if name == "mujoco_cart":
        pytest.importorskip("mujoco")
    space = launch(name, "namespace:=robot1", namespace="robot1")
    space.intent(verdict="dispatched")

    space.process.signal_group(signal.SIGINT)

    assert space.process.wait(30) == 0
    output = space.process.output
    assert output.count("finished cleanly") == output.count("process started"), output
    assert "Traceback" not in output


def test_the_house_waits_for_orders(launch):
    pytest.importorskip("pyrobosim")
    space = launch("house", "brain:=rules")
    space.wait_for_bodies("robot")

    assert "the robot is at charger" in (
        space.result(call_id=space.submit("robot.pick", {"object": "apple"}).id).message
    )


def test_arguments_reach_the_space_as_they_were_typed(launch):
    goal = "yes: [1, 2] # all of it"
    space = launch(
        "space", f"config:={ROOT / 'config/balancer.yaml'}", "dry_run:=true", f"goal:={goal}"
    )

    assert space.intent(tool="move_to").verdict == "dry_run"
    assert space.status.goal == goal


def test_a_misspelt_dry_run_starts_nothing(launch):
    process = launch("balancer", "dry-run:=true").process

    assert process.wait(30) != 0
    assert "did you mean 'dry_run'?" in process.output
    assert "process started" not in process.output


def test_the_bodies_outlive_the_space_and_stop(launch):
    space = launch("balancer")
    space.intent(verdict="dispatched")

    os.kill(pid_of(space, "space"), signal.SIGKILL)

    def is_refused_as_stopped():
        service = "plexa/bodies/cartpole/call_tool"
        reply = space.probe.call(CallTool, service, tool="hold", parameters_json=json.dumps({}))
        return reply.status != "succeeded" and "stopped" in reply.message

    wait_until(is_refused_as_stopped)


def test_a_password_is_refused_before_any_process_or_file_gets_it(launch):
    process = launch("balancer", "base_url:=http://me:hunter2@127.0.0.1:9").process

    assert process.wait(30) != 0
    assert "cannot hold a password" in process.output
    assert "hunter2" not in process.output
    assert "process started" not in process.output


def test_the_bodies_executable_is_started_again_if_it_is_killed_itself(launch):
    space = launch("balancer")
    space.intent(verdict="dispatched")

    os.kill(pid_of(space, "bodies"), signal.SIGKILL)

    wait_until(lambda: space.process.output.count("the bodies' process has the pid") == 2)
    space.process.signal_group(signal.SIGINT)
    assert space.process.wait(30) == 1


def test_ros2_plexa_hands_every_word_to_plexa(spawn):
    process = spawn("ros2", "plexa", "--namespace", "robot1", "run", "--help")

    assert process.wait(30) == 0
    assert "usage: plexa run" in process.output
