"""What a declared tool or stop sends: messages, and service requests."""

import asyncio
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

from rclpy.duration import Duration

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.declared.acting.templates import filled
from plexa_ros.bodies.declared.interfaces import interface
from plexa_ros.bodies.outcomes import OutcomeUnknown, ToolError
from plexa_ros.ros.loop import SERVICE_QOS
from plexa_ros.spacefile import Location
from plexa_ros.spacefile.declared_tool import Publish, ServiceCall

_MAX_UNANSWERED = 16


class Command:
    """A template for one topic, service or action. `connect` runs when the body starts."""

    def __init__(self, body: Body, kind: Any, template: dict[str, Any], where: Location) -> None:
        self._body = body
        self._kind = kind
        self._template = template
        self._where = where

    def connect(self) -> None:
        raise NotImplementedError

    @property
    def absence(self) -> str:
        """Why what is sent now would reach nobody, or ""."""
        raise NotImplementedError

    def build(self, arguments: Mapping[str, Any], now_s: float | None = None) -> Any:
        if now_s is None:
            now_s = self._body.node.get_clock().now().nanoseconds / 1e9
        return filled(self._kind, self._template, arguments, now_s, self._where)


class Publication(Command):
    def __init__(self, body: Body, spec: Publish, where: Location) -> None:
        kind = interface(spec.type, (*where, "type"))
        super().__init__(body, kind, spec.message, (*where, "message"))
        self.name = spec.topic

    def connect(self) -> None:
        """One publisher for each topic, so that a stop cannot overtake the command before it."""
        node = self._body.node
        name = node.resolve_topic_name(self.name)
        same = [p for p in node.publishers if p.topic_name == name and p.msg_type is self._kind]
        self._publisher = same[0] if same else node.create_publisher(self._kind, self.name, 10)

    @property
    def absence(self) -> str:
        publisher = self._publisher
        # The body may show its own commands as state, which proves no driver.
        own = [s for s in self._body.node.subscriptions if s.topic_name == publisher.topic_name]
        is_there = publisher.get_subscription_count() > len(own)
        return "" if is_there else f"nothing subscribes to {publisher.topic_name}"

    def is_acknowledged(self) -> bool:
        """A killed or cut off subscriber stays matched for 20 s, but acknowledges nothing."""
        return not self.absence and bool(self._publisher.wait_for_all_acked(Duration()))

    def send(self, arguments: Mapping[str, Any]) -> None:
        self._publisher.publish(self.build(arguments))

    async def repeat(self, arguments: Mapping[str, Any], rate_hz: float, seconds: float) -> int:
        """On steady time. A message whose moment has passed is skipped, never sent late."""
        start, sent, slot = time.monotonic(), 0, 0
        while slot / rate_hz < seconds and time.monotonic() - start < seconds:
            self.send(arguments)
            sent += 1
            elapsed = time.monotonic() - start
            slot = max(slot, int(elapsed * rate_hz)) + 1
            await asyncio.sleep(min(slot / rate_hz, seconds) - elapsed)
        return sent


class Request(Command):
    def __init__(self, body: Body, spec: ServiceCall, where: Location) -> None:
        self._service = interface(spec.type, (*where, "type"))
        super().__init__(body, self._service.Request, spec.request, (*where, "request"))
        self.result_type = self._service.Response
        self.name = spec.name
        self._unanswered: deque[Any] = deque()

    def connect(self) -> None:
        self._client = self._body.node.create_client(
            self._service, self.name, qos_profile=SERVICE_QOS
        )

    @property
    def absence(self) -> str:
        return "" if self._client.service_is_ready() else f"nothing serves {self.name}"

    @property
    def is_outstanding(self) -> bool:
        """A request that outlasted its call has no reply yet, so the robot may be acting on it."""
        return not all(future.done() for future in list(self._unanswered))

    def take_late_replies(self) -> list[Any]:
        answered = [future for future in list(self._unanswered) if future.done()]
        for future in answered:
            self._unanswered.remove(future)
        return [future.result() for future in answered]

    def forget_requests(self, keep: int = 0) -> None:
        while len(self._unanswered) > keep:
            self._client.remove_pending_request(self._unanswered.popleft())

    async def send(self, arguments: Mapping[str, Any], timeout_s: float, *, follow: bool) -> Any:
        """Sends once. With no reply, nobody knows whether it ran; `follow` goes on listening."""
        future = self._client.call_async(self.build(arguments))
        try:
            return await self._body.wait_for(future, timeout_s)
        except ToolError as error:
            raise OutcomeUnknown(f"{self.name}: {error}") from None
        except asyncio.CancelledError:
            raise OutcomeUnknown(
                f"{self.name} was called, and a service call cannot be cancelled"
            ) from None
        finally:
            if follow and not future.done():
                self._unanswered.append(future)
                self.forget_requests(keep=_MAX_UNANSWERED)
            else:
                self._client.remove_pending_request(future)
