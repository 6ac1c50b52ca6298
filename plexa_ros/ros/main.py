"""The `space` executable: a Space from a space file."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from plexa_ros.brains.build import build_brain
from plexa_ros.core.errors import ConfigError
from plexa_ros.executable import exit_code
from plexa_ros.processes.signals import on_termination
from plexa_ros.ros.parameters import take_overrides
from plexa_ros.ros.parts import Parts
from plexa_ros.ros.session import ros_context
from plexa_ros.ros.space_node import SpaceNode, space_ros_node
from plexa_ros.spacefile import SpaceFile, load_space_file


@contextmanager
def open_parts(file: SpaceFile, path: Path) -> Iterator[Parts]:
    with ExitStack() as stack:
        parts = Parts(file, build_brain(file.brain, file.folder), config_path=str(path))
        if file.memory and parts.wants(file.memory):
            from plexa_ros.memory.memory import Memory

            parts.open_memory(Memory.from_settings(file.memory), stack)
        if file.journal:
            parts.open_journal(file.journal, stack)
        yield parts


def _serve() -> None:
    with ros_context() as context, space_ros_node(context) as node:
        overrides = take_overrides(node)
        if "config" not in overrides:
            raise ConfigError("name a space file: --ros-args -p config:=robot.yaml")
        path = Path(str(overrides.pop("config")))
        with open_parts(load_space_file(path, overrides), path) as parts:
            space = SpaceNode(node, parts)
            with on_termination(space.end):
                space.run()


def main() -> int:
    return exit_code("space", _serve)


if __name__ == "__main__":
    sys.exit(main())
