"""CPU of a YAML body on a 30 Hz 640x480 image and a 40 Hz 1,080-ray scan, beside bare rclpy."""

import sys
from array import array

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image, LaserScan

from bench.support.cpu import compare, run_role

STATE = """\
brain: {provider: rules}
bodies:
  base:
    state:
      camera: {topic: image, type: sensor_msgs/Image}
      front_m: {topic: scan, type: sensor_msgs/LaserScan, reduce: min}
"""
WATCHED = STATE + "    events: {obstacle: {when: state.base.front_m < 0.2}}\n"


def publish(node):
    images = node.create_publisher(Image, "image", 5)
    scans = node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
    image = Image(width=640, height=480, encoding="rgb8", data=array("B", bytes(640 * 480 * 3)))
    scan = LaserScan(range_max=10.0, angle_increment=0.004, ranges=[2.5] * 1080)
    node.create_timer(1 / 30, lambda: images.publish(image))
    node.create_timer(1 / 40, lambda: scans.publish(scan))


def subscribe(node):
    node.create_subscription(Image, "image", lambda _: None, 5)
    node.create_subscription(LaserScan, "scan", lambda _: None, qos_profile_sensor_data)


if __name__ == "__main__":
    if sys.argv[1:]:
        run_role({"publish": publish, "subscribe": subscribe})
    else:
        compare("bench.sensors", STATE, WATCHED, target=1)
