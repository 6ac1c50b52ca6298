"""An action server as a program, which prints what becomes of each goal.

Its action `drive` runs until it is cancelled, or ends at once for order 1. A file in the folder
that it is given changes its habits: `slow_to_accept` and `refuses_to_cancel` hold while they exist.
"""

import sys
import time
from pathlib import Path

import rclpy
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from test_msgs.action import Fibonacci


class Driver:
    def __init__(self, node, habits):
        self._node = node
        self._habits = habits
        self._running = []
        self._server = ActionServer(
            node,
            Fibonacci,
            "drive",
            self._execute,
            goal_callback=self._on_goal,
            cancel_callback=self._on_cancel,
            callback_group=ReentrantCallbackGroup(),
        )
        node.create_timer(0.02, self._step)
        print("<serving>", flush=True)

    def _on_goal(self, goal):
        print(f"<asked {goal.order}>", flush=True)
        while (self._habits / "slow_to_accept").exists():
            time.sleep(0.02)
        return GoalResponse.ACCEPT

    def _on_cancel(self, goal):
        if (self._habits / "refuses_to_cancel").exists():
            print(f"<refused {goal.request.order}>", flush=True)
            return CancelResponse.REJECT
        return CancelResponse.ACCEPT

    async def _execute(self, goal):
        order = goal.request.order
        print(f"<running {order}>", flush=True)
        if order == 1:
            goal.succeed()
        else:
            self._running.append((goal, cancelled := Future(executor=self._node.executor)))
            await cancelled
            print(f"<cancelled {order}>", flush=True)
            goal.canceled()
        return Fibonacci.Result()

    def _step(self):
        for goal, cancelled in list(self._running):
            if goal.is_cancel_requested:
                self._running.remove((goal, cancelled))
                cancelled.set_result(None)


if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("driver")
    driver = Driver(node, Path(sys.argv[1]))
    rclpy.spin(node)
