"""A node's logger, for the thread whose time counts."""

from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.logging import LoggingSeverity
from rclpy.node import Node

_SEVERITIES = {
    "info": LoggingSeverity.INFO,
    "warning": LoggingSeverity.WARN,
    "error": LoggingSeverity.ERROR,
}


class QuickLogger:
    """rclpy's own looks up its caller's source on the disk, which takes longer than the gate."""

    def __init__(self, node: Node) -> None:
        self._name = node.get_logger().name

    def log(self, text: str, level: str = "info") -> None:
        rcl.rclpy_logging_rcutils_log(_SEVERITIES[level], self._name, text, "", "", 0)
