"""One call through the gate, followed from its proposal to its result."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from plexa_ros.client.space import SpaceClient, read_json
from plexa_ros.core.intents import Intent
from plexa_ros.msg import Intent as IntentMessage
from plexa_ros.msg import ToolResult
from plexa_ros.ros import names
from plexa_ros.system.waiting import holds_within

_LOOK_S = 0.05
_WITHDRAWN_WITHIN_S = 5.0


@dataclass(frozen=True, slots=True)
class CallOutcome:
    """`status` is the call's result, or the gate's verdict if the call never left the Space."""

    id: str
    status: str
    reason: str = ""
    message: str = ""
    result: Any = None

    @property
    def is_good(self) -> bool:
        return self.status in ("succeeded", "dry_run")

    @property
    def is_open(self) -> bool:
        return self.status in ("awaiting_approval", "dispatched", "running")


def intent_of(message: Any) -> Intent:
    """From an Intent or Approval message."""
    parameters = read_json(message.parameters_json) or {}
    return Intent(
        message.id, message.source, message.target_body, message.tool, parameters, message.rationale
    )


class _News:
    """What has been heard of one call. Its result may overtake the reply that gives its id."""

    def __init__(self) -> None:
        self.id = ""
        self.arrived = asyncio.Event()
        self._newest: dict[str, CallOutcome] = {}

    @property
    def newest(self) -> CallOutcome:
        return self._newest[self.id]

    def add(self, outcome: CallOutcome) -> None:
        before = self._newest.get(outcome.id)
        if self.id in ("", outcome.id) and (before is None or _stage(outcome) >= _stage(before)):
            self._newest[outcome.id] = outcome
            self.arrived.set()


def _stage(outcome: CallOutcome) -> int:
    return {"awaiting_approval": 0, "dispatched": 1, "running": 2}.get(outcome.status, 3)


class CallFollower:
    def __init__(self, space: SpaceClient) -> None:
        self._space = space
        self._followed: set[_News] = set()
        subscribe = space.node.subscribe
        subscribe(IntentMessage, names.INTENTS, names.STREAM_QOS, self._on_ruling)
        subscribe(ToolResult, names.RESULTS, names.STREAM_QOS, self._on_result)
        subscribe(ToolResult, names.PROGRESS, names.STREAM_QOS, self._on_progress)

    async def run(
        self, intent: Intent, withdrawn: asyncio.Event, on_step: Callable[[CallOutcome], object]
    ) -> CallOutcome:
        """Setting `withdrawn` cancels the call, or takes back its request for approval."""
        space_id = await self._ready()
        if withdrawn.is_set():
            return CallOutcome("", "cancelled", message="the call was cancelled before it was sent")
        self._followed.add(news := _News())
        try:
            reply = await self._space.send(
                names.SUBMIT_INTENT,
                target_body=intent.target_body,
                tool=intent.tool,
                parameters_json=json.dumps(intent.parameters),
                source=intent.source,
                rationale=intent.rationale,
            )
            if reply is None:
                return CallOutcome(
                    "", "unknown", message="the Space did not answer, so the call may have run"
                )
            news.id = reply.id
            news.add(CallOutcome(reply.id, reply.verdict, reply.reason, reply.detail))
            await self._follow(news, space_id, withdrawn, on_step)
            return await self._withdraw(news, intent) if news.newest.is_open else news.newest
        finally:
            self._followed.remove(news)

    async def _ready(self) -> str:
        space_id: str = (await self._space.ready()).space_id
        count = self._space.node.rclpy_node.count_publishers
        await holds_within(
            lambda: count(names.INTENTS) and count(names.RESULTS), self._space.wait_s
        )
        return space_id

    async def _follow(
        self,
        news: _News,
        space_id: str,
        withdrawn: asyncio.Event,
        on_step: Callable[[CallOutcome], object],
    ) -> None:
        """While the Space lives, its deadlines bound this wait."""
        told = None
        while (newest := news.newest).is_open and not withdrawn.is_set():
            if newest != told:
                on_step(told := newest)
            news.arrived.clear()
            if await self._space.has_lost(space_id) and news.newest.is_open:
                message = "the Space stopped answering or restarted, so the call may have run"
                news.add(CallOutcome(news.id, "unknown", message=message))
                return
            alarm = asyncio.get_running_loop().call_later(_LOOK_S, news.arrived.set)
            await news.arrived.wait()
            alarm.cancel()

    async def _withdraw(self, news: _News, intent: Intent) -> CallOutcome:
        send, refusal = self._space.send, "the Space did not answer"
        is_waiting = news.newest.status == "awaiting_approval"
        denial = is_waiting and await send(names.APPROVE, id=news.id, approved=False)
        if not (denial and denial.ok):  # it runs, or was approved just now
            reason = f"cancelled by its caller ({intent.source})"
            if reply := await send(names.CANCEL, call_id=news.id, reason=reason):
                refusal = "it was cancelled, but no result came" if reply.stopped else reply.message
        if await holds_within(lambda: not news.newest.is_open, _WITHDRAWN_WITHIN_S):
            return news.newest
        return CallOutcome(news.id, "unknown", message=f"the call may still be running: {refusal}")

    def _on_ruling(self, ruling: Any) -> None:
        self._tell(CallOutcome(ruling.id, ruling.verdict, ruling.reason, ruling.detail))

    def _on_result(self, ended: Any) -> None:
        if self._followed:
            value = read_json(ended.result_json)
            self._tell(CallOutcome(ended.call_id, ended.status, "", ended.message, value))

    def _on_progress(self, report: Any) -> None:
        if report.status == "running":  # how it ended is for the Space to say
            self._tell(CallOutcome(report.call_id, "running", message=report.message))

    def _tell(self, outcome: CallOutcome) -> None:
        for news in self._followed:
            news.add(outcome)
