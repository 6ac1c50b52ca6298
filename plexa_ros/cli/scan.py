"""plexa scan"""

import argparse
from pathlib import Path

from plexa_ros.cli.output import DONE, show
from plexa_ros.cli.remote import seconds
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.names import checked_body_name

_WAIT_S = 3.5  # a node may be seen only at its next announcement, which comes every 3 s
_LISTEN_S = 12.0  # enough for two messages of a sensor that sends one every 5 s


def add_wait_option(parser: argparse.ArgumentParser) -> None:
    note = f"how long to look for ROS nodes (default: {_WAIT_S:g})"
    parser.add_argument("--wait", type=seconds, default=_WAIT_S, metavar="SECONDS", help=note)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, help="the new file to write (default: print the draft)"
    )
    parser.add_argument(
        "--body", default="robot", help="the body's name, if there is one robot (default: robot)"
    )
    add_wait_option(parser)
    note = f"the longest time to measure the sensors' rates (default: {_LISTEN_S:g})"
    parser.add_argument("--listen", type=seconds, default=_LISTEN_S, metavar="SECONDS", help=note)
    parser.epilog = (
        "This command sends nothing to the robot.\n\nexample:\n  plexa scan robot.yaml --body base"
    )


def run(args: argparse.Namespace) -> int:
    from plexa_ros.cli.survey.drafting.draft import draft_file
    from plexa_ros.cli.survey.reach import survey

    body = checked_body_name(args.body)
    with survey(args.namespace, args.wait) as seen:
        text = draft_file(seen, body, args.listen)
    if args.file is None:
        show(args.json, {"yaml": text}, text.splitlines())
        return DONE
    try:
        with args.file.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ConfigError(f"{args.file} was not written: {error.strerror}") from None
    show(
        args.json,
        {"file": str(args.file)},
        [f"wrote {args.file}. Its tools are commented out: enable those that you want."],
    )
    return DONE
