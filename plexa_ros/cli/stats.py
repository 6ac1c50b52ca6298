"""plexa stats"""

import argparse
from collections.abc import Iterator
from typing import Any

from plexa_ros.cli.output import DONE, compact, show
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.client.space import SpaceClient


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(
        parser,
        "stats",
        "stats --json",
        note="Values that are zero or empty are shown only with --json.",
    )


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    stats = await space.stats()
    show(args.json, stats, _lines(stats, ""))
    return DONE


def _lines(table: dict[str, Any], prefix: str) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _lines(value, f"{prefix}{key}.")
        elif value:
            yield f"{prefix + key:<44} {value if isinstance(value, str) else compact(value)}"
