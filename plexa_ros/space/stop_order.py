"""An order to one body to stop everything. It is repeated until the body confirms it."""

import math
import time
from enum import Enum, auto
from typing import Any

from plexa_ros.ros.loop import Caller

LATE_REPLY_S = 5.0
_STOP_AGAIN_S = 1.0


class StopPhase(Enum):
    NOT_ORDERED = auto()
    UNCONFIRMED = auto()
    CONFIRMED = auto()  # only by a reply with `stopped` true; time alone confirms nothing


class StopOrder:
    def __init__(self, service: Caller) -> None:
        self._service = service
        self._request: Any = None
        self._sent_at = -math.inf
        self.phase = StopPhase.NOT_ORDERED
        self.last_reply = ""

    def give(self, request: Any) -> None:
        self._request, self.phase, self.last_reply = request, StopPhase.UNCONFIRMED, ""
        self._send()

    def withdraw(self) -> None:
        self._request, self.phase = None, StopPhase.NOT_ORDERED

    def renew(self) -> None:
        """For a new instance of the body, which has not heard the order."""
        if self.phase is not StopPhase.NOT_ORDERED:
            self.give(self._request)

    def repeat_if_due(self, now: float) -> None:
        if self.phase is StopPhase.UNCONFIRMED and now - self._sent_at >= _STOP_AGAIN_S:
            self._send()

    def _send(self) -> None:
        request, self._sent_at = self._request, time.monotonic()

        def on_reply(reply: Any) -> None:
            is_awaited = self.phase is StopPhase.UNCONFIRMED and self._request is request
            if reply is not None and is_awaited:
                self.last_reply = reply.message
                if reply.stopped:
                    self.phase = StopPhase.CONFIRMED

        self._service.call(request, on_reply, LATE_REPLY_S)
