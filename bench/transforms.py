"""CPU of a YAML body that follows a pose on /tf at 1,000 messages a second, beside bare rclpy."""

import itertools
import sys
import time

from geometry_msgs.msg import TransformStamped
from tf2_msgs.msg import TFMessage

from bench.support.cpu import compare, run_role

RATE_HZ = 1000
STATE = """\
brain: {provider: rules}
bodies:
  base:
    state:
      pose: {tf: {from: map, to: base_link}}
"""
WATCHED = STATE + "    events: {far: {when: state.base.pose.x > 1000}}\n"


def message(*links):
    transforms = [TransformStamped(child_frame_id=child) for _, child in links]
    for transform, (parent, _) in zip(transforms, links, strict=True):
        transform.header.frame_id = parent
    return TFMessage(transforms=transforms)


def publish(node):
    """One link a message, which is the cheapest case for the bare subscriber."""
    publisher = node.create_publisher(TFMessage, "/tf", 100)
    wheels = [message(("base_link", f"wheel_{number}")) for number in range(8)]
    messages = [message(("map", "odom")), message(("odom", "base_link")), *wheels]
    began = time.monotonic()
    for count, each in enumerate(itertools.cycle(messages)):
        time.sleep(max(began + count / RATE_HZ - time.monotonic(), 0))
        each.transforms[0].header.stamp = node.get_clock().now().to_msg()
        each.transforms[0].transform.translation.x = count / 1e4
        publisher.publish(each)


def subscribe(node):
    node.create_subscription(TFMessage, "/tf", lambda _: None, 100)


if __name__ == "__main__":
    if sys.argv[1:]:
        run_role({"publish": publish, "subscribe": subscribe})
    else:
        compare("bench.transforms", STATE, WATCHED, target=0.5)
