"""The caller gets all that the robot answered, or the fields that the file picks."""

import json
from array import array

import pytest
from geometry_msgs.msg import PoseStamped
from nav_msgs.srv import GetMap, GetPlan
from std_srvs.srv import Trigger

from plexa_ros.bodies.declared.summary import whole_if_it_fits
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.jsontext import MAX_CHARS, dump

STORY = "All is well. " * 100
PLAN = "tools: {plan: {service: {name: plan, type: nav_msgs/GetPlan}, %s}}"


def route(length):
    reply = GetPlan.Response()
    reply.plan.poses = [PoseStamped() for _ in range(length)]
    for index, pose in enumerate(reply.plan.poses):
        pose.header.frame_id, pose.pose.position.x = f"stop{index}", float(index)
    return reply


def test_a_long_text_is_whole_in_a_success_and_in_a_failure(probe, serve):
    replies = [Trigger.Response(success=success, message=STORY) for success in (True, False)]
    probe.node.create_service(Trigger, "tell", lambda *_: replies.pop(0))
    base = serve("tools: {tell: {service: {name: tell, type: std_srvs/Trigger}}}")

    assert json.loads(base.call("tell").result_json)["message"] == STORY
    assert base.call("tell").message.endswith(STORY)


def test_the_file_picks_fields_from_every_item_of_a_long_list(probe, serve):
    probe.node.create_service(GetPlan, "plan", lambda *_: route(40))
    fields = "plan.poses.header.frame_id, plan.poses.pose.position, plan.poses.pose.position.x"
    base = serve(PLAN % f"result_fields: [{fields}]")

    poses = json.loads(base.call("plan").result_json)["plan"]["poses"]

    position = {"x": 39, "y": 0, "z": 0}
    assert poses[39:] == [{"header": {"frame_id": "stop39"}, "pose": {"position": position}}]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("plan.poses.pose.positon", "no field 'positon'; did you mean 'position'"),
        ("plan.header.frame_id.x", "a string has no 'x'"),
        ("plan.header.stamp.sec", "Time has no 'sec'"),
    ],
)
def test_a_field_that_the_reply_lacks_is_refused_at_load(declare, path, cause):
    with pytest.raises(ConfigError, match=f"result_fields.*{cause}"):
        declare(PLAN % f"result_fields: {path}")


def test_only_the_field_past_the_limit_is_summarized():
    reply = GetMap.Response()
    reply.map.header.frame_id, reply.map.data = STORY, array("b", [100]) * 4_000_000

    shown = whole_if_it_fits(reply)["map"]

    assert shown["header"]["frame_id"] == STORY
    assert shown["data"] == {"length": 4_000_000, "min": 100, "max": 100}


@pytest.mark.parametrize(("length", "is_whole"), [(1000, True), (1600, False), (3000, False)])
def test_a_result_always_fits_its_message(length, is_whole):
    shown = whole_if_it_fits(route(length))

    assert isinstance(shown["plan"]["poses"], list) == is_whole
    assert len(dump(shown)) <= MAX_CHARS
