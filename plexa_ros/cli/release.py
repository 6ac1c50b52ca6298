"""plexa release"""

import argparse

from std_srvs.srv import Trigger

from plexa_ros.cli.output import show_answer
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.client.space import REPLY_S, SpaceClient
from plexa_ros.core.names import checked_body_name
from plexa_ros.ros import names
from plexa_ros.system.waiting import holds_within


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("body", help="a body that does not confirm its stop")
    add_options(
        parser,
        "release nav",
        note="A body or a server that is gone for good can never confirm its stop. This command\n"
        "ends the wait for that. Use it only when you have seen that the robot is at rest.\n"
        "It stops nothing, and it does not end an emergency stop.",
    )


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    body = checked_body_name(args.body)
    own = space.node.client(Trigger, names.of_body(body, "release"))
    if body in (await space.ready()).bodies and await holds_within(own.service_is_ready, args.wait):
        for _ in range(2):  # a first reply can be lost, and releasing twice does no harm
            if reply := await space.node.call(own, Trigger.Request(), REPLY_S / 2):
                return show_answer(args.json, reply.success, reply.message)
    reply = await space.request(names.RELEASE, body=body)
    return show_answer(args.json, reply.ok, reply.message)
