"""Writes entries on a thread of its own, so that a slow disk never delays a decision."""

from collections import deque
from itertools import groupby
from pathlib import Path
from threading import Event, Thread

from plexa_ros.core.errors import StorageError
from plexa_ros.memory.entries import Entry, Subject
from plexa_ros.memory.opening import Opened
from plexa_ros.memory.store import Store

_PERIOD_S = 0.1
_MAX_WAITING = 20_000
_CLOSE_TIMEOUT_S = 15


class MemoryWriter:
    """A failed write is tried again, and shown in `problem` meanwhile."""

    def __init__(
        self, path: Path, opened: Opened, space: str, max_bytes: float, topic_ids: set[str]
    ) -> None:
        """It takes over the open store, or opens one as soon as the disk allows."""
        self.problem = opened.problem
        self.dropped = 0
        self.forgotten: deque[str] = deque()  # topics that left the file; for the owner to pop
        self._path = path
        self._store = opened.store
        self._is_writable = not opened.problem
        self._space = space
        self._max_bytes = max_bytes
        self._topic_ids = topic_ids
        self._version: int | None = None
        self._since_eviction = max_bytes
        self._waiting: deque[tuple[Subject, Entry]] = deque()
        self._closing = Event()
        self._thread = Thread(target=self._run, name="plexa-memory-write", daemon=True)
        self._thread.start()

    @property
    def unsaved(self) -> int:
        return len(self._waiting)

    def add(self, subject: Subject, entry: Entry) -> None:
        if len(self._waiting) < _MAX_WAITING:
            self._waiting.append((subject, entry))
        else:
            self.dropped += 1

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_CLOSE_TIMEOUT_S)
        if self._waiting:
            cause = self.problem or f"{self._path} is too slow"
            raise StorageError(f"{self.unsaved} memory entries were not saved: {cause}")

    def _run(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closing.wait(_PERIOD_S)
            try:
                store = self._store = self._store or Store(self._path, create=True)
                if not self._is_writable:
                    store.prove_writable()
                    self._is_writable = True
                if self._waiting or store.version() != self._version:
                    self._write(store)
                self.problem = ""
            except StorageError as error:
                self.problem = str(error)
        if self._store:
            self._store.close()

    def _write(self, store: Store) -> None:
        batch = list(self._waiting.copy())
        since_eviction = self._since_eviction + sum(entry.size for _, entry in batch)
        with store.transaction():
            version, gone = store.version(), set()
            if version != self._version:
                gone = self._topic_ids - _stored_ids(store)
            topic_ids = self._topic_ids - gone
            for subject, pairs in groupby(batch, lambda pair: pair[0]):
                if subject.id not in gone:
                    store.append(subject, [entry for _, entry in pairs])
                    topic_ids.add(subject.id)
            # Evicting reads every entry, so it waits until a twentieth of the cap is new.
            if since_eviction >= self._max_bytes / 20:
                store.evict(self._space, self._max_bytes)
                since_eviction = 0
                topic_ids &= _stored_ids(store)
        self._version, self._topic_ids, self._since_eviction = version, topic_ids, since_eviction
        self.forgotten.extend(gone)
        for _ in batch:
            self._waiting.popleft()


def _stored_ids(store: Store) -> set[str]:
    return {subject.id for subject in store.subjects()}
