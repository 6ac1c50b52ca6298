"""A running Space, as its services and heartbeat show it."""

import json
import math
import time
from collections.abc import Sequence
from typing import Any

from std_srvs.srv import Trigger

from plexa_ros.client.node import OTHER_MACHINE_HINT, ClientNode
from plexa_ros.core.errors import DataError, NoAnswerError
from plexa_ros.core.text import did_you_mean
from plexa_ros.msg import SpaceStatus
from plexa_ros.ros import names
from plexa_ros.srv import Approve, GetStats, GetWorld, Release, Stop, SubmitIntent
from plexa_ros.system.waiting import holds_within

REPLY_S = 5.0
SILENCE_S = 3.0
_WARM_AGAIN_S = 0.5
_CATCH_UP_S = 0.5
_SERVICES = {
    names.SUBMIT_INTENT: SubmitIntent,
    names.APPROVE: Approve,
    names.CANCEL: Stop,
    names.RESUME: Trigger,
    names.RELEASE: Release,
    names.PEEK_WORLD: GetWorld,
}


def read_json(text: str) -> Any:
    """NaN and Infinity become strings, so that whatever is printed from it is valid JSON."""
    return json.loads(text or "null", parse_constant=str)


def sendable(text: str) -> str:
    if "\0" in text or text != text.encode(errors="replace").decode():
        raise DataError(
            f"{text[:40]!a} cannot be sent: it has a NUL character, or is not valid UTF-8"
        )
    return text


class SpaceClient:
    """Make every other subscription and client of the node before the first request.

    A first reply or message can be lost until the Space has matched its reader (ros2/ros2#1253).
    The harmless get_stats client is made last, so its answer shows that the others matched.
    """

    def __init__(self, node: ClientNode, wait_s: float) -> None:
        self.node = node
        self.wait_s = wait_s
        self.status: Any = None  # the newest heartbeat
        self._heard_at = -math.inf
        self._warm_space_id = ""
        self._clients: dict[str, Any] = {}
        for name, kind in _SERVICES.items():
            self.use(kind, name)
        node.subscribe(SpaceStatus, names.STATUS, names.STATUS_QOS, self._on_status)

    @property
    def is_beating(self) -> bool:
        return time.monotonic() - self._heard_at < SILENCE_S

    def use(self, kind: Any, name: str) -> None:
        """Adds a service to those that `ready` waits for, and that `send` can call."""
        self._clients[name] = self.node.client(kind, name)

    def cannot_stop(self, name: str, body: dict[str, Any]) -> bool:
        """Whether a body of `bodies()` lacks a stop service, or has said that it cannot stop."""
        return not body["stoppable"] or bool(self.status and name in self.status.unstoppable)

    async def has_lost(self, space_id: str) -> bool:
        """Whether that Space has ended, frozen or been replaced.

        It waits a moment, in case it is this process that was suspended.
        """
        return not await holds_within(lambda: self._hears(space_id), _CATCH_UP_S)

    async def ready(self) -> Any:
        """The status of a Space that answers. Raises NoAnswerError."""
        if self._hears(self._warm_space_id):
            return self.status
        warmer = self.node.client(GetStats, names.GET_STATS)
        clients = [warmer, *self._clients.values()]

        def is_found() -> bool:
            return self.is_beating and all(client.service_is_ready() for client in clients)

        if not await holds_within(is_found, self.wait_s):
            raise NoAnswerError(self._absence())
        space_id, deadline = self.status.space_id, time.monotonic() + self.wait_s
        while not await self.node.call(warmer, GetStats.Request(), _WARM_AGAIN_S):
            if time.monotonic() >= deadline:
                raise NoAnswerError(
                    f"the Space in {self.node.place} was found, but it does not answer; see its log"
                )
        self._warm_space_id = space_id
        return self.status

    async def send(self, name: str, *, within_s: float = REPLY_S, **fields: Any) -> Any:
        """Sends once, to a Space that was found `ready`. None if no reply comes."""
        for text in (value for value in fields.values() if isinstance(value, str)):
            sendable(text)
        client = self._clients[name]
        return await self.node.call(client, client.srv_type.Request(**fields), within_s)

    async def request(self, name: str, **fields: Any) -> Any:
        await self.ready()
        return self._answered(name, await self.send(name, **fields))

    async def world(self) -> Any:
        return read_json((await self.request(names.PEEK_WORLD)).world_json)

    async def bodies(self, only: Sequence[str] = ()) -> dict[str, Any]:
        bodies = (await self.world())["bodies"]
        for name in only:
            if name not in bodies:
                raise DataError(f"there is no body {name[:80]!r}{did_you_mean(name, bodies)}")
        return {name: bodies[name] for name in only or bodies}

    async def stats(self) -> Any:
        await self.ready()
        client = self.node.client(GetStats, names.GET_STATS)
        reply = await self.node.call(client, GetStats.Request(), REPLY_S)
        return read_json(self._answered(names.GET_STATS, reply).stats_json)

    def _answered(self, name: str, reply: Any) -> Any:
        if reply is None:
            raise NoAnswerError(
                f"the request to {name} was sent, but no answer came within {REPLY_S:g} s"
            )
        return reply

    def _hears(self, space_id: str) -> bool:
        return self.is_beating and self.status.space_id == space_id

    def _on_status(self, status: Any) -> None:
        self.status, self._heard_at = status, time.monotonic()

    def _absence(self) -> str:
        text = f"no Space answers in {self.node.place}. {OTHER_MACHINE_HINT}"
        if others := self.node.other_spaces():
            return f"{text}. A Space runs in {', '.join(others)}: add --namespace {others[0]}"
        return text


def status_report(status: Any) -> dict[str, Any]:
    """A heartbeat as plain data."""
    scalars = ("name", "space_id", "uptime_s", "stopped", "stop_reason", "goal")
    groups = ("bodies", "unavailable", "unstoppable", "unconfirmed")
    return {
        **{name: getattr(status, name) for name in scalars},
        **{name: sorted(getattr(status, name)) for name in groups},
        "links": [
            {"from": link.from_body, "to": link.to_body, "events": list(link.events)}
            for link in status.links
        ],
        "approvals": [
            {
                "id": approval.id,
                "source": approval.source,
                "body": approval.target_body,
                "tool": approval.tool,
                "parameters": read_json(approval.parameters_json),
                "rationale": approval.rationale,
                "expires_in_s": round(approval.expires_in_s, 1),
            }
            for approval in status.approvals
        ],
    }
