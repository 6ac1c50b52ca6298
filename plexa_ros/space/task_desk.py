"""Starts tasks for their callers, and tells each caller what becomes of its own."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pydantic import Field

from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.effects import TaskEnded, TaskNews, TaskQueued
from plexa_ros.core.errors import DataError, PlexaError
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.settings import MAX_GOAL_CHARS, Section
from plexa_ros.ros.loop import Loop
from plexa_ros.space.heartbeat import HeartbeatSender

CANCELLED = "cancelled"
_CHECK_LEASE_S = 0.25
_JUST_HEARD_S = 0.7  # as the bodies' deadman


class TaskOrder(Section):
    goal: str = Field(max_length=MAX_GOAL_CHARS)
    max_steps: int = Field(ge=0)
    timeout_s: float
    success_when: str
    manner: Manner
    lease_s: float = 0  # how long its caller may be silent while it waits; 0 for no limit


@dataclass(slots=True)
class _TaskCaller:
    key: str
    on_news: Callable[[TaskNews], object]
    lease_s: float
    heard_at: float
    lease_began_at: float
    is_waiting: bool = False

    def is_there(self, now: float) -> bool:
        """A lease that still runs is not enough to set a robot off."""
        return now - self.heard_at <= _JUST_HEARD_S if self.lease_s > 0 else True


class TaskDesk:
    """Use it on the Space's thread. A caller names its task by a `key` of its own."""

    def __init__(
        self, loop: Loop, reactor: Reactor, heartbeat: HeartbeatSender, id_prefix: str
    ) -> None:
        self._loop = loop
        self._reactor = reactor
        self._heartbeat = heartbeat
        self._ids = (f"{id_prefix}-t{number}" for number in itertools.count(1))
        self._callers: dict[str, _TaskCaller] = {}  # by the task's id

    def start(self, key: str, order: TaskOrder, on_news: Callable[[TaskNews], object]) -> None:
        """The last news is always a TaskEnded, also for a task that cannot start."""
        task_id, now = next(self._ids), time.monotonic()
        caller = self._callers[task_id] = _TaskCaller(key, on_news, order.lease_s, now, now)
        try:
            if backlog := self._heartbeat.backlog:
                raise DataError(backlog)
            limits = order.max_steps, order.timeout_s
            self._reactor.start_task(
                task_id, order.goal, limits, order.success_when, now, order.manner, caller.is_there
            )
        except PlexaError as error:
            self.tell(TaskEnded(task_id, False, str(error)))

    def cancel(self, key: str) -> None:
        for task_id, caller in self._callers.items():
            if caller.key == key:
                self._reactor.cancel_task(task_id, CANCELLED, time.monotonic())

    def renew(self, key: str) -> None:
        for caller in self._callers.values():
            if caller.key == key and not self._heartbeat.backlog:  # or else it may be old
                caller.heard_at = caller.lease_began_at = time.monotonic()

    def tell(self, news: TaskNews) -> None:
        caller = self._callers[news.task_id]
        caller.on_news(news)
        caller.is_waiting = isinstance(news, TaskQueued)
        if caller.is_waiting and caller.lease_s > 0:
            self._watch_lease(news.task_id, caller)
        elif isinstance(news, TaskEnded):
            del self._callers[news.task_id]

    def _watch_lease(self, task_id: str, caller: _TaskCaller) -> None:
        """A robot should not set off, minutes later, for someone who has gone."""
        if not caller.is_waiting:
            return
        now = time.monotonic()
        if self._heartbeat.backlog:  # the silence was the Space's own
            caller.lease_began_at = now
        if now - caller.lease_began_at <= caller.lease_s:
            self._loop.after(_CHECK_LEASE_S, partial(self._watch_lease, task_id, caller))
        else:
            self._reactor.cancel_task(
                task_id, f"its caller was silent for {caller.lease_s:g} s", now
            )
