"""plexa watch"""

import argparse
import sys

from plexa_ros.cli.output import DONE
from plexa_ros.cli.remote import add_options, require_extra, with_space
from plexa_ros.client.space import SpaceClient
from plexa_ros.core.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(
        parser,
        "watch",
        "watch --namespace robot1",
        note="keys:\n"
        "  s or space  emergency stop\n"
        "  a           review a call that waits for approval\n"
        "  f           show each body on one line, or in full\n"
        "  q           quit",
    )


def run(args: argparse.Namespace) -> int:
    require_extra("textual", "console")
    return _watch(args)


@with_space
async def _watch(args: argparse.Namespace, space: SpaceClient) -> int:
    if args.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ConfigError(
            "the console needs a terminal. Over SSH, use `ssh -t`. "
            "In a script, use `plexa status --json`."
        )
    from plexa_ros.cli.console.app import Console

    console = Console(space)
    await console.run_async()
    return console.return_code or DONE
