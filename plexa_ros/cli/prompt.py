"""plexa prompt"""

import argparse

from plexa_ros.cli.output import DONE, show
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.client.space import SpaceClient
from plexa_ros.ros import names
from plexa_ros.srv import GetWorld


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(
        parser,
        "prompt",
        "prompt --json",
        note="This command does not ask the model, and pending events stay pending.",
    )


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    space.use(GetWorld, names.GET_WORLD)
    reply = await space.request(names.GET_WORLD)
    budget = (await space.stats())["aggregator"]["token_budget"]
    data = {"prompt": reply.prompt, "tokens": reply.prompt_tokens, "token_budget": budget}
    count = f"about {reply.prompt_tokens} tokens, of a budget of {budget}"
    show(args.json, data, [*reply.prompt.split("\n"), "", count])
    return DONE
