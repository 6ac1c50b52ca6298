"""The notes on disk. A thread of its own writes them, so that the Space never waits."""

import json
import os
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import asdict, replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from pydantic import TypeAdapter

from plexa_ros.core.deciding.notebook import (
    MAX_NOTE_CHARS,
    MAX_NOTES,
    Notebook,
    Notes,
    checked_note,
)
from plexa_ros.core.errors import StorageError
from plexa_ros.system.claims import claim
from plexa_ros.system.storage import OWNER_ONLY, is_disk_fault, make_private, set_aside
from plexa_ros.system.threads import in_daemon_thread

FORMAT = 1
_KIND = "plexa_ros notes"
_MAX_BYTES = 1024 * 1024
_MAX_ID = 10**9  # a request to delete a note has 32 bits for it
_CLOSE_WITHIN_S = 2.0


class NoteFile:
    """Raises StorageError if the path is wrong. A bad disk leaves the notes in memory alone."""

    def __init__(self, path: Path) -> None:
        self._path = path = path.expanduser().resolve()
        self.troubles_at_start: list[str] = []
        self.on_error: Callable[[str], object] = lambda _: None
        if (held := claim(f"notes {path}")) is None:
            raise StorageError(f"another Space uses the notes in {path}: give each its own file")
        self._claim = held
        try:
            self._stored = notes = self._open()
        except BaseException:
            held.close()
            raise
        self.notebook = Notebook(notes, self.save)
        self._requests: SimpleQueue[Future[str] | None] = SimpleQueue()
        self._writer = in_daemon_thread(self._serve, "notes")

    def save(self) -> Future[str]:
        """Gives "" once the notes as they are now are on disk, or else what went wrong."""
        self._requests.put(saved := Future[str]())
        return saved

    def close(self) -> None:
        self.save()  # once more, in case the disk has room again
        self._requests.put(None)
        wait([self._writer], _CLOSE_WITHIN_S)
        self._claim.close()

    def _open(self) -> Notes:
        try:
            if self._path.exists():
                return self._read()
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._write(Notes())
        except OSError as error:
            text = f"the notes in {self._path} cannot be opened: {error}"
            if not is_disk_fault(error) or self._path.exists():  # a save would replace the unread
                raise StorageError(text) from None
            self.troubles_at_start.append(text)
        return Notes()

    def _read(self) -> Notes:
        if not self._path.is_file():
            raise StorageError(f"{self._path} is not a file, so it cannot hold notes")
        with self._path.open("rb") as file:
            content = file.read(_MAX_BYTES)
        if content.strip() and _KIND.encode() not in content[:100]:
            raise StorageError(f"{self._path} is not a file of notes: choose another path")
        make_private(self._path)
        try:
            return self._parsed(json.loads(content)) if content.strip() else Notes()
        except (ValueError, LookupError, TypeError, RecursionError):
            kept = set_aside(self._path)
            self.troubles_at_start.append(f"{self._path} was damaged, and is kept as {kept.name}")
            return Notes()

    def _parsed(self, stored: Any) -> Notes:
        if stored["format"] != FORMAT:
            raise StorageError(
                f"{self._path} has format {stored['format']!r:.20}, and this version of "
                f"plexa_ros reads only format {FORMAT}"
            )
        notes = TypeAdapter(Notes).validate_python(stored)
        entries = notes.entries
        if len(entries) > MAX_NOTES or any(len(note.text) > MAX_NOTE_CHARS for note in entries):
            raise StorageError(
                f"{self._path} is past the limit of {MAX_NOTES} notes "
                f"of {MAX_NOTE_CHARS} characters each"
            )
        ids = {note.id for note in entries}
        if len(ids) < len(entries) or not all(0 <= n <= _MAX_ID for n in (*ids, notes.next_id)):
            raise StorageError(
                f"in {self._path}, give each note an id of its own, and keep the ids and next_id "
                f"between 0 and {_MAX_ID}"
            )
        entries = tuple(replace(n, text=checked_note(n.text)) for n in entries if n.text.strip())
        return Notes(entries, max([notes.next_id, *(n + 1 for n in ids)]))

    def _serve(self) -> None:
        for saved in iter(self._requests.get, None):
            notes, trouble = self.notebook.notes, ""
            try:
                if notes != self._stored:
                    self._write(notes)
                    self._stored = notes
            except OSError as error:
                trouble = f"the notes are not saved, and will be lost at a restart: {error}"
                self.on_error(trouble)
            saved.set_result(trouble)

    def _write(self, notes: Notes) -> None:
        """A crash leaves the old file or the new one, and never half of either."""
        draft = self._path.with_name(f".{self._path.name}.new")
        draft.unlink(missing_ok=True)
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, OWNER_ONLY), "w") as file:
            json.dump({"kind": _KIND, "format": FORMAT, **asdict(notes)}, file, indent=2)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)
