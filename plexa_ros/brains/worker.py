"""The thread on which a brain is asked, so that the Space never waits for it."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress

from plexa_ros.brains.base import Brain
from plexa_ros.brains.supervisor import brain_raised
from plexa_ros.core.errors import BrainError
from plexa_ros.core.situation import Answer, Question

OnDone = Callable[[Answer | BrainError], None]
_CLOSE_WITHIN_S = 1.0


class BrainWorker:
    """`on_done` runs on the worker's thread: once, or never if the call is cancelled in time."""

    def __init__(self, brain: Brain) -> None:
        self._brain = brain
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="brain", daemon=True)
        self._closed = False
        self._thread.start()

    def warm_up(self, question: Question, on_done: OnDone) -> Callable[[], object]:
        return self._start(self._brain.warm_up, question, on_done)

    def ask(self, question: Question, on_done: OnDone) -> Callable[[], object]:
        """Returns a function that cancels the call, which hangs up on the server."""
        return self._start(self._brain.answer, question, on_done)

    def after_cancelling(self, callback: Callable[[], object]) -> None:
        """Calls it on the worker's thread, once a call that was just cancelled has ended."""

        async def call() -> None:
            await asyncio.sleep(0)  # where there is a fallback, the cancel passes one more task
            callback()

        asyncio.run_coroutine_threadsafe(call(), self._loop)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join(2 * _CLOSE_WITHIN_S)

    def _start(
        self, method: Callable[[Question], Awaitable[Answer]], question: Question, on_done: OnDone
    ) -> Callable[[], object]:
        async def call() -> None:
            outcome: Answer | BrainError
            try:
                outcome = await method(question)
            except BrainError as error:
                outcome = error
            except (Exception, SystemExit) as error:
                outcome = brain_raised(error)
            on_done(outcome)

        return asyncio.run_coroutine_threadsafe(call(), self._loop).cancel

    def _run(self) -> None:
        self._loop.run_forever()
        for task in asyncio.all_tasks(self._loop):
            task.cancel()
        self._loop.run_until_complete(self._wind_down())
        self._loop.close()

    async def _wind_down(self) -> None:
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=_CLOSE_WITHIN_S / 2)
        with suppress(Exception):
            await asyncio.wait_for(self._brain.aclose(), _CLOSE_WITHIN_S)
        await self._loop.shutdown_asyncgens()
