"""The emergency stop: through the Space if it answers, and straight to the bodies if not."""

import asyncio
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from std_srvs.srv import Trigger

from plexa_ros.client.node import OTHER_MACHINE_HINT, ClientNode
from plexa_ros.core.errors import StorageError
from plexa_ros.core.stop_words import DIRECT_STOP, EMERGENCY_STOP, NO_WAY_TO_STOP, stop_summary
from plexa_ros.ros import names
from plexa_ros.ros.latch import StopLatch
from plexa_ros.system.waiting import holds_within

_HEAD_START_S = 0.25  # for the Space, before the bodies are called too
_REPLY_S = 1.25  # the Space waits 1 s for its bodies, and each new request starts that again
_BODY_REPLY_S = 1.0
_TRIES = 2
_LATCH_AFTER_S = 1.25  # before we give up: a Space that wakes up finds the latch or our call
_LOOK_S = 0.02


@dataclass
class StopReport:
    """The lists are filled only when no Space answered."""

    confirmed: bool
    message: str
    space_answered: bool = False
    stopped: list[str] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)
    unstoppable: list[str] = field(default_factory=list)

    @property
    def has_found_anything(self) -> bool:
        return bool(self.space_answered or self.stopped or self.unconfirmed or self.unstoppable)


async def emergency_stop(
    node: ClientNode, wait_s: float, on_delay: Callable[[], object] = lambda: None
) -> StopReport:
    """`on_delay` is called once, if the Space is late and the bodies are being stopped directly."""
    asking = asyncio.create_task(_ask_space(node, wait_s))
    direct = _DirectStop(node)
    await asyncio.wait([asking], timeout=_HEAD_START_S)
    sweeping = asyncio.create_task(direct.sweep(on_delay))
    try:
        if reply := await asking:
            return StopReport(reply.success, reply.message, space_answered=True)
        return await direct.report()
    finally:
        for task in (sweeping, *direct.stops.values()):
            task.cancel()


async def _ask_space(node: ClientNode, wait_s: float) -> Any:
    client = node.client(Trigger, names.ESTOP)
    if await holds_within(client.service_is_ready, wait_s):
        for _ in range(_TRIES):  # stopping twice does no harm, and a first reply can be lost
            if reply := await node.call(client, Trigger.Request(), _REPLY_S):
                return reply
    return None


class _DirectStop:
    def __init__(self, node: ClientNode) -> None:
        self._node = node
        self._forbidden: set[str] = set()
        self._latching: asyncio.Task[str] | None = None
        self.stops: dict[str, asyncio.Task[Any]] = {}

    async def sweep(self, on_delay: Callable[[], object]) -> None:
        """Stops each body as it is discovered, until this task is cancelled."""
        latch_at = time.monotonic() + _LATCH_AFTER_S
        while True:
            self._look()
            if time.monotonic() >= latch_at and not self._latching:
                self.latch()
                asyncio.get_running_loop().call_soon(on_delay)
            await asyncio.sleep(_LOOK_S)

    def latch(self) -> "asyncio.Task[str]":
        self._latching = self._latching or asyncio.create_task(asyncio.to_thread(self._write_latch))
        return self._latching

    async def report(self) -> StopReport:
        answers = {body: await stop for body, stop in sorted(self.stops.items())}
        said = {body: reply.message for body, reply in answers.items() if reply}
        confirming = [body for body, reply in answers.items() if reply and reply.stopped]
        stopped = [body for body in confirming if not said[body].startswith(NO_WAY_TO_STOP)]
        unconfirmed = sorted(self._forbidden.union(answers).difference(confirming))
        unstoppable = sorted(self._callable().union(confirming).difference(stopped, unconfirmed))
        found = stop_summary(
            *({b: said.get(b, "") for b in each} for each in (unconfirmed, unstoppable))
        )
        if stopped:  # last, so that a long list does not push the bad news out of view
            found.append(f"Stopped directly: {', '.join(stopped)}")
        trouble = await self.latch()
        sentences = [
            f"No Space answered in {self._node.place}",
            *(found or ["No body was found, so nothing was stopped"]),
            trouble or "A Space on this machine stays stopped until `plexa resume`",
        ]
        if others := self._node.other_spaces():
            sentences.append(
                f"NOT stopped: the Space in {', '.join(others)}. To stop it, add --namespace"
            )
        sentences.append(OTHER_MACHINE_HINT)
        confirmed = bool(confirming) and not (unconfirmed or trouble)
        message = f"{'. '.join(sentences)}."
        return StopReport(confirmed, message, False, stopped, unconfirmed, unstoppable)

    def _look(self) -> None:
        """A name alone proves nothing: a Space's clients keep a dead body's names listed."""
        for body, service in self._listed("stop", "Stop"):
            if body in self.stops or body in self._forbidden:
                continue
            from plexa_ros.srv import Stop  # slow to import, and seldom needed

            try:
                client = self._node.client(Stop, service)
            except RuntimeError:  # access control, which must not keep the others from stopping
                self._forbidden.add(body)
                continue
            if client.service_is_ready():
                request = Stop.Request(reason=DIRECT_STOP)
                self.stops[body] = asyncio.create_task(self._stop(client, request))

    def _callable(self) -> set[str]:
        count = getattr(self._node.rclpy_node, "count_services", lambda _: 1)  # Humble cannot count
        return {body for body, service in self._listed("call_tool", "CallTool") if count(service)}

    def _listed(self, part: str, kind: str) -> Iterator[tuple[str, str]]:
        rclpy_node = self._node.rclpy_node
        prefix = re.escape(f"{rclpy_node.get_namespace().rstrip('/')}/{names.BODIES}")
        for service, types in rclpy_node.get_service_names_and_types():
            match = re.fullmatch(rf"{prefix}/(\w+)/{part}", service)
            if match and f"plexa_ros/srv/{kind}" in types:
                yield match[1], service

    async def _stop(self, client: Any, request: Any) -> Any:
        for _ in range(_TRIES):
            if reply := await self._node.call(client, request, _BODY_REPLY_S):
                return reply
        return None

    def _write_latch(self) -> str:
        """What went wrong, or ""."""
        rclpy_node = self._node.rclpy_node
        domain, namespace = rclpy_node.context.get_domain_id(), rclpy_node.get_namespace()
        try:
            StopLatch(domain, namespace).set(EMERGENCY_STOP)
        except StorageError as error:
            return f"Note that {error}"
        return ""
