"""Follows the bodies in the graph, and stops them all."""

import re
import time
from collections.abc import Iterable
from functools import partial
from typing import Any

from rclpy.node import Node

from plexa_ros.core.errors import DataError
from plexa_ros.core.names import is_body_name
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.state import StateSample
from plexa_ros.core.stop_words import NO_WAY_TO_STOP, SHUTTING_DOWN
from plexa_ros.core.text import did_you_mean
from plexa_ros.ros import names
from plexa_ros.ros.loop import Loop
from plexa_ros.space.adapter import BodyAdapter
from plexa_ros.space.rivals import Rivals
from plexa_ros.srv import Stop

MAX_BODIES = 1000
FORGET_AFTER_S = 600
_FIRST_LOOK_S = 0.3  # time to hear of another Space, or a twin, before any body is called
_LOOK_S = 0.3
_QUICKEST_LOOK_S = 0.01  # at the start, when the bodies are being discovered
_LOOK_SLOWS_BY = 1.1
_ROUND_S = 0.05
_ROUNDS = 8  # each round tends a share of the bodies, so that none holds up an event for long
_DISCOVER_TYPE = "plexa_ros/srv/Discover"


class Roster:
    """It is also the reactor's `Senses`."""

    def __init__(self, node: Node, loop: Loop) -> None:
        self._node = node
        self._loop = loop
        prefix = f"{node.get_namespace().rstrip('/')}/{names.BODIES}"
        self._discover_name = re.compile(f"{re.escape(prefix)}/([^/]+)/discover")
        self._round = 0
        self._halt: Any = None
        self._released: set[str] = set()
        self.adapters: dict[str, BodyAdapter] = {}

    def start(self, reactor: Reactor, rivals: Rivals) -> None:
        self._reactor = reactor
        self._rivals = rivals
        self._loop.after(_FIRST_LOOK_S, partial(self._look, _QUICKEST_LOOK_S))
        self._loop.every(_ROUND_S, self._tend)

    def newest_state(self, body: str) -> StateSample | None:
        return self.adapters[body].newest_state()

    def doubt(self, body: str) -> str:
        doubt = self.adapters[body].doubt()
        return f"{body} is unavailable: {doubt}" if doubt else self._rivals.doubt()

    def halt(self, reason: str) -> None:
        """Sends every stop before it waits for any."""
        self._halt = Stop.Request(reason=reason)
        for adapter in self.adapters.values():
            adapter.stop_order.give(self._halt)

    def resume(self) -> None:
        self._halt = None
        for adapter in self.adapters.values():
            adapter.stop_order.withdraw()

    def unconfirmed(self) -> list[str]:
        """At shutdown a body may leave first, and its own process then tells how that went."""
        if self._halt is None:
            return []
        waiting = {name for name, adapter in self.adapters.items() if adapter.is_unconfirmed}
        if self._halt.reason.endswith(SHUTTING_DOWN):
            waiting = {name for name in waiting if self.adapters[name].can_be_told_to_stop}
        else:
            told = (name for name, each in self.adapters.items() if each.can_be_told_to_stop)
            waiting |= self._reactor.settings.listed_bodies.difference(
                self._reactor.view.bodies, told
            )
        return sorted(waiting - self._released)

    def causes(self, names: Iterable[str]) -> dict[str, str]:
        """What each of these bodies has said of the stop, or why it is silent."""
        return {name: self._cause(name) for name in names}

    def _cause(self, name: str) -> str:
        known = self._reactor.view.bodies.get(name)
        if known is None:
            return "it has not joined"
        return self.adapters[name].stop_order.last_reply or known.problem

    def unstoppable(self) -> list[str]:
        """Those with no stop service, and those that have answered a stop by saying so."""
        bodies = self._reactor.view.bodies
        return sorted(
            name
            for name, known in bodies.items()
            if not known.stoppable
            or self.adapters[name].stop_order.last_reply.startswith(NO_WAY_TO_STOP)
        )

    def release(self, name: str) -> None:
        """Waits for this body no more, until it joins again. Raises DataError."""
        known = {*self.adapters, *self._reactor.settings.listed_bodies}
        if name not in known:
            raise DataError(f"there is no body {name[:80]!r}{did_you_mean(name, known)}")
        if name in self.adapters:
            if self.adapters[name].is_callable:
                raise DataError(f"{name} still answers, so only it can confirm its stop")
            self._forget(name, time.monotonic())
        self._released.add(name)

    def _look(self, again_in_s: float) -> None:
        self._loop.after(again_in_s, partial(self._look, min(again_in_s * _LOOK_SLOWS_BY, _LOOK_S)))
        now = time.monotonic()
        for service, types in self._node.get_service_names_and_types():
            match = service.endswith("/discover") and self._discover_name.fullmatch(service)
            if not match or (name := match[1]) in self.adapters:
                continue
            if problem := self._objection(name, types):
                self._reactor.fault("bad_body", name, f"{service} {problem}", now)
            else:
                self.adapters[name] = BodyAdapter(name, self._node, self._loop, self._reactor)
                if self._halt is not None:
                    self.adapters[name].stop_order.give(self._halt)
        for adapter in self.adapters.values():
            if adapter.is_joining:
                adapter.tend(now)

    def _objection(self, name: str, types: list[str]) -> str:
        if not is_body_name(name):
            return "is ignored: a body's name has lower-case letters, digits and underscores"
        if _DISCOVER_TYPE not in types:
            return f"is ignored: its type is {types[0]}, not {_DISCOVER_TYPE}"
        if len(self.adapters) >= MAX_BODIES:
            return f"is ignored: {MAX_BODIES} bodies is the limit"
        return ""

    def _tend(self) -> None:
        self._round += 1
        now = time.monotonic()
        for index, adapter in enumerate(list(self.adapters.values())):
            if (index - self._round) % _ROUNDS and not adapter.is_joining:
                continue
            adapter.tend(now)
            if adapter.is_callable:
                self._released.discard(adapter.name)
            elif now - adapter.heard_at > FORGET_AFTER_S and not self._may_move(adapter):
                self._forget(adapter.name, now)

    def _may_move(self, adapter: BodyAdapter) -> bool:
        return adapter.is_unconfirmed or self._reactor.view.has_call_on(adapter.name)

    def _forget(self, name: str, now: float) -> None:
        self._reactor.body_forgotten(name, now)
        self.adapters.pop(name).close()
