import json
import threading
import time

import pytest
from geometry_msgs.msg import Twist
from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger

from test.bodies.declared.robot import Counter
from test.support.waiting import wait_until

TURN = """
    tools:
      turn:
        parameters:
          rate: {type: number, min: -1, max: 1, required: true}
          seconds: {type: number, min: 0, max: 60, required: true}
        publish:
          {topic: cmd_vel, type: geometry_msgs/Twist, message: {angular: {z: $rate}},
           rate_hz: 10, for_s: $seconds}
      on: {publish: {topic: lamp, type: std_msgs/Bool, message: {data: on}}}
    stop: {publish: {topic: cmd_vel, type: geometry_msgs/msg/Twist, message: {}}}
"""
SWITCH = """
    tools:
      switch:
        timeout_s: 1
        parameters: {to: {values: {on: true, off: false}}}
        service: {name: switch, type: std_srvs/SetBool, request: {data: $to}}
    stop: [{service: {name: halt, type: std_srvs/Trigger}}]
"""
COUNT = """
    tools:
      count:
        parameters: {order: {type: integer, min: 0, max: 3}}
        action: {name: count, type: test_msgs/action/Fibonacci, goal: {order: $order}}
"""


def test_a_timed_tool_publishes_at_its_rate_and_then_the_stop(probe, serve):
    commands, base = probe.collect(Twist, "cmd_vel"), serve(TURN)
    base.call("turn", {"rate": 0.5, "seconds": 2}, call_id="go")
    published = json.loads(base.end_of("go").result_json)["published"]
    wait_until(lambda: commands[-1] == Twist())

    assert 15 <= published <= 20  # a busy machine skips a late one
    assert [command.angular.z for command in commands] == [0.5] * published + [0]


@pytest.mark.parametrize("call_id", ["go", ""])
def test_a_cancel_or_stop_ends_it_with_the_stop_message(probe, serve, call_id):
    commands, base = probe.collect(Twist, "cmd_vel"), serve(TURN)
    base.call("turn", {"rate": 0.5, "seconds": 60}, call_id="go")
    wait_until(lambda: commands)

    assert base.stop(call_id).stopped
    assert base.end_of("go").status == "cancelled"
    wait_until(lambda: commands[-1] == Twist())


def test_a_message_is_published_once_and_only_if_somebody_listens(probe, serve):
    base = serve(TURN)
    assert "nothing subscribes to /lamp" in base.call("on").message

    lamp = probe.collect(Bool, "lamp")
    assert base.call("on").status == "succeeded"
    assert wait_until(lambda: lamp) == [Bool(data=True)]


def test_a_service_gives_its_reply_or_its_failure(probe, serve):
    def switch(request, _):
        return SetBool.Response(success=request.data, message="fuse")

    probe.node.create_service(SetBool, "switch", switch)
    base = serve(SWITCH)

    assert json.loads(base.call("switch", {"to": "on"}).result_json)["success"] is True
    failure = base.call("switch", {"to": "off"})
    assert (failure.status, failure.message) == ("failed", "switch reports failure: fuse")


def test_a_stop_service_confirms_the_stop_only_by_answering(probe, serve):
    base = serve(SWITCH)
    assert not base.stop().stopped

    probe.node.create_service(Trigger, "halt", lambda *_: Trigger.Response(success=True))
    wait_until(lambda: base.stop().stopped)


def test_a_service_slower_than_its_timeout_is_unknown_and_not_retried(make_probe, serve):
    requests, release = [], threading.Event()

    def switch(request, _):
        requests.append(request.data)
        release.wait(30)
        return SetBool.Response(success=True)

    make_probe().node.create_service(SetBool, "switch", switch)
    base = serve(SWITCH)

    assert base.call("switch", {"to": "on"}).status == "unknown"
    release.set()
    assert base.call("switch", {"to": "off"}).status == "succeeded"
    assert requests == [True, False]


@pytest.fixture
def counter(make_probe):
    return Counter(make_probe().node)


def test_a_goal_succeeds_is_rejected_or_is_aborted(counter, serve):
    base, ends = serve(COUNT), []
    for order in range(3):
        base.call("count", {"order": order}, call_id=str(order))
        ends.append(base.end_of(str(order)))

    assert [end.status for end in ends] == ["failed", "succeeded", "failed"]
    assert ends[0].message == "count rejected the goal"
    assert json.loads(ends[1].result_json) == {"sequence": [0, 1]}
    assert "aborted" in ends[2].message


def test_feedback_is_progress_and_a_stop_cancels_the_goal(counter, serve):
    base = serve(COUNT)
    base.call("count", {"order": 3}, call_id="go")
    wait_until(lambda: [m for m in base.progress if m.result_json == '{"sequence":[7]}'])

    wait_until(lambda: base.stop().stopped)
    assert base.end_of("go").status == "cancelled"
    assert wait_until(lambda: counter.cancelled)


@pytest.mark.parametrize("accepted_after_the_call", [False, True])
def test_a_goal_accepted_after_its_cancel_is_still_cancelled(
    counter, serve, accepted_after_the_call
):
    counter.may_accept.clear()
    base = serve(COUNT)
    base.call("count", {"order": 3}, call_id="go")
    wait_until(lambda: counter.orders)

    assert not base.stop("go").stopped
    if accepted_after_the_call:
        assert base.end_of("go").status == "unknown"
    counter.may_accept.set()
    assert wait_until(lambda: counter.cancelled)
    assert counter.orders == [3]


def test_a_refused_cancel_leaves_the_stop_unconfirmed_until_it_is_taken(counter, serve):
    counter.may_cancel = False
    base = serve(COUNT)
    base.call("count", {"order": 3}, call_id="go")
    wait_until(lambda: counter.orders)

    assert not base.stop().stopped
    counter.may_cancel = True
    wait_until(lambda: base.stop().stopped and counter.cancelled)


def test_an_action_client_that_is_slow_to_build_does_not_deafen_the_body(
    counter, serve, monkeypatch
):
    add_waitable = Node.add_waitable

    def add_and_yield(node, waitable):
        add_waitable(node, waitable)
        time.sleep(0.2)  # lets the executor meet it half built

    monkeypatch.setattr(Node, "add_waitable", add_and_yield)
    base = serve(COUNT)
    base.call("count", {"order": 1}, call_id="go")

    assert base.end_of("go").status == "succeeded"
