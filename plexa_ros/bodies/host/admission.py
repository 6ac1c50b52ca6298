"""Whether one body is stopped, and whether a call may start on it."""

import math
from typing import NamedTuple

from plexa_ros.bodies.host.heartbeat import GoAhead, HeartbeatWatch
from plexa_ros.bodies.outcomes import Veto

MAX_CALL_AGE_S = 1.0
# A beat and a stop travel apart, so a beat that arrives just after a stop may be the older.
_OVERTAKING_S = 0.1


class Ticket(NamedTuple):
    """Whom a call is for, and when it was sent. All are empty in a manual call."""

    instance_id: str = ""
    space_id: str = ""
    beat: int = 0

    @property
    def is_manual(self) -> bool:
        return not self.space_id and not self.beat


class Admission:
    def __init__(self, heartbeat: HeartbeatWatch) -> None:
        self._heartbeat = heartbeat
        self.stop_reason: str | None = None
        self.stop_trouble = ""  # why the stop cannot end yet
        self._stopped_at = -math.inf
        self._first_beat = 0

    def stop(self, reason: str, now: float) -> None:
        self._stopped_at = now
        self.stop_reason = reason

    def resume(self, go_ahead: GoAhead) -> bool:
        """True if this beat ends a stop."""
        if self.stop_reason is None:
            return False
        if go_ahead.sent < self._stopped_at + (0 if go_ahead.is_resume else _OVERTAKING_S):
            return False
        self._first_beat = go_ahead.first_number
        self.stop_reason = None
        return True

    def admit(self, ticket: Ticket, instance_id: str, now: float) -> float | None:
        """The time by which the call must start, or None if its beat is still to come."""
        _check_instance(ticket, instance_id)
        sent = now if ticket.is_manual else self._heartbeat.sent_at(ticket.space_id, ticket.beat)
        if sent is None:
            return None
        self.confirm(ticket, instance_id, sent + MAX_CALL_AGE_S, now)
        return sent + MAX_CALL_AGE_S

    def confirm(self, ticket: Ticket, instance_id: str, start_by: float, now: float) -> None:
        """Raises Veto unless the call may start at this instant."""
        _check_instance(ticket, instance_id)
        if (reason := self.stop_reason) is not None:
            trouble = self.stop_trouble and f"; the stop is not confirmed: {self.stop_trouble}"
            raise Veto(f"the body is stopped: {reason}{trouble}")
        if now >= self._heartbeat.deadline:
            raise Veto("the body is stopped: the Space has gone silent")
        if now > start_by:
            age = now - start_by + MAX_CALL_AGE_S
            raise Veto(f"the call is stale: {age:.1f} s old, and the limit is {MAX_CALL_AGE_S:g} s")
        if ticket.is_manual:
            return
        if ticket.space_id != self._heartbeat.space_id:
            raise Veto("the body follows another Space")
        if ticket.beat < self._first_beat:
            raise Veto("the call is stale: it was sent before the body's last stop")


def _check_instance(ticket: Ticket, instance_id: str) -> None:
    if ticket.instance_id and ticket.instance_id != instance_id:
        raise Veto("the call is for another instance: the body restarted or changed its tools")
