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
                name=f"{self._node.get_fully_qualified_name()}: {component}",
                message=messages.text(message),
                hardware_id=self._reactor.settings.name,
                values=[
                    KeyValue(key=key, value=messages.text(str(value)))
                    for key, value in values.items()
                ],
            )
            for component, level, message, values in self._statuses(now)
        ]
        self._publisher.publish(
            DiagnosticArray(header=messages.header(self._node), status=statuses)
        )

    def _statuses(self, now: float) -> Iterator[tuple[str, bytes, str, dict[str, Any]]]:
        reactor, stats = self._reactor, self._stats()
        verdicts = stats["intents"]["by_verdict"]
        if reactor.view.typos:
            yield "gate", _ERROR, "; ".join(reactor.view.typos), verdicts
        elif stopped := reactor.view.stop_reason:
            yield "gate", _WARN, f"stopped: {stopped}", verdicts
        else:
            yield "gate", _OK, "open", verdicts

        troubles = {
            "brain": reactor.view.brain_trouble,
            "memory": stats["memory"].get("problem"),
            "journal": stats["journal"].get("problem"),
        }
        for component, trouble in troubles.items():
            if stats[component]:
                yield component, _ERROR if trouble else _OK, trouble or "working", stats[component]

        state = reactor.view.state(now)
        for name, body in reactor.view.bodies.items():
            values = {"tools": len(body.tools), "stoppable": body.stoppable}
            if body.problem:
                yield f"body {name}", _ERROR, body.problem, values
            elif stale := state[name].stale:
                yield f"body {name}", _WARN, f"stale: {', '.join(sorted(stale))}", values
            else:
                yield f"body {name}", _OK, "available", values
