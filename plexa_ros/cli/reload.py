"""plexa reload"""

import argparse

from std_srvs.srv import Trigger

from plexa_ros.cli.output import DONE, REFUSED, UNKNOWN, show
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.client.space import REPLY_S, SpaceClient
from plexa_ros.ros import names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force",
        action="store_true",
        help="also take a file that looks cut off, has no safety or approval rule any more, or "
        "has a rule that cannot work",
    )
    add_options(
        parser,
        "reload",
        note="The Space reads its own space file again. It takes all of the file, or none of it.",
    )


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    name = names.FORCE_RELOAD if args.force else names.RELOAD
    space.use(Trigger, name)
    await space.ready()
    reply = await space.send(name, within_s=names.RELOAD_WITHIN_S + REPLY_S)
    if reply is None:
        message = "No answer came, so the Space may have reloaded or not; see its log."
        show(args.json, {"ok": None, "message": message}, [message])
        return UNKNOWN
    show(args.json, {"ok": reply.success, "message": reply.message}, reply.message.split("\n"))
    return DONE if reply.success else REFUSED
