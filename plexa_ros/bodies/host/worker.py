"""The thread on which one body's own code runs."""

import asyncio
import inspect
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import Context
from typing import Any

from plexa_ros.bodies.outcomes import FAULTS, settled

Done = Callable[[BaseException | None], object]
_BREATH_S = 0.001  # after a tick that overran, so that calls are not starved


class Worker:
    """Only `start`, `post`, `close` and `join` may be called from another thread."""

    def __init__(self, name: str, on_error: Callable[[BaseException], object]) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_exception_handler(
            lambda _, context: on_error(context.get("exception") or Exception(context["message"]))
        )
        self._on_error = on_error
        self._thread = threading.Thread(target=self._run, name=f"body {name}", daemon=True)
        self._tasks: set[asyncio.Task[None]] = set()  # asyncio itself holds them weakly
        self._is_closing = False

    def start(self) -> None:
        self._thread.start()

    def post(self, callback: Callable[..., object], *args: Any) -> None:
        with suppress(RuntimeError):  # closed
            self.loop.call_soon_threadsafe(callback, *args, context=Context())

    def spawn(self, coroutine: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = self.loop.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def invoke(self, handler: Callable[[], Any], done: Done) -> "asyncio.Future[Any] | None":
        """Runs a handler, then `done` with its error. Only an async one costs a task."""
        try:
            result = handler()
        except (*FAULTS, asyncio.CancelledError) as error:
            done(error)
            return None
        if result is None or not inspect.isawaitable(result):
            done(None)
            return None
        task = asyncio.ensure_future(result, loop=self.loop)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(
            lambda _: done(asyncio.CancelledError() if task.cancelled() else task.exception())
        )
        return task

    def repeat(
        self,
        period_s: float,
        handler: Callable[[], Any],
        done: Callable[[float, BaseException | None], object],
    ) -> None:
        """Keeps the rate without drift, skips what it missed, and never overlaps itself."""
        due = started = time.monotonic()

        def run() -> None:
            nonlocal started
            started = time.monotonic()
            if not self._is_closing:
                self.invoke(handler, schedule)

        def schedule(error: BaseException | None) -> None:
            nonlocal due
            if self._is_closing:
                return
            now = time.monotonic()
            due = max(due + period_s, now - period_s)
            self.loop.call_at(due if due > now else now + _BREATH_S, run)
            done(started, error)

        run()

    def close(self, last: Callable[[], Any]) -> None:
        """Cancels every task, runs `last`, and ends the thread."""

        async def wind_down() -> None:
            self._is_closing = True
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            try:
                if others:
                    await asyncio.wait(others, timeout=0.5)
                await settled(last())
            except FAULTS as error:
                self._on_error(error)
            finally:
                self.loop.stop()

        self.post(lambda: self.spawn(wind_down()))

    def join(self, timeout_s: float) -> bool:
        self._thread.join(max(timeout_s, 0))
        return not self._thread.is_alive()

    def _run(self) -> None:
        asyncio.set_event_loop(self.loop)
        while not self._is_closing:
            with suppress(SystemExit):  # asyncio lets it out of a task, which keeps it too
                self.loop.run_forever()
        self.loop.close()
