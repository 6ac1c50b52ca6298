"""The ROS context of one process."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from plexa_ros.core.errors import ConfigError

_PROFILE_VARIABLES = {2: "FASTRTPS_DEFAULT_PROFILES_FILE", 3: "FASTDDS_DEFAULT_PROFILES_FILE"}
_KILTEDS_RCLPY = 9
# ROS writes its log file on the thread that logs, and does not start if it cannot make the file.
_NO_LOG_FILE = ("--ros-args", "--disable-external-lib-logs", "--")


@contextmanager
def ros_context(args: Sequence[str] | None = None) -> Iterator[Context]:
    """A private context. `args` default to the command line, where `--ros-args` are read."""
    _quicken_fast_dds()
    # A Discovery Server tells a plain client only of names that it uses, and we look for bodies.
    os.environ["ROS_SUPER_CLIENT"] = "TRUE"
    context = Context()
    # rclpy's own signal handlers end the context before a last stop message can leave.
    try:
        rclpy.init(
            args=[*_NO_LOG_FILE, *(sys.argv if args is None else args)],
            context=context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
    except RuntimeError as error:
        raise ConfigError(f"ROS cannot start: {error}") from None
    try:
        yield context
    finally:
        context.try_shutdown()


@contextmanager
def passing_node(name: str) -> Iterator[Node]:
    """A node in a context of its own, to read the command line or to listen before a start."""
    with ros_context() as context:
        node = Node(
            name,
            context=context,
            enable_rosout=False,
            start_parameter_services=False,
            automatically_declare_parameters_from_overrides=True,
        )
        try:
            yield node
        finally:
            node.destroy_node()


def _quicken_fast_dds() -> None:
    """Names our Fast DDS profile, unless the user has one."""
    if not any(map(os.environ.get, _PROFILE_VARIABLES.values())):
        fast_dds = 3 if int(version("rclpy").partition(".")[0]) >= _KILTEDS_RCLPY else 2
        profile = Path(__file__).with_name(f"fastdds_{fast_dds}.xml")
        os.environ[_PROFILE_VARIABLES[fast_dds]] = str(profile)
