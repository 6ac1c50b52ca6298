"""Carries one action's GoalBook over ROS.

It speaks the action's three services and two topics itself. rclpy's ActionClient hides the
server's list of goals, and cannot cancel a goal that it did not send.
"""

import asyncio
import hashlib
import os
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default
from unique_identifier_msgs.msg import UUID

from plexa_ros.bodies.declared.acting.goal_book import GoalBook, Order
from plexa_ros.ros import names
from plexa_ros.ros.loop import SERVICE_QOS, Mailbox

REJECTED = -1  # beside GoalStatus's values
Ending = tuple[int, Any]  # a status, and the result if there is one

_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)
_ID_BYTES = 16
_MARK_BYTES = 6
_EVERY_GOAL = bytes(_ID_BYTES)
_GRAPH_EVERY_S = 0.1
_MAX_UNANSWERED = 64


class ActionLink:
    def __init__(self, node: Node, action: Any, name: str) -> None:
        self.name = name
        self._node = node
        self._types = types = action.Impl
        self._mark = hashlib.sha256(node.get_fully_qualified_name().encode()).digest()[:_MARK_BYTES]
        self.book = GoalBook(self._mark)
        self._endings: dict[bytes, asyncio.Future[Ending]] = {}
        self._graph_due = 0.0
        prefix = f"{name}/_action"
        self._status_topic = f"{prefix}/status"
        self._feedback = Mailbox(
            node, types.FeedbackMessage, f"{prefix}/feedback", names.NEWEST_QOS
        )
        node.create_subscription(
            GoalStatusArray, self._status_topic, self._on_list, qos_profile_action_status_default
        )
        # A client's first reply can be lost (ros2/ros2#1253). The one that probes is made last,
        # so its answer shows that the others have matched.
        self._send_goal = _Asker(node, types.SendGoalService, f"{prefix}/send_goal")
        self._get_result = _Asker(node, types.GetResultService, f"{prefix}/get_result")
        self._cancel = _Asker(node, CancelGoal, f"{prefix}/cancel_goal")

    def send(self, goal: Any) -> tuple[bytes, "asyncio.Future[Ending]"]:
        goal_id = self._mark + os.urandom(_ID_BYTES - _MARK_BYTES)
        ending = self._endings[goal_id] = asyncio.get_running_loop().create_future()
        self.book.requested(goal_id)
        request = self._types.SendGoalService.Request(goal_id=_uuid(goal_id), goal=goal)
        self._send_goal.ask(request, partial(self._on_acceptance, goal_id))
        return goal_id, ending

    def feedback_of(self, goal_id: bytes) -> Any:
        """The newest, or None."""
        sample = self._feedback.take()
        is_its = sample and bytes(sample.message.goal_id.uuid) == goal_id
        return sample.message.feedback if sample and is_its else None

    def release(self) -> None:
        self.book.release()
        while self._endings:
            self._endings.popitem()[1].set_result((GoalStatus.STATUS_UNKNOWN, None))

    def tend(self) -> None:
        """Call it often, and after each change to the book."""
        now = time.monotonic()
        if now >= self._graph_due:
            self._graph_due = now + _GRAPH_EVERY_S
            self.book.servers_seen(self._servers())
        for order in self.book.orders(now):
            self._obey(order)

    def _servers(self) -> list[bytes]:
        clients = (self._send_goal, self._get_result, self._cancel)
        if not all(each.client.service_is_ready() for each in clients):
            return []
        publishers = self._node.get_publishers_info_by_topic(self._status_topic)
        return [bytes(publisher.endpoint_gid) for publisher in publishers]

    def _obey(self, order: Order) -> None:
        book, contact = self.book, self.book.contact
        match order.kind:
            case "probe":  # no goal has this id
                request = _cancel_request(os.urandom(_ID_BYTES))
                self._cancel.ask(request, lambda _: book.probe_answered(contact, time.monotonic()))
            case "cancel":  # its answer ends nothing
                self._cancel.ask(_cancel_request(order.goal_id), lambda _: None)
            case "cancel_all":
                self._cancel.ask(
                    _cancel_request(_EVERY_GOAL), partial(self._on_all_cancelled, book.emergency)
                )
            case "ask_result":
                request = self._types.GetResultService.Request(goal_id=_uuid(order.goal_id))
                self._get_result.ask(
                    request, lambda r: self._end(order.goal_id, r.status, r.result)
                )

    def _on_acceptance(self, goal_id: bytes, reply: Any) -> None:
        if reply.accepted:
            self.book.accepted(goal_id)
            self.tend()
        else:
            self._end(goal_id, REJECTED, None)

    def _on_list(self, message: Any) -> None:
        statuses = {bytes(goal.goal_info.goal_id.uuid): goal.status for goal in message.status_list}
        self.book.listed({goal_id: status in _ACTIVE for goal_id, status in statuses.items()})
        for goal_id in list(self.book.open_goals):
            # An rclpy server gives no result for a goal that it cancels before it executes it.
            if statuses.get(goal_id) == GoalStatus.STATUS_CANCELED and self.book.is_unwanted(
                goal_id
            ):
                self._end(goal_id, GoalStatus.STATUS_CANCELED, None)
        self.tend()

    def _on_all_cancelled(self, emergency: int, reply: Any) -> None:
        cancelling = [bytes(goal.goal_id.uuid) for goal in reply.goals_canceling]
        self.book.cancel_all_answered(emergency, cancelling)
        self.tend()

    def _end(self, goal_id: bytes, status: int, result: Any) -> None:
        self.book.ended(goal_id)
        if ending := self._endings.pop(goal_id, None):
            ending.set_result((status, result))


class _Asker:
    """A service client that forgets its oldest unanswered requests, which rclpy keeps for ever."""

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self.client = node.create_client(kind, name, qos_profile=SERVICE_QOS)
        self._unanswered: deque[Any] = deque()

    def ask(self, request: Any, on_reply: Callable[[Any], object]) -> None:
        future = self.client.call_async(request)
        future.add_done_callback(lambda _: on_reply(future.result()))
        self._unanswered = deque(each for each in self._unanswered if not each.done())
        self._unanswered.append(future)
        if len(self._unanswered) > _MAX_UNANSWERED:
            self.client.remove_pending_request(self._unanswered.popleft())


def _uuid(goal_id: bytes) -> Any:
    return UUID(uuid=list(goal_id))


def _cancel_request(goal_id: bytes) -> Any:
    return CancelGoal.Request(goal_info=GoalInfo(goal_id=_uuid(goal_id)))
