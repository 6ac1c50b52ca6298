"""A Space that runs on a thread of its own, as the other threads of its program reach it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from plexa_ros.core.errors import NoAnswerError, PlexaError
from plexa_ros.space.estop import SuccessAndMessage
from plexa_ros.space.node import SpaceNode

PATIENCE_S = 5
_Value = TypeVar("_Value")


class SpaceThread:
    def __init__(self, node: SpaceNode) -> None:
        self.node = node
        self.ended: Future[None] = Future()

    def start(self, run: Callable[[], object]) -> None:
        """`run` runs the node to its end. `ended` has whatever it raises."""
        threading.Thread(target=self._serve, args=[run], name="space", daemon=True).start()

    def inside(self, function: Callable[[SpaceNode], _Value]) -> _Value:
        """One thread owns the Space's state, so the work is done there."""
        answer: Future[_Value] = Future()

        def work() -> None:
            try:
                answer.set_result(function(self.node))
            except Exception as error:  # the caller's to handle, and no reason to end the Space
                answer.set_exception(error)

        if not self.node.is_ending:
            self.node.loop.post(work)
        return answer.result() if self._comes(answer) else function(self.node)

    def request(self, send: Callable[[SpaceNode], Future[SuccessAndMessage]]) -> str:
        """The Space's message. Raises PlexaError unless it tells of success."""
        if not self._comes(answer := send(self.node)):
            cause = "has ended" if self.ended.done() else f"gave no answer in {PATIENCE_S} s"
            raise NoAnswerError(f"the Space {cause}")
        success, message = answer.result()
        if not success:
            raise PlexaError(message)
        return message

    def _comes(self, answer: Future[Any]) -> bool:
        wait([answer, self.ended], PATIENCE_S, return_when="FIRST_COMPLETED")
        return answer.done()

    def _serve(self, run: Callable[[], object]) -> None:
        try:
            run()
        except BaseException as error:
            self.ended.set_exception(error)
        else:
            self.ended.set_result(None)
