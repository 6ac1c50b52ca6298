"""The Space's topics and services, each turned into an input of the reactor."""

import time
from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

from plexa_ros.core import jsontext
from plexa_ros.core.deciding.inbox import EventSample
from plexa_ros.core.errors import DataError, Rejection
from plexa_ros.core.events import Priority
from plexa_ros.core.intents import Source
from plexa_ros.core.reactor import Reactor
from plexa_ros.msg import BodyEvent, ToolResult
from plexa_ros.ros import names
from plexa_ros.ros.loop import Loop, Reply
from plexa_ros.ros.resent import RESENT, SeenEvents
from plexa_ros.space import messages
from plexa_ros.space.heartbeat import HeartbeatSender
from plexa_ros.srv import (
    Approve,
    GetPicture,
    GetStats,
    ReportBadOutcome,
    Stop,
    SubmitIntent,
)


class Inputs:
    def __init__(
        self,
        node: Node,
        loop: Loop,
        reactor: Reactor,
        heartbeat: HeartbeatSender,
        stats: Callable[[], dict[str, Any]],
    ) -> None:
        self._reactor = reactor
        self._heartbeat = heartbeat
        self._stats = stats
        for priority in Priority:
            on_event = partial(self._event, priority, SeenEvents())
            loop.subscribe(node, BodyEvent, names.of_events(priority), names.STREAM_QOS, on_event)
        loop.subscribe(node, ToolResult, names.PROGRESS, names.STREAM_QOS, self._progress)
        loop.subscribe(node, String, names.GOAL, names.STREAM_QOS, self._goal)
        for kind, name, handler in (
            (Stop, names.CANCEL, self._cancel),
            (SubmitIntent, names.SUBMIT_INTENT, self._submit),
            (Approve, names.APPROVE, self._approve),
            (GetPicture, names.GET_PICTURE, self._get_picture),
            (GetStats, names.GET_STATS, self._get_stats),
            (ReportBadOutcome, names.REPORT_BAD_OUTCOME, self._report_bad_outcome),
        ):
            loop.serve(node, kind, name, partial(_answer, handler))

    def _event(self, priority: Priority, seen: SeenEvents, event: Any) -> None:
        if seen.is_repeat(event):
            return
        # Events that are sent again may have been merged, so a gap among them is no loss.
        sequence = 0 if event.header.frame_id == RESENT else event.sequence
        sample = EventSample(
            event.body, event.type, priority, event.payload_json, sequence, event.count or 1
        )
        self._reactor.event(sample, time.monotonic())

    def _progress(self, report: Any) -> None:
        self._reactor.call_reported(
            report.call_id,
            report.body,
            report.status,
            report.result_json,
            report.message,
            time.monotonic(),
        )

    def _goal(self, goal: Any) -> None:
        try:
            self._reactor.set_goal(goal.data)
        except DataError as error:
            self._reactor.fault("bad_goal", "", f"goal ignored: {error}", time.monotonic())

    def _submit(self, request: Any) -> Any:
        reactor = self._reactor
        source: Source = "mcp" if request.source == "mcp" else "operator"
        if backlog := self._heartbeat.backlog:
            why = Rejection("stale", backlog)
            ruling = reactor.refuse(source, request.target_body, request.tool, why)
        else:
            ruling = reactor.submit(
                source,
                request.target_body,
                request.tool,
                request.parameters_json,
                request.rationale,
                time.monotonic(),
            )
        return SubmitIntent.Response(
            id=ruling.intent.id,
            verdict=ruling.verdict,
            reason=ruling.reason,
            detail=messages.text(ruling.detail),
        )

    def _approve(self, request: Any) -> Any:
        if request.approved and (backlog := self._heartbeat.backlog):
            return Approve.Response(ok=False, message=backlog)
        try:
            is_edit = request.approved and request.parameters_json.strip()
            edit = jsontext.load_object(request.parameters_json, "the edit") if is_edit else None
            ruling = self._reactor.operator_answered(
                request.id, request.approved, edit, time.monotonic()
            )
        except DataError as error:
            return Approve.Response(ok=False, message=str(error))
        return Approve.Response(
            ok=not request.approved or ruling.verdict != "rejected",
            message=messages.text(
                f"{ruling.reason or ruling.verdict}: {ruling.detail}".strip(": ")
            ),
        )

    def _cancel(self, request: Any) -> Any:
        reason = request.reason[:1000] or "cancelled by the operator"
        if self._reactor.cancel_task(request.call_id, reason, time.monotonic()):
            return Stop.Response(stopped=True, message="the task is cancelled")
        try:
            self._reactor.cancel_call(request.call_id, reason, time.monotonic())
        except DataError as error:
            return Stop.Response(stopped=False, message=str(error))
        message = "the call was told to stop, and its result will come on plexa/results"
        return Stop.Response(stopped=True, message=message)

    def _get_picture(self, request: Any) -> Any:
        picture = self._reactor.view.picture(request.call_id)
        return GetPicture.Response(jpeg=array("B", picture.jpeg if picture else b""))

    def _get_stats(self, _: Any) -> Any:
        return GetStats.Response(stats_json=jsontext.dump(self._stats()))

    def _report_bad_outcome(self, request: Any) -> Any:
        if self._reactor.distrust(request.id):
            return ReportBadOutcome.Response(ok=True, message="memory no longer trusts it")
        message = "memory is off, or this id is not a recent decision that memory trusts"
        return ReportBadOutcome.Response(ok=False, message=message)


def _answer(handler: Callable[[Any], Any], request: Any, reply: Reply) -> None:
    reply(handler(request))
