"""plexa cancel"""

import argparse

from plexa_ros.cli.output import show_answer
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.client.space import SpaceClient
from plexa_ros.ros import names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="the id of a call or a task, as `plexa status` shows it")
    add_options(parser, "cancel 3fa9c1-17", "cancel 3fa9c1-t4")


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    reply = await space.request(names.CANCEL, call_id=args.id)
    return show_answer(args.json, reply.stopped, reply.message)
