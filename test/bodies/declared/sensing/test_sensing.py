import json
import math
import time
from array import array

import pytest
from geometry_msgs.msg import Twist
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from sensor_msgs.msg import LaserScan, Temperature
from std_msgs.msg import Int32

from plexa_ros.core.events import Priority
from test.bodies.declared.robot import Laser
from test.bodies.declared.sensing.senders import LATCHED, Repeater
from test.bodies.remote import Beats
from test.support.waiting import wait_until

GUARDED = """
    state:
      front_m: {topic: scan, type: sensor_msgs/LaserScan, field: ranges, reduce: min}
    events:
      obstacle: {when: state.base.front_m < 0.5, priority: critical, stop: true}
    tools:
      drive: &drive
        publish: {topic: cmd_vel, type: geometry_msgs/Twist, message: {linear: {x: 1}}, for_s: 60}
      creep: {<<: *drive, despite: [obstacle], require: state.base.front_m > 0.2}
    stop: {publish: {topic: cmd_vel, type: geometry_msgs/Twist}}
"""


def test_best_effort_latched_and_late_publishers_are_all_received(probe, serve):
    Laser(probe.node)
    grid = OccupancyGrid(data=array("b", bytes(3_000_000)))
    probe.node.create_publisher(OccupancyGrid, "map", LATCHED).publish(grid)
    base = serve("""
        state:
          front_m: {topic: scan, type: sensor_msgs/LaserScan, reduce: min}
          map: {topic: map, type: nav_msgs/OccupancyGrid, latched: true}
          same_map: {topic: map, type: nav_msgs/OccupancyGrid, field: data, reduce: count}
          late: {topic: late, type: std_msgs/Int32, field: data}
    """)
    wait_until(lambda: {"front_m", "map"} <= base.state.keys())
    probe.node.create_publisher(Int32, "late", LATCHED).publish(Int32(data=7))

    wait_until(lambda: base.state.get("late") == 7)
    assert base.state["front_m"] == 2
    assert base.state["map"]["data"] == {"length": 3_000_000, "min": 0, "max": 0}
    assert len(base.states[-1].state_json) < 1000
    wait_until(lambda: base.ages.get("same_map", 0) > 1 > base.ages.get("map", 0))


def test_stamps_from_another_clock_are_reported_once(probe, serve):
    began = time.time()
    for topic, clock in {"sim": lambda: time.time() - began, "real": time.time, "no": int}.items():
        Repeater(probe.node, topic, [Temperature()]).clock = clock
    base = serve("""
        state:
          sim: {topic: sim, type: sensor_msgs/Temperature}
          real: {topic: real, type: sensor_msgs/Temperature}
          unstamped: {topic: "no", type: sensor_msgs/Temperature}
    """)
    events = base.events(Priority.NORMAL)

    wait_until(lambda: events)
    heard = len(base.states)
    wait_until(lambda: len(base.states) > heard + 15)
    (event,) = events
    assert event.type == "clock_skew"
    assert json.loads(event.payload_json) == {
        "topic": "sim",
        "seconds": pytest.approx(-began, abs=1),
    }


@pytest.fixture
def driving(probe, serve):
    """Gives the laser, the body and its commands, with `tool` under way as the call "go"."""

    def start(tool="drive", metres=2.0):
        laser, commands = Laser(probe.node, metres), probe.collect(Twist, "cmd_vel")
        base = serve(GUARDED)
        base.critical = base.events(Priority.CRITICAL)
        base.high = base.events(Priority.HIGH)
        wait_until(lambda: base.state.get("front_m"))
        assert base.call(tool, call_id="go").status == "running"
        wait_until(lambda: commands)
        return laser, base, commands

    return start


def test_an_event_stops_the_body_with_no_space(driving):
    laser, base, commands = driving()
    laser.metres = 0.25

    assert "obstacle holds" in base.end_of("go").message
    wait_until(lambda: commands[-1] == Twist())
    (event,) = wait_until(lambda: base.critical)
    assert (event.type, json.loads(event.payload_json)) == ("obstacle", {"front_m": 0.25})


@pytest.mark.parametrize("fault", [{"metres": None}, {"is_frozen": True}])
def test_a_silent_or_frozen_sensor_is_stale_raises_an_event_and_stops(driving, fault):
    laser, base, commands = driving()
    vars(laser).update(fault)

    assert "state.base.front_m is stale" in base.end_of("go").message
    assert wait_until(lambda: base.critical)[0].type == "sensor_silent"
    wait_until(lambda: commands[-1] == Twist() and base.ages["front_m"] > 1)


def test_messages_that_cannot_be_decoded_count_as_silence(probe, driving):
    laser, base, _ = driving()
    garbler = probe.publisher(LaserScan, "scan", qos_profile_sensor_data)
    whole = serialize_message(LaserScan(ranges=[2.0] * 8))
    probe.node.create_timer(0.005, lambda: [garbler.publish(whole[:n]) for n in (8, 40)])
    laser.metres = None

    assert "state.base.front_m is stale" in base.end_of("go").message
    assert not [event for event in base.high if event.type == "tick_failed"]


def test_no_valid_ray_stops_it_too(driving):
    laser, base, _ = driving()
    laser.metres = math.nan

    assert "cannot be ruled out" in base.end_of("go").message


def test_a_requirement_is_kept_while_the_tool_runs(driving):
    laser, base, commands = driving("creep")
    laser.metres = None

    assert "is stale" in base.end_of("go").message
    wait_until(lambda: commands[-1] == Twist())


def test_while_a_stopping_event_holds_only_a_tool_that_says_so_may_move(probe, serve):
    commands, laser = probe.collect(Twist, "cmd_vel"), Laser(probe.node, None)
    base = serve(GUARDED)
    beats = Beats(probe, "space", ())
    try:
        assert "cannot be ruled out" in base.call("drive").message
        laser.metres = 0.15
        wait_until(lambda: base.call("drive").message.startswith("obstacle holds"))
        assert "state.base.front_m > 0.2 is false" in base.call("creep").message
        assert all(command == Twist() for command in commands)
        laser.metres = 0.3
        wait_until(lambda: base.call("creep").status == "running")
        wait_until(lambda: any(command.linear.x for command in commands))
    finally:
        beats.close()
