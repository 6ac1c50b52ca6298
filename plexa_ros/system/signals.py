"""The signals that end or suspend a process."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

TERMINATING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def on_termination(callback: Callable[[], object]) -> AbstractContextManager[None]:
    """Calls back at each SIGINT, SIGTERM or SIGHUP. Off the main thread it does nothing."""
    return _handling(TERMINATING, callback)


def never_suspended() -> AbstractContextManager[None]:
    """Ignores Ctrl-Z, since a suspended body could not halt what it has set moving."""
    return _handling((signal.SIGTSTP,), lambda: None)


@contextmanager
def _handling(numbers: Sequence[int], callback: Callable[[], object]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        numbers = ()
    before = {number: signal.signal(number, lambda *_: callback()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
