"""Runs one body's `on_stop`, even while its thread is blocked. All but `_run` is on the loop."""

import asyncio
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from plexa_ros.bodies.host.problems import Problems
from plexa_ros.bodies.host.worker import Worker
from plexa_ros.bodies.outcomes import FAULTS, ToolError, describe, settled
from plexa_ros.ros.loop import Loop

Confirm = Callable[[bool, str], object]
CONFIRM_WITHIN_S = 0.8
_PATIENCE_S = 0.1
_RETRY_S = 1.0


class Stopper:
    def __init__(
        self, on_stop: Callable[[], Any], worker: Worker, loop: Loop, problems: Problems
    ) -> None:
        self._on_stop = on_stop
        self._worker = worker
        self._loop = loop
        self._problems = problems
        self._waiting: list[Confirm] = []
        self._is_wanted = False
        self._is_confirmed = False
        self._is_busy = False
        self._is_outdated = False  # the run under way began before the stop that it must serve
        self._retry_at = 0.0
        self.has_told = False  # a caller has had the confirmation
        self.trouble = ""  # why the last try failed

    @property
    def is_at_rest(self) -> bool:
        """A body resumes only once its `on_stop` has worked."""
        return self._is_confirmed and not self._is_busy

    def renew(self) -> None:
        """The next `stop` counts as a new one, even for a body that is stopped."""
        self._is_confirmed = self.has_told = False
        self._is_outdated, self._retry_at = self._is_busy, 0

    def stop(self, confirm: Confirm | None = None) -> None:
        """`on_stop` runs once for each stop, however many say so, and again after an error."""
        self._is_wanted = True
        is_resting = confirm is None and time.monotonic() < self._retry_at  # each beat says stop
        if not (self._is_confirmed or self._is_busy or is_resting):
            self._is_busy = True
            claim = threading.Lock()
            self._worker.post(self._run, claim)
            # In two steps, so that one stall of the whole process does not look like a block.
            rescue = partial(self._loop.after, _PATIENCE_S / 2, partial(self._rescue, claim))
            self._loop.after(_PATIENCE_S / 2, rescue)
        if confirm and self._is_confirmed:
            self.has_told = True
            confirm(True, "")
        elif confirm:
            self._waiting.append(confirm)
            self._loop.after(CONFIRM_WITHIN_S, partial(self._give_up, confirm))

    def reset(self) -> None:
        self._is_wanted = self._is_confirmed = self.has_told = False

    def _run(self, claim: threading.Lock) -> None:
        def done(error: BaseException | None) -> None:
            self._loop.post(partial(self._finish, error))

        if claim.acquire(blocking=False):
            # One turn later, so that cancelled tools have unwound before on_stop has its say.
            self._worker.loop.call_soon(self._worker.invoke, self._on_stop, done)

    def _rescue(self, claim: threading.Lock) -> None:
        async def on_stop() -> None:
            await settled(self._on_stop())

        def run() -> None:
            failure = None
            try:
                asyncio.run(on_stop())
            except (*FAULTS, asyncio.CancelledError) as error:
                failure = error
            self._loop.post(partial(self._finish, failure) if failure else self._rescued)

        if claim.acquire(blocking=False):
            threading.Thread(target=run, name="on_stop", daemon=True).start()
            self._problems.report("blocked", "a handler is blocking, so on_stop runs beside it")

    def _rescued(self) -> None:
        if not self._is_outdated:
            self._answer(None)
        # The blocked handler may yet move something, so on_stop runs again after it.
        self._worker.post(self._run, threading.Lock())

    def _finish(self, error: BaseException | None) -> None:
        self._is_busy = False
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
