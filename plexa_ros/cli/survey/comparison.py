"""Compares a space file with what is running."""

import re
import time
from contextlib import suppress

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from plexa_ros.cli.survey.graph import Graph, Types
from plexa_ros.cli.survey.inspection import Inspection
from plexa_ros.core.errors import DataError
from plexa_ros.core.jsontext import load_object
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.tools.tool import parse_tools
from plexa_ros.msg import BodyState
from plexa_ros.ros import names
from plexa_ros.ros.loop import Mailbox
from plexa_ros.spacefile.declared_body import DeclaredBodySpec
from plexa_ros.srv import Discover

_ANSWER_S = 2.0
_BODY = re.compile(rf"{names.BODIES}/([a-z][a-z0-9_]*)/discover")


def compare_names(inspection: Inspection, graph: Graph) -> None:
    """Each topic, service and action of a declared body must be there, with its type."""
    tables = {
        "topic": ("publishes", graph.published),
        "publish": ("subscribes to", graph.subscribed),
        "service": ("serves", graph.services),
        "action": ("serves", graph.actions),
    }
    for body, spec in inspection.file.bodies.items():
        if isinstance(spec, DeclaredBodySpec):
            for location, name, kind in spec.ros_names():
                resolved = name.replace("~", body)  # its node has the body's name
                if cause := _absence(graph, resolved, kind, *tables[str(location[-1])]):
                    where = inspection.file.where(("bodies", body, *location))
                    inspection.problems.append(f"{where}: {cause}")


def ask_running_bodies(inspection: Inspection, node: Node, graph: Graph) -> None:
    """Adds the tools and state fields that the file cannot tell. `discover` is harmless."""
    running = [
        found[1] for name in graph.services if (found := _BODY.fullmatch(graph.relative(name)))
    ]
    running = [name for name in running if name not in inspection.fields]
    for name in running:
        if graph.full(names.of_body(name, "stop")) not in graph.services:
            inspection.without_stop_service.add(name)
    clients = {n: node.create_client(Discover, names.of_body(n, "discover")) for n in running}
    states = {
        n: Mailbox(node, BodyState, names.of_body(n, "state"), names.NEWEST_QOS) for n in running
    }
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    answers, deadline = {}, time.monotonic() + _ANSWER_S
    while (clients or states) and time.monotonic() < deadline:
        executor.spin_once(0.02)
        for name in running:
            with suppress(DataError):  # the Space reports such a body
                if name in states and (sample := states[name].take()):
                    del states[name]
                    inspection.fields[name] = load_object(sample.message.state_json, "the state")
                if name not in answers and clients[name].service_is_ready():
                    answers[name] = clients[name].call_async(Discover.Request())
                if name in clients and name in answers and answers[name].done():
                    del clients[name]
                    inspection.tools[name] = parse_tools(answers[name].result().tools_json)[0]
    executor.shutdown()


def _absence(graph: Graph, name: str, kind: str, verb: str, table: Types) -> str:
    full = graph.full(name)
    if full not in table:
        same_type = [graph.relative(other) for other, types in table.items() if kind in types]
        hint = did_you_mean(graph.relative(full), same_type or map(graph.relative, table))
        hint = hint or (f"; these have that type: {', '.join(same_type[:5])}" if same_type else "")
        return f"nothing {verb} {full}{hint}"
    return "" if kind in table[full] else f"{full} is a {' or '.join(table[full])}, not a {kind}"
