"""plexa scan on robots that it has never met, through real DDS."""

import json
import re
from itertools import pairwise

import pytest
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist
from nav_msgs.msg import Odometry
from nav_msgs.srv import GetPlan
from rclpy.action import ActionServer
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import BatteryState, CompressedImage, Image, JointState, PointCloud2
from std_msgs.msg import Float64, Header
from std_srvs.srv import Trigger
from test_msgs.action import NestedMessage
from test_msgs.msg import Strings
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import InteractiveMarkerFeedback, InteractiveMarkerPose

from plexa_ros.cli.main import main
from plexa_ros.cli.survey.drafting.draft import draft_file
from plexa_ros.cli.survey.drafting.goals import opened
from plexa_ros.cli.survey.drafting.robots import robots_in
from plexa_ros.cli.survey.graph import Graph, read_graph
from plexa_ros.cli.survey.reach import Survey
from plexa_ros.spacefile import load_space_file
from test.support.paths import ROOT
from test.support.waiting import wait_until

TWIST = ["geometry_msgs/msg/Twist"]


def send(probe, topic, message, every_s=0.05):
    publisher = probe.node.create_publisher(type(message), topic, 10)
    probe.node.create_timer(every_s, lambda: publisher.publish(message))


def send_tf(probe, topic, *frames, x=1.0):
    links = [
        TransformStamped(header=Header(frame_id=parent), child_frame_id=child)
        for parent, child in pairwise(frames)
    ]
    links[-1].transform.translation.x = x
    send(probe, topic, TFMessage(transforms=links))


def loaded(text):
    return load_space_file("draft.yaml", content=text.encode())


def uncommented(text):
    return re.sub(r"(?m)^( +)# ", r"\1", text)


@pytest.fixture
def scan(tmp_path, capsys):
    """Gives the text of the draft, once `plexa check` has passed it."""

    def run(*options):
        path = tmp_path / "draft.yaml"
        assert main(["scan", str(path), *options]) == 0
        capsys.readouterr()
        main(["check", str(path), "--json"])
        report = json.loads(capsys.readouterr().out)
        assert (report["compared"], report["problems"]) == (True, [])
        assert not any(
            body.tools or body.cameras for body in loaded(path.read_text()).bodies.values()
        )
        return path.read_text()

    return run


def test_each_robot_gets_a_body_with_its_own_state_and_tools(probe, scan, tmp_path):
    for number, name in enumerate(("Red", "blue")):
        probe.node.create_subscription(Twist, f"{name}/cmd_vel", lambda _: None, 1)
        send(probe, f"{name}/status", Strings())
        send(probe, f"{name}/odom", Odometry(header=Header(frame_id="odom")))
        send_tf(probe, f"{name}/tf", "odom", "base_link", x=float(number))
    probe.node.create_service(Trigger, "reset_world", lambda _, reply: reply)
    probe.node.create_service(GetPlan, "blue/plan", lambda _, reply: reply)
    probe.on_its_thread(ActionServer, probe.node, NestedMessage, "blue/work", lambda _: None)

    text = scan()
    file = loaded(text)
    assert (file.bodies.keys(), file.global_frame) == ({"red", "blue"}, "odom")
    red = file.bodies["red"]
    assert (red.tf_topic, red.frame, red.state["pose"].tf.to) == ("Red/tf", *["base_link"] * 2)
    assert (red.state["odom_pose"].topic, red.state["odom_pose"].source) == ("Red/odom", "odom")
    assert red.state["status_string_value"].field == "string_value"

    (path := tmp_path / "all.yaml").write_text(uncommented(text))
    assert main(["check", str(path), "--offline"]) == 0
    tools = {name: set(body.tools) for name, body in load_space_file(path).bodies.items()}
    assert tools == {"red": {"drive"}, "blue": {"drive", "plan", "work"}, "shared": {"reset_world"}}


def test_a_nested_goal_is_opened_into_parameters_that_reach_the_robot(probe, scan, start_space):
    goals = probe.collect(PoseStamped, "goal_pose")
    text = scan()
    assert not loaded(text).bodies  # a body with nothing in it would be refused

    space = start_space(uncommented(text), bodies=["robot"])
    space.submit("robot.goal_pose", {"frame_id": "map", "x": 0.5, "y": -1, "z": 0, "yaw": 3.14})
    wait_until(lambda: goals)
    pose = goals[0].pose
    assert (goals[0].header.frame_id, pose.position.x, pose.position.y) == ("map", 0.5, -1)
    assert pose.orientation.z == pytest.approx(1, abs=0.01)


