"""A journal's files: FILE is the newest, then FILE.1, FILE.2 and so on."""

import fcntl
import itertools
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from pydantic_core import from_json

from plexa_ros.core.errors import StorageError
from plexa_ros.system.storage import OWNER_ONLY, make_private, set_aside

FORMAT = 1
Record = dict[str, Any]
_HEADER_START = '{"type":"header","format":'
_START_CHARS = 1000
_BLANK_CHARS = 16  # some other formats start with a few NUL bytes


class JournalFile:
    """The newest file, open for appending. Raises OSError."""

    def __init__(self, path: Path, on_set_aside: Callable[[Path], object]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, OWNER_ONLY)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            start = os.pread(self._descriptor, _START_CHARS, 0).decode(errors="replace")
            _check_start(start)
            if "\0" in start.partition("\n")[0]:
                on_set_aside(set_aside(path))
                damaged, self._descriptor = (
                    self._descriptor,
                    JournalFile(path, on_set_aside)._descriptor,
                )
                os.close(damaged)
            self.size = os.fstat(self._descriptor).st_size
            self.is_torn = self.size > 0 and os.pread(self._descriptor, 1, self.size - 1) != b"\n"
        except OSError as error:
            self.close()
            if isinstance(error, BlockingIOError):
                raise OSError("another Space is writing to it") from None
            raise
        make_private(path)

    def append(self, data: bytes) -> None:
        view = memoryview(b"\n" + data if self.is_torn else data)
        self.is_torn = False
        while view:
            written = os.write(self._descriptor, view)
            self.size += written
            view = view[written:]

    def close(self) -> None:
        os.close(self._descriptor)


def rotate(path: Path, keep: int) -> None:
    for number in range(keep, 0, -1):
        if (older := _numbered(path, number - 1)).exists():
            older.replace(_numbered(path, number))


class Reader:
    """Every record, oldest first. A line that a crash or a full disk tore is counted."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.torn_lines = 0

    def __iter__(self) -> Iterator[Record]:
        with ExitStack() as stack:
            for file in reversed(self._open_all(stack)):
                with _blaming(file.name), file:
                    yield from self._records(file)

    def _open_all(self, stack: ExitStack) -> list[TextIO]:
        """Newest first, so that a rotation moves no file past the search.

        It leaves one name free at a time, and may show a file twice.
        """
        files: dict[int, TextIO] = {}  # by inode
        number = missing_in_a_row = 0
        while missing_in_a_row < 2:
            path = _numbered(self._path, number)
            number, missing_in_a_row = number + 1, missing_in_a_row + 1
            with _blaming(path), suppress(FileNotFoundError):
                file = stack.enter_context(path.open(encoding="utf-8-sig", errors="replace"))
                files.setdefault(os.fstat(file.fileno()).st_ino, file)
                missing_in_a_row = 0
        if not files:
            raise StorageError(f"{self._path}: No such file or directory")
        return list(files.values())

    def _records(self, file: TextIO) -> Iterator[Record]:
        first = file.readline(_START_CHARS)
        _check_start(first)
        for line in filter(str.strip, itertools.chain([first], file)):
            hole, _, rest = line.rpartition("\0")  # a power cut leaves NUL bytes
            self.torn_lines += bool(hole and rest.strip())
            try:
                yield from_json(rest)
            except ValueError:
                self.torn_lines += 1


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """A record that lacks a field, wherever that is noticed, becomes a StorageError."""
    try:
        yield Reader(path)
    except (LookupError, TypeError, AttributeError, OverflowError) as error:
        raise StorageError(f"{path} has a damaged record: {error!r}") from None


@contextmanager
def _blaming(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"{path}: {error.strerror or error}") from None


def _check_start(text: str) -> None:
    """A full disk may have cut the header anywhere, and a power cut may have blanked it."""
    if text and not text[:_BLANK_CHARS].strip("\0"):
        return
    line = re.split("[\n\0]", text, maxsplit=1)[0].replace(" ", "")
    if version := re.match(rf"{re.escape(_HEADER_START)}(\d+)", line):
        if int(version[1]) != FORMAT:
            raise OSError(f"it has format {version[1]}, but this release reads format {FORMAT}")
    elif text and not (line and _HEADER_START.startswith(line)):
        raise OSError("it is not a journal, because its first line is not a journal's header")


def _numbered(path: Path, number: int) -> Path:
    return Path(f"{path}.{number}") if number else path
