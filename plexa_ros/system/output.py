"""Keeps a held terminal, a full pipe or a slow disk from holding up this process.

A thread cannot do that. rclpy's logger holds the GIL while it writes, and a user's print() or a C
library writes wherever it is called. So stdout and stderr are pointed at a process that always
reads.
"""

import fcntl
import os
import subprocess
import sys
import termios
import threading
import tty
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_RELAY = [sys.executable, "-I", "-S", str(Path(__file__).with_name("relay.py"))]
_DRAIN_S = 1.0  # after this, the relay finishes by itself


class _SharedRedirection:
    """A process may hold several Spaces and hosts, which start and end in any order."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._undo = ExitStack()
        self.losses: dict[int, OSError] = {}

    def join(self) -> None:
        with self._lock:
            if not self._users:
                self.losses = {}
                for descriptors in _outputs_by_destination():
                    self._undo.enter_context(_relayed(descriptors, self.losses))
            self._users += 1

    def leave(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


_redirection = _SharedRedirection()


@contextmanager
def output_that_never_waits() -> Iterator[Mapping[int, OSError]]:
    """Within this, a write to stdout or stderr neither blocks nor fails.

    After the outermost of these, what it gave says why output was lost, for each descriptor.
    """
    _redirection.join()
    try:
        yield _redirection.losses
    finally:
        _redirection.leave()


def _outputs_by_destination() -> list[list[int]]:
    """Two that lead to one place share a relay, so that their lines stay in order."""
    groups: dict[tuple[int, int], list[int]] = {}
    for descriptor, stream in (1, sys.__stdout__), (2, sys.__stderr__):
        if stream is not None:  # if it was closed at the start, its number now names another file
            groups.setdefault(_destination(descriptor), []).append(descriptor)
    return list(groups.values())


def _destination(descriptor: int) -> tuple[int, int]:
    status = os.fstat(descriptor)
    return status.st_dev, status.st_ino


@contextmanager
def _relayed(descriptors: list[int], losses: dict[int, OSError]) -> Iterator[None]:
    original = os.dup(descriptors[0])
    reading, writing = _terminal_like(original) if os.isatty(original) else os.pipe()
    # In a session of its own, it gets neither Ctrl-C nor Ctrl-Z.
    relay = subprocess.Popen(
        _RELAY, stdin=reading, stdout=original, stderr=subprocess.DEVNULL, start_new_session=True
    )
    channel = _destination(writing)
    for descriptor in descriptors:
        os.dup2(writing, descriptor)
    os.close(reading)
    os.close(writing)
    try:
        yield
    finally:
        for descriptor in descriptors:
            if _destination(descriptor) == channel:  # the program may have pointed it elsewhere
                os.dup2(original, descriptor)
        os.close(original)
        with suppress(subprocess.TimeoutExpired):
            if (number := relay.wait(_DRAIN_S)) > 0:
                losses |= dict.fromkeys(descriptors, OSError(number, os.strerror(number)))


def _terminal_like(terminal: int) -> tuple[int, int]:
    """A pseudo-terminal, so that programs still choose colours and flush each line."""
    reading, writing = os.openpty()
    tty.setraw(writing)
    fcntl.ioctl(writing, termios.TIOCSWINSZ, fcntl.ioctl(terminal, termios.TIOCGWINSZ, bytes(8)))
    return reading, writing
