"""The part that a task's caller takes in it."""

from dataclasses import dataclass
from typing import Literal, get_args

from plexa_ros.core.errors import DataError

Mode = Literal["run", "confirm", "preview"]


@dataclass(frozen=True, slots=True)
class Manner:
    mode: Mode = "run"
    can_answer: bool = False
    queues: bool = False  # it waits for its turn, and replaces no task

    def __post_init__(self) -> None:
        if self.mode not in get_args(Mode):
            modes = ", ".join(get_args(Mode))
            raise DataError(f"a task's mode must be one of {modes}, not {self.mode!r:.40}")
        if self.queues and self.mode == "preview":
            raise DataError("a preview cannot wait in the queue")
