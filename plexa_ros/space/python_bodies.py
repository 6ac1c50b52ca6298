"""The bodies that a Python Space serves in its own process, and the ROS context that they share."""

from collections.abc import Iterator
from contextlib import ExitStack

from rclpy.context import Context

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.host import BodyHost
from plexa_ros.bodies.process.twins import claimed_bodies
from plexa_ros.core.errors import ConfigError, UnconfirmedStopError
from plexa_ros.ros.context import ros_context
from plexa_ros.ros.discovery import kept_to_localhost


class PythonBodies:
    def __init__(self, namespace: str | None, localhost_only: bool, resources: ExitStack) -> None:
        """They are stopped when `resources` closes."""
        self._namespace = namespace
        self._localhost_only = localhost_only
        self._resources = resources
        self._context: Context | None = None
        self._bodies: list[Body] = []
        self._unhosted: list[Body] = []
        self._hosts: list[BodyHost] = []

    def __iter__(self) -> Iterator[Body]:
        return iter(self._bodies)

    def add(self, body: Body) -> None:
        if not isinstance(body, Body):
            raise ConfigError(f"{body!r} is not a Body: pass an instance of a subclass of Body")
        if any(body.name == other.name for other in self._bodies):
            raise ConfigError(f"this Space already has a body named {body.name}")
        self._bodies.append(body)
        self._unhosted.append(body)

    def host(self, tick_hz: float) -> Context:
        """Starts those that were added since the last time."""
        if self._context is None:
            self._resources.enter_context(kept_to_localhost(self._localhost_only))
            self._context = self._resources.enter_context(ros_context())
        if bodies := self._unhosted:
            self._unhosted = []
            host = BodyHost(self._context, bodies, namespace=self._namespace, tick_hz=tick_hz)
            place = self._context.get_domain_id(), host.node.get_namespace()
            try:
                names = [body.name for body in bodies]
                self._resources.enter_context(claimed_bodies(*place, names, patience_s=0))
            except ConfigError:
                host.close()
                raise
            self._hosts.append(self._resources.enter_context(host))
        return self._context

    def require_stopped(self) -> None:
        if unconfirmed := [name for host in self._hosts for name in host.unconfirmed]:
            raise UnconfirmedStopError(unconfirmed)
