"""A ROS node for asyncio code: an executor's thread hands it replies and messages."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from plexa_ros.core.errors import ConfigError
from plexa_ros.ros import names
from plexa_ros.ros.context import ros_context
from plexa_ros.ros.discovery import kept_to_localhost, needs_localhost
from plexa_ros.ros.loop import SERVICE_QOS

OTHER_MACHINE_HINT = "A Space on another machine answers only if it has `localhost_only: false`"
_MAX_HANDED_OVER = 64
_STUCK_S = 1.0


class ClientNode:
    """Use it from the running asyncio loop. Every callback runs there too."""

    def __init__(self, node: Node) -> None:
        self.rclpy_node = node
        self.dropped = 0
        self._loop = asyncio.get_running_loop()
        self._room = threading.Semaphore(_MAX_HANDED_OVER)
        self._clients: dict[str, Any] = {}
        self._is_closing = False
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._spinner = threading.Thread(target=self._spin, name="ros", daemon=True)
        # An ActionClient joins its node half built, so it must be made before the first await.
        self._spin_start = self._loop.call_soon(self._spinner.start)

    @property
    def place(self) -> str:
        domain = self.rclpy_node.context.get_domain_id()
        return f"the namespace {self.rclpy_node.get_namespace()} of ROS domain {domain}"

    def other_spaces(self) -> list[str]:
        """The other namespaces in which a Space is seen."""
        suffix = f"/{names.STATUS}"
        found = {
            topic.removesuffix(suffix) or "/"
            for topic, _ in self.rclpy_node.get_topic_names_and_types()
            if topic.endswith(suffix) and self.rclpy_node.count_publishers(topic)
        }
        return sorted(found - {self.rclpy_node.get_namespace()})

    def client(self, kind: Any, name: str) -> Any:
        if name not in self._clients:
            self._clients[name] = self.rclpy_node.create_client(kind, name, qos_profile=SERVICE_QOS)
        return self._clients[name]

    def subscribe(self, kind: Any, topic: str, qos: Any, callback: Callable[[Any], object]) -> Any:
        def deliver(message: Any) -> None:
            self._room.release()
            callback(message)

        def hand_over(message: Any) -> None:
            # Waiting for room leaves a flood in DDS's bounded queue, and keeps ours short.
            if not self._is_closing and self._room.acquire(timeout=_STUCK_S):
                self._loop.call_soon_threadsafe(deliver, message)
            else:
                self.dropped += 1

        return self.rclpy_node.create_subscription(kind, topic, hand_over, qos)

    def unsubscribe(self, subscription: Any) -> None:
        self._executor.create_task(self.rclpy_node.destroy_subscription, subscription)

    async def call(self, client: Any, request: Any, within_s: float) -> Any:
        """Sends once. None if no reply comes in time."""
        pending = client.call_async(request)
        try:
            return await asyncio.wait_for(self._awaitable(pending), within_s)
        except asyncio.TimeoutError:
            return None
        finally:
            if not pending.done():
                client.remove_pending_request(pending)

    async def ask(self, send: Callable[[], Any]) -> Any:
        """Sends an action's request on the executor's thread, where no reply can overtake it."""
        return await self._awaitable(await self._awaitable(self._executor.create_task(send)))

    def _awaitable(self, ros_future: Any) -> "asyncio.Future[Any]":
        future = self._loop.create_future()

        def settle() -> None:
            if not future.done():
                future.set_result(ros_future.result())

        def hand_over(_: Any) -> None:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(settle)

        ros_future.add_done_callback(hand_over)
        return future

    def close(self) -> None:
        self._is_closing = True
        self._room.release()
        self._executor.create_task(lambda: None)  # `wake` alone does not end spin_once
        self._spin_start.cancel()
        if self._spinner.is_alive():
            self._spinner.join(_STUCK_S)

    def _spin(self) -> None:
        while not self._is_closing:
            self._executor.spin_once()


@contextmanager
def open_client_node(namespace: str) -> Iterator[ClientNode]:
    namespace = names.checked_namespace(namespace)
    with ExitStack() as stack:
        stack.enter_context(kept_to_localhost(needs_localhost(namespace)))
        try:
            node = Node(
                f"_plexa_{os.getpid()}",  # the underscore hides it from `ros2 node list`
                context=stack.enter_context(ros_context([])),
                namespace=namespace,
                enable_rosout=False,
                start_parameter_services=False,
            )
        except RuntimeError as error:
            raise ConfigError(f"ROS cannot start: {error}") from None
        stack.callback(node.destroy_node)
        client_node = ClientNode(node)
        stack.callback(client_node.close)
        yield client_node
