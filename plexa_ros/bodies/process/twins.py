"""Keeps a Space's bodies from starting beside a running copy of themselves.

A second copy would make the first unavailable, and its start and its stop would reach the robot.
"""

import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager

from rclpy.node import Node

from plexa_ros.core.errors import ConfigError
from plexa_ros.msg import BodyState
from plexa_ros.ros import names
from plexa_ros.ros.loop import Mailbox
from plexa_ros.system.claims import claim

_PATIENCE_S = 15  # the bodies of a run that was killed end by themselves within this time
_LOOK_S = 0.05
_QUIET_S = 1.5  # time to discover a body, which publishes its state twice a second


@contextmanager
def claimed_bodies(
    domain: int, namespace: str, bodies: Collection[str], patience_s: float = _PATIENCE_S
) -> Iterator[None]:
    """Waits until nothing else on this machine runs one of them. Raises ConfigError."""
    with ExitStack() as held:

        def take(body: str) -> bool:
            holder = claim(f"body {body} in {domain}{namespace}")
            return holder is not None and bool(held.enter_context(holder))

        for body in sorted(bodies):  # in one order, so that two processes never block each other
            _wait_for(body, "on this machine", take, patience_s)
        yield


def wait_for_silence(node: Node, bodies: Collection[str]) -> None:
    """Waits until none is heard from another machine. The graph would list a killed one too."""
    states = {
        body: Mailbox(node, BodyState, names.of_body(body, "state"), names.NEWEST_QOS)
        for body in bodies
    }
    heard_at = dict.fromkeys(bodies, time.monotonic())

    def is_silent(body: str) -> bool:
        time.sleep(max(heard_at[body] + _QUIET_S - time.monotonic(), 0))
        if states[body].take() is None:
            return True
        heard_at[body] = time.monotonic()
        return False

    for body in bodies:
        _wait_for(body, "elsewhere on the network", is_silent, _PATIENCE_S)


def _wait_for(body: str, where: str, is_free: Callable[[str], bool], patience_s: float) -> None:
    taken = f"a body named {body} already runs {where}"
    deadline, has_told = time.monotonic() + patience_s, False
    while not is_free(body):
        if time.monotonic() >= deadline:
            raise ConfigError(f"{taken}: end it, or use another name or namespace")
        if not has_told:
            print(f"bodies: {taken}; waiting for it to end", file=sys.stderr, flush=True)
            has_told = True
        time.sleep(_LOOK_S)
