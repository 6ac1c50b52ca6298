"""What the console knows, gathered from the Space's public interface. Every part is bounded."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Any

from plexa_ros.client.call_follower import intent_of
from plexa_ros.client.space import SpaceClient
from plexa_ros.core.errors import NoAnswerError
from plexa_ros.core.events import Priority
from plexa_ros.core.plans.steps import PLAN, CallStep, calls_in, from_data
from plexa_ros.msg import BodyEvent, Intent, ToolResult
from plexa_ros.ros import names

PLOT_POINTS = 60
MAX_DECISIONS = 500
MAX_EVENT_KINDS = 50  # for each priority
_EVENT_QUEUE = 100
_POLL_S = 0.25
_SLOWEST_POLL_S = 2.0
_REST = 20  # times as long as a poll took, so that watching never loads the Space


@dataclass(slots=True)
class DecisionRow:
    at: float
    ruling: Any  # an Intent message
    result: Any = None  # a ToolResult message
    repeats: int = 1
    planned: tuple[CallStep, ...] = ()  # the calls of a plan


@dataclass(slots=True)
class Happening:
    at: float
    event: Any  # the newest BodyEvent of its kind
    count: int


class Board:
    def __init__(self, space: SpaceClient) -> None:
        self.space = space
        self.world: dict[str, Any] = {"bodies": {}, "running": []}
        self.stats: dict[str, Any] = {}
        self.plots: dict[tuple[str, str], deque[float | None]] = {}
        self.decisions: dict[str, DecisionRow] = {}  # by id, oldest first
        self.events: dict[Priority, dict[tuple[str, str], Happening]] = {p: {} for p in Priority}
        self.absence = "looking for the Space"
        self._early_results: deque[Any] = deque(maxlen=MAX_DECISIONS)
        self._event_subscriptions: list[Any] = []
        space.node.subscribe(Intent, names.INTENTS, names.STREAM_QOS, self._on_ruling)
        space.node.subscribe(ToolResult, names.RESULTS, names.STREAM_QOS, self._on_result)

    @property
    def approvals(self) -> list[Any]:
        return list(self.space.status.approvals) if self.space.is_beating else []

    async def follow(self) -> None:
        while True:
            try:
                await self.space.ready()
                started = time.monotonic()
                self.world, self.stats = await self.space.world(), await self.space.stats()
                self.absence = ""
                self._plot()
            except NoAnswerError as error:
                self.absence, started = str(error), time.monotonic()
            self._listen_to_events(not self.absence)
            rest_s = (time.monotonic() - started) * _REST
            await asyncio.sleep(min(max(rest_s, _POLL_S), _SLOWEST_POLL_S))

    def _listen_to_events(self, is_wanted: bool) -> None:
        """A body holds its events until someone listens, and they are meant for the Space."""
        node, subscriptions = self.space.node, self._event_subscriptions
        if is_wanted and not subscriptions:
            for priority in Priority:
                topic, on_event = names.of_events(priority), partial(self._on_event, priority)
                subscriptions.append(node.subscribe(BodyEvent, topic, _EVENT_QUEUE, on_event))
        while subscriptions and not is_wanted:
            node.unsubscribe(subscriptions.pop())

    def _plot(self) -> None:
        before, self.plots = self.plots, {}
        for name, body in self.world["bodies"].items():
            for field, value in body["state"].items():
                points = before.get((name, field))
                is_number = type(value) in (int, float) and abs(value) < 1e300
                if points or is_number:
                    points = self.plots[name, field] = points or deque(maxlen=PLOT_POINTS)
                    points.append(value if is_number and field not in body["stale"] else None)

    def _on_ruling(self, ruling: Any) -> None:
        if known := self.decisions.get(ruling.id):
            known.ruling = ruling
            return
        if (ruling.source, ruling.verdict) == ("camera", "dispatched"):
            return  # one comes before each decision
        decision = DecisionRow(time.time(), ruling, planned=_planned_calls(ruling))
        last = next(reversed(self.decisions.values()), None)
        if last and _is_repeat(ruling, last.ruling):
            decision.repeats += self.decisions.pop(last.ruling.id).repeats
        decision.result = next((r for r in self._early_results if r.call_id == ruling.id), None)
        _put_newest(self.decisions, ruling.id, decision, MAX_DECISIONS)

    def _on_result(self, result: Any) -> None:
        if decision := self.decisions.get(result.call_id):
            decision.result = result
        else:
            self._early_results.append(result)

    def _on_event(self, priority: Priority, event: Any) -> None:
        kinds, kind = self.events[priority], (event.body, event.type)
        earlier = kinds.pop(kind, None)
        count = (event.count or 1) + (earlier.count if earlier else 0)
        _put_newest(kinds, kind, Happening(time.time(), event, count), MAX_EVENT_KINDS)


def _planned_calls(ruling: Any) -> tuple[CallStep, ...]:
    if ruling.target_body or ruling.tool != PLAN or not (intent := intent_of(ruling)).is_automatic:
        return ()
    return tuple(calls_in(from_data(intent.parameters.get("steps", ()))))


def _is_repeat(new: Any, old: Any) -> bool:
    return bool(new.verdict == old.verdict == "wait" and new.rationale == old.rationale)


def _put_newest(table: dict[Any, Any], key: Any, value: Any, most: int) -> None:
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]
