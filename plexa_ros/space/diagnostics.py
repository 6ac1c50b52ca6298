"""/diagnostics for the gate, the brain, each body, memory and the journal."""

from collections.abc import Callable, Iterator
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from plexa_ros.core.reactor import Reactor
from plexa_ros.space import messages

PERIOD_S = 1.0
_OK, _WARN, _ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


class Diagnostics:
    def __init__(self, node: Node, reactor: Reactor, stats: Callable[[], dict[str, Any]]) -> None:
        self._node = node
        self._reactor = reactor
        self._stats = stats
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def publish(self, now: float) -> None:
        if not self._publisher.get_subscription_count():
            return
        statuses = [
            DiagnosticStatus(
                level=level,
                name=f"{self._node.get_fully_qualified_name()}: {part}",
                message=messages.text(message),
                hardware_id=self._reactor.settings.name,
                values=[
                    KeyValue(key=key, value=messages.text(str(value)))
                    for key, value in values.items()
                ],
            )
            for part, level, message, values in self._parts(now)
        ]
        self._publisher.publish(
            DiagnosticArray(header=messages.header(self._node), status=statuses)
        )

    def _parts(self, now: float) -> Iterator[tuple[str, bytes, str, dict[str, Any]]]:
        reactor, stats = self._reactor, self._stats()
        verdicts = stats["intents"]["by_verdict"]
        if reactor.typos:
            yield "gate", _ERROR, "; ".join(reactor.typos), verdicts
        elif stopped := reactor.dispatcher.stopped:
            yield "gate", _WARN, f"stopped: {stopped}", verdicts
        else:
            yield "gate", _OK, "open", verdicts

        troubles = {
            "brain": reactor.decider.trouble,
            "memory": stats["memory"].get("problem"),
            "journal": stats["journal"].get("problem"),
        }
        for part, trouble in troubles.items():
            if stats[part]:
                yield part, _ERROR if trouble else _OK, trouble or "working", stats[part]

        state = reactor.world.state(now)
        for name, body in reactor.world.bodies.items():
            values = {"tools": len(body.tools), "stoppable": body.stoppable}
            if body.problem:
                yield f"body {name}", _ERROR, body.problem, values
            elif stale := state[name].stale:
                yield f"body {name}", _WARN, f"stale: {', '.join(sorted(stale))}", values
            else:
                yield f"body {name}", _OK, "available", values
