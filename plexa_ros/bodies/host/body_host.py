"""Runs bodies in this process: one node and one loop for all, and a thread for each."""

import inspect
import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from rclpy.context import Context
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from plexa_ros.bodies.body import Body, internals_of
from plexa_ros.bodies.host.diagnostics import publish_diagnostics
from plexa_ros.bodies.host.heartbeat import DEADMAN_S
from plexa_ros.bodies.host.participants import crowding_warning
from plexa_ros.bodies.host.server import BodyServer
from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.bodies.outcomes import describe
from plexa_ros.core.errors import ConfigError, UnconfirmedStopError
from plexa_ros.core.names import checked_body_name
from plexa_ros.core.stop_words import SHUTTING_DOWN
from plexa_ros.core.text import printable
from plexa_ros.msg import SpaceStatus
from plexa_ros.ros import names
from plexa_ros.ros.context import ros_context
from plexa_ros.system.output import output_that_never_waits
from plexa_ros.system.signals import never_suspended, on_termination

MAX_TICK_HZ = 1000
_UPKEEP_S = 0.2
_START_WAIT_S = 2.0
_STOP_WAIT_S = 4.0  # a server may take 3 s to accept a goal that must then be cancelled
_ASK_AGAIN_S = 0.25
_CLOSE_WAIT_S = 1.5  # for each of its two steps
# Deeper than the publisher's, so that a stop is not lost behind a resume or another Space's beat.
_STATUS_QOS = QoSProfile(depth=16, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class BodyHost:
    """Also a context manager. The constructor checks the bodies, and raises ConfigError."""

    def __init__(
        self,
        context: Context,
        bodies: Iterable[Body],
        *,
        namespace: str | None = None,
        tick_hz: float = 60,
    ) -> None:
        bodies = list(bodies)
        _prepare(bodies, tick_hz)
        self.node = Node(
            f"{bodies[0].name}_host" if bodies else "body_host",
            context=context,
            namespace=namespace,
            start_parameter_services=False,
        )
        self._shared = SharedNode(self.node, self._check_deadman)
        self._loop = self._shared.loop
        self._servers = [BodyServer(each, self._shared, each.tick_hz or tick_hz) for each in bodies]
        self._links: list[Any] = []
        self._is_closing = False
        self._output = ExitStack()
        self.unconfirmed: list[str] = []  # the bodies that did not confirm the stop of `close`
        self._thread = threading.Thread(target=self._run, name="body host", daemon=True)
        self._loop.subscribe(self.node, SpaceStatus, names.STATUS, _STATUS_QOS, self._on_status)
        self._loop.every(_UPKEEP_S, self._upkeep)
        self._loop.after(3, self._warn_of_crowding)
        publish_diagnostics(self._shared, {each.name: each.problems for each in self._servers})

    def __enter__(self) -> "BodyHost":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Raises ConfigError if an `on_start` fails. A slow one is left to finish by itself."""
        self._output.enter_context(output_that_never_waits())
        for server in self._servers:
            server.start()
        self._thread.start()
        deadline = time.monotonic() + _START_WAIT_S
        for server in self._servers:
            server.started.wait(max(deadline - time.monotonic(), 0))
            if error := server.start_error:
                self.close()
                raise ConfigError(f"{server.name} did not start: {describe(error)}") from error

    def close(self) -> None:
        """Stops every body, then ends the threads."""
        if self._is_closing:
            return
        self._is_closing = True
        if self._thread.is_alive():
            self._stop_all_and_wait()
            for server in self._servers:
                server.begin_closing()
            deadline = time.monotonic() + _CLOSE_WAIT_S
            for server in self._servers:
                server.finish_closing(deadline - time.monotonic())
            self._loop.stop()
            self._thread.join(_CLOSE_WAIT_S)
        self.node.destroy_node()
        self._output.close()

    def stats(self) -> dict[str, dict[str, int]]:
        """How often each kind of problem, such as a dropped event, has occurred in each body."""
        return {server.name: dict(server.problems.counts) for server in self._servers}

    def _run(self) -> None:
        while self.node.context.ok():
            try:
                self._loop.run()
                return
            except Exception as error:  # without this thread, nothing could stop a body
                self.node.get_logger().error(
                    printable(f"the bodies' host had an error, and stops them: {describe(error)}")
                )
                self._stop_all("its host had an error")
                time.sleep(0.01)

    def _on_status(self, status: Any) -> None:
        self._check_deadman()
        heartbeat = self._shared.heartbeat
        go_ahead = heartbeat.hear(
            status.space_id, status.beat, status.uptime_s, status.stopped, time.monotonic()
        )
        for server in self._servers:
            if status.stopped:
                server.stops.stop(status.stop_reason or "the Space is stopped", by_beat=True)
            elif go_ahead and not self._is_closing:
                server.stops.go_ahead(go_ahead)
            server.calls.retry_held()
        if status.space_id == heartbeat.space_id and status.links != self._links:
            self._links = status.links
            for server in self._servers:
                server.events.set_links(status.links)

    def _check_deadman(self) -> None:
        if self._shared.heartbeat.has_lapsed(time.monotonic()):
            self._stop_all(f"no heartbeat from the Space for {DEADMAN_S} s")

    def _stop_all(self, reason: str) -> None:
        for server in self._servers:
            server.stops.stop(reason)

    def _stop_all_and_wait(self) -> None:
        """Asks each body until it confirms, since nothing will ask once this process has ended."""
        confirmed: dict[BodyServer, Future[None]] = {server: Future() for server in self._servers}
        causes = dict.fromkeys(self._servers, "it did not answer")
        deadline = time.monotonic() + _STOP_WAIT_S

        def ask(server: BodyServer) -> None:
            if time.monotonic() < deadline:
                server.stops.stop(SHUTTING_DOWN, partial(hear, server))

        def hear(server: BodyServer, stopped: bool, message: str) -> None:
            if stopped:
                confirmed[server].set_result(None)
            else:
                causes[server] = message
                self._loop.after(_ASK_AGAIN_S, partial(ask, server))

        for server in self._servers:
            self._loop.post(partial(ask, server))
        wait(confirmed.values(), _STOP_WAIT_S)
        for server in self._servers:
            if not confirmed[server].done():
                self.unconfirmed.append(server.name)
                server.problems.report(
                    "unconfirmed", f"the stop at shutdown is not confirmed: {causes[server]}"
                )

    def _upkeep(self) -> None:
        self._check_deadman()
        left = self._shared.heartbeat.deadline - time.monotonic()
        if left < _UPKEEP_S:
            self._loop.after(left, self._check_deadman)
        for server in self._servers:
            server.upkeep()

    def _warn_of_crowding(self) -> None:
        if warning := crowding_warning(self.node):
            self.node.get_logger().warning(warning)


def run_bodies(bodies: Iterable[Body], *, tick_hz: float = 60) -> None:
    """Serves the bodies until SIGINT, SIGTERM or SIGHUP, then stops them.

    Raises UnconfirmedStopError if a body does not confirm that stop.
    """
    signals: SimpleQueue[None] = SimpleQueue()  # unlike an Event, safe in a signal handler
    with (
        on_termination(lambda: signals.put(None)),
        never_suspended(),
        ros_context() as context,
        BodyHost(context, bodies, tick_hz=tick_hz) as host,
    ):
        while signals.empty():
            with suppress(Empty):  # a signal that lands on another thread wakes no wait
                signals.put(signals.get(timeout=0.2))
    if host.unconfirmed:
        raise UnconfirmedStopError(host.unconfirmed)


def _prepare(bodies: list[Body], tick_hz: float) -> None:
    for body in bodies:
        if not isinstance(body, Body):
            raise ConfigError(f"{body!r} is not a Body: pass an instance of a subclass of Body")
        checked_body_name(body.name)
        if internals_of(body).server is not None:
            raise ConfigError(f"{body.name} is already running")
        rate = tick_hz if body.tick_hz is None else body.tick_hz
        if not 0 < rate <= MAX_TICK_HZ:
            raise ConfigError(f"{body.name}: tick_hz must be above 0 and at most {MAX_TICK_HZ}")
        _check_hooks(body)
        body.stopped = False
        internals_of(body).read_marks(body)
    for name, count in Counter(body.name for body in bodies).items():
        if count > 1:
            raise ConfigError(f"{count} bodies are named {name}: give each its own name")


def _check_hooks(body: Body) -> None:
    """A wrong `on_stop` would otherwise show only when the robot must halt."""
    for hook in ("on_start", "tick", "on_stop", "on_peer_event", "on_close"):
        expected = list(inspect.signature(getattr(Body, hook)).parameters)
        try:
            with suppress(ValueError):  # a driver's native function shows no signature
                inspect.signature(getattr(body, hook), follow_wrapped=False).bind(*expected[1:])
        except TypeError:
            where = f"{type(body).__name__}.{hook}"
            raise ConfigError(
                f"{where} must be a method that takes ({', '.join(expected)})"
            ) from None
