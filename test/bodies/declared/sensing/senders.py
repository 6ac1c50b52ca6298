"""A robot's publishers of scans and transforms."""

import math
import time

from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Repeater:
    """Sends `messages` back to back, again and again. A test may replace the list."""

    def __init__(self, node, topic, messages, hz=20):
        self.messages = messages
        self.clock = time.time  # of the stamps
        self._publisher = node.create_publisher(type(messages[0]), topic, 100)
        node.create_timer(1 / hz, self._publish)

    def _publish(self):
        for message in self.messages:
            for part in getattr(message, "transforms", [message]):
                seconds, rest = divmod(self.clock(), 1)
                part.header.stamp.sec, part.header.stamp.nanosec = int(seconds), int(rest * 1e9)
            self._publisher.publish(message)


def framed(frame, message):
    message.header.frame_id = frame
    return message


def link(parent, child, x=0.0, y=0.0, yaw=0, roll=0):
    """Angles are in degrees."""
    message = framed(parent, TransformStamped(child_frame_id=child))
    position, q = message.transform.translation, message.transform.rotation
    position.x, position.y = float(x), float(y)
    yaw, roll = math.radians(yaw) / 2, math.radians(roll) / 2
    q.x, q.y = math.cos(yaw) * math.sin(roll), math.sin(yaw) * math.sin(roll)
    q.z, q.w = math.sin(yaw) * math.cos(roll), math.cos(yaw) * math.cos(roll)
    return message


def tf(*links):
    return TFMessage(transforms=links)


def send_static(node, *links, topic="tf_static"):
    publisher = node.create_publisher(TFMessage, topic, LATCHED)
    publisher.publish(tf(*links))
    return publisher
