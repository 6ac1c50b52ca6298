"""Names that one process on this machine holds, and that Linux frees however that process ends.

Each is the address of an abstract socket, which needs no file and carries no data.
"""

import errno
import hashlib
import os
import socket
from weakref import WeakSet

_holders: WeakSet[socket.socket] = WeakSet()


def _drop_inherited_claims() -> None:
    """A forked worker that outlived its killed parent would keep that from starting again."""
    for holder in list(_holders):
        holder.close()


os.register_at_fork(after_in_child=_drop_inherited_claims)


def claim(name: str) -> socket.socket | None:
    """The name is held until the socket is closed. None if it is held already."""
    holder = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    try:
        holder.bind(_address(name))
    except OSError as error:
        holder.close()
        if error.errno != errno.EADDRINUSE:
            raise
        return None
    _holders.add(holder)
    return holder


def is_claimed(name: str) -> bool:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as caller:
        return caller.connect_ex(_address(name)) == 0


def _address(name: str) -> str:
    return f"\0plexa_ros/{hashlib.sha256(name.encode()).hexdigest()}"  # at most 108 bytes fit
