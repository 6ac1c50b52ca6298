"""plexa/run_goal and plexa/run_task. They live on the stock executor, their task in the reactor."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.executors import Executor
from rclpy.node import Node
from rclpy.task import Future

from plexa_ros.action import RunGoal, RunTask
from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.effects import TaskEnded, TaskStep
from plexa_ros.core.errors import DataError
from plexa_ros.ros import names
from plexa_ros.ros.loop import SERVICE_QOS, Loop
from plexa_ros.space import messages
from plexa_ros.space.task_desk import CANCELLED, TaskDesk, TaskNews, TaskOrder


class RunGoalServer:
    _kind: Any = RunGoal
    _name = names.RUN_GOAL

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

    def _manner(self, goal: Any) -> Manner:
        return Manner()

    def _feedback(self, step: TaskStep) -> Any:
        return messages.goal_feedback(step)

    async def _execute(self, handle: Any) -> Any:
        ended = Future(executor=self._executor)
        self._open_goals += 1
        # A future set from another thread may not wake the executor (ros2/rclpy#1467).
        on_news = partial(self._executor.create_task, self._deliver, handle, ended)
        self._loop.post(partial(self._start, handle, on_news))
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
        self._loop.post(partial(self._desk.cancel, self._task_id(handle)))
        return CancelResponse.ACCEPT

    def _deliver(self, handle: Any, ended: Future, news: TaskNews) -> None:
        if isinstance(news, TaskEnded):
            ended.set_result(news)
            self._executor.wake()  # it resumes a waiting coroutine only at its next wake-up
        else:
            handle.publish_feedback(self._feedback(news))

    def _start(self, handle: Any, on_news: Callable[[TaskNews], object]) -> None:
        task_id, goal = self._task_id(handle), handle.request
        try:
            if handle.is_cancel_requested:
                raise DataError(CANCELLED.summary)
            order = TaskOrder.model_construct(  # ROS has checked the types
                goal=goal.goal,
                max_steps=goal.max_steps,
                timeout_s=goal.timeout_s,
                success_when=goal.success_when,
                manner=self._manner(goal),
            )
        except DataError as error:
            on_news(TaskEnded(task_id, False, str(error)))
        else:
            self._desk.start(task_id, order, on_news)

    def _task_id(self, handle: Any) -> str:
        """rclpy keeps a goal's UUID unique only within one action."""
        return f"{self._name}/{bytes(handle.goal_id.uuid).hex()}"


class RunTaskServer(RunGoalServer):
    _kind = RunTask
    _name = names.RUN_TASK

    def _manner(self, goal: Any) -> Manner:
        return Manner(goal.mode, goal.can_answer)

    def _feedback(self, step: TaskStep) -> Any:
        return messages.task_feedback(step)
