"""Every space file and Python example in the release's README and docs, run as its page said."""

import json
import math
import re
import sys
from pathlib import Path

import pytest
from std_srvs.srv import Trigger

from plexa_ros.cli.main import main
from plexa_ros.journal.files import Reader
from test.bodies.http.remote import Remote
from test.brains.strict_servers import KEY, StrictAnthropic
from test.examples.test_in_a_space import outcome, state_of
from test.support.model_server import call
from test.support.plain_body import PlainBody
from test.support.space_files import IDLE
from test.support.waiting import wait_until

# The upgrade step for a file with a model and no goal: such a model is no longer asked.
WITH_A_GOAL = "goal:=Look around."
BASE_TOOLS = {
    "drive": {
        "parameters": {name: {"type": "number", "default": 0} for name in ("speed", "metres")}
    },
    "turn": {"parameters": {"rate": {"type": "number", "default": 0}}, "concurrent": True},
    "go_to": {"parameters": {name: {"type": "number", "required": True} for name in "xy"}},
    "dock": {},
    "erase": {},
}


@pytest.fixture
def examples(released):
    return released / "examples"


@pytest.fixture
def base(make_probe):
    """The robot that the pages' rules speak of."""
    state = {"front_m": 2, "battery": 80, "mode": "patrol", "pose": {"x": 0, "y": 0}}
    return PlainBody(make_probe(), "base", BASE_TOOLS, state)


@pytest.fixture
def rover(spawn):
    return spawn(sys.executable, "-m", "plexa_ros.examples.rover")


def wait_for_state(space, body, field):
    wait_until(lambda: state_of(space, body).get(field) is not None, what=field)


def test_each_example_is_run_here():
    source = Path(__file__).read_text()
    files = Path(__file__).with_name("examples").glob("*/*.*")
    names = [f"{file.parent.name}/{file.name}" for file in files]

    assert len(names) == 23
    assert [name for name in names if f'"{name}"' not in source] == []


@pytest.mark.parametrize("name", ["readme/robot.yaml", "yaml-bodies/base.yaml"])
def test_a_model_turns_a_wrapped_robot(name, examples, start_space, probe, rover, model):
    from nav_msgs.msg import Odometry

    odometry = probe.collect(Odometry, "odom")
    model.default = call("base.turn", rate=1, seconds=0.5)
    upgrade = [] if "goal:" in (examples / name).read_text() else [WITH_A_GOAL]
    space = start_space(examples / name, *upgrade, bodies=["base"])

    space.result(tool="turn", status="succeeded")
    wait_until(lambda: odometry and odometry[-1].pose.pose.orientation.z > math.sin(0.1))
    wait_for_state(space, "base", "front_m")
    assert 2.9 < state_of(space, "base")["front_m"] < 4.3


def test_the_existing_robot_drives_and_is_gated(examples, start_space, rover):
    file = examples / "existing-robot/robot.yaml"
    assert main(["check", str(file), "--offline"]) == 0
    space = start_space(file, bodies=["base"])
    wait_for_state(space, "base", "scan_front_m")

    assert outcome(space, "base.drive", {"speed": 0.2, "seconds": 1}).status == "succeeded"
    wait_until(lambda: state_of(space, "base")["odom_pose"]["x"] > 0.1)
    assert "room_ahead" in space.submit("base.drive", {"speed": 0.5, "seconds": 10}).detail


def test_the_bodies_join_a_space_and_serve_their_tools(examples, start_space, spawn, probe):
    names = "bodies/fan.py", "bodies/winch.py", "bodies/gripper.py", "bodies/bell.py"
    for name in names:
        spawn(sys.executable, examples / name)
    probe.node.create_service(Trigger, "close_gripper", lambda *_: Trigger.Response(success=True))
    space = start_space(IDLE, bodies=[Path(name).stem for name in names])

    assert outcome(space, "fan.spin", {"direction": "left", "speed": 0.5}).status == "succeeded"
    assert outcome(space, "winch.lift").status == "succeeded"
    assert outcome(space, "bell.ring").status == "succeeded"
    wait_until(lambda: outcome(space, "gripper.close").status == "succeeded")
    wait_until(lambda: state_of(space, "winch") == {"motor": "off"})


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("python-space/room.py", "light.turn_on succeeded"),
        ("safety/guarded.py", "{'position': 0.5}"),
    ],
)
def test_a_python_space_runs_to_its_end(name, printed, examples, spawn):
    process = spawn(sys.executable, examples / name)

    assert process.wait(60) == 0
    assert printed in process.output


def test_a_local_model_decides_once_it_has_a_goal(examples, start_space, base, model):
    model.default = call("base.dock")
    space = start_space(examples / "brains/local.yaml", bodies=["base"])
    wait_until(lambda: space.stats()["decisions"]["skipped_no_goal"])
    assert not model.questions
    space.process.end()

    space = start_space(examples / "brains/local.yaml", WITH_A_GOAL, bodies=["base"])
    space.result(tool="dock", status="succeeded")
    assert model.questions[0].json["model"] == "llama3.2"


