"""Listens to a file's sensors as its bodies would, to find what makes a field unknown."""

import time
from contextlib import suppress

from rclpy.node import Node

from plexa_ros.bodies.declared.sensing.mounts import SETTLE_S
from plexa_ros.bodies.declared.sensing.readings import Readings
from plexa_ros.cli.survey.graph import Graph
from plexa_ros.cli.survey.inspection import Inspection
from plexa_ros.core.errors import ConfigError
from plexa_ros.spacefile.declared_body import DeclaredBodySpec

_SHORTEST_S = 0.6  # so that each source on a topic is heard
_LONGEST_S = SETTLE_S + 2


def listen_to_sensors(inspection: Inspection, node: Node, graph: Graph) -> dict[str, Readings]:
    """Gives what each body has read."""
    bodies: dict[str, tuple[Readings, list[str]]] = {}
    for name, spec in inspection.file.bodies.items():
        if isinstance(spec, DeclaredBodySpec):
            with suppress(ConfigError):  # the inspection has reported it
                bodies[name] = _readings(inspection, name, spec, graph)
    began = time.monotonic()
    while bodies and (waited_s := time.monotonic() - began) < _LONGEST_S:
        for readings, _ in bodies.values():
            readings.refresh(node, time.monotonic(), watched_only=False)
        has_all = all(f in each.values for each, awaited in bodies.values() for f in awaited)
        if has_all and waited_s > _SHORTEST_S:
            break
        time.sleep(0.05)
    for name, (readings, awaited) in bodies.items():
        for field in readings.specs:
            where = inspection.file.where(("bodies", name, "state", field))
            if fault := readings.faults.get(field):
                inspection.problems.append(f"{where}: its value is unknown: {fault}")
            elif field in readings.values:
                inspection.notes += [f"{where}: {note}" for note in readings.notes(field, node)]
            elif field in awaited:
                inspection.notes.append(f"{where}: no message came, so its frame is not checked")
    return {name: readings for name, (readings, _) in bodies.items()}


def _readings(
    inspection: Inspection, body: str, spec: DeclaredBodySpec, graph: Graph
) -> tuple[Readings, list[str]]:
    """Also gives the fields that depend on frames, which are worth waiting for."""
    specs = {}
    for field, source in spec.state.items():
        topic = source.topic.replace("~", body)  # its node has the body's name
        if source.tf or source.type in graph.published.get(graph.full(topic), ()):
            specs[field] = source.model_copy(update={"topic": topic})
    max_ages = {field: inspection.file.max_age_s(body, field) for field in specs}
    tf_topic = spec.tf_topic and spec.tf_topic.replace("~", body)
    awaited = [
        field for field, source in specs.items() if source.tf or source.arcs or source.source
    ]
    return Readings(specs, max_ages, (), spec.frame, tf_topic), awaited
