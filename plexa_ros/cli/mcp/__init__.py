"""plexa mcp"""

import argparse
import asyncio

from plexa_ros.cli.output import DONE
from plexa_ros.cli.remote import add_options, require_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(
        parser,
        "mcp --namespace robot1",
        note="An MCP client starts this command. The gate checks each of its calls, and records\n"
        "them with the source `mcp`. The client cannot approve a call or end an emergency stop.",
    )


def run(args: argparse.Namespace) -> int:
    require_extra("mcp.server.subscriptions", "mcp")
    from plexa_ros.cli.mcp.server import serve

    asyncio.run(serve(args.namespace, args.wait))
    return DONE
