"""Several sources on one topic, and values that are sent only once."""

import json
import math

from geometry_msgs.msg import PoseStamped, Twist
from sensor_msgs.msg import JointState, Range, Temperature
from std_msgs.msg import Bool

from test.bodies.declared.sensing.senders import LATCHED, Repeater, framed, link, send_static
from test.bodies.declared.sensing.test_distances import sweep
from test.bodies.declared.sensing.test_frames import IN_BASE_LINK, settled
from test.support.space_files import IDLE
from test.support.waiting import wait_until


def next_states(base, count=15):
    start = len(base.states)
    wait_until(lambda: len(base.states) >= start + count)
    return [json.loads(message.state_json) for message in base.states[start:]]


def test_a_slow_source_of_joints_counts_beside_a_fast_one_with_its_own_age(probe, serve):
    arm, finger = JointState(name=["elbow"], position=[1]), JointState(name=["tip"], position=[2])
    sender = Repeater(probe.node, "joint_states", [finger, *[arm] * 10], hz=10)
    base = serve("""
        state:
          all: &all {topic: joint_states, type: sensor_msgs/JointState, reduce: joints}
          arm: {<<: *all, joints: [elbow]}
          both: {<<: *all, joints: [elbow, tip]}
    """)
    wait_until(lambda: base.state.get("all") == base.state.get("both") == {"elbow": 1, "tip": 2})
    assert all(state["all"] == {"elbow": 1, "tip": 2} for state in next_states(base, 8))

    sender.messages = [arm]
    wait_until(lambda: base.ages["both"] > 1 > max(base.ages["arm"], base.ages["all"]))
    wait_until(lambda: base.state["all"] == {"elbow": 1, "tip": None})


def test_every_layer_of_a_scan_counts_and_a_silent_one_makes_it_stale(probe, serve):
    layers = [framed("low", sweep(box=(0, 5, 0.25))), framed("high", sweep())]
    sender = Repeater(probe.node, "scan", layers)
    base = serve("state: {near_m: {topic: scan, type: sensor_msgs/LaserScan, reduce: min}}")
    wait_until(lambda: base.state.get("near_m") == 0.25)
    assert {state["near_m"] for state in next_states(base)} == {0.25}

    sender.messages = [framed("low", sweep(dark=(0, 40, math.nan))), layers[1]]
    wait_until(lambda: base.state["near_m"] is None)
    sender.messages = layers[1:]
    wait_until(lambda: base.ages["near_m"] > 1)


def test_two_lidars_cover_an_arc_together_and_each_ages_only_what_it_sees(probe, serve):
    send_static(probe.node, link("base_link", "bow"), link("base_link", "stern", yaw=180))
    bow, stern = framed("bow", sweep(-90, 90)), framed("stern", sweep(-90, 90, box=(0, 5, 1.0)))
    sender = Repeater(probe.node, "scan", [bow, stern])
    probe.collect(Twist, "cmd_vel")
    base = serve(IN_BASE_LINK)
    wait_until(lambda: base.state.get("clear_m") == {"front": 3, "left": 3, "back": 1, "right": 3})

    sender.messages = [bow]
    wait_until(lambda: base.ages["clear_m"] > 1 > base.ages["front_m"])


def test_the_nearest_of_several_range_sensors_counts(probe, serve):
    sonars = [framed(f"s{metres}", Range(range=metres, max_range=4.0)) for metres in (0.5, 2.0)]
    Repeater(probe.node, "sonar", sonars)

    base = serve("state: {near_m: {topic: sonar, type: sensor_msgs/Range}}")

    wait_until(lambda: base.state.get("near_m") == 0.5)
    assert {state["near_m"] for state in next_states(base)} == {0.5}


def test_sources_that_cannot_be_merged_are_unknown_unless_the_file_picks_one(probe, serve):
    probes = [
        framed(name, Temperature(temperature=c)) for name, c in (("motor", 90.0), ("air", 20.0))
    ]
    Repeater(probe.node, "heat", probes)
    field = "topic: heat, type: sensor_msgs/Temperature, field: temperature"

    base = serve(f"state: {{either: {{{field}}}, motor: {{{field}, source: motor}}}}")

    wait_until(lambda: base.state == {"either": None, "motor": 90})
    assert all(state == {"either": None, "motor": 90} for state in next_states(base))


def test_one_source_may_move_on_to_another_frame(probe, serve):
    sender = Repeater(probe.node, "aim", [framed("odom", PoseStamped())])
    base = serve(
        "state: {at: {topic: aim, type: geometry_msgs/PoseStamped, field: header.frame_id}}"
    )
    assert settled(base, "at") == "odom"

    sender.messages = [framed("map", PoseStamped())]

    assert {state["at"] for state in next_states(base)} - {"odom"} == {"map"}


def test_a_latched_value_holds_only_while_its_own_publisher_lives(probe, start_space):
    door = probe.node.create_publisher(Bool, "closed", LATCHED)
    door.publish(Bool(data=True))
    probe.collect(Bool, "go")
    space = start_space(
        f"""{IDLE}state_max_age_s: 0.5
safety: [{{tool: cell.go, require: state.cell.closed}}]
bodies:
  cell:
    state: {{closed: {{topic: closed, type: std_msgs/Bool, field: data, latched: true}}}}
    tools: {{go: {{publish: {{topic: go, type: std_msgs/Bool}}}}}}
""",
        bodies=["cell"],
    )

    def cell():
        return space.world()["bodies"]["cell"]

    wait_until(lambda: cell()["state"] and not cell()["stale"] and space.status.uptime_s > 2)
    restarted = probe.node.create_publisher(Bool, "closed", LATCHED)
    probe.node.destroy_publisher(door)
    wait_until(lambda: cell()["stale"] == ["closed"], what="it to go stale")
    assert "is stale" in space.submit("cell.go").detail

    restarted.publish(Bool(data=True))
    wait_until(lambda: not cell()["stale"])
