"""The SQLite file. Several Spaces, and `plexa memory`, may use one at the same time."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from zlib import crc32

from plexa_ros.core.errors import StorageError
from plexa_ros.memory.entries import Entry, Subject
from plexa_ros.system.storage import (
    OWNER_ONLY,
    DamagedFileError,
    DiskError,
    is_disk_fault,
    make_private,
)

FORMAT = 1
SIDE_SUFFIX = "-journal"  # SQLite gives this file the mode of the main one
_APPLICATION_ID = int.from_bytes(b"PLXM", "big")
_LOCK_TIMEOUT_S = 5
_MAGIC = b"SQLite format 3\0"
# Python 3.10 gives no error codes. "Unable to open" is about the side file, once connected.
_DISK_FAULTS = ("disk is full", "disk I/O error", "readonly database", "unable to open")
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
    """CREATE TABLE topics (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, space TEXT NOT NULL,
        brain TEXT NOT NULL, goal TEXT NOT NULL, max_error REAL NOT NULL)""",
    """CREATE TABLE entries (
        number INTEGER PRIMARY KEY, topic INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
        time REAL NOT NULL, size INTEGER NOT NULL, checksum INTEGER NOT NULL, kind TEXT NOT NULL,
        situation TEXT NOT NULL, label TEXT NOT NULL, decision TEXT NOT NULL,
        context TEXT NOT NULL)""",
    "CREATE INDEX by_situation ON entries (topic, situation)",
)
_NUMBER = "(SELECT number FROM topics WHERE id = ?)"


def _checksum(fields: Iterable[object]) -> int:
    return crc32("\n".join(map(str, fields)).encode())


class Store:
    """Every method raises StorageError. A file that is refused is never written to."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        with self._explained(is_connected=False):
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
                if not path.exists():  # opening it would drop this process's locks on it
                    path.touch(OWNER_ONLY)
            elif not path.exists():
                raise StorageError(f"there is no memory file {path}")
            self._db = sqlite3.connect(
                path.absolute(),
                timeout=_LOCK_TIMEOUT_S,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            self._check(create)
        except StorageError as error:
            self.close()
            may_pass = isinstance(error, DiskError) or str(error).endswith("is locked")
            if not may_pass and self._was_ours():
                raise DamagedFileError(str(error)) from None
            raise
        if create:
            make_private(path)

    def close(self) -> None:
        self._db.close()

    def subjects(self) -> list[Subject]:
        with self._explained():
            rows = self._db.execute("SELECT id, space, brain, goal, max_error FROM topics")
            return [Subject(*row) for row in rows]

    def entries(self, space: str) -> list[tuple[str, float, Entry]]:
        """A Space's, oldest first, each with its topic's id and its time."""
        with self._explained():
            rows = self._db.execute(
                """SELECT id, time, kind, situation, label, decision, context
                FROM entries JOIN topics ON topic = topics.number
                WHERE space = ? ORDER BY entries.number""",
                [space],
            )
            return [(row[0], row[1], Entry(*row[2:])) for row in rows]

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield

    def append(self, subject: Subject, entries: Sequence[Entry]) -> None:
        """Within a transaction."""
        self._db.execute(
            """INSERT INTO topics VALUES (NULL, ?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET max_error = excluded.max_error""",
            subject,
        )
        for entry in entries:
            if entry.kind == "failed":
                self._db.execute(
                    f"""DELETE FROM entries
                    WHERE topic = {_NUMBER} AND situation = ? AND label = ? AND kind = 'worked'""",
                    [subject.id, entry.situation, entry.label],
                )
            self._db.execute(
                f"INSERT INTO entries VALUES (NULL, {_NUMBER}, ?, ?, ?, ?, ?, ?, ?, ?)",
                [subject.id, time.time(), entry.size, _checksum(entry), *entry],
            )

    def evict(self, space: str, max_bytes: float) -> None:
        """Within a transaction: drops a Space's oldest entries, down to `max_bytes`."""
        self._db.execute(
            """DELETE FROM entries WHERE number IN (SELECT number FROM (
                SELECT entries.number, sum(size) OVER (ORDER BY entries.number DESC) AS newer
                FROM entries JOIN topics ON topic = topics.number WHERE space = ?
            ) WHERE newer > ?)""",
            [space, max_bytes],
        )
        self._db.execute("DELETE FROM topics WHERE number NOT IN (SELECT topic FROM entries)")

    def forget(self, topic_ids: Iterable[str]) -> None:
        with self.transaction():
            self._db.executemany("DELETE FROM topics WHERE id = ?", ([each] for each in topic_ids))

    def prove_writable(self) -> None:
        with self.transaction():
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def version(self) -> int:
        """Changes when another connection writes."""
        with self._explained():
            return int(self._scalar("PRAGMA data_version"))

    def _check(self, create: bool) -> None:
        with self._explained(), self._db:
            self._db.execute("PRAGMA foreign_keys = ON")
            self._scalar("PRAGMA user_version")  # undoes a write that a crash left half done
            is_new = create and self.path.stat().st_size == 0
            self._db.execute("BEGIN IMMEDIATE" if is_new else "BEGIN")
            if is_new and self.path.stat().st_size == 0:  # another Space may have been quicker
                for statement in _SCHEMA:
                    self._db.execute(statement)
            elif self._scalar("PRAGMA application_id") != _APPLICATION_ID:
                raise StorageError(f"{self.path} is not a memory file")
            elif (found := self._scalar("PRAGMA user_version")) != FORMAT:
                raise StorageError(
                    f"{self.path} has memory format {found}, but this version of plexa_ros reads "
                    f"only format {FORMAT}; upgrade plexa_ros, or use another path"
                )
            elif not self._is_intact():
                raise StorageError(f"{self.path} is corrupt")

    def _was_ours(self) -> bool:
        """By the bytes of its header, which may be blank or cut short. Never a later format."""
        header = b""
        with self._explained(), suppress(FileNotFoundError), self.path.open("rb") as file:
            header = file.read(100).rstrip(b"\0")
        version, application_id = (int.from_bytes(header[at : at + 4], "big") for at in (60, 68))
        is_cut = len(header) < 72 and _MAGIC.startswith(header[: len(_MAGIC)])
        return version <= FORMAT and (is_cut or application_id == _APPLICATION_ID)

    def _is_intact(self) -> bool:
        """SQLite checks its own structure only, and a flipped bit could change an argument."""
        rows = self._db.execute(
            "SELECT checksum, kind, situation, label, decision, context FROM entries"
        )
        return self._scalar("PRAGMA quick_check(1)") == "ok" and all(
            checksum == _checksum(fields) for checksum, *fields in rows
        )

    def _scalar(self, query: str) -> int | str:
        value: int | str = self._db.execute(query).fetchone()[0]
        return value

    @contextmanager
    def _explained(self, is_connected: bool = True) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            said_so = is_connected and any(fault in str(error) for fault in _DISK_FAULTS)
            kind = DiskError if said_so or is_disk_fault(error) else StorageError
            raise kind(f"cannot use the memory file {self.path}: {error}") from None
