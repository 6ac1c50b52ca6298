"""Carries the reactor's questions to a language model's thread, and its answers back."""

import time
from collections.abc import Callable, Mapping
from functools import partial

from plexa_ros.brains.base import Brain
from plexa_ros.brains.worker import BrainWorker
from plexa_ros.core.effects import AskBrain, Spent
from plexa_ros.core.errors import BrainError
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.situation import Answer, Question, Situation
from plexa_ros.core.spending import Spending
from plexa_ros.core.world import KnownBody
from plexa_ros.ros.loop import Loop
from plexa_ros.system.threads import in_daemon_thread

_SETTLED_AFTER_S = 1.5  # without a change in the bodies
_AWAIT_BODIES_S = 30  # for those that the file lists


class BrainLink:
    def __init__(self, brain: Brain, loop: Loop, reactor: Reactor) -> None:
        self.brain = brain
        self._loop = loop
        self._reactor = reactor
        self._worker = BrainWorker(brain)
        self._cancel: Callable[[], object] = lambda: None
        self._reported = brain.spending()
        self._question_id = self._task_id = ""  # of the last question
        self._started_at = time.monotonic()
        self._is_retired = False
        self._warm_up(Situation())
        loop.after(_SETTLED_AFTER_S, partial(self._warm_up_if_settled, reactor.view.bodies))

    def ask(self, effect: AskBrain) -> None:
        def on_done(answer: Answer | BrainError) -> None:
            self._loop.post(partial(self._answered, effect.question_id, answer))

        self._question_id, self._task_id = effect.question_id, self._reactor.view.task_id
        self._cancel = self._worker.ask(effect.question, on_done)

    def abandon(self) -> None:
        task_id, self._question_id = self._task_id, ""

        def charge_its_task() -> None:
            self._loop.post(partial(self._report_spending, task_id, total=self.brain.spending()))

        self._cancel()
        self._worker.after_cancelling(charge_its_task)

    def close(self) -> None:
        self._worker.close()

    def retire(self) -> None:
        """For a Space that goes on with another brain, and so must not wait."""
        self._report_spending(self._task_id)  # the next brain takes over the counters
        self._is_retired = True
        in_daemon_thread(self.close, "retired brain")

    def _warm_up_if_settled(self, before: Mapping[str, KnownBody]) -> None:
        """Each body that joins changes the prompt and its schema, and there is one warm-up call."""
        if self._is_retired:
            return
        view, now = self._reactor.view, time.monotonic()
        is_complete = self._reactor.settings.listed_bodies <= view.bodies.keys()
        awaits_more = not is_complete and now - self._started_at < _AWAIT_BODIES_S
        if view.bodies is not before or not view.available or awaits_more:
            self._loop.after(_SETTLED_AFTER_S, partial(self._warm_up_if_settled, view.bodies))
            return
        real = view.situation(now)
        self._warm_up(Situation(catalog=real.catalog, conversation=real.conversation))

    def _warm_up(self, situation: Situation) -> None:
        question = Question(situation, self._reactor.view.prompt(situation))
        post = self._loop.post
        self._worker.warm_up(question, lambda answer: post(partial(self._warmed_up, answer)))

    def _warmed_up(self, answer: Answer | BrainError) -> None:
        self._report_spending("")
        if isinstance(answer, BrainError) and not self._is_retired:
            self._reactor.brain_had_trouble(str(answer), time.monotonic())

    def _answered(self, question_id: str, answer: Answer | BrainError) -> None:
        reactor, now = self._reactor, time.monotonic()
        if isinstance(answer, Answer) and answer.from_fallback and not self._is_retired:
            error = self.brain.stats()["last_error"]
            reactor.brain_had_trouble(f"the fallback is used, because of this error: {error}", now)
        if question_id == self._question_id:
            self._report_spending(self._task_id, question_id if isinstance(answer, Answer) else "")
        reactor.brain_answered(question_id, answer, now)

    def _report_spending(
        self, task_id: str, answered_id: str = "", total: Spending | None = None
    ) -> None:
        """From the brain's own counters, so that retries and lost replies count too."""
        total = total or self.brain.spending()
        if total > self._reported and not self._is_retired:
            self._reactor.brain_spent(Spent(total.minus(self._reported), answered_id, task_id))
            self._reported = total
