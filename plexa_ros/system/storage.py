"""What the journal and the memory file share: privacy, and a start despite a bad disk."""

import errno
import itertools
import stat
from contextlib import suppress
from pathlib import Path

from plexa_ros.core.errors import StorageError

OWNER_ONLY = 0o600
# Linux makes a file system read-only when it finds it damaged.
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS)


class DiskError(StorageError):
    """The path is right, but the disk takes nothing now. The robot should run all the same."""


class DamagedFileError(StorageError):
    """A file of ours, in a format that we know, cannot be read."""


def is_disk_fault(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in _DISK_FAULTS


def make_private(path: Path) -> None:
    """A file that its owner shared with a group alone stays shared."""
    with suppress(OSError):  # it is another user's, or the disk is read-only
        if path.is_file() and path.stat().st_mode & stat.S_IRWXO:
            path.chmod(OWNER_ONLY)


def set_aside(path: Path, *side_suffixes: str) -> Path:
    """Renames the file and its side files, and overwrites nothing. Raises OSError."""
    path = path.resolve()  # a link goes on pointing to where the new file will be
    names = (Path(f"{path}.damaged-{number}") for number in itertools.count(1))
    target = next(name for name in names if not name.exists())
    for suffix in (*side_suffixes, ""):
        if (source := Path(f"{path}{suffix}")).exists():
            make_private(source.rename(f"{target}{suffix}"))
    return target
