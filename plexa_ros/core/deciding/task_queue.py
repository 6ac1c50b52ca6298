"""Tasks that wait for their turn, in the order in which they came."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.effects import TaskAccount, TaskEnded, TaskQueued
from plexa_ros.core.errors import DataError

MAX_QUEUED_TASKS = 16


@dataclass(frozen=True, slots=True)
class TaskRequest:
    """It becomes a Task at its start, with the settings and the clock of that moment."""

    id: str
    goal: str
    limits: tuple[int, float]  # steps and seconds, 0 for the default
    success_when: str
    manner: Manner
    made_at: float
    is_caller_there: Callable[[float], bool]  # at that time; if not, its turn waits


class TaskQueue:
    def __init__(self, effects: EffectQueue) -> None:
        self._effects = effects
        self._waiting: dict[str, TaskRequest] = {}

    def __iter__(self) -> Iterator[TaskRequest]:
        return iter(tuple(self._waiting.values()))

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, request: TaskRequest) -> None:
        if len(self) >= MAX_QUEUED_TASKS:
            raise DataError(f"the queue has {MAX_QUEUED_TASKS} tasks, which is the limit")
        self._waiting[request.id] = request
        self._effects.add(TaskQueued(request.id, request.goal, len(self)))

    def take_first(self, now: float) -> TaskRequest | None:
        first = next(iter(self._waiting))
        return self._waiting.pop(first) if self._waiting[first].is_caller_there(now) else None

    def drop(self, task_id: str, why: str) -> bool:
        """False if that task does not wait here."""
        if request := self._waiting.pop(task_id, None):
            self.turn_away(request, why, was_cancelled=True)
        return request is not None

    def turn_away(self, request: TaskRequest, why: str, *, was_cancelled: bool) -> None:
        account = TaskAccount(request.goal, was_cancelled)
        self._effects.add(TaskEnded(request.id, False, f"it never started: {why}", account))
