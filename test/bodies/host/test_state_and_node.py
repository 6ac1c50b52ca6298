import asyncio
import json
import threading
import time
from itertools import pairwise

import pytest
from builtin_interfaces.msg import Time
from rclpy.action import ActionClient, ActionServer
from rclpy.callback_groups import ReentrantCallbackGroup
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from std_srvs.srv import Trigger

from plexa_ros import Body, Priority, tool
from plexa_ros.action import RunGoal
from plexa_ros.bodies.host import BodyHost, participants
from plexa_ros.core.errors import ConfigError
from plexa_ros.ros.context import ros_context
from test.bodies.motor import Motor
from test.bodies.remote import Remote
from test.support.waiting import wait_until


class Sensor(Motor):
    fault = None

    def tick(self):
        if self.fault:
            self.fault()
        super().tick()
        self.set_state(ticks=self.ticks)


def test_state_names_the_call_that_it_follows_unless_a_tick_may_show_more(host):
    class Lamp(Body):
        @tool
        def spin(self, speed: float):
            self.set_state(speed=speed)

    for remote, named in zip(host(Lamp(), Sensor()), ("c1", ""), strict=True):
        remote.call("spin", {"speed": 1}, call_id="c1")
        wait_until(lambda remote=remote: remote.state["speed"] == 1)
        assert remote.states[-1].header.frame_id == named


def test_state_ages_when_the_tick_blocks_or_raises_but_not_when_there_is_none(host):
    blocked, raising, lamp = Sensor("blocked"), Sensor("raising"), Body("lamp")
    lamp.set_state(on=True)
    remotes = host(blocked, raising, lamp, Sensor("well"))
    events = remotes[0].events(Priority.HIGH)
    wait_until(lambda: all(remote.state for remote in remotes))
    blocked.fault, raising.fault = lambda: blocked.unblock.wait(30), lambda: 1 / 0
    wait_until(lambda: all(remote.ages.get("ticks", 0) > 1 for remote in remotes[:2]))
    assert (remotes[2].state, remotes[2].ages) == ({"on": True}, {})
    assert remotes[3].state["ticks"] > remotes[0].state["ticks"]
    assert [(each.body, each.type) for each in wait_until(lambda: events)] == [
        ("raising", "tick_failed")
    ]
    assert host.hosts[0].stats()["raising"]["tick_failed"] > 1
    blocked.fault = raising.fault = None
    blocked.unblock.set()
    wait_until(lambda: remotes[0].ages == remotes[1].ages == {})


def test_a_slow_tick_slows_no_other_body(host):
    slow, quick = Sensor("slow"), Sensor("quick")
    slow.fault = lambda: time.sleep(0.2)
    host(slow, quick)

    def overtaken_within_one_slow_tick():
        before, quick_before = slow.ticks, quick.ticks
        wait_until(lambda: slow.ticks > before)
        return quick.ticks - quick_before >= 8  # of 12, at 60 Hz

    wait_until(overtaken_within_one_slow_tick)


def test_state_is_published_at_most_once_a_tick(host):
    class Chatty(Motor):
        async def tick(self):
            super().tick()
            self.set_state(first=self.ticks)
            self.set_state(second=self.ticks)

    remote = host(Chatty())
    wait_until(lambda: len(remote.states) > 10)
    states = [json.loads(each.state_json) for each in remote.states if each.state_json != "{}"]
    assert sum(each["first"] != each.get("second") for each in states) <= 1
    assert sum(a == b for a, b in pairwise(states)) <= 1  # a stall may republish one


def test_state_leaves_before_a_reply_and_before_a_critical_event(host):
    class Slow(Motor):
        tick_hz = 0.01

        @tool
        def bump(self):
            self.set_state(bumped=True)
            self.emit("bump", priority="critical")
            self.set_state(bumped=False)
            self.emit("bump", priority="low")

    remote = host(Slow())
    events = remote.events(Priority.CRITICAL)
    wait_until(lambda: remote.states)
    remote.call("bump")
    replied_at = time.time_ns()
    wait_until(lambda: events and remote.state == {"bumped": False})

    def stamp(message):
        return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec

    first = {each.state_json: stamp(each) for each in reversed(remote.states)}
    assert first['{"bumped":true}'] <= stamp(events[0]) <= first['{"bumped":false}'] <= replied_at


