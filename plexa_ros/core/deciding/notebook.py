"""Notes that outlast tasks. They are text for the prompt, and the gate never reads them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from plexa_ros.core.errors import DataError
from plexa_ros.core.settings import Section

MAX_NOTES = 50
MAX_NOTE_CHARS = 200
NOTES_ARE_OFF = "notes are off: add `notes: {path: notes.json}` to the space file"


class NotesSettings(Section):
    path: Path


@dataclass(frozen=True, slots=True)
class Note:
    id: int
    text: str
    source: Literal["brain", "operator"]


@dataclass(frozen=True, slots=True)
class Notes:
    entries: tuple[Note, ...] = ()  # oldest first
    next_id: int = 1  # no id is given twice, so a repeated request deletes no other note


class Notebook:
    def __init__(self, notes: Notes, on_change: Callable[[], object]) -> None:
        self.notes = notes
        self._on_change = on_change

    def edit(
        self, source: Literal["brain", "operator"], add: str = "", remove: Collection[int] = ()
    ) -> None:
        """Raises DataError, and then changes nothing."""
        entries, next_id = self.notes.entries, self.notes.next_id
        if missing := set(remove).difference(note.id for note in entries):
            raise DataError(f"there is no note {min(missing)}")
        entries = tuple(note for note in entries if note.id not in remove)
        if add:
            text = checked_note(add)
            if all(note.text != text for note in entries):
                if len(entries) >= MAX_NOTES:
                    raise DataError(
                        f"there are {MAX_NOTES} notes, which is the limit; the user must delete one"
                    )
                entries, next_id = (*entries, Note(next_id, text, source)), next_id + 1
        if entries != self.notes.entries:
            self.notes = Notes(entries, next_id)
            self._on_change()


def checked_note(given: str) -> str:
    """As one line of valid UTF-8."""
    text = " ".join(given.encode(errors="replace").decode().split())
    if not 0 < len(text) <= MAX_NOTE_CHARS:
        raise DataError(f"a note needs 1 to {MAX_NOTE_CHARS} characters; this has {len(text)}")
    return text
