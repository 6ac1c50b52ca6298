"""Starts tasks for their callers, and tells each caller what becomes of its own."""

import time
from collections.abc import Callable

from pydantic import Field

from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.deciding.task import Ending
from plexa_ros.core.effects import TaskEnded, TaskStep
from plexa_ros.core.errors import DataError, PlexaError
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.settings import MAX_GOAL_CHARS, Section
from plexa_ros.space.heartbeat import HeartbeatSender

TaskNews = TaskStep | TaskEnded
CANCELLED = Ending(False, "cancelled")


class TaskOrder(Section):
    goal: str = Field(max_length=MAX_GOAL_CHARS)
    max_steps: int = Field(ge=0)
    timeout_s: float
    success_when: str
    manner: Manner


class TaskDesk:
    """Use it on the Space's thread."""

    def __init__(self, reactor: Reactor, heartbeat: HeartbeatSender) -> None:
        self._reactor = reactor
        self._heartbeat = heartbeat
        self._callers: dict[str, Callable[[TaskNews], object]] = {}

    def start(self, task_id: str, order: TaskOrder, on_news: Callable[[TaskNews], object]) -> None:
        """The last news is always a TaskEnded, also for a task that cannot start."""
        self._callers[task_id] = on_news
        try:
            if backlog := self._heartbeat.backlog:
                raise DataError(backlog)
            limits, now = (order.max_steps, order.timeout_s), time.monotonic()
            self._reactor.start_task(
                task_id, order.goal, limits, order.success_when, now, order.manner
            )
        except PlexaError as error:
            self.tell(TaskEnded(task_id, False, str(error)))

    def cancel(self, task_id: str) -> None:
        if self._reactor.view.task_id == task_id:
            self._reactor.end_task(CANCELLED, time.monotonic())

    def tell(self, news: TaskNews) -> None:
        self._callers[news.task_id](news)
        if isinstance(news, TaskEnded):
            del self._callers[news.task_id]
