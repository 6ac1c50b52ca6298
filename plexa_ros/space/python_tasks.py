"""A task that a Python program gives to its own Space, and follows on its own thread."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue

from plexa_ros.core.deciding.dialogue import OpenQuestion, checked_reply
from plexa_ros.core.effects import TaskEnded, TaskNews, TaskStarted, TaskStep
from plexa_ros.core.errors import DataError, NoAnswerError
from plexa_ros.core.intents import Intent, Result, Ruling
from plexa_ros.space.space_thread import SpaceThread
from plexa_ros.space.task_desk import TaskOrder

_LOOK_S = 0.2  # a wait with no end would hold up signals


@dataclass(frozen=True, slots=True)
class TaskOutcome:
    succeeded: bool
    summary: str  # the brain's answer, or why the task ended
    steps: tuple[Ruling | Result, ...]  # the last word on each intent, in the order of proposal
    replaced: str = ""  # the id and the goal of the task that this one has ended


@dataclass(frozen=True, slots=True)
class _PlanToConfirm:
    intent: Intent


class PythonTask:
    def __init__(self, space: SpaceThread) -> None:
        self._node = space.node
        self._space_ended = space.ended
        self._id = uuid.uuid4().hex
        self._news: SimpleQueue[TaskNews | OpenQuestion | _PlanToConfirm] = SimpleQueue()

    def run(
        self,
        order: TaskOrder,
        on_question: Callable[[str], str] | None,
        confirm: Callable[[Intent], object] | None,
    ) -> TaskOutcome:
        """Ctrl-C, or an exception in one of the functions, cancels the task."""
        node, reactor = self._node, self._node.reactor
        steps: dict[str, Ruling | Result] = {}
        replaced = ""
        try:
            node.loop.post(partial(node.tasks.start, self._id, order, self._hear))
            while True:
                match self._next():
                    case TaskEnded(succeeded=succeeded, summary=summary):
                        taken = deepcopy(tuple(steps.values()))
                        return TaskOutcome(succeeded, summary, taken, replaced)
                    case TaskStarted() as started:
                        replaced = started.replaced
                    case TaskStep(outcome=outcome):
                        steps[outcome.intent.id] = outcome
                    case OpenQuestion(intent, text) if on_question is not None:
                        reply = checked_reply(on_question(text))
                        self._answer(partial(reactor.user_answered, intent.id, reply))
                    case _PlanToConfirm(intent) if confirm is not None:
                        is_yes = confirm(deepcopy(intent)) is True
                        self._answer(partial(reactor.operator_answered, intent.id, is_yes, None))
        except BaseException:
            node.loop.post(partial(node.tasks.cancel, self._id))
            raise

    def _hear(self, news: TaskNews) -> None:
        """On the Space's thread."""
        self._news.put(news)
        if isinstance(news, TaskStep):
            view, intent = self._node.reactor.view, news.outcome.intent
            if view.question and view.question.intent.id == intent.id:
                self._news.put(view.question)
            elif view.held_plan and view.held_plan.intent.id == intent.id:
                self._news.put(_PlanToConfirm(intent))

    def _next(self) -> TaskNews | OpenQuestion | _PlanToConfirm:
        while not (self._space_ended.done() and self._news.empty()):
            with suppress(Empty):
                return self._news.get(timeout=_LOOK_S)
        raise NoAnswerError("the Space has ended")

    def _answer(self, give: Callable[[float], object]) -> None:
        def answer() -> None:
            with suppress(DataError):  # it came too late, and the task's next news says why
                give(time.monotonic())

        self._node.loop.post(answer)
