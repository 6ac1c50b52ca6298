"""Writes the journal on a thread of its own, so that a slow or full disk holds up nothing."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from plexa_ros.core.effects import Answered, Effect, Ruled
from plexa_ros.core.errors import DataError, StorageError
from plexa_ros.core.jsontext import dump
from plexa_ros.core.situation import Reading
from plexa_ros.journal.files import FORMAT, JournalFile, rotate
from plexa_ros.journal.records import JOURNALLED, Encoder
from plexa_ros.journal.settings import JournalSettings
from plexa_ros.system.storage import is_disk_fault

MAX_QUEUED = 10_000
_WRITE_EVERY_S = 0.1
_Entry = tuple[Effect, Mapping[str, Reading] | None, float]


class Recorder:
    """Raises StorageError for a wrong path. A bad disk or file is in `troubles_at_start`."""

    def __init__(self, settings: JournalSettings) -> None:
        self._settings = settings
        self._queue: deque[_Entry] = deque()
        self._file: JournalFile | None = None
        self._encoder = Encoder()
        self._is_continued = False
        self._written = self._lost = self._overflowed = 0
        self._error = ""
        self._closing = threading.Event()
        self.on_error: Callable[[str], object] = lambda _: None
        self._set_aside = ""
        self.troubles_at_start: list[str] = []
        try:
            self._open()
        except OSError as error:
            self._close_file()
            self._error = self._explain(error)
            if not is_disk_fault(error):
                raise StorageError(self._error) from None
            self.troubles_at_start.append(self._error)
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self._thread.start()

    def record(self, effect: Effect) -> None:
        """On the reactor's thread. All state is kept, as other rules may need any of it."""
        if not isinstance(effect, JOURNALLED):
            return
        if len(self._queue) >= MAX_QUEUED:
            self._overflowed += 1
            return
        state = None
        if isinstance(effect, Ruled) and effect.finding:
            state = dict(effect.finding.facts.state)
        elif isinstance(effect, Answered) and effect.prompt is None:
            state = dict(effect.situation.state)
        self._queue.append((effect, state, time.time()))

    def stats(self) -> dict[str, Any]:
        dropped = self._lost + self._overflowed
        path = str(self._settings.path.absolute())
        return {
            "path": path,
            "written": self._written,
            "dropped": dropped,
            "problem": self._error,
            "set_aside": self._set_aside,
        }

    def close(self) -> None:
        self.on_error = lambda _: None
        self._closing.set()
        self._thread.join(2)

    def _run(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closing.wait(_WRITE_EVERY_S)
            while self._queue:
                self._write(self._queue.popleft())
        self._close_file()

    def _write(self, entry: _Entry) -> None:
        try:
            if self._file and self._file.size >= self._settings.max_mb * 1e6:
                self._close_file()
                rotate(self._settings.path, self._settings.keep)
            file = self._file or self._open()
            file.append("".join(f"{dump(r)}\n" for r in self._encoder.encode(*entry)).encode())
        except (OSError, DataError) as error:
            self._close_file()  # the next record starts afresh, and so depends on no lost one
            self._lost += 1
            before, self._error = self._error, self._explain(error)
            if self._error != before:
                self.on_error(self._error)
        else:
            self._written += 1
            self._error = ""

    def _open(self) -> JournalFile:
        path = self._settings.path
        self._file, self._encoder = JournalFile(path, self._note_set_aside), Encoder()
        if self._file.is_torn and not (self._is_continued or self._error):
            text = f"the journal {path} ends in a half-written record, which readers skip"
            self.troubles_at_start.append(text)
        header = {
            "type": "header",
            "format": FORMAT,
            "time": time.time(),
            "continued": self._is_continued,
            "dropped": self._lost + self._overflowed,
        }
        self._file.append(f"{dump(header)}\n".encode())
        self._is_continued = True
        return self._file

    def _note_set_aside(self, target: Path) -> None:
        self._set_aside = str(target)
        text = f"the journal {self._settings.path} was damaged, and is kept as {target}"
        self.troubles_at_start.append(text)
        self.on_error(text)

    def _close_file(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _explain(self, error: Exception) -> str:
        return f"the journal {self._settings.path} cannot be written: {error}"
