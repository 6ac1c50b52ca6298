"""The plexa/run_goal action. It lives on the stock executor, and its task in the reactor."""

import time
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.executors import Executor
from rclpy.node import Node
from rclpy.task import Future

from plexa_ros.action import RunGoal
from plexa_ros.core.deciding.task import Ending
from plexa_ros.core.describe import describe
from plexa_ros.core.effects import TaskEnded, TaskStep
from plexa_ros.core.errors import DataError, PlexaError
from plexa_ros.core.reactor import Reactor
from plexa_ros.ros import names
from plexa_ros.ros.loop import SERVICE_QOS, Loop
from plexa_ros.space import messages
from plexa_ros.space.heartbeat import HeartbeatSender

_CANCELLED = Ending(False, "cancelled")


class RunGoalServer:
    def __init__(
        self,
        node: Node,
        executor: Executor,
        loop: Loop,
        reactor: Reactor,
        heartbeat: HeartbeatSender,
    ) -> None:
        self._executor = executor
        self._loop = loop
        self._reactor = reactor
        self._heartbeat = heartbeat
        self._goals: dict[str, tuple[Any, Future]] = {}
        self._server = ActionServer(
            node,
            RunGoal,
            names.RUN_GOAL,
            self._execute,
            cancel_callback=self._on_cancel,
            goal_service_qos_profile=SERVICE_QOS,
            result_service_qos_profile=SERVICE_QOS,
            cancel_service_qos_profile=SERVICE_QOS,
        )

    @property
    def is_idle(self) -> bool:
        return not self._goals

    def perform(self, effect: TaskStep | TaskEnded) -> None:
        # A future set from another thread may not wake the executor (ros2/rclpy#1467).
        self._executor.create_task(self._deliver, effect)

    def close(self) -> None:
        self._server.destroy()

    async def _execute(self, handle: Any) -> Any:
        task_id, ended = _task_id(handle), Future(executor=self._executor)
        self._goals[task_id] = (handle, ended)
        self._loop.post(partial(self._start, task_id, handle))
        ending = await ended
        if handle.is_cancel_requested:
            handle.canceled()
        elif ending.succeeded:
            handle.succeed()
        else:
            handle.abort()
        del self._goals[task_id]
        return RunGoal.Result(succeeded=ending.succeeded, summary=messages.text(ending.summary))

    def _on_cancel(self, handle: Any) -> Any:
        self._loop.post(partial(self._cancel, _task_id(handle)))
        return CancelResponse.ACCEPT

    def _deliver(self, effect: TaskStep | TaskEnded) -> None:
        handle, ended = self._goals[effect.task_id]
        if isinstance(effect, TaskEnded):
            ended.set_result(effect)
            self._executor.wake()  # it resumes a waiting coroutine only at its next wake-up
        else:
            intent, text = effect.outcome.intent, describe(effect.outcome)
            handle.publish_feedback(
                RunGoal.Feedback(step=effect.step, intent_id=intent.id, text=text)
            )

    def _start(self, task_id: str, handle: Any) -> None:
        goal = handle.request
        try:
            if refusal := "cancelled" if handle.is_cancel_requested else self._heartbeat.backlog:
                raise DataError(refusal)
            limits = (goal.max_steps, goal.timeout_s)
            self._reactor.start_task(
                task_id, goal.goal, limits, goal.success_when, time.monotonic()
            )
        except PlexaError as error:
            self.perform(TaskEnded(task_id, False, str(error)))

    def _cancel(self, task_id: str) -> None:
        if self._reactor.view.task_id == task_id:
            self._reactor.end_task(_CANCELLED, time.monotonic())


def _task_id(handle: Any) -> str:
    return bytes(handle.goal_id.uuid).hex()
