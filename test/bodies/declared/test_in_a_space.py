import signal
import sys
import time

from geometry_msgs.msg import Twist

from test.bodies.declared.robot import Counter, Laser
from test.support.live_space import LiveSpace
from test.support.model_server import ModelServer, call
from test.support.space_files import IDLE, asking
from test.support.waiting import wait_until

BASE = """
safety:
  - {name: gentle, tool: base.drive, require: args.speed < 0.5}
  - {name: clear, tool: base.drive, require: state.base.front_m > 1}
bodies:
  base:
    state:
      front_m: {topic: scan, type: sensor_msgs/LaserScan, reduce: min}
    tools:
      drive:
        parameters: {speed: {type: number, min: 0, max: 1}}
        publish: {topic: TOPIC, type: geometry_msgs/Twist, message: {linear: {x: $speed}},
                  for_s: 60}
    stop: {publish: {topic: cmd_vel, type: geometry_msgs/Twist}}
"""


def test_rules_hold_however_the_topic_is_named_and_a_frozen_sensor_blocks(probe, spawn, tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text(IDLE + BASE.replace("TOPIC", "/cmd_vel"))
    laser, commands = Laser(probe.node, topic="lidar"), probe.collect(Twist, "wheels")
    options = ("--ros-args", "-p", f"config:={file}", "-r", "cmd_vel:=wheels", "-r", "scan:=lidar")
    for module in "space", "bodies.process":
        spawn(sys.executable, "-m", f"plexa_ros.{module}.main", *options)
    space = LiveSpace(probe)
    space.wait_for_bodies("base")
    wait_until(lambda: space.world()["bodies"]["base"]["state"])

    assert "gentle" in space.submit("base.drive", {"speed": 0.9}).detail
    laser.is_frozen = True
    wait_until(lambda: space.world()["bodies"]["base"]["stale"] == ["front_m"])
    assert "state.base.front_m is stale" in space.submit("base.drive", {"speed": 0.1}).detail
    laser.is_frozen = False
    wait_until(lambda: space.submit("base.drive", {"speed": 0.2}).verdict == "dispatched")
    assert wait_until(lambda: {command.linear.x for command in commands} - {0}) == {0.2}
    space.estop()
    wait_until(lambda: commands[-1] == Twist())


def test_with_the_space_killed_during_a_drive_the_stop_follows_within_a_second(probe, start_space):
    commands = []
    probe.node.create_subscription(
        Twist, "cmd_vel", lambda m, info: commands.append((m, info["source_timestamp"] / 1e9)), 100
    )
    Laser(probe.node)
    space = start_space(IDLE + BASE.replace("TOPIC", "cmd_vel"), bodies=["base"])
    wait_until(lambda: space.submit("base.drive", {"speed": 0.2}).verdict == "dispatched")
    wait_until(lambda: commands and commands[-1][0].linear.x)

    space.process.send_signal(signal.SIGKILL)
    killed_at = time.time()
    wait_until(lambda: commands[-1][0] == Twist())
    assert commands[-1][1] - killed_at < 1


def test_a_rejected_goal_is_told_to_brain_and_operator_and_retries_are_capped(
    make_probe, start_space
):
    counter = Counter(make_probe().node)
    tool = "{action: {name: count, type: test_msgs/Fibonacci, goal: {order: 0}}}"
    with ModelServer(default=call("base.count")) as model:
        bodies = f"goal: Count.\nbodies: {{base: {{tools: {{count: {tool}}}}}}}"
        space = start_space(asking(model) + bodies, bodies=["base"])

        space.result(status="failed", message="count rejected the goal")
        wait_until(lambda: any("rejected the goal" in str(prompt) for prompt in model.prompts))
        space.intent(verdict="rejected", reason="rate_limited")
        assert len(counter.orders) <= 3


def test_an_age_limit_from_the_command_line_holds_in_the_body_too(start_space, probe):
    Laser(probe.node)
    text = """
state_max_age_s: 600
bodies:
  base:
    state:
      front_m: {topic: scan, type: sensor_msgs/LaserScan, reduce: min}
    tools:
      beep: {require: state.base.front_m > 1, publish: {topic: beep, type: std_msgs/Empty}}
"""
    space = start_space(IDLE + text, "state_max_age_s:=0.000001", bodies=["base"])
    wait_until(lambda: space.world()["bodies"]["base"]["state"])

    assert "front_m is stale" in space.result(call_id=space.submit("base.beep").id).message
