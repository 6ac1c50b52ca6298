"""plexa call"""

import argparse
import sys
from dataclasses import asdict

from plexa_ros.cli.following import STDERR, STDOUT, OutputReaders, following
from plexa_ros.cli.output import DONE, INTERRUPTED, PIPE_CLOSED, REFUSED, UNKNOWN, compact, show
from plexa_ros.cli.remote import Interruption, add_options
from plexa_ros.cli.values import read_parameters
from plexa_ros.client.call_follower import CallFollower, CallOutcome
from plexa_ros.client.space import SpaceClient
from plexa_ros.core.errors import DataError
from plexa_ros.core.intents import Intent
from plexa_ros.core.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="BODY.TOOL", help="the tool, as `plexa tools` lists it")
    parser.add_argument(
        "words",
        nargs="*",
        metavar="name=value",
        help="its parameters, or one JSON object that holds them",
    )
    parser.add_argument(
        "--why", default="", metavar="TEXT", help="your reason, which is recorded with the call"
    )
    add_options(
        parser,
        "call cartpole.move_to position=0.5",
        """call arm.move '{"pose": {"x": 0.2, "y": 0.1}}'""",
        note="The gate checks this call as it checks the brain's. Ctrl-C cancels the call.",
    )


@following
async def run(args: argparse.Namespace, space: SpaceClient, readers: OutputReaders) -> int:
    body, _, tool = args.name.partition(".")
    if not (body and tool):
        raise DataError(
            f"{args.name[:80]!r} is not written as body.tool; `plexa tools` lists the tools"
        )
    calls = CallFollower(space)
    parameters = read_parameters(args.words, await space.world(), body, tool)
    interruption = Interruption()

    def on_step(step: CallOutcome) -> None:
        if readers.has_left(STDERR):
            interruption.set()
        print(printable(_line(step)), file=sys.stderr)

    intent = Intent("", "operator", body, tool, parameters, args.why)
    outcome = await calls.run(intent, interruption, on_step)
    if readers.has_left(STDOUT):
        return PIPE_CLOSED
    value = [] if outcome.result is None else [compact(outcome.result)]
    show(args.json, asdict(outcome), [_line(outcome), *value])
    if outcome.is_good:
        return DONE
    if outcome.status == "unknown":
        return UNKNOWN
    return INTERRUPTED if interruption.is_set() else REFUSED


def _line(outcome: CallOutcome) -> str:
    head = " ".join(filter(None, (outcome.id, outcome.status, outcome.reason)))
    return f"{head}: {outcome.message}" if outcome.message else head
