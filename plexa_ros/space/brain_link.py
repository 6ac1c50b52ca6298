"""Carries the reactor's questions to a language model's thread, and its answers back."""

import time
from collections.abc import Callable
from functools import partial

from plexa_ros.brains.base import Brain
from plexa_ros.brains.worker import BrainWorker
from plexa_ros.core.effects import AskBrain
from plexa_ros.core.errors import BrainError
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.situation import Answer, Question, Situation
from plexa_ros.ros.loop import Loop


class BrainLink:
    def __init__(self, brain: Brain, loop: Loop, reactor: Reactor) -> None:
        self._brain = brain
        self._loop = loop
        self._reactor = reactor
        self._worker = BrainWorker(brain)
        self._cancel: Callable[[], object] = lambda: None
        empty = Situation()
        question = Question(empty, reactor.view.prompt(empty))
        self._worker.warm_up(question, lambda answer: loop.post(partial(self._warmed_up, answer)))

    def ask(self, effect: AskBrain) -> None:
        def on_done(answer: Answer | BrainError) -> None:
            self._loop.post(partial(self._answered, effect.question_id, answer))

        self._cancel = self._worker.ask(effect.question, on_done)

    def abandon(self) -> None:
        self._cancel()

    def close(self) -> None:
        self._worker.close()

    def _warmed_up(self, answer: Answer | BrainError) -> None:
        if isinstance(answer, BrainError):
            self._reactor.brain_had_trouble(str(answer), time.monotonic())

    def _answered(self, question_id: str, answer: Answer | BrainError) -> None:
        reactor, now = self._reactor, time.monotonic()
        if isinstance(answer, Answer) and answer.from_fallback:
            error = self._brain.stats()["last_error"]
            reactor.brain_had_trouble(f"the fallback is used, because of this error: {error}", now)
        reactor.brain_answered(question_id, answer, now)
