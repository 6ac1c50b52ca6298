"""The tick rate of a body, alone and beside HTTP bodies whose server never answers."""

import os
import socket
import time
from itertools import pairwise

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.host import BodyHost
from plexa_ros.bodies.http.body import HttpBody
from plexa_ros.ros.context import ros_context
from test.support.domains import LOCAL_ONLY, free_domain

SECONDS = 10
TARGET_HZ = 59


class Ticker(Body):
    def __init__(self):
        self.times = []

    def tick(self):
        self.times.append(time.monotonic())


def measure(context, neighbours):
    """Ticks a second, and the longest gap in ms."""
    ticker = Ticker()
    with BodyHost(context, [ticker, *neighbours]):
        started = time.monotonic()
        time.sleep(SECONDS)
    times = [at for at in ticker.times if started <= at < started + SECONDS]
    return len(times) / SECONDS, 1000 * max(b - a for a, b in pairwise(times))


def main():
    # The kernel completes each connection, and nobody ever reads from it.
    with free_domain() as domain, socket.create_server(("127.0.0.1", 0), backlog=1024) as hung:
        os.environ.update(LOCAL_ONLY, ROS_DOMAIN_ID=str(domain))
        url = f"http://127.0.0.1:{hung.getsockname()[1]}"
        with ros_context([]) as context:
            for count in (0, 1, 10):
                hz, gap_ms = measure(context, [HttpBody(f"hung_{n}", url) for n in range(count)])
                label = f"beside {count} hung" if count else "alone (baseline)"
                print(f"{label:18} {hz:5.1f} Hz (target {TARGET_HZ}), longest gap {gap_ms:.0f} ms")


if __name__ == "__main__":
    main()
