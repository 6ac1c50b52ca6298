"""plexa/run_goal and plexa/run_task. They live on the stock executor, their task in the reactor."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.executors import Executor
from rclpy.node import Node
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

from plexa_ros.action import RunGoal, RunTask
from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.effects import TaskEnded, TaskNews, TaskStarted
from plexa_ros.core.errors import DataError
from plexa_ros.ros import names
from plexa_ros.ros.loop import SERVICE_QOS, Loop
from plexa_ros.space import messages
from plexa_ros.space.task_desk import CANCELLED, TaskDesk, TaskOrder


class RunGoalServer:
    _kind: Any = RunGoal
    _name = names.RUN_GOAL
    _feedback = staticmethod(messages.goal_feedback)

    def __init__(self, node: Node, executor: Executor, loop: Loop, desk: TaskDesk) -> None:
        self._executor = executor
        self._loop = loop
        self._desk = desk
        self._open_goals = 0
        self._server = ActionServer(
            node,
            self._kind,
            self._name,
            self._execute,
            cancel_callback=self._on_cancel,
            goal_service_qos_profile=SERVICE_QOS,
            result_service_qos_profile=SERVICE_QOS,
            cancel_service_qos_profile=SERVICE_QOS,
        )

    @property
    def is_idle(self) -> bool:
        return not self._open_goals

    def close(self) -> None:
        self._server.destroy()

    def _callers_part(self, goal: Any) -> dict[str, Any]:
        return {"manner": Manner()}

    async def _execute(self, handle: Any) -> Any:
        ended = Future(executor=self._executor)
        self._open_goals += 1
        self._loop.post(partial(self._start, handle, partial(self._deliver, handle, ended)))
        ending = await ended
        if handle.is_cancel_requested:
            handle.canceled()
        elif ending.succeeded:
            handle.succeed()
        else:
            handle.abort()
        self._open_goals -= 1
        return self._kind.Result(succeeded=ending.succeeded, summary=messages.text(ending.summary))

    def _on_cancel(self, handle: Any) -> Any:
        self._loop.post(partial(self._desk.cancel, self._key(handle.goal_id)))
        return CancelResponse.ACCEPT

    def _deliver(self, handle: Any, ended: Future, news: TaskNews) -> None:
        """On the Space's thread."""
        if isinstance(news, TaskEnded):
            # A future set from another thread may not wake the executor (ros2/rclpy#1467).
            self._executor.create_task(self._end, ended, news)
        elif not isinstance(news, TaskStarted) or news.replaced or news.waited_s is not None:
            handle.publish_feedback(self._feedback(news))

    def _end(self, ended: Future, news: TaskEnded) -> None:
        ended.set_result(news)
        self._executor.wake()  # it resumes a waiting coroutine only at its next wake-up

    def _start(self, handle: Any, on_news: Callable[[TaskNews], object]) -> None:
        goal = handle.request
        try:
            if handle.is_cancel_requested:
                raise DataError(CANCELLED)
            order = TaskOrder.model_construct(  # ROS has checked the types
                goal=goal.goal,
                max_steps=goal.max_steps,
                timeout_s=goal.timeout_s,
                success_when=goal.success_when,
                **self._callers_part(goal),
            )
        except DataError as error:
            on_news(TaskEnded("", False, str(error)))
        else:
            self._desk.start(self._key(handle.goal_id), order, on_news)

    def _key(self, goal_id: Any) -> str:
        """rclpy keeps a goal's UUID unique only within one action."""
        return f"{self._name}/{bytes(goal_id.uuid).hex()}"


class RunTaskServer(RunGoalServer):
    _kind = RunTask
    _name = names.RUN_TASK
    _feedback = staticmethod(messages.task_feedback)

    def __init__(self, node: Node, executor: Executor, loop: Loop, desk: TaskDesk) -> None:
        super().__init__(node, executor, loop, desk)
        loop.subscribe(node, UUID, names.STILL_WAITING, names.STREAM_QOS, self._renew)

    def _callers_part(self, goal: Any) -> dict[str, Any]:
        return {"manner": Manner(goal.mode, goal.can_answer, goal.queue), "lease_s": goal.lease_s}

    def _renew(self, goal_id: Any) -> None:
        self._desk.renew(self._key(goal_id))
