"""Runs one body's `on_stop`, even while the body's thread is blocked.

A try is offered to the body's thread. If that thread does not take it in time, a spare thread
does. A try that fails is repeated each second until one works.
"""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from plexa_ros.bodies.host.problems import Problems
from plexa_ros.bodies.host.worker import Worker
from plexa_ros.bodies.outcomes import ToolError, describe, settled
from plexa_ros.ros.loop import Loop
from plexa_ros.system.threads import in_daemon_thread

Confirm = Callable[[bool, str], object]
CONFIRM_WITHIN_S = 0.8
_PATIENCE_S = 0.1
_RETRY_S = 1.0


class Stopper:
    """Every method but `_run_on_body_thread` runs on the host's loop."""

    def __init__(
        self, on_stop: Callable[[], Any], worker: Worker, loop: Loop, problems: Problems
    ) -> None:
        self._on_stop = on_stop
        self._worker = worker
        self._loop = loop
        self._problems = problems
        self._waiting: list[Confirm] = []
        self._is_wanted = False  # there has been a stop, and no resume since
        self._is_confirmed = False  # on_stop has worked for this stop
        self._is_trying = False
        self._is_outdated = False  # the try under way began before the stop that it must serve
        self._retry_at = 0.0
        self.has_told = False  # a caller has had the confirmation
        self.trouble = ""  # why the last try failed

    @property
    def is_at_rest(self) -> bool:
        """A body resumes only once its `on_stop` has worked."""
        return self._is_confirmed and not self._is_trying

    def renew(self) -> None:
        """The next `stop` counts as a new one, even for a body that is stopped."""
        self._is_confirmed = self.has_told = False
        self._is_outdated, self._retry_at = self._is_trying, 0

    def stop(self, confirm: Confirm | None = None) -> None:
        """`on_stop` runs once for each stop, however many say so, and again after an error."""
        self._is_wanted = True
        # Each beat repeats the stop, so only a caller who waits may cut the pause short.
        is_pausing = confirm is None and time.monotonic() < self._retry_at
        if not (self._is_confirmed or self._is_trying or is_pausing):
            self._begin_try()
        if confirm and self._is_confirmed:
            self.has_told = True
            confirm(True, "")
        elif confirm:
            self._waiting.append(confirm)
            self._loop.after(CONFIRM_WITHIN_S, partial(self._give_up, confirm))

    def reset(self) -> None:
        self._is_wanted = self._is_confirmed = self.has_told = False

    def _begin_try(self) -> None:
        self._is_trying = True
        claim = threading.Lock()  # the thread that takes it runs this try
        self._worker.post(self._run_on_body_thread, claim)
        # In two steps, so that one stall of the whole process does not look like a block.
        rescue = partial(self._run_on_spare_thread, claim)
        self._loop.after(_PATIENCE_S / 2, partial(self._loop.after, _PATIENCE_S / 2, rescue))

    def _run_on_body_thread(self, claim: threading.Lock) -> None:
        def done(error: BaseException | None) -> None:
            self._loop.post(partial(self._finish, error))

        if claim.acquire(blocking=False):
            # One turn later, so that the cancelled tools have ended before on_stop runs.
            self._worker.loop.call_soon(self._worker.invoke, self._on_stop, done)

    def _run_on_spare_thread(self, claim: threading.Lock) -> None:
        async def on_stop() -> None:
            await settled(self._on_stop())

        def done(run: Future[None]) -> None:
            self._loop.post(partial(self._after_spare_thread, run.exception()))

        if claim.acquire(blocking=False):
            in_daemon_thread(lambda: asyncio.run(on_stop()), "on_stop").add_done_callback(done)
            self._problems.report(
                "blocked", "a handler is blocking the body, so on_stop runs on another thread"
            )

    def _after_spare_thread(self, error: BaseException | None) -> None:
        if error:
            self._finish(error)
            return
        if not self._is_outdated:
            self._answer(None)
        # The blocked handler may yet move something, so on_stop runs again after it.
        self._worker.post(self._run_on_body_thread, threading.Lock())

    def _finish(self, error: BaseException | None) -> None:
        self._is_trying = False
        if self._is_outdated:
            self._is_outdated = False
            self.stop()
            return
        self._answer(error)
        self._retry_at = time.monotonic() + _RETRY_S if error else 0
        if error:
            self._loop.after(_RETRY_S, self._retry)

    def _retry(self) -> None:
        if self._is_wanted:
            self.stop()

    def _answer(self, error: BaseException | None) -> None:
        self._is_confirmed = error is None
        message = self.trouble = _cause(error) if error else ""
        waiting, self._waiting = self._waiting, []
        self.has_told |= self._is_confirmed and bool(waiting)
        for confirm in waiting:
            confirm(self._is_confirmed, message)
        if error:
            self._problems.report("on_stop_failed", f"the stop is not confirmed: {message}")

    def _give_up(self, confirm: Confirm) -> None:
        if confirm in self._waiting:
            self._waiting.remove(confirm)
            confirm(False, self.trouble or "on_stop has not returned")


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, ToolError) else f"on_stop failed: {describe(error)}"
