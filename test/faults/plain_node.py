"""A body in plain rclpy, in a process of its own. It has no deadman and no instance_id."""

import signal
import sys
import threading

from plexa_ros.ros.context import ros_context
from test.faults.wheel import note
from test.support.plain_body import PlainBody
from test.support.probe import Probe


def hold(_):
    note("holding")
    return {"status": "running"}


if __name__ == "__main__":
    signal.signal(signal.SIGINT, lambda *_: sys.exit())
    with ros_context([]) as context:
        probe = Probe(context, "cart")
        PlainBody(probe, state={"angle": 0} if "state" in sys.argv else None).answers["hold"] = hold
        try:
            threading.Event().wait()
        finally:
            probe.close()
