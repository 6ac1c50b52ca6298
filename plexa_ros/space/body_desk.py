"""Serves plexa/body_request. A question's reply waits here for its decision."""

import time
from typing import Any

from rclpy.node import Node

from plexa_ros.core.body_wish import BodyWish
from plexa_ros.core.effects import QuestionSettled
from plexa_ros.core.errors import Rejection
from plexa_ros.core.intents import Ruling
from plexa_ros.core.jsontext import dump
from plexa_ros.core.reactor import Reactor
from plexa_ros.ros import names
from plexa_ros.ros.loop import Loop, Reply
from plexa_ros.space import messages
from plexa_ros.space.heartbeat import HeartbeatSender
from plexa_ros.srv import BodyRequest


class BodyDesk:
    def __init__(
        self, node: Node, loop: Loop, reactor: Reactor, heartbeat: HeartbeatSender
    ) -> None:
        self._reactor = reactor
        self._heartbeat = heartbeat
        self._waiting: dict[str, Reply] = {}
        loop.serve(node, BodyRequest, names.BODY_REQUEST, self._take)

    def settle(self, effect: QuestionSettled) -> None:
        self._waiting.pop(effect.request_id)(_response(effect.answer))

    def _take(self, request: Any, reply: Reply) -> None:
        wish = BodyWish(*(getattr(request, name) for name in BodyWish._fields))
        answer: Ruling | str
        if wish.kind == "propose_call" and (backlog := self._heartbeat.backlog):
            answer = self._reactor.refuse("body", wish.body, wish.tool, Rejection("stale", backlog))
        else:
            answer = self._reactor.body_requested(wish, time.monotonic())
        if isinstance(answer, str):
            self._waiting[answer] = reply
        else:
            reply(_response(answer))


def _response(ruling: Ruling) -> Any:
    intent = ruling.intent
    return BodyRequest.Response(
        id=intent.id,
        source=intent.source,
        target_body=messages.text(intent.target_body),
        tool=messages.text(intent.tool),
        parameters_json=dump(intent.parameters),
        verdict=ruling.verdict,
        reason=ruling.reason,
        detail=messages.text(ruling.detail),
    )
