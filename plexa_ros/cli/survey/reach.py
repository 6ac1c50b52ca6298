"""Finds what `localhost_only` would hide."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from rclpy.node import Node

from plexa_ros.cli.survey.comparison import compare_names
from plexa_ros.cli.survey.graph import Graph, read_graph, surveyor
from plexa_ros.cli.survey.inspection import Inspection
from plexa_ros.ros.discovery import isolation_hint, kept_to_localhost


class Survey(NamedTuple):
    node: Node
    graph: Graph  # all that the environment lets this process see
    local_graph: Graph  # what a Space sees under `localhost_only`


@contextmanager
def survey(namespace: str, wait_s: float) -> Iterator[Survey]:
    with ExitStack() as stack:
        node = stack.enter_context(surveyor(namespace))
        if isolation_hint():
            graph = local_graph = read_graph(node, wait_s)
        else:
            with kept_to_localhost():
                local_node = stack.enter_context(surveyor(namespace))
            with ThreadPoolExecutor(1) as thread:
                local = thread.submit(read_graph, local_node, wait_s)
                graph, local_graph = read_graph(node, wait_s), local.result()
        yield Survey(node, graph, local_graph)


def compare_reach(inspection: Inspection, seen: Survey) -> None:
    """Under `localhost_only`, a Space cannot reach a name that is only on another machine."""

    def missing_from(graph: Graph) -> int:
        trial = Inspection(inspection.file)
        compare_names(trial, graph)
        return len(trial.problems)

    file = inspection.file
    if file.localhost_only and missing_from(seen.local_graph) > missing_from(seen.graph):
        inspection.problems.append(
            f"{file.where(['localhost_only'])}: the robot is on another machine, but this Space "
            "would see only this one. Set `localhost_only: false`."
        )
