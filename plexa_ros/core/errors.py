"""Every error that plexa_ros raises on purpose."""

import re
from collections.abc import Iterable, Sequence

from plexa_ros.core.intents import Reason

# What a URL has before its last @, or from a colon that starts no port, if the URL was cut short.
_PASSWORD = re.compile(r"(?<=://)(\S{1,2000}(?=@)|[^\s/:\[]{1,200}:(?=[^\s'\"])(?!\d+(?!\w))\S+)")


class PlexaError(Exception):
    """Its message names the cause, and is fit to show without a traceback."""


class ConfigError(PlexaError, ValueError):
    """A space file, setting, condition or tool declaration is wrong."""

    def __str__(self) -> str:
        """A slip can put a URL where a key, a name or a path belongs, and those are quoted."""
        return _PASSWORD.sub("***", super().__str__())


class MisplacedError(ConfigError):
    """A fault at a key further in than the section that found it."""

    def __init__(self, location: Sequence[str | int], cause: str) -> None:
        super().__init__(cause)
        self.location = tuple(location)


class DataError(PlexaError, ValueError):
    """A body or client sent something malformed, or past a limit."""


class StorageError(PlexaError):
    """A memory file, journal or stop latch cannot be used."""


class BrainError(PlexaError):
    """The brain gave no reply."""


class NoAnswerError(PlexaError):
    """A client found no Space, or the Space did not answer."""


class UnconfirmedStopError(PlexaError):
    """A node has ended, and a body did not confirm its stop."""

    def __init__(self, bodies: Iterable[str]) -> None:
        super().__init__(
            f"the robot may still be moving: {', '.join(sorted(bodies))} did not confirm the stop "
            "at shutdown"
        )


class Rejection(PlexaError):
    """A reply or an intent is refused, for one of the gate's reasons."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason: Reason = reason
        self.detail = detail
