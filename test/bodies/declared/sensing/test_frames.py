"""Arcs in the robot's frame, and poses from TF."""

import json
import math
import signal
import sys
import time

import pytest
from geometry_msgs.msg import Twist

from plexa_ros.cli.main import main
from plexa_ros.core.events import Priority
from test.bodies.declared.sensing.senders import Repeater, framed, link, send_static, tf
from test.bodies.declared.sensing.test_distances import sweep
from test.support.space_files import IDLE
from test.support.waiting import wait_until

ROBOT = """
    state:
      front_m: {topic: scan, type: sensor_msgs/LaserScan, reduce: min, arc_deg: [-30, 30]}
      clear_m: {topic: scan, type: sensor_msgs/LaserScan}
    tools:
      drive:
        require: state.base.front_m > 0.4
        publish: {topic: cmd_vel, type: geometry_msgs/Twist, message: {linear: {x: 1}}, for_s: 60}
    stop: {publish: {topic: cmd_vel, type: geometry_msgs/Twist}}
"""
IN_BASE_LINK = f"{ROBOT}    frame: base_link\n"
POSE = "    state: {pose: {tf: {from: map, to: base_link}, max_age_s: 0.5}}\n"
BOX_AHEAD_OF_A_TURNED_LIDAR = (-100, -80, 0.25)


def lidar(probe, topic="scan", **at):
    return Repeater(probe.node, topic, [framed("laser", sweep(**at))])


def settled(base, field):
    wait_until(lambda: field in base.state, what=field)
    return base.state[field]


@pytest.mark.parametrize(
    ("mount", "box", "clear_m"),
    [
        ({"yaw": 90}, BOX_AHEAD_OF_A_TURNED_LIDAR, [0.25, 3, 3, 3]),
        ({"roll": 180}, (80, 100, 0.25), [3, 3, 3, 0.25]),
        ({"roll": 180, "yaw": 90}, (80, 100, 0.25), [0.25, 3, 3, 3]),
        ({"x": 0.3}, (0, 0, 0.25), [0.55, 2.78, 2.7, 2.78]),
        ({"y": 0.5}, (-60, -60, 0.5), [0.26, 3.35, 2.65, 0.26]),
        ({"roll": 90}, (0, 0, 0.25), [None] * 4),
    ],
    ids=["turned", "upside down", "both", "ahead", "aside", "upright"],
)
def test_arcs_follow_the_sensors_mount(probe, serve, mount, box, clear_m):
    send_static(probe.node, link("base_link", "shell"))
    send_static(probe.node, link("shell", "/laser", **mount))
    lidar(probe, box=box)

    base = serve(IN_BASE_LINK)

    assert list(settled(base, "clear_m").values()) == pytest.approx(clear_m, abs=0.02)
    assert all(json.loads(m.state_json) in ({}, base.state) for m in base.states)


@pytest.mark.parametrize(
    ("space", "links"),
    [
        ("", [link("base_link", "laser", yaw=90)]),
        ("", [link("chassis", "laser", yaw=90)]),
        ("/robot/", [link("laser", "base_link", yaw=-90)]),
    ],
    ids=["base_link", "another name", "namespaced, with the base as the child"],
)
def test_a_turned_sensor_blocks_a_body_that_names_no_frame(probe, serve, space, links):
    send_static(probe.node, *links, topic=f"{space}tf_static")
    lidar(probe, f"{space}scan", box=BOX_AHEAD_OF_A_TURNED_LIDAR)
    probe.collect(Twist, "cmd_vel")

    base = serve(ROBOT.replace("topic: scan", f"topic: {space}scan"))

    assert settled(base, "front_m") is None
    reply = base.call("drive")
    assert reply.status == "vetoed"
    assert "'laser' is turned by 90 degrees" in reply.message


