"""A YAML body's stop counts only when it was heard."""

import sys
import threading
import time

import pytest
from geometry_msgs.msg import Twist, TwistStamped
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from test.bodies.declared.robot import Counter, Laser
from test.cli.command import plexa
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


def test_a_bodys_own_subscription_does_not_hear_its_stop(serve):
    base = serve("""
        state: {speed: {topic: cmd_vel, type: geometry_msgs/Twist, field: linear.x}}
        stop: {publish: {topic: cmd_vel, type: geometry_msgs/Twist}}
    """)
    wait_until(lambda: base.probe.node.count_subscribers("cmd_vel"))

    assert "nothing subscribes to /cmd_vel" in base.stop().message


def test_a_service_call_that_still_runs_leaves_the_stop_unconfirmed(make_probe, serve):
    has_begun, may_end = threading.Event(), threading.Event()

    def move(*_):
        has_begun.set()
        return Trigger.Response(success=may_end.wait(30))

    make_probe().node.create_service(Trigger, "move", move)
    base = serve("tools: {move: {service: {name: move, type: std_srvs/Trigger}}}")
    base.send("move")
    wait_until(has_begun.is_set)

    assert "move has not answered a call" in base.stop().message
    may_end.set()
    wait_until(lambda: base.stop().stopped)


def test_a_stop_service_that_is_slower_than_one_try_confirms_the_next(make_probe, serve):
    make_probe().node.create_service(
        Trigger, "halt", lambda *_: time.sleep(1) or Trigger.Response(success=True)
    )
    base = serve("stop: {service: {name: halt, type: std_srvs/Trigger}}")

    wait_until(lambda: base.stop().stopped, timeout=15)


@pytest.mark.parametrize("is_expected", [True, False])
def test_a_stop_service_that_says_no_needs_success_when_or_an_operator(probe, serve, is_expected):
    probe.node.create_service(Trigger, "halt", lambda *_: Trigger.Response(message="idle"))
    condition = ", success_when: \"result.success or result.message == 'idle'\"" * is_expected
    base = serve(f"stop: {{service: {{name: halt, type: std_srvs/Trigger}}{condition}}}")

    if not is_expected:
        wait_until(lambda: base.stop().message == "halt reports failure: idle")
        assert probe.call(Trigger, "plexa/bodies/base/release").success
    wait_until(lambda: base.stop().stopped)


def test_a_tools_own_stop_does_not_wait_for_a_server_that_refuses_to_cancel(make_probe, serve):
    robot = make_probe()
    counter, commands = Counter(robot.node), robot.collect(Twist, "cmd_vel")
    counter.may_cancel = False
    base = serve("""
        tools:
          go:
            action: {name: count, type: test_msgs/Fibonacci, goal: {order: 3}}
            stop: {publish: {topic: cmd_vel, type: geometry_msgs/Twist}}
    """)
    base.call("go", call_id="go")
    wait_until(lambda: counter.orders)

    assert not base.stop("go").stopped
    assert wait_until(lambda: commands) == [Twist()]
    counter.may_cancel = True


def test_a_during_rule_blocks_a_tool_that_nothing_can_stop(probe, start_space):
    Laser(probe.node)
    space = start_space(
        f"""{IDLE}
safety: [{{tool: "*", require: state.belt.front_m > 1, during: true}}]
bodies:
  lamp: {{class: "plexa_ros.examples.light:Light"}}
  belt:
    state: {{front_m: {{topic: scan, type: sensor_msgs/LaserScan, reduce: min}}}}
    tools: {{run: {{publish: {{topic: speeds, type: std_msgs/Float64MultiArray}}}}}}
""",
        bodies=["belt", "lamp"],
    )

    for name in ("belt.run", "lamp.toggle"):
        assert "`during` needs a way to stop the call" in space.submit(name).detail
