"""A YAML body's stop counts only when it was heard."""

import sys

import pytest
from geometry_msgs.msg import Twist, TwistStamped
from std_msgs.msg import Float64MultiArray

from test.cli.command import plexa
from test.declared.robot import Laser
from test.faults.watching import freeze, get_through, thaw
from test.support.space_files import IDLE
from test.support.waiting import wait_until

ROLL = """
bodies:
  base:
    state:
      front_m: {topic: scan, type: sensor_msgs/LaserScan, reduce: min}
    tools:
      roll: {publish: {topic: cmd_vel, type: geometry_msgs/Twist, message: {linear: {x: 0.2}}}}
    stop: {publish: {topic: STOP, type: geometry_msgs/Twist}}
"""
WHEELS = """
import rclpy
from geometry_msgs.msg import Twist
rclpy.init()
node = rclpy.create_node("wheels")
node.create_subscription(Twist, "cmd_vel", lambda m: print(f"<{m.linear.x}>", flush=True), 10)
rclpy.spin(node)
"""


def test_a_stop_on_a_misspelt_topic_is_unconfirmed_and_nothing_is_set_moving(probe, start_space):
    commands = probe.collect(Twist, "cmd_vel")
    space = start_space(IDLE + ROLL.replace("STOP", "cmd_vell"), bodies=["base"])
    roll = space.result(call_id=space.submit("base.roll").id)

    reply = space.estop()

    assert (reply.success, "nothing subscribes to /cmd_vell" in reply.message) == (False, True)
    assert (roll.status, "/cmd_vell, which is its stop" in roll.message) == ("failed", True)
    assert not commands


def test_a_stop_that_a_frozen_driver_has_not_acknowledged_is_unconfirmed(spawn, start_space):
    wheels = spawn(sys.executable, "-c", WHEELS)
    space = start_space(IDLE + ROLL.replace("STOP", "cmd_vel"), bodies=["base"])
    wait_until(lambda: get_through(space, "base.roll") and "<0.2>" in wheels.output)
    freeze(wheels)

    assert not space.estop().success
    thaw(wheels)
    wheels.wait_for_output("<0.0>")
    wait_until(lambda: not space.status.unconfirmed)


def test_a_body_that_publishes_a_speed_and_has_no_stop_is_named(probe, start_space, tmp_path):
    probe.collect(Float64MultiArray, "speeds")
    file = tmp_path / "robot.yaml"
    file.write_text(f"""{IDLE}
bodies:
  arm: {{tools: {{jog: {{publish: {{topic: speeds, type: std_msgs/Float64MultiArray}}}}}}}}
  bell: {{tools: {{ring: {{publish: {{topic: bell, type: std_msgs/Empty}}, stop: []}}}}}}
  lamp: {{class: "plexa_ros.examples.light:Light"}}
  cart: {{class: "plexa_ros.examples.cartpole:Cartpole"}}
  eye: {{state: {{front_m: {{topic: scan, type: sensor_msgs/LaserScan, reduce: min}}}}}}
""")
    space = start_space(file, bodies=["arm", "bell", "lamp", "cart", "eye"])

    assert space.estop().message == (
        "Stopped what can be stopped. "
        "No way to stop: arm (there is no `stop` for jog), lamp (it has no on_stop)."
    )
    wait_until(lambda: space.status.unstoppable == ["arm", "lamp"])
    notes = plexa("check", "--offline", file, patient=False).stdout
    assert "arm has no way to stop: there is no `stop` for jog" in notes
    assert "lamp has no way to stop: it has no on_stop" in notes
    assert notes.count("no way to stop") == 2


def test_a_during_rule_stops_a_base_whose_speed_was_sent_once(probe, start_space):
    laser, commands = Laser(probe.node), probe.collect(Twist, "cmd_vel")
    rule = "safety: [{tool: base.roll, require: state.base.front_m > 1, during: true}]"
    space = start_space(IDLE + rule + ROLL.replace("STOP", "cmd_vel"), bodies=["base"])
    get_through(space, "base.roll")
    wait_until(lambda: commands and commands[-1].linear.x)

    laser.metres = 0.5
    wait_until(lambda: commands[-1] == Twist(), timeout=10)
    laser.metres = 2.0
    get_through(space, "base.roll")


@pytest.mark.parametrize(("header", "is_stamped"), [("{}", False), ("{stamp: $now}", True)])
def test_a_velocity_has_no_stamp_so_that_a_controller_times_it_by_its_own_clock(
    probe, serve, header, is_stamped
):
    commands = probe.collect(TwistStamped, "cmd_vel")
    twist = f"{{topic: cmd_vel, type: geometry_msgs/TwistStamped, message: {{header: {header}}}}}"
    base = serve(f"{{tools: {{roll: {{publish: {twist}}}}}, stop: {{publish: {twist}}}}}")
    base.call("roll")

    assert bool(wait_until(lambda: commands)[0].header.stamp.sec) is is_stamped
