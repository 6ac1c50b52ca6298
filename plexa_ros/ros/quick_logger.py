"""A node's logger, for the thread whose time counts."""

from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.logging import LoggingSeverity
from rclpy.node import Node


class QuickLogger:
    """rclpy's own looks up its caller's source on the disk, which takes longer than the gate."""

    def __init__(self, node: Node) -> None:
        self._name = node.get_logger().name

    def info(self, text: str) -> None:
        self._log(LoggingSeverity.INFO, text)

    def warning(self, text: str) -> None:
        self._log(LoggingSeverity.WARN, text)

    def error(self, text: str) -> None:
        self._log(LoggingSeverity.ERROR, text)

    def _log(self, severity: LoggingSeverity, text: str) -> None:
        rcl.rclpy_logging_rcutils_log(severity, self._name, text, "", "", 0)
