import json
import math

import pytest
from geometry_msgs.msg import PoseStamped
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import String
from test_msgs.msg import Arrays, BasicTypes, BoundedSequences, Builtins, Strings
from trajectory_msgs.msg import JointTrajectory

from plexa_ros.bodies.declared.acting.templates import filled
from plexa_ros.core.errors import ConfigError


def test_a_pose_gets_its_stamp_frame_and_quaternion():
    template = {
        "header": {"frame_id": "map"},
        "pose": {"position": {"x": "$to.x", "y": "$absent"}, "orientation": {"yaw": "$to.yaw"}},
    }
    message = filled(PoseStamped, template, {"to": {"x": 2, "yaw": math.pi / 3}}, 12.5)

    assert (message.header.stamp.sec, message.header.stamp.nanosec) == (12, 500_000_000)
    assert message.header.frame_id == "map"
    assert (message.pose.position.x, message.pose.position.y) == (2.0, 0.0)
    assert message.pose.orientation.z == pytest.approx(0.5)
    assert message.pose.orientation.w == pytest.approx(math.sqrt(3) / 2)


def test_a_trajectory_starts_now_and_takes_seconds_for_a_duration():
    template = {"points": [{"positions": "$pose", "time_from_start": "$seconds"}]}
    message = filled(JointTrajectory, template, {"pose": [1, 0.5], "seconds": 1.25}, 99)

    assert message.header.stamp.sec == 0
    assert list(message.points[0].positions) == [1, 0.5]
    assert message.points[0].time_from_start.nanosec == 250_000_000


@pytest.mark.parametrize("text", ["$other", "$now", "$$x", "$", "{0.__class__}", "1 + 1"])
def test_an_argument_is_never_read_as_a_template(text):
    assert filled(String, {"data": "$text"}, {"text": text, "other": "x"}, 0).data == text


@pytest.mark.parametrize(
    ("tool", "error"),
    [
        ("publish: {topic: t, type: std_msgs/Strin}", "type: .*did you mean 'String'"),
        ("publish: {topic: t, type: absent_msgs/X}", "absent_msgs has no msg types"),
        (
            "publish: {topic: t, type: geometry_msgs/Pose, message: {positon: {x: 1}}}",
            r":\d+: bodies.base.tools.go.publish.message.positon: .*did you mean 'position'",
        ),
        ("publish: {topic: t, type: std_msgs/Int8, message: {data: 200}}", "at most 127"),
        (
            "parameters: {n: {type: number}}, "
            "publish: {topic: t, type: std_msgs/Int8, message: {data: $n}}",
            "type integer",
        ),
        (
            "parameters: {at: {values: {a: {x: 1}, b: {y: 1}}}}, "
            "publish: {topic: t, type: geometry_msgs/Point, message: {x: $at.x}}",
            "has no x",
        ),
        (
            "parameters: {v: {type: number, min: 0}}, "
            "publish: {topic: t, type: geometry_msgs/Twist, message: {linear: {x: $v}}}",
            "give `min` and `max`",
        ),
        (
            "parameters: {s: {min: -1, max: 1}}, "
            "publish: {topic: t, type: std_msgs/Empty, for_s: $s}",
            "for_s: can be -1",
        ),
        ("service: {name: s, type: std_srvs/SetBool, request: {data: 1}}", "type boolean"),
    ],
)
def test_a_template_that_cannot_fit_is_refused_at_load(declare, tool, error):
    with pytest.raises(ConfigError, match=error):
        declare(f"tools: {{go: {{{tool}}}}}\nstop: {{publish: {{topic: s, type: std_msgs/Empty}}}}")


FIELDS = [
    (kind, name)
    for kind in (BasicTypes, Arrays, BoundedSequences, Strings, Builtins, PoseStamped)
    for name in kind.get_fields_and_field_types()
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=30),
    lambda inner: (
        st.lists(inner, max_size=4)
        | inner.map(lambda value: [value] * 3)
        | st.dictionaries(st.sampled_from(["sec", "orientation", "yaw", "x", "stamp"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=600, derandomize=True, database=None, deadline=None)
@given(st.sampled_from(FIELDS), VALUES)
def test_any_argument_is_refused_or_crosses_the_wire(field, value):
    kind, name = field
    try:
        message = filled(kind, {name: "$value"}, {"value": value}, 1)
    except ConfigError:
        return
    received = getattr(deserialize_message(serialize_message(message), kind), name)

    if type(received) in (int, bool, str) and type(value) is type(received):
        assert received == value


def test_json_inside_a_text_field_is_built_from_data():
    template = {"data": {"$json": {"x": "$x", "say": ["$text", "5 $$"], "z": "$absent"}}}
    message = filled(String, template, {"x": 0.5, "text": '"}, "evil": "$x'}, 0)

    assert json.loads(message.data) == {"x": 0.5, "say": ['"}, "evil": "$x', "5 $"]}


def test_a_placeholder_inside_other_text_is_refused(declare):
    with pytest.raises(ConfigError, match=r"\$x is inside other text.*\$json"):
        declare("""
            tools:
              move:
                parameters: {x: {type: number}}
                publish: {topic: request, type: std_msgs/String, message: {data: '{"x": $x}'}}
        """)
