"""plexa scan, plexa check, the presets and the manual, on the example rover."""

import json
import re
import signal
import sys

import pytest
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from trajectory_msgs.msg import JointTrajectory

from plexa_ros.bodies.declared.acting.templates import filled, trial_arguments
from plexa_ros.bodies.from_file import build_body
from plexa_ros.cli.main import main
from plexa_ros.spacefile import SpaceFile, load_space_file
from plexa_ros.spacefile.declared_body import StateSpec
from test.support.docs import save_example
from test.support.paths import ROOT
from test.support.waiting import wait_until

PRESETS = ROOT / "config/presets"


@pytest.fixture
def rover(spawn, probe):
    process = spawn(sys.executable, "-m", "plexa_ros.examples.rover")
    wait_until(lambda: probe.node.count_publishers("go_to/_action/status"))
    return process


@pytest.fixture
def check(capsys):
    def run(path, *options):
        capsys.readouterr()
        code = main(["check", str(path), "--json", *options])
        report = json.loads(capsys.readouterr().out)
        assert code == (1 if report["problems"] else 0)
        return report

    return run


def state(space):
    return space.world()["bodies"]["base"]["state"]


def test_scan_drafts_a_file_that_cannot_move_and_whose_tools_fit(rover, check, tmp_path):
    path = tmp_path / "robot.yaml"
    assert main(["scan", str(path), "--body", "base"]) == 0
    draft = load_space_file(path).bodies["base"]
    assert not draft.tools
    assert {"scan_front_m", "odom_pose"} <= draft.state.keys()

    path.write_text(text := re.sub(r"(?m)^( +)# ", r"\1", path.read_text()))
    assert load_space_file(path).bodies["base"].tools.keys() == {"drive", "reset", "go_to"}
    path.write_text(
        text := text.replace("topic: scan", "topic: scna", 1).replace("Trigger", "Empty")
    )
    topic, service = check(path)["problems"]
    assert topic.endswith("scan_front_m.topic: nothing publishes /scna; did you mean 'scan'?")
    assert service.endswith("/reset is a std_srvs/srv/Trigger, not a std_srvs/srv/Empty")

    assert main(["scan", str(path), "--wait", "0.5"]) == 2
    assert path.read_text() == text


def test_scan_says_when_there_is_no_robot(ros_domain, capsys):
    assert main(["scan", "--wait", "0.1"]) == 2
    assert "check ROS_DOMAIN_ID and --namespace" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("right", "wrong", "meant"),
    [
        ("tool: base.reset", "tool: base.rest", "base.reset"),
        ("tool: base.reset", "tool: bsae.reset", "base.reset"),
        ("args.speed >=", "args.sped >=", "speed"),
        ("state.base.pose.x", "state.base.post.x", "pose"),
        ("tool: base.go_to", "tool: base.goto", "base.go_to"),
        ("approval:", "allowed_tools: [base.trun]\napproval:", "base.turn"),
        ("approval:", "links: [{from: base, to: x, events: [obstacel]}]\napproval:", "obstacle"),
        ("{linear:", "{liner:", "linear"),
    ],
)
def test_check_suggests_the_nearest_name(check, tmp_path, right, wrong, meant):
    (path := tmp_path / "robot.yaml").write_text(
        (ROOT / "config/rover.yaml").read_text().replace(right, wrong, 1)
    )
    (problem,) = check(path, "--offline")["problems"]
    assert problem.endswith(f"did you mean {meant!r}?")


def test_check_resolves_a_private_name_as_the_body_does(check, probe, tmp_path):
    probe.node.create_publisher(Twist, "base/speed", 1)
    state = "{speed: {topic: ~/speed, type: geometry_msgs/Twist}}"
    path = tmp_path / "robot.yaml"
    path.write_text(f"brain: {{provider: rules}}\nbodies: {{base: {{state: {state}}}}}")
    report = check(path, "--wait", "3")
    assert (report["compared"], report["problems"]) == (True, [])


def test_check_asks_an_unlisted_body_if_it_runs_and_else_notes_it(check, serve, tmp_path):
    path = tmp_path / "rules.yaml"
    path.write_text("brain: {provider: rules}\napproval: [{tool: base.bep}]")
    report = check(path, "--offline")
    assert report["ok"]
    assert "neither in the file nor running" in report["notes"][0]

    serve("tools: {beep: {publish: {topic: beep, type: std_msgs/Empty}}}")
    assert "did you mean 'base.beep'" in check(path, "--wait", "1")["problems"][0]


