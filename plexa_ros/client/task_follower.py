"""Tasks on plexa/run_task, one at a time, each followed to its end."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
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
_NOT_CANCELLED = "the Space did not confirm that the task is cancelled"


class TaskFollower:
    def __init__(
        self,
        space: SpaceClient,
        on_step: Callable[[Any], object],
        on_brain_error: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._on_brain_error = on_brain_error
        self._space = space
        self._on_step = on_step
        self._id = b""
        self._steps = 0
        self.question: Any = None  # the step that asks, while the task waits for a reply
        self.held_plan: Any = None  # the same for a plan that waits for a yes
        space.use(AnswerQuestion, names.ANSWER)
        self._client = ActionClient(space.node.rclpy_node, RunTask, names.RUN_TASK)
        # ActionClient drops the steps that the result overtakes, and those are the last ones.
        feedback = f"{names.RUN_TASK}/_action/feedback"
        space.node.subscribe(RunTask.Impl.FeedbackMessage, feedback, names.STREAM_QOS, self._step)

    async def run(self, goal: Any, withdrawn: asyncio.Event) -> Any:
        """The RunTask.Result. While the Space lives, the task's own deadline bounds the wait."""
        errors_before = (await self._space.stats())["brain"]["errors"]
        watching = asyncio.create_task(self._watch_brain(errors_before))
        try:
            return await self._run(goal, withdrawn)
        finally:
            watching.cancel()
            self._id, self.question, self.held_plan = b"", None, None

    async def _run(self, goal: Any, withdrawn: asyncio.Event) -> Any:
        space, ask = self._space, self._space.node.ask
        self._id = uuid.uuid4().bytes
        space_id = (await space.ready()).space_id
        if not await holds_within(self._client.server_is_ready, space.wait_s):
            raise NoAnswerError(f"the Space's action {names.RUN_TASK} was not found")
        if withdrawn.is_set():
            return RunTask.Result(summary="the task was cancelled before it was sent")
        sent = ask(lambda: self._client.send_goal_async(goal, goal_uuid=UUID(uuid=list(self._id))))
        handle = await _within_time(sent, "the task was sent, but the Space did not answer")
        ended = asyncio.create_task(ask(handle.get_result_async))
        while not (ended.done() or withdrawn.is_set()):
            await asyncio.wait([ended], timeout=_LOOK_S)
            if await space.has_lost(space_id) and not ended.done():
                raise NoAnswerError(
                    "the Space stopped answering or restarted before the task ended"
                )
        if not ended.done():
            await _within_time(ask(handle.cancel_goal_async), _NOT_CANCELLED)
        reply = await _within_time(ended, _NOT_CANCELLED)
        await self._last_steps()
        return reply.result

    async def _watch_brain(self, errors: int) -> None:
        """A brain that fails takes no step, so its task would be silent until its deadline."""
        told = ""
        while True:
            await asyncio.sleep(_ASK_FOR_ERRORS_S)
            with suppress(NoAnswerError):
                brain = (await self._space.stats())["brain"]
                if brain["errors"] > errors and brain["last_error"] not in ("", told):
                    self._on_brain_error(f"the brain has an error: {brain['last_error']}")
                    told = brain["last_error"]
                errors = brain["errors"]

    def _step(self, message: Any) -> None:
        if bytes(message.goal_id.uuid) == self._id:
            self._steps += 1
            step = message.feedback
            if not step.target_body and step.tool == "ask":
                self.question = step if step.status == "dispatched" else None
            elif not step.target_body and step.tool == PLAN:
                self.held_plan = step if step.status == "awaiting_approval" else None
            self._on_step(step)

    async def _last_steps(self) -> None:
        seen = -1
        while seen != self._steps:
            seen = self._steps
            await asyncio.sleep(_LOOK_S)


async def _within_time(future: Awaitable[Any], or_else: str) -> Any:
    try:
        return await asyncio.wait_for(future, REPLY_S)
    except asyncio.TimeoutError:
        raise NoAnswerError(or_else) from None
