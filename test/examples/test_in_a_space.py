"""The shipped examples, and those in docs/bodies.md, against a real Space."""

import json
import re
import signal
import sys

from std_srvs.srv import Trigger

from plexa_ros.action import RunGoal
from test.bodies.remote import reply_of
from test.support.docs import save_examples
from test.support.paths import ROOT
from test.support.waiting import wait_until

IDLE_SPACE = "brain: {provider: rules}"


def state_of(space, body):
    return space.world()["bodies"][body]["state"]


def outcome(space, name, parameters=None):
    """Asks again while the body resumes from a stop that a stalled machine has caused."""

    def attempt():
        reply = space.submit(name, parameters)
        result = reply.verdict == "dispatched" and space.result(call_id=reply.id)
        return result and not re.search("stopped|stale", result.message) and result

    return wait_until(attempt, what=name)


def test_the_balancer_patrols_with_its_pole_up_and_ends_cleanly(start_space):
    space = start_space(ROOT / "config/balancer.yaml", bodies=["cartpole"])
    arrival = space.result(tool="move_to", status="succeeded")
    assert abs(json.loads(arrival.result_json)["cart_pos"]) > 0.9
    space.intent(verdict="dispatched", parameters_json='{"position":-1.0}')
    assert abs(state_of(space, "cartpole")["pole_angle"]) < 0.4
    assert space.submit("cartpole.move_to", {"position": 1.4}).verdict == "rejected"
    space.process.signal_group(signal.SIGINT)
    assert space.process.wait(30) == 0
    assert "Traceback" not in space.process.output


def test_a_slipping_arm_is_helped_by_its_peer_and_then_by_the_brain(start_space):
    space = start_space(ROOT / "config/arms.yaml", bodies=["left_arm", "right_arm"])
    space.result(body="right_arm", status="succeeded")
    outcome(space, "left_arm.grip", {"force": 3})
    wait_until(lambda: state_of(space, "right_arm")["assists"])
    wait_until(lambda: state_of(space, "left_arm")["force_n"] > 6)


def test_pick_and_place_recovers_from_a_failed_grasp_and_finishes(start_space):
    space = start_space(ROOT / "config/pick_and_place.yaml", bodies=["arm", "camera", "base"])
    probe, goal = space.probe, RunGoal.Goal(goal="put the red block in the box")
    client = probe.action_client(RunGoal, "plexa/run_goal")
    task = reply_of(probe.on_its_thread(client.send_goal_async, goal))
    assert reply_of(probe.on_its_thread(task.get_result_async)).result.succeeded
    space.result(tool="release", status="succeeded")
    assert [result.tool for result in space.results if result.status == "failed"] == ["grasp"]
    camera = state_of(space, "camera")
    assert (camera["red_block"], camera["blue_block"]) == ("box", "table")


def test_the_light_and_the_plain_node_join_a_space(start_space, spawn):
    modules = ("light", "plain_node")
    processes = [spawn(sys.executable, "-m", f"plexa_ros.examples.{name}") for name in modules]
    space = start_space(IDLE_SPACE, bodies=["light", "buzzer"])
    assert outcome(space, "light.toggle").result_json == '{"on":true}'
    assert outcome(space, "buzzer.sound", {"volume": 1}).status == "succeeded"
    wait_until(lambda: state_of(space, "buzzer") == {"volume": 1})
    assert space.estop().success
    wait_until(lambda: state_of(space, "buzzer") == {"volume": 0})
    for process in processes:
        process.signal_group(signal.SIGINT)
        assert (process.wait(30), "Traceback" in process.output) == (0, False)


def test_the_bodies_in_the_manual_work(start_space, spawn, probe, tmp_path):
    programs = [file for file in save_examples("docs/bodies.md", tmp_path) if file.suffix == ".py"]
    for program in programs:
        spawn(sys.executable, program)
    probe.node.create_service(Trigger, "close_gripper", lambda *_: Trigger.Response(success=True))
    space = start_space(IDLE_SPACE, bodies=[program.stem for program in programs])
    assert outcome(space, "fan.spin", {"direction": "left", "speed": 0.5}).status == "succeeded"
    assert outcome(space, "winch.lift").status == "succeeded"
    assert outcome(space, "bell.ring").status == "succeeded"
    wait_until(lambda: outcome(space, "gripper.close").status == "succeeded")
    wait_until(lambda: state_of(space, "winch") == {"motor": "off"})
