"""plexa approve"""

import argparse
import json

from plexa_ros.cli.output import show_answer
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.cli.values import read_parameters
from plexa_ros.client.call_follower import intent_of
from plexa_ros.client.space import SpaceClient
from plexa_ros.ros import names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="the id of the waiting call, as `plexa status` shows it")
    parser.add_argument(
        "words", nargs="*", metavar="name=value", help="parameters to change before the call runs"
    )
    add_options(
        parser,
        "approve 3fa9c1-17",
        "approve 3fa9c1-17 speed=0.2",
        note="Before the call runs, the gate checks it again with the newest state.",
    )


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    edit = ""
    if args.words:
        world = await space.world()
        asked = next((intent_of(a) for a in space.status.approvals if a.id == args.id), None)
        if asked is None:
            return show_answer(
                args.json, False, f"there is no call {args.id!r} that waits for approval"
            )
        changes = read_parameters(args.words, world, asked.target_body, asked.tool)
        edit = json.dumps(asked.parameters | changes)
    reply = await space.request(names.APPROVE, id=args.id, approved=True, parameters_json=edit)
    return show_answer(args.json, reply.ok, reply.message)
