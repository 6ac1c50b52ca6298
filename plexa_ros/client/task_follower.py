"""Tasks on plexa/run_task, each followed to its end."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rclpy.action import ActionClient
from unique_identifier_msgs.msg import UUID

from plexa_ros.action import RunTask
from plexa_ros.client.space import REPLY_S, SpaceClient
from plexa_ros.core.errors import NoAnswerError
from plexa_ros.core.plans.steps import PLAN
from plexa_ros.ros import names
from plexa_ros.srv import AnswerQuestion
from plexa_ros.system.waiting import holds_within

_LOOK_S = 0.05
_ASK_FOR_ERRORS_S = 2.0
_LEASE_S = 5.0
_RENEW_S = 0.2
_NOT_CANCELLED = "the Space did not confirm that the task is cancelled"


@dataclass(slots=True)
class _FollowedTask:
    is_waiting: bool = False
    steps_heard: int = 0
    held_back: list[Any] = field(default_factory=list)


class TaskFollower:
    """Several may run at once, if the later ones queue. Their steps are told task by task."""

    def __init__(
        self,
        space: SpaceClient,
        on_step: Callable[[Any], object],
        on_brain_error: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._on_brain_error = on_brain_error
        self._space = space
        self._on_step = on_step
        self._tasks: dict[bytes, _FollowedTask] = {}  # by the goal's UUID, oldest first
        self._sending = asyncio.Lock()  # so that they reach the Space in that order
        self.question: Any = None  # the step that asks, while the task waits for a reply
        self.held_plan: Any = None  # the same for a plan that waits for a yes
        space.use(AnswerQuestion, names.ANSWER)
        node = space.node.rclpy_node
        self._still_waiting = node.create_publisher(UUID, names.STILL_WAITING, names.STREAM_QOS)
        self._client = ActionClient(node, RunTask, names.RUN_TASK)
        # ActionClient drops the steps that the result overtakes, and those are the last ones.
        feedback = f"{names.RUN_TASK}/_action/feedback"
        space.node.subscribe(RunTask.Impl.FeedbackMessage, feedback, names.STREAM_QOS, self._step)

    async def run(self, goal: Any, withdrawn: asyncio.Event) -> Any:
        """The RunTask.Result. While the Space lives, the tasks' own deadlines bound the wait."""
        key, goal.lease_s = uuid.uuid4().bytes, _LEASE_S
        task = self._tasks[key] = _FollowedTask()
        goal_id = UUID(uuid=list(key))
        chores = [asyncio.create_task(self._keep_place(goal_id))] if goal.queue else []
        try:
            async with self._sending:
                errors_before = (await self._space.stats())["brain"]["errors"]
                space_id = (await self._space.ready()).space_id
                if (handle := await self._send(goal, goal_id, withdrawn)) is None:
                    return RunTask.Result(summary="the task was cancelled before it was sent")
            chores.append(asyncio.create_task(self._watch_brain(task, errors_before)))
            result = await self._ending(handle, space_id, withdrawn)
            await _last_steps(task)
            while task.held_back and not withdrawn.is_set():  # an earlier task is still ending
                await asyncio.sleep(_LOOK_S)
            return result
        finally:
            for chore in chores:
                chore.cancel()
            if task is self._first:
                self.question = self.held_plan = None
            del self._tasks[key]
            asyncio.get_running_loop().call_soon(self._tell_steps)  # after this task's ending

    @property
    def _first(self) -> _FollowedTask | None:
        return next(iter(self._tasks.values()), None)

    async def _send(self, goal: Any, goal_id: Any, withdrawn: asyncio.Event) -> Any:
        """The goal's handle, or None if it was withdrawn first."""
        space, ask = self._space, self._space.node.ask
        if not await holds_within(self._client.server_is_ready, space.wait_s):
            raise NoAnswerError(f"the Space's action {names.RUN_TASK} was not found")
        if withdrawn.is_set():
            return None
        sent = ask(lambda: self._client.send_goal_async(goal, goal_uuid=goal_id))
        return await _within_time(sent, "the task was sent, but the Space did not answer")

    async def _ending(self, handle: Any, space_id: str, withdrawn: asyncio.Event) -> Any:
        space, ask = self._space, self._space.node.ask
        ended = asyncio.create_task(ask(handle.get_result_async))
        while not (ended.done() or withdrawn.is_set()):
            await asyncio.wait([ended], timeout=_LOOK_S)
            if await space.has_lost(space_id) and not ended.done():
                raise NoAnswerError(
                    "the Space stopped answering or restarted before the task ended"
                )
        if not ended.done():
            await _within_time(ask(handle.cancel_goal_async), _NOT_CANCELLED)
        return (await _within_time(ended, _NOT_CANCELLED)).result

    async def _keep_place(self, goal_id: Any) -> None:
        while True:
            await asyncio.sleep(_RENEW_S)
            self._still_waiting.publish(goal_id)

    async def _watch_brain(self, task: _FollowedTask, errors: int) -> None:
        """A brain that fails takes no step, so its task would be silent until its deadline."""
        told = ""
        while True:
            await asyncio.sleep(_ASK_FOR_ERRORS_S)
            if task.is_waiting:
                continue
            with suppress(NoAnswerError):
                brain = (await self._space.stats())["brain"]
                if brain["errors"] > errors and brain["last_error"] not in ("", told):
                    self._on_brain_error(f"the brain has an error: {brain['last_error']}")
                    told = brain["last_error"]
                errors = brain["errors"]

    def _step(self, message: Any) -> None:
        task, step = self._tasks.get(bytes(message.goal_id.uuid)), message.feedback
        if task is None:
            return
        task.steps_heard += 1
        task.is_waiting = step.status == step.QUEUED
        if task.is_waiting:
            self._on_step(step)
        else:
            task.held_back.append(step)
            self._tell_steps()

    def _tell_steps(self) -> None:
        while (task := self._first) and task.held_back:
            step = task.held_back.pop(0)
            if not step.target_body and step.tool == "ask":
                self.question = step if step.status == "dispatched" else None
            elif not step.target_body and step.tool == PLAN:
                self.held_plan = step if step.status == "awaiting_approval" else None
            self._on_step(step)


async def _last_steps(task: _FollowedTask) -> None:
    heard = -1
    while heard != task.steps_heard:
        heard = task.steps_heard
        await asyncio.sleep(_LOOK_S)


async def _within_time(future: Awaitable[Any], or_else: str) -> Any:
    try:
        return await asyncio.wait_for(future, REPLY_S)
    except asyncio.TimeoutError:
        raise NoAnswerError(or_else) from None
