"""A reply that holds a failure is no success."""

import pytest
from action_msgs.srv import CancelGoal
from geometry_msgs.msg import PoseStamped
from nav_msgs.srv import GetPlan, LoadMap
from std_srvs.srv import Trigger

from plexa_ros.core.conditions.condition import Scope
from plexa_ros.core.errors import ConfigError
from plexa_ros.spacefile import load_space_file
from test.bodies.declared.robot import Counter
from test.support.paths import ROOT


def test_a_parameter_that_a_node_refuses_fails_with_the_nodes_reason(make_probe, serve):
    node = make_probe().node
    node.declare_parameter("speed", 1)
    base = serve(f"""
        tools:
          set:
            parameters: {{name: {{type: string}}}}
            service:
              name: {node.get_name()}/set_parameters
              type: rcl_interfaces/srv/SetParameters
              request: {{parameters: [{{name: $name, value: {{type: 2, integer_value: 5}}}}]}}
    """)

    assert base.call("set", {"name": "speed"}).status == "succeeded"
    refusal = base.call("set", {"name": "sped"})
    assert (refusal.status, "undeclared" in refusal.message) == ("failed", True)


@pytest.mark.parametrize(
    ("kind", "field", "code", "said"),
    [
        (LoadMap, "result", 1, "result is RESULT_MAP_DOES_NOT_EXIST"),
        (CancelGoal, "return_code", 1, "return_code is ERROR_REJECTED"),
        (LoadMap, "result", 77, "result is 77"),
    ],
)
def test_a_code_other_than_its_messages_own_success_fails(probe, serve, kind, field, code, said):
    codes = [0, code]
    probe.node.create_service(kind, "ask", lambda *_: kind.Response(**{field: codes.pop(0)}))
    name = f"{kind.__module__.partition('.')[0]}/{kind.__name__}"
    base = serve(f"tools: {{ask: {{service: {{name: ask, type: {name}}}}}}}")

    assert base.call("ask").status == "succeeded"
    failure = base.call("ask")
    assert (failure.status, failure.message) == ("failed", f"ask reports failure: {said}")


def test_success_when_replaces_the_conventions(probe, serve):
    replies = [Trigger.Response(message="already there"), Trigger.Response(success=True)]
    probe.node.create_service(Trigger, "home", lambda *_: replies.pop(0))
    base = serve("""
        tools:
          home:
            service: {name: home, type: std_srvs/Trigger}
            success_when: result.message == 'already there'
    """)

    assert [base.call("home").status for _ in range(2)] == ["succeeded", "failed"]


def test_success_when_reads_a_named_value_in_the_frame_that_the_tool_sends(probe, serve):
    reply = GetPlan.Response()
    reply.plan.header.frame_id, reply.plan.poses = "odom", [PoseStamped()]
    probe.node.create_service(GetPlan, "plan", lambda *_: reply)
    base = serve("""
        tools:
          plan:
            parameters: {to: {values: {dock: {x: 0, y: 0}, door: {x: 2, y: 0}}}}
            service:
              name: plan
              type: nav_msgs/GetPlan
              request: {goal: {header: {frame_id: odom}, pose: {position: {x: $to.x, y: $to.y}}}}
            success_when: distance(result.plan.poses[0].pose.position, args.to) < 0.5
    """)

    statuses = [base.call("plan", {"to": to}).status for to in ("dock", "door")]

    assert statuses == ["succeeded", "failed"]


@pytest.mark.parametrize(
    ("keys", "order", "status"),
    [
        ("success_when: 'result.sequence[1] == args.order'", 1, "succeeded"),
        ("success_when: 'result.sequence[0] == 5'", 1, "failed"),
        ("success_when: 'result.sequence[7] == 5'", 1, "unknown"),
        ("success_when: 'result.sequence[0] == 0'", 2, "failed"),
        ("abort_is_success_when: 'result.sequence[0] == 0'", 2, "succeeded"),
        ("abort_is_success_when: 'result.sequence[0] == 5'", 2, "failed"),
    ],
)
def test_a_goal_is_judged_by_its_status_and_its_result(make_probe, serve, keys, order, status):
    Counter(make_probe().node)
    base = serve(f"""
        tools:
          count:
            parameters: {{order: {{type: integer}}}}
            action: {{name: count, type: test_msgs/Fibonacci, goal: {{order: $order}}}}
            {keys}
    """)
    base.call("count", {"order": order}, call_id="go")

    assert base.end_of("go").status == status


@pytest.mark.parametrize(
    ("tool", "error"),
    [
        ("success_when: result.sucess", "no field 'sucess'.*success"),
        ("success_when: result.success.deep", "has no 'deep'"),
        ("success_when: args.speed > 0", "no parameter 'speed'"),
        ("success_when: state.base.x > 0", "state"),
        ("require: result.success", "result"),
        ("abort_is_success_when: result.success", "only an action"),
    ],
)
def test_a_condition_on_a_result_that_cannot_work_is_refused(declare, tool, error):
    with pytest.raises(ConfigError, match=error):
        declare(f"tools: {{home: {{service: {{name: home, type: std_srvs/Trigger}}, {tool}}}}}")


@pytest.mark.parametrize(("to", "is_grasp"), [("closed", True), ("open", False)])
def test_the_gripper_preset_takes_a_stall_for_a_grasp_only_when_it_closes(to, is_grasp):
    preset = ROOT / "config/presets/arm_and_gripper.yaml"
    grip = load_space_file(preset).bodies["gripper"].tools["grip"]
    assert grip.action.type == "control_msgs/action/ParallelGripperCommand"
    stall = Scope(args={"to": to}, result={"stalled": True, "reached_goal": False})

    assert grip.abort_is_success_when.evaluate(stall) is is_grasp
    assert grip.success_when.evaluate(stall) is is_grasp
