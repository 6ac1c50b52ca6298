"""A robot's side of the topics, services and actions that the tests wrap."""

import threading

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from sensor_msgs.msg import LaserScan
from test_msgs.action import Fibonacci


class Laser:
    """Best-effort, at 20 Hz. `metres = None` silences it, and `is_frozen` repeats its stamp."""

    def __init__(self, node, metres=2.0, topic="scan"):
        self.metres = metres
        self.is_frozen = False
        self._node = node
        self._scan = LaserScan(range_min=0.1, range_max=8.0)
        self._publisher = node.create_publisher(LaserScan, topic, qos_profile_sensor_data)
        node.create_timer(0.05, self._publish)

    def _publish(self):
        if (metres := self.metres) is not None:
            if not self.is_frozen:
                self._scan.header.stamp = self._node.get_clock().now().to_msg()
            self._scan.ranges = [metres] * 8
            self._publisher.publish(self._scan)


class Counter:
    """The action `count`. Order 0 is rejected, 1 succeeds, 2 aborts, and 3 runs until cancelled."""

    def __init__(self, node):
        self.orders = []
        self.cancelled = []
        self.may_accept = threading.Event()
        self.may_accept.set()
        self.may_cancel = True
        self._running = []
        self._node = node
        self._server = ActionServer(
            node,
            Fibonacci,
            "count",
            self._execute,
            goal_callback=self._on_goal,
            cancel_callback=lambda _: CancelResponse(2 if self.may_cancel else 1),
            callback_group=ReentrantCallbackGroup(),
        )
        node.create_timer(0.02, self._step)

    def _on_goal(self, goal):
        self.orders.append(goal.order)
        self.may_accept.wait(30)
        return GoalResponse.ACCEPT if goal.order else GoalResponse.REJECT

    async def _execute(self, goal):
        if goal.request.order == 3:
            self._running.append((goal, cancelled := Future(executor=self._node.executor)))
            await cancelled
            goal.canceled()
            self.cancelled.append(goal)
        elif goal.request.order == 2:
            goal.abort()
        else:
            goal.succeed()
        return Fibonacci.Result(sequence=[0, 1])

    def _step(self):
        for goal, cancelled in list(self._running):
            goal.publish_feedback(Fibonacci.Feedback(sequence=[7]))
            if goal.is_cancel_requested:
                self._running.remove((goal, cancelled))
                cancelled.set_result(None)
