"""What the reactor needs from a memory of decisions."""

from typing import Any, Protocol

from plexa_ros.core.intents import Decision
from plexa_ros.core.situation import Situation


class Lookup(Protocol):
    """Memory's view of one situation. It keeps what it needs: the situation moves on."""

    @property
    def decision(self) -> Decision | None:
        """What to reuse, or None to ask the brain."""

    @property
    def why(self) -> str:
        """Why it matched, or why not."""

    def answered(self, decision: Decision) -> None:
        """The brain was asked, and said this. It has not passed the gate yet."""

    def saved_nothing(self) -> None:
        """The decision was reused, but the brain would not have been asked anyway."""

    def worked(self) -> None:
        """The decision, reused or the brain's, was "wait", or passed the gate and succeeded."""

    def failed(self) -> None:
        """It failed, was vetoed or rejected, or is reported as bad, perhaps after `worked`."""


class Recall(Protocol):
    """Called on the reactor's thread, so no call may wait for a disk or a model fit."""

    def look_up(self, situation: Situation) -> Lookup: ...

    def task_ended(self, succeeded: bool) -> None:
        """Every lookup of a task since the last call was of this one."""

    def stats(self) -> dict[str, Any]: ...
