"""Which machines a Space sees. The environment is as open as a sourced ROS 2 leaves it."""

import os
import shutil
import sys
from importlib.metadata import version

import pytest

from test.cli.command import plexa, plexa_json
from test.support.network import (
    in_own_network,
    ip,
    second_host,
)
from test.support.space_files import IDLE
from test.support.waiting import wait_until
from test.support.ways import HAS_LAUNCH

ROVER = (sys.executable, "-m", "plexa_ros.examples.rover")
BASE = """
bodies:
  base:
    tools:
      nudge:
        publish: {topic: cmd_vel, type: geometry_msgs/msg/Twist, message: {}, for_s: 0.1}
        stop: {publish: {topic: cmd_vel, type: geometry_msgs/msg/Twist, message: {}}}
"""
LISTENER = """
import rclpy, time
rclpy.init()
node, seen = rclpy.create_node("listener"), set()
while True:
    for name in set(node.get_node_names_and_namespaces()) - seen:
        seen.add(name)
        print("sees", *name, flush=True)
    time.sleep(0.05)
"""


@pytest.fixture
def far(spawn, monkeypatch):
    """A prefix for commands on another machine. Only for a test `in_own_network`."""
    return second_host(spawn, monkeypatch)


@in_own_network
def test_another_machine_sees_a_space_only_if_its_file_allows_that(far, robot, spawn):
    listener = spawn(*far, sys.executable, "-c", LISTENER)
    ways = [["plexa run"], ["python"], ["space", "bodies"], *[["launch"]] * HAS_LAUNCH]
    for count, programs in enumerate(ways, 1):
        processes = [spawn(*robot.command(way)) for way in programs]
        robot.pids(at_least=count)
        wait_until(lambda: plexa_json("status")["bodies"])  # a verb needs no setting to see it
        for process in processes:
            process.end()
    seen = [line.split()[1] for line in listener.output.splitlines()]
    assert [name for name in seen if not name.startswith("_plexa")] == ["listener"]  # the verbs

    for way in "plexa run", *["launch"] * HAS_LAUNCH:
        name = way.replace(" ", "_")
        spawn(*robot.command(way, "localhost_only: false"), f"namespace:={name}")
        listener.wait_for_output(f"sees space /{name}")
        listener.wait_for_output(f"sees motor_host /{name}")


@in_own_network
def test_a_call_to_a_robot_on_another_machine_names_localhost_only(far, spawn, request):
    spawn(*far, *ROVER)
    start_space = request.getfixturevalue("start_space")  # on the cable

    closed = start_space(IDLE + BASE, bodies=["base"])
    message = closed.result(call_id=closed.submit("base.nudge").id).message
    assert "nothing subscribes to /cmd_vel" in message
    assert "`localhost_only: false`" in message
    closed.process.end()

    opened = start_space(IDLE + BASE, "localhost_only:=false", bodies=["base"])
    wait_until(lambda: opened.submit("base.nudge") and opened.results, every_s=0.2)
    opened.result(status="succeeded")


@in_own_network
def test_scan_drafts_localhost_only_and_check_sees_a_mismatch(far, spawn, tmp_path):
    def look(*words, **options):
        return plexa(*words, "--wait", "6", patient=False, **options).stdout

    file = tmp_path / "robot.yaml"
    remote = spawn(*far, *ROVER)
    assert "localhost_only: false" in look("scan")
    file.write_text(IDLE + BASE)
    assert "localhost_only: the robot is on another machine" in look("check", file, code=1)
    file.write_text(f"{IDLE}{BASE}localhost_only: false")
    assert "ok; compared" in look("check", file)
    remote.end()

    spawn(*ROVER)
    assert "localhost_only: true" in look("scan")


@in_own_network
def test_bodies_join_through_a_discovery_server(robot, spawn, monkeypatch, request):
    if not shutil.which("fast-discovery-server"):
        pytest.skip("needs Fast DDS's tools")
    ip("link set lo up")
    verb = ["42"] * (int(version("rclpy").partition(".")[0]) >= 9)  # Fast DDS 3 numbers its verbs
    spawn("fast-discovery-server", *verb, "-i", "0", "-l", "127.0.0.1", "-p", "11811")
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", "127.0.0.1:11811")
    monkeypatch.setenv("ROS_SUPER_CLIENT", "False")  # as a TurtleBot 4 has it under systemd

    process = spawn(*robot.command())
    robot.set_moving(request.getfixturevalue("probe"))

    process.wait_for_output("cannot keep other machines out, because ROS_DISCOVERY_SERVER is set")
    plexa("estop")
    assert robot.deeds[-1] == "halted"


@pytest.mark.parametrize(
    ("environment", "localhost_only", "words"),
    [
        ({"RMW_IMPLEMENTATION": "rmw_zenoh_cpp"}, True, "because Zenoh"),
        ({"ROS_STATIC_PEERS": "127.0.0.1"}, True, "because ROS_STATIC_PEERS is set"),
        ({"CYCLONEDDS_URI": "<Peers><Peer address='127.0.0.1'/></Peers>"}, True, "lists peers"),
        ({"CYCLONEDDS_URI": "<!-- <Peer address='127.0.0.1'/> -->"}, True, None),
        ({"ROS_STATIC_PEERS": "127.0.0.1"}, False, None),
        ({}, True, None),
        ({}, False, "other machines stay out of sight"),
    ],
)
def test_an_environment_that_defeats_the_file_is_named(
    environment, localhost_only, words, monkeypatch
):
    from plexa_ros.ros.discovery import discovery_warnings

    for name, value in environment.items():
        monkeypatch.setenv(name, value)

    assert [words in text for text in discovery_warnings(localhost_only)] == [True] * bool(words)


def test_a_profile_of_a_plain_client_is_named(monkeypatch, tmp_path):
    from plexa_ros.ros.discovery import discovery_warnings

    (profile := tmp_path / "dds.xml").write_text("<discoveryProtocol>CLIENT</discoveryProtocol>")
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(profile))

    assert "SUPER_CLIENT" in discovery_warnings(True)[-1]


def test_on_humble_a_client_follows_a_closed_space_onto_localhost(ros_domain, monkeypatch):
    from plexa_ros.ros.discovery import kept_to_localhost, marked_as_local, needs_localhost

    monkeypatch.setenv("ROS_DISTRO", "humble")
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "0")
    with marked_as_local("space", "/open"), kept_to_localhost(), marked_as_local("space", "/"):
        assert os.environ["ROS_LOCALHOST_ONLY"] == "1"
        assert (needs_localhost("/"), needs_localhost("/open")) == (True, False)

    assert os.environ["ROS_LOCALHOST_ONLY"] == "0"
    assert not needs_localhost("/")
