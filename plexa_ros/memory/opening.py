"""Opens a Space's memory file, so that neither a full disk nor a damaged file stops the robot."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from plexa_ros.core.errors import StorageError
from plexa_ros.memory.entries import Entry, Subject
from plexa_ros.memory.store import SIDE_SUFFIX, Store
from plexa_ros.system.storage import DamagedFileError, DiskError, set_aside


@dataclass
class Opened:
    store: Store | None = None  # None while the disk has no room for a new file
    entries: list[tuple[Subject, Entry]] = field(default_factory=list)
    problem: str = ""  # why nothing can be saved now
    set_aside: str = ""  # where a damaged file went
    troubles: list[str] = field(default_factory=list)  # both, in words for the log


def open_for_space(path: Path, space: str) -> Opened:
    opened = Opened()
    try:
        store = opened.store = _sound_store(path, opened)
        with store.transaction(writes=False):
            subjects = {subject.id: subject for subject in store.subjects()}
            opened.entries = [(subjects[topic], entry) for topic, _, entry in store.entries(space)]
        store.prove_writable()
    except DiskError as error:
        opened.problem = str(error)
        opened.troubles.append(
            f"{error}; what memory learns will be saved when the disk can be written again"
        )
    except StorageError:
        if opened.store:
            opened.store.close()
        raise
    return opened


def _sound_store(path: Path, opened: Opened) -> Store:
    with suppress(DamagedFileError):
        return Store(path, create=True)
    # Spaces that share the file all find it damaged, and only one of them may move it.
    with _locked(path.parent):
        try:
            return Store(path, create=True)
        except DamagedFileError as damage:
            try:
                opened.set_aside = str(set_aside(path, SIDE_SUFFIX))
            except OSError as error:
                raise DiskError(f"{damage}, and it cannot be set aside: {error}") from None
            news = f"it is kept as {opened.set_aside}, and memory starts empty"
            opened.troubles.append(f"{damage}; {news}")
        return Store(path, create=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
