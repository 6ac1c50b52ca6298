"""Turns a condition, which holds for a while, into an event, which happens once."""

from plexa_ros.core.conditions.condition import Scope, Unknown
from plexa_ros.spacefile.declared_body import EventSpec


class Watch:
    def __init__(self, name: str, spec: EventSpec) -> None:
        self.name = name
        self.spec = spec
        self.verdict: bool | Unknown = Unknown("no message has come yet")
        self.is_guarding = False  # a tool that this event should stop has run since its last stop
        self._is_raised = False
        self._clear_since: float | None = None

    def rises(self, scope: Scope, now: float) -> bool:
        """It can rise again once it has been clear for `rearm_s`. Unknown is never clear."""
        self.verdict = self.spec.when.evaluate(scope)
        if not self._is_raised:
            self._is_raised = self.verdict is True
            return self._is_raised
        until = self.spec.until
        if self.verdict is not False or (until and until.evaluate(scope) is not True):
            self._clear_since = None
            return False
        if self._clear_since is None:
            self._clear_since = now
        if now - self._clear_since >= self.spec.rearm_s:
            self._is_raised, self._clear_since = False, None
        return False

    @property
    def objection(self) -> str:
        """Why the robot should be at rest, or nothing."""
        if not self.spec.stop or self.verdict is False:
            return ""
        if isinstance(self.verdict, Unknown):
            return f"{self.name} cannot be ruled out: {self.verdict.why}"
        return f"{self.name} holds: {self.spec.when.text}"
