"""The Space's adapter for one body: its services and state, and whether it is alive and alone."""

import math
import time
from enum import Enum, auto
from functools import partial
from typing import Any

from rclpy.node import Node

from plexa_ros.core.delay import DelayMeter
from plexa_ros.core.effects import StopCall
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.state import StateSample
from plexa_ros.core.world import KnownBody
from plexa_ros.msg import BodyState
from plexa_ros.ros import names
from plexa_ros.ros.loop import Caller, Loop, Mailbox
from plexa_ros.space.stop_order import LATE_REPLY_S, StopOrder, StopPhase
from plexa_ros.srv import CallTool, Discover, Stop

SILENCE_S = 3.0
_PROBE_S = 1.0
_PROBE_WHILE_STATE_FLOWS_S = 5.0  # state that names its instance tells all that a probe would
_SETTLE_S = 0.1  # for a second node's answer, before a body counts as alone
_TWINS = "two nodes serve this name; rename or end one"


class _Presence(Enum):
    """A body goes down this list. Silence, a twin or a new node sends it back to the top."""

    SOUGHT = auto()  # it is probed until it answers
    SETTLING = auto()  # it has answered, and a twin still has time to answer too
    CALLABLE = auto()  # the reactor has been told of it


class BodyAdapter:
    def __init__(self, name: str, node: Node, loop: Loop, reactor: Reactor) -> None:
        self.name = name
        self._reactor = reactor
        # A client's first reply can be lost (ros2/ros2#1253), and no tool call is harmless enough
        # to warm one with. `discover` is made last, so its answer shows that the others matched.
        self._call_tool = Caller(loop, node, CallTool, names.of_body(name, "call_tool"))
        self._stop = Caller(loop, node, Stop, names.of_body(name, "stop"))
        self._state = Mailbox(node, BodyState, names.of_body(name, "state"), names.NEWEST_QOS)
        self._discover = Caller(loop, node, Discover, names.of_body(name, "discover"))
        self._delay = DelayMeter()

        self.stop_order = StopOrder(self._stop)

        self._presence = _Presence.SOUGHT
        self._first_answer: Any = None  # the Discover response, while SETTLING
        self._known = KnownBody()  # what the reactor was last told
        self._problem = ""  # why it was lost, until it is CALLABLE again
        self._servers = 0  # of its call_tool service, when it was identified
        self._is_other_instance = False

        self.heard_at = time.monotonic()
        self._probed_at = -math.inf
        self._identified_at = -math.inf  # when a probe told which instance this is
        self._vouched_at = -math.inf  # when its state last named that instance
        self._twins_at = -math.inf  # when two nodes last answered one request

    @property
    def is_callable(self) -> bool:
        return self._presence is _Presence.CALLABLE

    @property
    def is_joining(self) -> bool:
        return not self.is_callable and time.monotonic() - self.heard_at < SILENCE_S

    @property
    def can_be_told_to_stop(self) -> bool:
        return self._stop.is_ready()

    @property
    def is_unconfirmed(self) -> bool:
        """It was told to stop, and has not confirmed. Leaving the graph confirms nothing."""
        phase = self.stop_order.phase
        if self._problem == _TWINS:  # one twin's answer says nothing of the other
            return phase is not StopPhase.NOT_ORDERED
        return phase is StopPhase.UNCONFIRMED and (self._known.stoppable or self._stop.is_ready())

    def call(self, request: Any, timeout_s: float) -> None:
        def on_reply(reply: Any) -> bool:
            if reply is None:
                return False  # the reactor keeps its own deadline
            if _differ(reply.instance_id, request.instance_id):
                self._is_other_instance = True
                return True  # the instance that it was meant for may have run it
            self.heard_at = now = time.monotonic()
            self._reactor.call_reported(
                request.call_id, self.name, reply.status, reply.result_json, reply.message, now
            )
            return False

        self._call_tool.call(request, on_reply, timeout_s + LATE_REPLY_S)

    def stop_call(self, order: StopCall) -> None:
        def on_reply(reply: Any) -> None:
            if reply is not None and reply.stopped:
                if order.call_id:
                    self._reactor.call_stop_confirmed(order.call_id, time.monotonic())
                else:
                    self._reactor.body_stop_confirmed(self.name)

        request = Stop.Request(call_id=order.call_id, reason=order.reason)
        self._stop.call(request, on_reply, LATE_REPLY_S)

    def newest_state(self) -> StateSample | None:
        sample = self._state.take()
        if sample is None or self._problem == _TWINS:  # either twin may have sent it
            return None
        message, sent, received = sample
        age = max(time.time() - received, 0) + self._delay.delay(sent, received)
        sent_at = time.monotonic() - age
        if self.is_callable and _differ(message.instance_id, self._known.instance_id):
            self._is_other_instance |= sent_at > self._identified_at
            return None
        self.heard_at = max(self.heard_at, sent_at)
        if message.instance_id:
            self._vouched_at = sent_at
        return StateSample(message.state_json, message.ages_json, sent_at, message.header.frame_id)

    def doubt(self) -> str:
        if self._is_other_instance:
            return "another instance of it is running under the same name"
        servers = self._call_tool.count_servers()
        if servers > self._servers:
            return "a new node has started under the same name"
        self._servers = servers
        return "" if servers else "its node has left the ROS graph"

    def tend(self, now: float) -> None:
        if self._discover.heard_twice() | self._call_tool.heard_twice():
            self._twins_at = now
            self._lose(_TWINS, now)
        if self._presence is _Presence.CALLABLE:
            self._reactor.refresh_state(self.name, now)
            if now - self.heard_at > SILENCE_S:
                self._lose(f"no state and no answer for {SILENCE_S:g} s", now)
            elif doubt := self.doubt():
                self._lose(doubt, now)
        elif self._presence is _Presence.SETTLING and now - self._identified_at >= _SETTLE_S:
            self._announce(self._first_answer, now)

        is_vouched = (
            self.is_callable and self._known.stoppable and now - self._vouched_at < _PROBE_S
        )
        if now - self._probed_at >= (_PROBE_WHILE_STATE_FLOWS_S if is_vouched else _PROBE_S):
            self._probe(now)
        self.stop_order.repeat_if_due(now)

    def close(self) -> None:
        for entity in (self._call_tool, self._stop, self._state, self._discover):
            entity.close()

    def _probe(self, now: float) -> None:
        if self.is_callable or (self._discover.is_ready() and self._call_tool.is_ready()):
            self._probed_at = now
            servers = self._call_tool.count_servers()
            on_reply = partial(self._probe_answered, now, servers)
            self._discover.call(Discover.Request(), on_reply, SILENCE_S)

    def _probe_answered(self, asked_at: float, servers: int, reply: Any) -> None:
        if reply is None:
            return
        self.heard_at = now = time.monotonic()
        self._reactor.body_answered_probe(self.name, asked_at)
        if self.is_callable:
            self._announce(reply, now)
        elif asked_at - self._twins_at > 1.5 * _PROBE_S:  # a whole probe has had one answer
            self._presence, self._first_answer = _Presence.SETTLING, reply
            self._servers, self._identified_at, self._is_other_instance = servers, now, False

    def _announce(self, reply: Any, now: float) -> None:
        stoppable = (self.is_callable and self._known.stoppable) or self._stop.is_ready()
        found = KnownBody(reply.instance_id, reply.description, reply.tools_json, stoppable)
        if not self.is_callable or vars(found) != vars(self._known):
            self._presence, self._known, self._problem = _Presence.CALLABLE, found, ""
            self._identified_at, self._is_other_instance = now, False
            self._delay = DelayMeter()
            self._reactor.body_found(self.name, found, now)
            self.stop_order.renew()

    def _lose(self, problem: str, now: float) -> None:
        self._presence = _Presence.SOUGHT
        if problem != self._problem:
            self._problem, self._probed_at = problem, -math.inf
            self._reactor.body_lost(self.name, problem, now)


def _differ(one_instance: str, other_instance: str) -> bool:
    return bool(one_instance and other_instance and one_instance != other_instance)
