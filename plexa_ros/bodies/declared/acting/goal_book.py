"""The life of the goals on one action server: news and the time go in, and orders come out.

A goal is open from its request until the server gives its result, or says that it does not know
it. Silence, a refused cancel and time end nothing. An operator's `release` only ends the
wait for it, and holds until a server answers.
"""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

REPEAT_S = 0.5
_LONGEST_REPEAT_S = 30.0  # a server keeps each request for a result until the goal ends
_LIST_DELAY_S = 0.2  # the server's latched list of goals may trail its first answer


class Order(NamedTuple):
    """A probe is any harmless request: its answer shows that this server hears us."""

    kind: Literal["probe", "cancel", "cancel_all", "ask_result"]
    goal_id: bytes = b""


@dataclass(slots=True)
class _Goal:
    requested_in: int | None  # the contact in which we requested it; None once it is accepted
    is_unwanted: bool = False
    is_listed_active: bool = False
    cancel_at: float = -math.inf
    ask_at: float = -math.inf
    ask_gap_s: float | None = None  # None while the next question is due whatever the list says

    def ask_again(self) -> None:
        self.ask_at, self.ask_gap_s = -math.inf, None


class GoalBook:
    def __init__(self, mark: bytes) -> None:
        """Our goals' ids start with `mark`, so a restarted process knows what it left running."""
        self._mark = mark
        self._goals: dict[bytes, _Goal] = {}
        self._listed_active: Collection[bytes] = ()
        self._servers: frozenset[Hashable] = frozenset()
        self._probe_at = -math.inf
        self._answered_at = math.inf
        self._cancel_all_at: float | None = None  # None unless one awaits its answer
        self._is_released = False
        self.contact = 0  # counts each server that appears, or comes back
        self.emergency = 0  # counts each `cancel_all`, so that a late answer confirms no later one

    @property
    def open_goals(self) -> Collection[bytes]:
        return self._goals.keys()

    @property
    def has_server(self) -> bool:
        return bool(self._servers)

    def is_in_touch(self, now: float) -> bool:
        """The server has answered, and has had time to list what is running."""
        return self.has_server and now >= self._answered_at + _LIST_DELAY_S

    def unrest(self, now: float) -> str:
        """Why something that should have ended may still be running, or ""."""
        if self._is_released:
            return ""
        is_owed = bool(self._goals) or self._cancel_all_at is not None
        if not self.has_server:
            return "cannot be reached" if is_owed else ""
        if self._goals:
            return "has not ended its goal"
        return "has not answered" if is_owed or not self.is_in_touch(now) else ""

    def servers_seen(self, servers: Collection[Hashable]) -> None:
        """A killed server stays in the graph for a while, so a successor shows as one more."""
        before, self._servers = self._servers, frozenset(servers)
        if not self._servers:
            self.cancel_own()  # nobody can follow it now, so it must not go on when we are back
        elif not self._servers <= before:
            self._begin_contact()

    def probe_answered(self, contact: int, now: float) -> None:
        if contact == self.contact:
            self._answered_at = min(self._answered_at, now)
            self._is_released = False

    def requested(self, goal_id: bytes) -> None:
        self._goals[goal_id] = _Goal(self.contact)

    def accepted(self, goal_id: bytes) -> None:
        if (goal := self._goals.get(goal_id)) and goal.requested_in is not None:
            goal.requested_in, goal.cancel_at = None, -math.inf
            goal.ask_again()

    def listed(self, is_active_by_id: Mapping[bytes, bool]) -> None:
        """The server's list of all its goals, whoever sent them."""
        self._listed_active = [goal_id for goal_id, active in is_active_by_id.items() if active]
        for goal_id in self._listed_active:
            if goal_id.startswith(self._mark) and goal_id not in self._goals:
                self._take_over(goal_id)
        for goal_id, goal in self._goals.items():
            if goal_id in is_active_by_id:
                self.accepted(goal_id)  # the reply that says so may have been lost
            goal.is_listed_active = is_active_by_id.get(goal_id, False)

    def ended(self, goal_id: bytes) -> None:
        """The server rejected it, gave its result, or does not know it, as a successor would."""
        self._goals.pop(goal_id, None)

    def cancel(self, goal_id: bytes) -> None:
        if goal := self._goals.get(goal_id):
            goal.is_unwanted = True

    def is_unwanted(self, goal_id: bytes) -> bool:
        return goal_id in self._goals and self._goals[goal_id].is_unwanted

    def cancel_own(self) -> None:
        for goal_id in list(self._goals):
            self.cancel(goal_id)

    def cancel_all(self) -> None:
        """Cancels the goals of other clients too."""
        self.cancel_own()
        if self._cancel_all_at is None:
            self._cancel_all_at = -math.inf
            self.emergency += 1

    def cancel_all_answered(self, emergency: int, cancelling: Collection[bytes]) -> None:
        """The answer leaves out the goals that the server refuses to cancel; its list has them."""
        if self._cancel_all_at is not None and emergency == self.emergency:
            self._cancel_all_at = None
            for goal_id in (*cancelling, *self._listed_active):
                self._take_over(goal_id)

    def release(self) -> None:
        """The operator has confirmed that the server is gone for good, and that nothing runs."""
        self.cancel_own()
        self._begin_contact()
        self._is_released = True

    def orders(self, now: float) -> list[Order]:
        """What to send now. Any of it may be lost, so each is repeated until it has its effect."""
        if not self.has_server:
            return []
        orders = []
        if self._cancel_all_at is not None and self.is_in_touch(now) and now >= self._cancel_all_at:
            self._cancel_all_at = now + REPEAT_S
            orders.append(Order("cancel_all"))
        for goal_id, goal in list(self._goals.items()):
            if goal.is_unwanted and now >= goal.cancel_at:
                goal.cancel_at = now + REPEAT_S
                orders.append(Order("cancel", goal_id))
            if self._should_ask(goal, now):
                goal.ask_gap_s = min(2 * (goal.ask_gap_s or REPEAT_S / 2), _LONGEST_REPEAT_S)
                goal.ask_at = now + goal.ask_gap_s
                orders.append(Order("ask_result", goal_id))
        if self._answered_at == math.inf and now >= self._probe_at:
            self._probe_at = now + REPEAT_S
            orders.append(Order("probe"))
        return orders

    def _begin_contact(self) -> None:
        self.contact += 1
        self._probe_at, self._answered_at = -math.inf, math.inf
        for goal in self._goals.values():
            goal.is_listed_active = False
            goal.ask_again()

    def _should_ask(self, goal: _Goal, now: float) -> bool:
        if goal.requested_in == self.contact:
            return False  # a server that is slow to accept does not know the goal yet either
        return goal.ask_gap_s is None or (not goal.is_listed_active and now >= goal.ask_at)

    def _take_over(self, goal_id: bytes) -> None:
        self._goals.setdefault(goal_id, _Goal(None)).is_unwanted = True
