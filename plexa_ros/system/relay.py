"""A script that copies stdin to stdout, and goes on reading while stdout is blocked.

It starts with every node, so it imports almost nothing.
"""

import os
import select
import signal
import threading
from contextlib import suppress

MAX_HELD_BYTES = 4 * 1024 * 1024
_CHUNK_BYTES = 64 * 1024


class Backlog:
    """The output that is still to be written. When it is full, the oldest part is dropped."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held = bytearray()
        self._dropped = 0
        self._has_ended = False

    def add(self, chunk: bytes) -> None:
        """An empty chunk marks the end."""
        with self._changed:
            self._held += chunk
            self._has_ended = not chunk
            if (excess := len(self._held) - MAX_HELD_BYTES) > 0:
                del self._held[:excess]
                self._dropped += excess
            self._changed.notify()

    def take(self) -> bytes:
        """Waits for output. It is empty only at the end."""
        with self._changed:
            self._changed.wait_for(lambda: self._held or self._has_ended)
            if dropped := self._dropped:
                self._dropped = 0
                return f"\n[{dropped} bytes were dropped, as the output was blocked]\n".encode()
            # Whole lines, since another process may write to the same place.
            size = self._held.rfind(b"\n", 0, _CHUNK_BYTES) + 1 or _CHUNK_BYTES
            chunk = bytes(self._held[:size])
            del self._held[:size]
            return chunk


def _read(backlog: Backlog) -> None:
    with suppress(OSError):  # that is how a pseudo-terminal ends
        while chunk := os.read(0, _CHUNK_BYTES):
            backlog.add(chunk)
    backlog.add(b"")


def _write(chunk: bytes) -> int:
    try:
        while chunk:
            select.select([], [1], [])  # another program may have made it non-blocking
            chunk = chunk[os.write(1, chunk) :]
    except OSError as error:  # a closed terminal or a full disk loses output, and nothing else
        return error.errno or 0
    return 0


def main() -> int:
    """Gives the errno of the last write that failed, or 0."""
    # A service manager signals every process at once, and the last lines are still to come.
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.SIG_IGN)
    backlog = Backlog()
    threading.Thread(target=_read, args=[backlog]).start()
    failure = 0
    while chunk := backlog.take():
        failure = _write(chunk) or failure
    return failure


if __name__ == "__main__":
    raise SystemExit(main())
