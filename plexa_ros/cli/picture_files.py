"""Saves a camera's picture, for `plexa look` and `plexa why`."""

import os
import re
from functools import partial
from pathlib import Path

from plexa_ros.core.errors import StorageError
from plexa_ros.system.storage import OWNER_ONLY


def save_picture(jpeg: bytes, place: Path, camera: str, call_id: str) -> Path:
    """`place` is a file, or a folder that exists. Only its owner may read a new file."""
    if place.is_dir():
        place /= re.sub(r"[^\w-]", "-", f"{camera}-{call_id}") + ".jpg"
    try:
        with open(place, "wb", opener=partial(os.open, mode=OWNER_ONLY)) as file:
            file.write(jpeg)
    except OSError as error:
        raise StorageError(f"{place} cannot be written: {error.strerror}") from None
    return place