def test_a_bodys_own_ros_entities_call_back_on_its_thread(host, probe):
    class Wrapper(Body):
        def on_start(self):
            self.threads = {"start": threading.current_thread()}
            self.node.create_subscription(String, "heard", self.hear, 10)
            self.node.create_timer(0.01, lambda: self.mark("timer"))
            self.client = self.node.create_client(Trigger, "trigger")
            self.action = ActionClient(self.node, RunGoal, "task")

        def mark(self, what):
            self.threads[what] = threading.current_thread()

        def hear(self, message):
            self.mark("subscription")
            self.set_state(heard=1 / len(message.data))

        @tool
        async def ask(self):
            while not (self.client.service_is_ready() and self.action.server_is_ready()):
                await asyncio.sleep(0.01)
            reply = await self.wait_for(self.client.call_async(Trigger.Request()), 30)
            sent = self.action.send_goal_async(RunGoal.Goal(), lambda _: self.mark("feedback"))
            handle = await self.wait_for(sent, 30)
            return reply.message, (await self.wait_for(handle.get_result_async())).result.summary

    def execute(handle):
        wait_until(
            lambda: handle.publish_feedback(RunGoal.Feedback()) or "feedback" in body.threads
        )
        handle.succeed()
        return RunGoal.Result(summary="done")

    probe.node.create_service(Trigger, "trigger", lambda *_: Trigger.Response(message="pong"))
    ActionServer(probe.node, RunGoal, "task", execute)
    remote = host(body := Wrapper())
    assert remote.call("ask").result_json == '["pong","done"]'
    publisher = probe.publisher(String, "heard")
    publisher.publish(String(data=""))  # its error ends nothing
    publisher.publish(String(data="a"))
    wait_until(lambda: remote.ages.get("heard", 0) > 0.2, what="a silent sensor to age")
    assert len(body.threads) == 4
    assert len(set(body.threads.values())) == 1
    assert host.hosts[0].stats()["wrapper"] == {"callback_failed": 1}


def test_an_error_while_waiting_is_counted_and_leaves_the_body_hearing(host, probe):
    class FailsOnce(ReentrantCallbackGroup):
        errors = iter([RuntimeError("not now")])

        def can_execute(self, entity):
            for error in self.errors:
                raise error
            return True

    class Ear(Body):
        def on_start(self):
            self.node.create_subscription(String, "heard", self.hear, 1, callback_group=FailsOnce())

        def hear(self, message):
            self.set_state(heard=message.data)

    host(ear := Ear())
    publisher = probe.publisher(String, "heard")
    wait_until(lambda: publisher.publish(String(data="a")) or ear.get_state() == {"heard": "a"})
    assert host.hosts[0].stats()["ear"] == {"callback_failed": 1}


def test_a_service_that_never_answers_fails_the_tool(host):
    class Asker(Body):
        @tool
        async def ask(self):
            client = self.node.create_client(Trigger, "absent")
            await self.wait_for(client.call_async(Trigger.Request()), 0.05)

    reply = host(Asker()).call("ask")
    assert (reply.status, reply.message) == ("failed", "no answer came within 0.05 s")


def test_a_body_has_no_node_until_it_runs_and_asks_for_one(host, probe):
    motor = Motor()
    with pytest.raises(ConfigError, match="on_start"):
        _ = motor.node
    host(motor, Motor("other")).pop().discover()
    assert sorted(probe.node.get_node_names()) == ["motor_host", "probe_0"]


def test_simulated_time_stamps_headers_and_its_pause_freezes_nothing(make_beats, probe):
    arguments = ["--ros-args", "-p", "use_sim_time:=true"]
    with ros_context(arguments) as context, BodyHost(context, [motor := Motor()]):
        remote = Remote(probe, "motor")
        clock = probe.publisher(Clock, "/clock")

        def is_stamped():
            clock.publish(Clock(clock=Time(sec=42)))
            return remote.states and remote.states[-1].header.stamp.sec == 42

        wait_until(is_stamped)
        beats = make_beats()
        wait_until(lambda: remote.call("drive", **beats.ticket).status == "running")
        beats.paused = True
        wait_until(lambda: motor.log[-2:] == ["unwound", "on_stop"])


def test_a_namespace_holds_the_contract_and_the_bodys_node(context, make_probe):
    with BodyHost(context, [motor := Motor()], namespace="/robot1"):
        assert Remote(make_probe("/robot1"), "motor").call("spin").status == "succeeded"
        assert motor.node.get_fully_qualified_name() == "/robot1/motor"


def test_processes_are_counted_towards_the_limit_and_nodes_are_not(make_probe, monkeypatch):
    monkeypatch.setattr(participants, "_WARN_FROM", 2)
    node, _ = make_probe().node, make_probe()
    assert participants.crowding_warning(node) is None
    with ros_context([]) as other, BodyHost(other, []):
        assert "2 ROS processes" in wait_until(lambda: participants.crowding_warning(node))
