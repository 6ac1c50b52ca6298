"""plexa chat"""

import argparse

from plexa_ros.cli.keyboard import has_a_user
from plexa_ros.cli.remote import add_options, require_extra, with_space
from plexa_ros.client.space import SpaceClient
from plexa_ros.core.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--confirm",
        action="store_true",
        help="wait for your yes before each plan or call of the brain",
    )
    parser.add_argument("--no-history", action="store_true", help="keep what you type off the disk")
    add_options(
        parser,
        "chat",
        "chat --confirm --namespace robot1",
        note="Type a task, or /help. Ctrl-S is the emergency stop, and Ctrl-C cancels the task.",
    )


def run(args: argparse.Namespace) -> int:
    require_extra("prompt_toolkit", "chat")
    if args.json or not has_a_user():
        raise ConfigError(
            "the chat needs a terminal. Over SSH, use `ssh -t`. In a script, use `plexa do`."
        )
    return _chat(args)


@with_space
async def _chat(args: argparse.Namespace, space: SpaceClient) -> int:
    from plexa_ros.cli.chatting.session import ChatSession

    return await ChatSession(space, args.confirm, keeps_history=not args.no_history).run()
