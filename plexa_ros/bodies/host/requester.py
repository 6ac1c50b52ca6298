"""Sends one body's own requests to the Space, from whichever thread made them."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from plexa_ros.bodies.host.admission import Admission
from plexa_ros.bodies.host.problems import Problems
from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.bodies.requests import PendingRuling
from plexa_ros.core.body_wish import ANSWER_WITHIN_S, BodyWish
from plexa_ros.core.errors import Rejection
from plexa_ros.core.intents import Intent, Ruling
from plexa_ros.core.jsontext import load_object
from plexa_ros.srv import BodyRequest

MAX_OPEN_REQUESTS = 16
_FIND_WITHIN_S = 2.0  # a later proposal would be for a moment that has passed
_LOOK_AGAIN_S = 0.01
_REPLY_WITHIN_S = 5.0


class Requester:
    def __init__(
        self,
        shared: SharedNode,
        admission: Admission,
        problems: Problems,
        publish_state: Callable[[], None],
    ) -> None:
        self._shared = shared
        self._admission = admission
        self._problems = problems
        self._publish_state = publish_state
        self._lock = threading.Lock()
        self._open: dict[BodyWish, PendingRuling] = {}
        self._is_closed = False

    def send(self, wish: BodyWish, pending: PendingRuling) -> PendingRuling:
        """A repeat of an open request, as from each tick, gets the same answer."""
        with self._lock:
            if wish in self._open:
                return self._open[wish]
            if self._is_closed or len(self._open) >= MAX_OPEN_REQUESTS:
                detail = f"{MAX_OPEN_REQUESTS} requests have no answer yet, or the body has closed"
                pending.settle(Rejection("rate_limited", detail))
                return pending
            self._open[wish] = pending
        self._publish_state()  # so that the rules and the brain see what led to this
        self._shared.loop.post(partial(self._send, wish, time.monotonic() + _FIND_WITHIN_S))
        return pending

    def close(self) -> None:
        with self._lock:
            self._is_closed, left = True, list(self._open)
        for wish in left:
            self._settle(wish, Rejection("stopped", "the body is closing"))

    def _send(self, wish: BodyWish, deadline: float) -> None:
        stop_reason, caller = self._admission.stop_reason, self._shared.space_caller()
        if stop_reason is not None and not wish.id:  # a report moves nothing
            self._settle(wish, Rejection("stopped", stop_reason))
        elif self._shared.heartbeat.space_id and caller.is_ready():
            may_think_s = ANSWER_WITHIN_S if wish.kind == "request_decision" else 0
            request = BodyRequest.Request(**wish._asdict())
            caller.call(request, partial(self._answered, wish), _REPLY_WITHIN_S + may_think_s)
        elif time.monotonic() < deadline:
            self._shared.loop.after(_LOOK_AGAIN_S, partial(self._send, wish, deadline))
        else:
            self._give_up(wish, "no Space takes this body's requests")

    def _answered(self, wish: BodyWish, reply: Any) -> None:
        if reply is None:
            self._give_up(wish, "the Space did not answer, though it may have acted")
            return
        parameters = load_object(reply.parameters_json, "parameters_json")
        intent = Intent(reply.id, reply.source, reply.target_body, reply.tool, parameters)
        self._settle(wish, Ruling(intent, reply.verdict, reply.reason, reply.detail))

    def _give_up(self, wish: BodyWish, why: str) -> None:
        self._problems.report("request_unanswered", f"{wish.kind}: {why}")
        self._settle(wish, Rejection("stale", why))

    def _settle(self, wish: BodyWish, answer: Ruling | Rejection) -> None:
        with self._lock:
            pending = self._open.pop(wish, None)
        if pending:
            pending.settle(answer)