def test_check_notes_a_zone_that_no_condition_reads(check, tmp_path):
    path = tmp_path / "zones.yaml"
    path.write_text("brain: {provider: rules}\nzones: {pond: {circle: {x: 0, y: 0, radius: 1}}}")
    (note,) = check(path, "--offline")["notes"]
    assert "no condition reads the zone pond" in note


def test_the_tutorial_reaches_its_first_gated_command(rover, start_space, tmp_path):
    file = save_example("docs/tutorial.md", "robot.yaml", tmp_path)
    space = start_space(file, bodies=["base"])
    wait_until(lambda: len(state(space)) == 2)

    drive = space.submit("base.drive", {"speed": 0.2, "seconds": 1})
    assert space.result(call_id=drive.id).status == "succeeded"
    wait_until(lambda: 0.1 < state(space)["odom_pose"]["x"] < 0.3)
    assert "room_ahead" in space.submit("base.drive", {"speed": 0.5, "seconds": 10}).detail


def test_the_rover_patrols_from_its_file_and_ends_cleanly(rover, start_space):
    space = start_space(ROOT / "config/rover.yaml", "brain_interval_ms:=200", bodies=["base"])
    space.result(tool="go_to", status="succeeded")

    assert state(space)["pose"]["x"] > 1.5
    rover.send_signal(signal.SIGINT)
    assert rover.wait(30) == 0
    assert "Traceback" not in rover.output


def test_the_base_presets_drive(rover, probe, host, tmp_path):
    text = (PRESETS / "diff_drive_stamped.yaml").read_text().replace("cmd_vel", "stamped")
    (tmp_path / "stamped.yaml").write_text(re.sub(r"\bbase\b", "other", text))
    commands = probe.collect(TwistStamped, "stamped")
    base, other = host(
        build_body(load_space_file(PRESETS / "diff_drive.yaml"), "base"),
        build_body(load_space_file(tmp_path / "stamped.yaml"), "other"),
    )
    for body in base, other:
        wait_until(lambda body=body: "front_m" in body.state)
        assert body.call("drive", {"speed": 0.2, "seconds": 0.5}).status == "running"

    wait_until(lambda: base.state["pose"]["x"] > 0 and commands and not commands[-1].twist.linear.x)
    assert (commands[0].twist.linear.x, commands[0].header.frame_id) == (0.2, "base_link")
    assert commands[-1].header.stamp.sec == 0


@pytest.mark.parametrize(
    ("preset", "body", "name", "field", "kind"),
    [
        ("nav2", "nav", "go_to", "pose", PoseStamped),
        ("nav2", "nav", "go_to_pose", "pose", PoseStamped),
        ("arm_and_gripper", "arm", "move_to", "trajectory", JointTrajectory),
    ],
)
def test_an_action_presets_goal_fills_the_standard_message_in_it(preset, body, name, field, kind):
    tool = load_space_file(PRESETS / f"{preset}.yaml").bodies[body].tools[name]
    for given in trial_arguments(tool.parameter_schema):
        named = {key: values[given[key]] for key, values in tool.named_values.items()}
        assert filled(kind, tool.action.goal[field], given | named, 1) != kind()


@pytest.mark.parametrize(
    ("page", "name"),
    [
        ("conditions", "conditions.yaml"),
        ("space-file", "balancer_with_rules.yaml"),
        ("sensors", "sensors.yaml"),
        ("yaml-bodies", "base.yaml"),
    ],
)
def test_a_documented_file_passes_the_check(check, tmp_path, page, name):
    assert check(save_example(f"docs/{page}.md", name, tmp_path), "--offline")["ok"]


def test_the_reference_has_every_key_of_a_space_file():
    page = (ROOT / "docs/space-file.md").read_text()
    assert [key for key in SpaceFile.model_fields if f"`{key}`" not in page] == []


def test_the_manual_of_sensors_has_every_key_of_a_state_field():
    page = (ROOT / "docs/sensors.md").read_text()
    assert [key for key in StateSpec.model_fields if not re.search(rf"`{key}[`:]", page)] == []
