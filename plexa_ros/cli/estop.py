"""plexa estop. It imports as little as it can, so that it starts fast."""

import argparse
import asyncio
import sys
from collections.abc import Iterator

from plexa_ros.cli.output import DONE, NO_SPACE, REFUSED, show
from plexa_ros.cli.remote import Interruption, add_options
from plexa_ros.client.estop import StopReport, emergency_stop
from plexa_ros.client.node import open_client_node
from plexa_ros.system.output import output_that_never_waits

# A process that missed our first announcements is found at the next, and Fast DDS's are 3 s apart.
_WAIT_S = 4.0
_DELAY = "No Space answers yet. Stopping each body that is found, and still looking..."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(
        parser,
        "estop",
        "estop --namespace robot1",
        note="If no Space answers, this command stops each body that it finds directly.\n"
        "The exit code is 1 if a body does not confirm its stop, and 3 if neither a Space\n"
        "nor a body is found.",
        wait_s=_WAIT_S,
    )


def run(args: argparse.Namespace) -> int:
    with output_that_never_waits():
        return asyncio.run(_stop(args))


async def _stop(args: argparse.Namespace) -> int:
    Interruption()  # a stop runs to its end, whatever keys are hit in the hurry
    with open_client_node(args.namespace) as node:
        report = await emergency_stop(node, args.wait, lambda: print(_DELAY, file=sys.stderr))
        show(args.json, vars(report), [report.message, *_next_steps(report, args.namespace)])
    if report.confirmed:
        return DONE
    return REFUSED if report.has_found_anything else NO_SPACE


def _next_steps(report: StopReport, namespace: str) -> Iterator[str]:
    if report.confirmed:
        return
    yield "Check that the robot is at rest. If it is not, use its hardware emergency stop."
    if report.has_found_anything:
        option = namespace and f" --namespace {namespace}"
        when = "" if report.space_answered else "Once the Space runs, "
        yield f"{when}`plexa status{option}` shows which bodies have still not confirmed the stop."
        yield (
            "If a body or its server is gone for good, and the robot is at rest, "
            f"`plexa release BODY{option}` ends the wait for it."
        )
