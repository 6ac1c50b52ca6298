"""Runs code that may never return, such as a user's function."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_Value = TypeVar("_Value")


def in_daemon_thread(work: Callable[[], _Value], name: str) -> Future[_Value]:
    """A new thread for each call, because a process waits at exit for the threads of a pool."""
    future: Future[_Value] = Future()
    future.set_running_or_notify_cancel()  # a thread cannot be cancelled

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return future
