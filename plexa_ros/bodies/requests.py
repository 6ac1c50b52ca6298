"""What a body gets back when it asks something of the Space."""

import asyncio
from collections.abc import Generator
from concurrent.futures import Future
from typing import Any

from plexa_ros.core.errors import Rejection
from plexa_ros.core.intents import Intent, Ruling


class PendingRuling:
    """Read `ruling` in a later tick, or `await` this object. It always gets a ruling."""

    def __init__(self, intent: Intent) -> None:
        self._intent = intent
        self._future: Future[Ruling] = Future()
        self._future.set_running_or_notify_cancel()  # so a cancelled `await` cannot cancel it

    @property
    def ruling(self) -> Ruling | None:
        """None until the answer has come."""
        return self._future.result() if self._future.done() else None

    def __await__(self) -> Generator[Any, None, Ruling]:
        return asyncio.wrap_future(self._future).__await__()

    def settle(self, answer: Ruling | Rejection) -> None:
        """For the body's host."""
        if isinstance(answer, Rejection):
            answer = Ruling(self._intent, "rejected", answer.reason, answer.detail)
        self._future.set_result(answer)