def test_a_hosted_model_decides_and_then_its_fallback(
    examples, start_space, base, model, monkeypatch
):
    model.default = call("base.erase")
    monkeypatch.setenv("EXAMPLE_KEY", KEY)
    file = examples / "brains/hosted.yaml"
    with StrictAnthropic('{"call": {"base.dock": {}}, "reason": "low"}') as hosted:
        stand_in = f"  base_url: {hosted.url}\n  api_key_env: EXAMPLE_KEY\n"
        space = start_space(file.read_text() + stand_in, WITH_A_GOAL, bodies=["base"])
        space.result(tool="dock", status="succeeded")
        assert space.stats()["brain"]["cost"] > 0

    space.result(tool="erase", status="succeeded")


def test_a_brain_of_ones_own_is_found_beside_its_file(examples, start_space, base):
    assert (examples / "brains/cautious.py").exists()
    space = start_space(examples / "brains/own.yaml", WITH_A_GOAL, bodies=["base"])

    space.intent(verdict="wait", rationale="Nothing to do.")


def test_the_rules_brain_drives_cancels_and_docks(examples, start_space, base):
    base.answers["drive"] = "running"
    space = start_space(examples / "brains/rules.yaml", bodies=["base"])
    wait_until(lambda: ("drive", {"speed": 0, "metres": 0.5}) in base.called)

    base.state = base.state | {"front_m": 0.2}
    space.result(tool="drive", status="cancelled")
    base.state = base.state | {"front_m": 0.5, "battery": 10}
    space.result(tool="dock", status="succeeded")


def test_the_conditions_decide_block_and_ask(examples, start_space, make_probe, base):
    PlainBody(make_probe(), "arm", {"wave": {}}, {"mode": "auto"})
    file = examples / "conditions/conditions.yaml"
    space = start_space(file, "goal:=Patrol the yard.", bodies=["base", "arm"])
    wait_for_state(space, "base", "pose")
    wait_for_state(space, "arm", "mode")

    assert space.submit("base.turn", {"rate": 0.9}).reason == "safety_blocked"
    assert space.submit("base.drive", {"speed": 1.8}).reason == "safety_blocked"
    assert space.submit("base.go_to", {"x": 4, "y": 4}).reason == "safety_blocked"
    assert space.submit("arm.wave").verdict == "awaiting_approval"
    assert outcome(space, "base.drive", {"speed": 1}).status == "succeeded"
    assert outcome(space, "base.go_to", {"x": 3, "y": 3}).status == "succeeded"
    base.emit("obstacle")
    space.result(tool="turn", status="succeeded")


def test_the_guarded_file_blocks_asks_cancels_and_limits(examples, start_space, base):
    base.answers["drive"] = "running"
    space = start_space(examples / "safety/guarded.yaml", bodies=["base"])
    wait_for_state(space, "base", "front_m")

    assert space.submit("base.erase").reason == "tool_not_allowed"
    assert "slow" in space.submit("base.drive", {"speed": 1}).detail
    dock = space.submit("base.dock").id
    assert space.approve(dock).ok
    space.result(call_id=dock)
    drive = space.submit("base.drive", {"speed": 0.5}).id
    base.state = base.state | {"front_m": 0.2}
    assert "clear" in space.result(call_id=drive, status="cancelled").message
    assert space.submit("base.dock").reason == "rate_limited"


def test_the_balancer_with_rules_moves_within_them(examples, start_space, model):
    model.say(call("cartpole.move_to", position=0.2))
    file = examples / "space-file/balancer_with_rules.yaml"
    space = start_space(file, bodies=["cartpole"])
    wait_until(lambda: model.questions)

    strong = {"direction": "left", "magnitude": 0.7}
    assert "gentle" in space.submit("cartpole.apply_force", strong).detail
    model.default = call("cartpole.move_to", position=0.1)
    space.result(tool="move_to", status="succeeded")
    assert space.submit("cartpole.reset").verdict == "awaiting_approval"
    wait_until(lambda: "gentle" in file.with_name("bench.jsonl").read_text())


def test_the_http_cart_is_driven_and_stopped(examples, start_space, model):
    model.default = call("cart.drive", speed=0.5)
    text = (examples / "http-bodies/cart.yaml").read_text()
    with Remote() as cart:
        space = start_space(text.replace("8002", str(cart.port)), WITH_A_GOAL, bodies=["cart"])
        space.result(tool="drive", status="succeeded")

        assert space.estop().success
        assert cart.calls[-1] == "hold"
        space.process.end()


def test_the_journal_section_keeps_a_journal(examples, start_space, base, tmp_path):
    space = start_space(IDLE + (examples / "journal/journal.yaml").read_text(), bodies=["base"])
    dock = outcome(space, "base.dock").call_id

    wait_until(lambda: dock in [each.get("id") for each in Reader(tmp_path / "robot.jsonl")])


@pytest.mark.parametrize("name", ["memory/warehouse.yaml", "memory/patrol.yaml"])
def test_memory_learns_and_reuses(name, examples, start_space, base, model):
    model.default = call("base.turn", rate=0.5)
    space = start_space(examples / name, WITH_A_GOAL, "brain_interval_ms:=50", bodies=["base"])

    reused = space.intent(source="memory", verdict="dispatched")
    assert json.loads(reused.parameters_json) == {"rate": 0.5}


def test_the_thermostat_is_right_in_every_situation_of_the_room(examples, capsys):
    room, thermostat = examples / "eval/room.yaml", examples / "eval/thermostat.yaml"

    assert main(["eval", str(room), "--config", str(thermostat)]) == 0
    assert re.search(r"right +3 of 3", capsys.readouterr().out)
