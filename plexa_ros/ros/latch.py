"""The stop latch on disk, so that a stopped Space starts again stopped."""

import json
import os
from urllib.parse import quote

from plexa_ros.core.errors import StorageError
from plexa_ros.system.home import home_folder

FORMAT = 1


class StopLatch:
    """The file's presence is the latch. Its content only gives the reason."""

    def __init__(self, domain_id: int, namespace: str) -> None:
        self.path = home_folder() / f"stop-{domain_id}{quote(namespace.rstrip('/'), '')}.json"

    def read(self) -> str:
        """Why the Space is stopped, or ""."""
        try:
            stored = json.loads(self.path.read_bytes())
            if stored["format"] != FORMAT:
                raise ValueError(f"its format is {stored['format']}")
            return f"{stored['reason']}, before the Space restarted"
        except FileNotFoundError:
            return ""
        except (OSError, ValueError, LookupError, TypeError) as error:
            return f"the stop latch {self.path} is unreadable ({error})"

    def set(self, reason: str) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("w") as file:
                json.dump({"format": FORMAT, "reason": reason}, file)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise StorageError(f"the stop may not outlast a restart: {error}") from None

    def clear(self) -> None:
        try:
            self.path.unlink(missing_ok=True)
        except OSError as error:
            raise StorageError(f"the Space will be stopped at its next start: {error}") from None
