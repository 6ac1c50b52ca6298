"""What `call` and `do` share: they print steps while the robot moves, and cancel at Ctrl-C."""

import argparse
import os
import select
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress

from plexa_ros.cli.output import DONE, OUTPUT_LOST
from plexa_ros.cli.remote import with_space
from plexa_ros.client.space import SpaceClient
from plexa_ros.system.output import output_that_never_waits
from plexa_ros.system.storage import is_disk_fault

STDOUT, STDERR = 1, 2


class OutputReaders(ExitStack):
    """Watches the real stdout and stderr, since the relay in front of them hides a closed pipe."""

    def __init__(self) -> None:
        super().__init__()
        self._polls = {STDOUT: select.poll(), STDERR: select.poll()}
        for output, poll in self._polls.items():
            with suppress(OSError):  # it was closed before the start
                poll.register(copy := os.dup(output), select.POLLERR | select.POLLHUP)
                self.callback(os.close, copy)

    def has_left(self, output: int) -> bool:
        return bool(self._polls[output].poll(0))


def following(
    work: Callable[[argparse.Namespace, SpaceClient, OutputReaders], Awaitable[int]],
) -> Callable[[argparse.Namespace], int]:
    """Like `with_space`, but a held terminal or a full pipe cannot delay the verb's cancel."""

    def run(args: argparse.Namespace) -> int:
        with OutputReaders() as readers, output_that_never_waits() as losses:
            code = with_space(lambda args, space: work(args, space, readers))(args)
        if (loss := losses.get(STDOUT)) and is_disk_fault(loss):
            outcome = "succeeded" if code == DONE else f"ended with code {code}"
            text = f"plexa {args.verb}: it {outcome}, but its output is lost: {loss.strerror}\n"
            with suppress(OSError):  # stderr may be on the same disk
                os.write(STDERR, text.encode())
            return code or OUTPUT_LOST
        return code

    return run
