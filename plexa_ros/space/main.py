"""The `space` executable: a Space from a space file."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from plexa_ros.brains.build import build_brain
from plexa_ros.ros.context import passing_node, ros_context
from plexa_ros.ros.discovery import kept_to_localhost
from plexa_ros.ros.parameters import config_path, given_parameters, overrides_among
from plexa_ros.space.components import SpaceComponents
from plexa_ros.space.node import SpaceNode, space_ros_node
from plexa_ros.spacefile import SpaceFile, load_space_file
from plexa_ros.system.executable import exit_code
from plexa_ros.system.output import output_that_never_waits
from plexa_ros.system.signals import on_termination


@contextmanager
def _open_components(file: SpaceFile, path: Path) -> Iterator[SpaceComponents]:
    with ExitStack() as stack:
        components = SpaceComponents(
            file, build_brain(file.brain, file.folder), config_path=str(path)
        )
        if file.memory and components.wants(file.memory):
            from plexa_ros.memory.memory import Memory

            components.open_memory(Memory.from_settings(file.memory), stack)
        if file.journal:
            components.open_journal(file.journal, stack)
        if file.notes:
            components.open_notes(file.notes.path, stack)
        yield components


@contextmanager
def open_space(
    file: SpaceFile, path: Path, ros_args: Sequence[str] | None = None
) -> Iterator[SpaceNode]:
    with (
        output_that_never_waits(),
        _open_components(file, path) as components,
        kept_to_localhost(file.localhost_only),
        ros_context(ros_args) as context,
        space_ros_node(context) as node,
    ):
        yield SpaceNode(node, components)


def _serve() -> None:
    with kept_to_localhost(), passing_node("space") as node:  # the file has not been read yet
        given = given_parameters(node)
    path = config_path(given)
    file = load_space_file(path, overrides_among(given))
    with open_space(file, path) as space, on_termination(space.end):
        space.run()


def main() -> int:
    return exit_code("space", _serve)


if __name__ == "__main__":
    sys.exit(main())