@pytest.mark.parametrize(
    ("text", "links"),
    [
        (ROBOT, [link("base_link", "laser", x=0.3, yaw=2)]),
        (f"{ROBOT}    frame: laser\n", [link("base_link", "laser", yaw=90)]),
        (IN_BASE_LINK, []),
    ],
    ids=["no frame and a straight sensor", "the sensor's frame", "no TF"],
)
def test_where_the_sensors_own_frame_is_used(probe, serve, text, links):
    if links:
        send_static(probe.node, *links)
    lidar(probe, box=(0, 0, 0.25))

    assert settled(serve(text), "front_m") == 0.25


def test_an_arc_is_unknown_until_a_late_mount_arrives(probe, serve):
    send_static(probe.node, link("base_link", "imu"))
    lidar(probe, box=BOX_AHEAD_OF_A_TURNED_LIDAR)
    base = serve(IN_BASE_LINK)
    events = base.events(Priority.HIGH)

    assert settled(base, "front_m") is None
    assert (
        "TF has no frame 'laser'" in json.loads(wait_until(lambda: events)[0].payload_json)["cause"]
    )
    send_static(probe.node, link("base_link", "laser", yaw=90))
    wait_until(lambda: base.state["front_m"] == 0.25)


def test_an_arc_follows_a_moving_mount_and_ages_with_it(probe, serve):
    neck = Repeater(probe.node, "tf", [tf(link("base_link", "laser"))])
    lidar(probe, box=BOX_AHEAD_OF_A_TURNED_LIDAR)
    base = serve(IN_BASE_LINK)
    assert settled(base, "front_m") == 3

    neck.messages = [tf(link("base_link", "laser", yaw=90))]
    wait_until(lambda: base.state["front_m"] == 0.25)
    neck.messages = []
    wait_until(lambda: base.ages["front_m"] > 1)


def test_a_fixed_mount_needs_no_subscription_to_the_busy_topic(probe, serve):
    Repeater(probe.node, "tf", [tf(link("odom", "base_link"))])
    send_static(probe.node, link("base_link", "laser"))
    lidar(probe)

    assert settled(serve(IN_BASE_LINK), "front_m") == 3
    wait_until(lambda: not probe.node.count_subscribers("/tf"))


def test_a_pose_is_composed_and_is_stale_when_one_link_is(probe, serve):
    localizer = Repeater(probe.node, "tf", [tf(link("map", "odom", x=1, yaw=90))], hz=5)
    wheels = [tf(link("base_link", f"wheel_{number}")) for number in range(20)]
    Repeater(probe.node, "tf", [tf(link("odom", "base_footprint", x=2)), *wheels])
    send_static(probe.node, link("base_footprint", "base_link", y=0.5, yaw=-45))

    base = serve(POSE)

    assert settled(base, "pose") == {"x": 0.5, "y": 2, "yaw": round(math.pi / 4, 4)}
    localizer.messages = []
    wait_until(lambda: base.ages["pose"] > 0.5)


def test_a_pose_ages_by_arrival_whatever_the_stamps_but_a_frozen_stamp_is_no_news(probe, serve):
    sender = Repeater(probe.node, "tf", [tf(link("map", "base_link", x=1))])
    sender.clock = lambda: 50 + time.monotonic() % 1000  # a simulator's time
    base = serve(POSE)
    assert settled(base, "pose")["x"] == 1

    sender.clock = lambda: 7
    wait_until(lambda: base.ages["pose"] > 0.5)
    sender.clock = lambda: time.monotonic() % 5  # the simulator was reset
    wait_until(lambda: base.ages["pose"] < 0.3)


def test_a_pose_follows_a_new_parent_and_is_unknown_in_a_broken_tree(probe, serve):
    send_static(probe.node, link("map", "lift", x=5))
    sender = Repeater(probe.node, "tf", [tf(link("map", "base_link", x=1))])
    base = serve(POSE)
    assert settled(base, "pose")["x"] == 1

    for broken in [
        [link("cart", "base_link"), link("base_link", "cart")],
        [link("elsewhere", "base_link")],
        [link("map", "base_link", x=math.nan)],
    ]:
        sender.messages = [tf(link("lift", "base_link", x=1))]
        wait_until(lambda: base.state["pose"] == {"x": 6, "y": 0, "yaw": 0})
        sender.messages = [tf(*broken)]
        wait_until(lambda: base.state["pose"] is None)


