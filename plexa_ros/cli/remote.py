"""What the verbs that talk to a running Space share. ROS is imported only when one runs."""

import argparse
import asyncio
import math
import signal
from collections.abc import Awaitable, Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

from plexa_ros.core.errors import ConfigError

if TYPE_CHECKING:
    from plexa_ros.client.space import SpaceClient

WAIT_S = 2.0
_Answer = TypeVar("_Answer")


def add_options(
    parser: argparse.ArgumentParser, *examples: str, note: str = "", wait_s: float = WAIT_S
) -> None:
    parser.add_argument(
        "--wait",
        type=seconds,
        default=wait_s,
        metavar="SECONDS",
        help=f"how long to look for the Space (default: {wait_s:g})",
    )
    listed = "".join(f"\n  plexa {example}" for example in examples)
    parser.epilog = f"{note}\n\nexamples:{listed}".lstrip()


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a time above 0; give a number of seconds")
    return float(text)


def with_space(
    work: Callable[[argparse.Namespace, "SpaceClient"], Awaitable[_Answer]],
) -> Callable[[argparse.Namespace], _Answer]:
    """Makes a verb's `run` from a coroutine function."""

    async def connected(args: argparse.Namespace) -> _Answer:
        from plexa_ros.client.node import open_client_node
        from plexa_ros.client.space import SpaceClient

        with open_client_node(args.namespace) as node:
            return await work(args, SpaceClient(node, args.wait))

    return lambda args: asyncio.run(connected(args))


class Interruption(asyncio.Event):
    """Set by Ctrl-C, SIGTERM or a lost terminal, so that what was started can be cancelled."""

    def __init__(self) -> None:
        super().__init__()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup
                asyncio.get_running_loop().add_signal_handler(number, self.set)


def require_extra(module: str, extra: str) -> None:
    try:
        is_installed = find_spec(module) is not None
    except ImportError:
        is_installed = False
    if not is_installed:
        from importlib.metadata import requires

        marker = f'extra == "{extra}"'
        listed = [each.split(";")[0] for each in requires("plexa_ros") or [] if marker in each]
        packages = " ".join(f"'{each.strip()}'" for each in listed)
        raise ConfigError(
            f"this command needs the extra [{extra}], which is not installed. "
            f"Run: python3 -m pip install {packages}"
        )
