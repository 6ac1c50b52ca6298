"""plexa bodies"""

import argparse
from collections.abc import Iterator
from typing import Any

from plexa_ros.cli.output import DONE, compact, show
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.client.space import SpaceClient
from plexa_ros.core.text import printable

_VALUE_CHARS = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bodies", nargs="*", metavar="BODY", help="show only these bodies")
    add_options(parser, "bodies", "bodies cartpole --json")


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    bodies = await space.bodies(args.bodies)
    lines = [line for name, body in bodies.items() for line in _lines(space, name, body)]
    show(args.json, bodies, lines or ["no bodies"])
    return DONE


def _lines(space: SpaceClient, name: str, body: dict[str, Any]) -> Iterator[str]:
    health = "available" if body["available"] else f"UNAVAILABLE ({body['problem']})"
    yield f"{name}: {health}{', no way to stop' if space.cannot_stop(name, body) else ''}"
    if body["description"]:
        yield f"  {' '.join(body['description'].split())}"
    if body["tools"]:
        yield f"  tools: {', '.join(body['tools'])}"
    for field, value in body["state"].items():
        stale = " (stale)" if field in body["stale"] else ""
        yield f"  {field} = {printable(compact(value), _VALUE_CHARS)}{stale}"