@pytest.mark.parametrize(("option", "x"), [("", 2), ("    tf_topic: /tf\n", 1)])
def test_a_namespace_with_its_own_tf_ignores_the_global_one(probe, declare, context, option, x):
    from plexa_ros.bodies.host import BodyHost

    Repeater(probe.node, "/tf", [tf(link("map", "base_link", x=1))])
    Repeater(probe.node, "/robot/tf", [tf(link("map", "base_link", x=2))])
    body = declare(POSE + option)

    with BodyHost(context, [body], namespace="/robot"):
        assert wait_until(body.get_state)["pose"]["x"] == x


def test_a_body_works_without_tf2_msgs_until_there_is_tf_to_read(probe, spawn, tmp_path):
    from test.bodies.remote import Remote

    (path := tmp_path / "robot.yaml").write_text(f"{IDLE}bodies:\n  base:{ROBOT}")
    program = "import sys; sys.modules['tf2_msgs'] = None; import runpy; "
    program += "runpy.run_module('plexa_ros.bodies.process.main', run_name='__main__')"
    lidar(probe)
    process = spawn(sys.executable, "-c", program, "--ros-args", "-p", f"config:={path}")
    base = Remote(probe, "base")
    assert settled(base, "front_m") == 3

    send_static(probe.node, link("base_link", "laser", yaw=90))
    wait_until(lambda: base.state["front_m"] is None)
    assert "install tf2_msgs" in base.call("drive").message
    process.send_signal(signal.SIGINT)


@pytest.fixture
def check(probe, tmp_path, capsys):
    def run(text):
        probe.collect(Twist, "cmd_vel")
        (path := tmp_path / "robot.yaml").write_text(f"{IDLE}bodies:\n  base:\n{text}")
        main(["check", str(path), "--json", "--wait", "1"])
        report = json.loads(capsys.readouterr().out)
        return "\n".join(report["problems"]), "\n".join(report["notes"])

    return run


def test_check_says_that_there_is_no_tf_and_which_arcs_are_not_covered(probe, check):
    Repeater(probe.node, "scan", [framed("laser", sweep(-135, 135))])

    problems, notes = check(IN_BASE_LINK)

    assert not problems
    assert "in the sensor's own frame, since nothing publishes TF" in notes
    assert "clear_m: 'back' is unknown, since no sensor covers the whole arc" in notes


def test_check_names_a_turned_sensor_and_a_misspelt_frame(probe, check):
    send_static(probe.node, link("base_link", "laser", yaw=90))
    lidar(probe)
    pose = "      pose: {tf: {from: base_lnik, to: laser}}\n    tools:"

    problems, _ = check(ROBOT.replace("    tools:", pose))

    assert "Write `frame: base_link` if the file's angles are the robot's" in problems
    assert "TF has no frame 'base_lnik'; did you mean 'base_link'?" in problems


def test_a_sensor_at_the_front_does_not_vouch_for_what_is_close_beside_the_robot(probe, serve):
    send_static(probe.node, link("base_link", "laser", x=0.4))
    lidar(probe, first=-135, last=135)
    arcs = "reduce: sectors, sectors: {ahead: [-30, 30], side: [80, 110]}"

    base = serve(IN_BASE_LINK.replace("LaserScan}", f"LaserScan, {arcs}}}"))

    assert settled(base, "clear_m") == {"ahead": pytest.approx(3.33, abs=0.03), "side": None}


def test_what_is_too_near_in_front_leaves_the_way_back_clear(probe, serve):
    send_static(probe.node, link("base_link", "laser", x=-0.032))
    lidar(probe, box=(0, 1, 0.11))

    clear_m = settled(serve(IN_BASE_LINK), "clear_m")

    assert (clear_m["front"], clear_m["back"] > 2.9) == (0, True)