def test_a_goal_of_many_commands_offers_its_words_and_names_what_it_leaves_out():
    goal = opened(InteractiveMarkerFeedback)
    assert list(goal.parameters) == ["client_id", "marker_name", "control_name"]
    assert not any(parameter["required"] for parameter in goal.parameters.values())
    assert "pose.position.x" in goal.left_out
    assert list(opened(InteractiveMarkerPose).parameters) == ["x", "y", "z", "yaw", "name"]
    assert {"start_x", "goal_yaw", "tolerance"} < opened(GetPlan.Request).parameters.keys()
    assert opened(JointTrajectory).left_out == ["points"]


def test_a_slow_sensor_gets_an_age_from_its_rate(probe, scan):
    send(probe, "battery", BatteryState(percentage=0.5), every_s=2)
    send(probe, "speed", Float64())
    kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    probe.node.create_publisher(Float64, "limit", kept).publish(Float64())

    state = loaded(scan()).bodies["robot"].state
    assert state["battery_charge"].max_age_s == pytest.approx(6, abs=1.5)
    assert (state["speed"].max_age_s or 1) < 2
    assert state["limit"].latched


def test_a_field_that_would_fail_the_check_is_commented_out_with_the_cause(probe, scan):
    send(probe, "speed", Float64())
    for frame, x in ("left", 1.0), ("right", 2.0):
        pose = PoseStamped(header=Header(frame_id=frame))
        pose.pose.position.x = x
        send(probe, "target", pose)
    probe.node.create_publisher(Float64, "silent", 1)
    probe.node.create_publisher(PointCloud2, "cloud", 1)
    send(probe, "null", Float64())

    text = scan("--listen", "2")
    state = loaded(text).bodies["robot"].state
    assert (state.keys(), state["null"].topic) == ({"speed", "silent", "null"}, "null")
    assert re.search(r"# target: .*# .*source", text)
    assert re.search(r"silent: .*# too few messages", text)


def test_nav2_ros2_control_tf_and_cameras_are_recognized(probe):
    send_tf(probe, "/tf", "map", "odom", "base_link")
    names = ["shoulder", "elbow", "left_finger"]
    send(probe, "joint_states", JointState(name=names, position=[0.5, -0.25, 0.0]))
    for topic in "front/image_raw", "depth/image_raw", "rear/image":
        probe.node.create_publisher(Image, topic, 1)
    for topic in "front/image_raw/compressed", "front/image_raw/zstd", "depth/image_raw/compressed":
        probe.node.create_publisher(CompressedImage, topic, 1)
    graph = read_graph(probe.node, 0.5)
    # Their packages are not among ours, so these servers are only listed.
    graph.actions = {
        "/navigate_to_pose": ["nav2_msgs/action/NavigateToPose"],
        "/arm_controller/follow_joint_trajectory": ["control_msgs/action/FollowJointTrajectory"],
        "/hand_controller/gripper_cmd": ["control_msgs/action/ParallelGripperCommand"],
    }

    file = loaded(uncommented(draft_file(Survey(probe.node, graph, graph), "robot", 5)))
    body = file.bodies["robot"]
    assert (body.state["pose"].tf.from_frame, file.places["start"].x) == ("map", 1)
    assert {name: camera.topic for name, camera in body.cameras.items()} == {
        "front": "front/image_raw/compressed",
        "depth": "depth/image_raw",
        "rear": "rear/image",
    }
    preset = load_space_file(ROOT / "config/presets/nav2.yaml").bodies["nav"]
    assert body.tools["go_to"].action == preset.tools["go_to"].action
    arm, hand = body.tools["move_to"], body.tools["grip"]
    assert arm.action.name == "arm_controller/follow_joint_trajectory"
    assert arm.action.goal["trajectory"]["joint_names"] == names[:2]
    assert arm.named_values == {"pose": {"start": [0.5, -0.25]}}
    assert hand.action.goal["command"]["name"] == ["left_finger"]


def test_a_controllers_namespace_is_no_robot():
    graph = Graph("/", {"/odom": ["nav_msgs/msg/Odometry"]})
    graph.published["/base_controller/odom"] = graph.published["/odom"]
    graph.subscribed = {"/cmd_vel": TWIST, "/base_controller/cmd_vel": TWIST}
    assert [robot.body for robot in robots_in(graph, "base")] == ["base"]


def test_a_huge_graph_on_another_machine_gives_a_draft_that_loads_and_says_so(probe):
    graph = Graph("/")
    graph.subscribed = {f"/r{r}/cmd_vel{t or ''}": TWIST for r in range(8) for t in range(60)}
    text = draft_file(Survey(probe.node, graph, Graph("/")), "robot", 0.1)
    assert "more did not fit" in text
    assert "the robot is on another machine" in text
    assert not loaded(text).localhost_only
