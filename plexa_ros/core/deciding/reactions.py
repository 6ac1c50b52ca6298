"""Which events a decision has dealt with, and which stay pending for another.

One decision is one call, so it cannot react to everything, and the gate may reject it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from plexa_ros.core.deciding.inbox import URGENT, Inbox
from plexa_ros.core.deciding.schedule import Kind, Schedule
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.events import Event, Priority
from plexa_ros.core.gate.dispatcher import Dispatcher
from plexa_ros.core.intents import Decision, Reaction, Result, Ruling
from plexa_ros.core.plans.steps import PLAN

KEEP_EVENTS_S = 30  # from the decision that first saw it; a later reaction would be a surprise
_APPROVERS_WORD = ("approval_rejected", "approval_expired")


@dataclass(slots=True)
class _KeptEvent:
    event: Event  # as far as decisions have seen it
    since: float
    rejections: int = 0
    busy_body: str = ""  # its reaction waits for the end of a call there


@dataclass(frozen=True, slots=True)
class _Attempt:
    """A reaction that has no final verdict yet. Its events are out of the inbox meanwhile."""

    events: Sequence[_KeptEvent]
    others_wait: bool


class Reactions:
    def __init__(
        self,
        inbox: Inbox,
        dispatcher: Dispatcher,
        schedule: Schedule,
        effects: EffectQueue,
        max_rejections: int,
    ) -> None:
        self._inbox = inbox
        self._dispatcher = dispatcher
        self._schedule = schedule
        self._effects = effects
        self._max_rejections = max_rejections
        self._kept: dict[tuple[Priority, Kind], _KeptEvent] = {}
        self._attempts: dict[str, _Attempt] = {}

    def decided(
        self, intent_id: str, decision: Decision, seen: Sequence[Event], now: float
    ) -> None:
        if not seen:
            return
        reaction = decision.reaction or self._guess(decision, seen)
        answered, others_wait = [], False
        for event in seen:
            kind = _kind(event)
            earlier = self._kept.pop((event.priority, kind), None)
            kept = _KeptEvent(event, now, earlier.rejections if earlier else 0)
            if earlier and earlier.event.count == event.count:
                kept.since = earlier.since
            if kind in reaction.answers:
                answered.append(kept)
            elif kind in reaction.defers:
                kept.busy_body = reaction.defers[kind]
                self._kept[event.priority, kind] = kept
                others_wait |= not kept.busy_body
                if event.priority is Priority.CRITICAL and not (earlier or kept.busy_body):
                    self._schedule.alarm(kind, now)
                continue
            self._inbox.consume([event])
        if answered:
            # Events that come as fast as they are answered keep to the wake gap.
            is_progress = not any(self._inbox.holds(kept.event) for kept in answered)
            self._attempts[intent_id] = _Attempt(answered, others_wait and is_progress)

    def answers_alarm(self, intent_id: str) -> bool:
        """Whether that intent is the reaction to a CRITICAL event."""
        attempt = self._attempts.get(intent_id)
        events = attempt.events if attempt else ()
        return any(kept.event.priority is Priority.CRITICAL for kept in events)

    def discard(self, events: Sequence[Event]) -> None:
        self._inbox.consume(events)
        for event in events:
            self._kept.pop((event.priority, _kind(event)), None)

    def absorb(self, outcome: Ruling | Result, now: float) -> None:
        intent = outcome.intent
        if isinstance(outcome, Result):
            for kept in self._kept.values():
                if kept.busy_body in (intent.target_body, PLAN):
                    self._schedule.wake(_kind(kept.event), now)
            return
        attempt = self._attempts.pop(intent.id, None)
        if attempt is None:
            return
        if outcome.verdict == "awaiting_approval":
            self._attempts[intent.id] = _Attempt(attempt.events, others_wait=False)
        is_rejected = outcome.verdict == "rejected" and outcome.reason not in _APPROVERS_WORD
        comes_back = is_rejected and self._bring_back(attempt.events, outcome, now)
        if attempt.others_wait and not comes_back:
            self._schedule.at_once()

    def expire(self, now: float) -> None:
        """Only between questions, since a reply consumes what its question showed."""
        for key, kept in list(self._kept.items()):
            if now - kept.since >= KEEP_EVENTS_S:
                del self._kept[key]
                self._inbox.consume([kept.event])
                self._give_up(kept.event, f"no reaction could run within {KEEP_EVENTS_S} s", now)

    def wake_for_unseen(self, now: float) -> None:
        """For the CRITICAL events that a prompt had no room for."""
        for kind in self._inbox.critical_kinds:
            if (Priority.CRITICAL, kind) not in self._kept:
                self._schedule.alarm(kind, now)

    def _guess(self, decision: Decision, seen: Sequence[Event]) -> Reaction:
        """A model does not say what it reacts to, so a command answers the events of one body."""
        urgent = [event for event in seen if event.priority in URGENT]
        if decision.action in ("call", "plan"):
            defers = {}
        else:  # it may be waiting for the busy body, or making it free
            is_busy = self._dispatcher.under_way
            kept = (self._kept.get((event.priority, _kind(event))) for event in urgent)
            defers = {_kind(k.event): k.busy_body for k in kept if k and is_busy(k.busy_body)}
        sources = [event.body for event in urgent]
        if decision.target_body and sources:
            source = decision.target_body if decision.target_body in sources else sources[0]
            defers = {_kind(event): "" for event in urgent if event.body != source} | defers
        return Reaction(frozenset(map(_kind, urgent)).difference(defers), defers)

    def _bring_back(self, events: Sequence[_KeptEvent], ruling: Ruling, now: float) -> bool:
        """False if none of them is pending again."""
        intent = ruling.intent
        body = PLAN if intent.is_plan else intent.target_body
        under_way = self._dispatcher.under_way(body)
        going_on = [each for each in under_way if not self._dispatcher.plans.is_halted(each.id)]
        is_busy = ruling.reason == "body_busy" and bool(under_way)
        is_void = ruling.reason == "stale"  # the moment passed, and nobody objected to it
        if is_busy and any(other.does(intent.name, intent.parameters) for other in going_on):
            return False  # the reaction is under way already
        came_back = False
        for kept in events:
            event = kept.event
            kept.rejections += not is_void
            kept.busy_body = body if is_busy else ""
            if is_void or kept.rejections < self._max_rejections:
                if event.priority is Priority.CRITICAL:
                    self._schedule.wake(_kind(event), now)
            elif not is_busy:
                self._give_up(event, f"its reaction was rejected {kept.rejections} times", now)
                continue
            self._inbox.restore(event)
            self._kept[event.priority, _kind(event)] = kept
            came_back = True
        return came_back

    def _give_up(self, event: Event, why: str, now: float) -> None:
        if event.priority in URGENT:
            name = ".".join(_kind(event))
            text = f"the {event.priority.value} event {name} is dropped: {why}"
            self._effects.fault("event_unanswered", name, text, now)


def _kind(event: Event) -> Kind:
    return event.body, event.type
