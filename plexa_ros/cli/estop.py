"""plexa estop. It imports as little as it can."""

import argparse
import asyncio
import sys

from plexa_ros.cli.output import DONE, NO_SPACE, REFUSED, show
from plexa_ros.cli.remote import Interruption, add_options
from plexa_ros.client.estop import emergency_stop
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
        note="If no Space answers, it calls every body's stop itself.\n"
        "It exits with 1 if a body does not confirm, and with 3 if it finds no Space and no body.",
        wait_s=_WAIT_S,
    )


def run(args: argparse.Namespace) -> int:
    with output_that_never_waits():
        return asyncio.run(_stop(args))


async def _stop(args: argparse.Namespace) -> int:
    Interruption()  # a stop runs to its end, whatever keys are hit in the hurry
    with open_client_node(args.namespace) as node:
        report = await emergency_stop(node, args.wait, lambda: print(_DELAY, file=sys.stderr))
        show(args.json, vars(report), [report.message])
    if report.confirmed:
        return DONE
    is_found = report.space_answered or report.stopped or report.unconfirmed or report.unstoppable
    return REFUSED if is_found else NO_SPACE
