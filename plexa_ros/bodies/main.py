"""The `bodies` executable: runs the bodies that a space file lists."""

import signal
import sys

from rclpy.node import Node

from plexa_ros.bodies.from_file import build_body
from plexa_ros.bodies.host import run_bodies
from plexa_ros.core.errors import ConfigError
from plexa_ros.executable import exit_code
from plexa_ros.processes.signals import TERMINATING
from plexa_ros.ros.session import ros_context
from plexa_ros.spacefile import SpaceFile, load_space_file


def _named_file() -> SpaceFile:
    with ros_context() as context:
        node = Node(
            "bodies",
            context=context,
            enable_rosout=False,
            start_parameter_services=False,
            automatically_declare_parameters_from_overrides=True,
        )
        given = {name: p.value for name, p in node.get_parameters_by_prefix("").items() if p.value}
        node.destroy_node()
    if "config" not in given:
        raise ConfigError("name a space file: --ros-args -p config:=robot.yaml")
    overrides = {name: given[name] for name in ("tick_hz", "state_max_age_s") if name in given}
    # The brain is the Space's business, and its section may be completed from the command line.
    return load_space_file(str(given["config"]), overrides | {"brain": "rules"})


def _serve() -> None:
    file = _named_file()
    try:
        if file.bodies:
            run_bodies([build_body(file, name) for name in file.bodies], tick_hz=file.tick_hz)
    finally:
        for number in TERMINATING:  # a late one would take the place of the exit code
            signal.signal(number, signal.SIG_IGN)


def main() -> int:
    return exit_code("bodies", _serve)


if __name__ == "__main__":
    sys.exit(main())
