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
        question = Question(empty, reactor.decider.aggregator.build(empty))
        self._worker.warm_up(question, lambda answer: loop.post(partial(self._warmed_up, answer)))

    def ask(self, effect: AskBrain) -> None:
        def on_done(answer: Answer | BrainError) -> None:
            self._loop.post(partial(self._answered, effect.intent_id, answer))

        self._cancel = self._worker.ask(effect.question, on_done)

    def abandon(self) -> None:
        self._cancel()

    def close(self) -> None:
        self._worker.close()

    def _warmed_up(self, answer: Answer | BrainError) -> None:
        if isinstance(answer, BrainError):
            self._reactor.decider.report_error(str(answer), time.monotonic())

    def _answered(self, intent_id: str, answer: Answer | BrainError) -> None:
        decider, now = self._reactor.decider, time.monotonic()
        if isinstance(answer, Answer) and answer.from_fallback:
            decider.report_error(f"the fallback decides: {self._brain.stats()['last_error']}", now)
        decider.answered(intent_id, answer, now)
