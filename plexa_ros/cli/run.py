"""plexa run: the same two processes as space.launch.py, without ros2 launch."""

import argparse
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from plexa_ros.bodies.process.keeper import BodiesKeeper
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.jsontext import dump
from plexa_ros.spacefile import BODIES_SETTINGS, SpaceFile, load_space_file
from plexa_ros.system.executable import BAD_INPUT, exit_code, lasting_objects
from plexa_ros.system.output import output_that_never_waits
from plexa_ros.system.signals import on_termination

if TYPE_CHECKING:
    from plexa_ros.space.node import SpaceNode


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="the space file")
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="name:=value",
        help="replaces a top-level setting of the file, such as dry_run:=true. You can also set "
        "brain, model, base_url, namespace and use_sim_time.",
    )
    parser.epilog = "example:\n  plexa run robot.yaml brain:=ollama model:=qwen3:4b-instruct"


def run(args: argparse.Namespace) -> int:
    overrides = dict(_split(override) for override in args.overrides)
    namespace = overrides.pop("namespace", args.namespace).strip("/")
    sim_time = overrides.pop("use_sim_time", "false").lower()
    if sim_time not in ("true", "false"):
        raise ConfigError("use_sim_time must be true or false")
    with lasting_objects():
        file = load_space_file(args.file, overrides)
    ros_args = ["--ros-args", "-p", f"use_sim_time:={sim_time}", "-r", f"__ns:=/{namespace}"]
    opening = _opened_space(file, args.file, namespace, ros_args)
    if not file.bodies:
        with opening as space, on_termination(space.end):
            return exit_code("plexa run", space.run)
    for_bodies = ["-p", f"config:={dump(str(args.file))}"]
    for name in BODIES_SETTINGS:
        for_bodies += ["-p", f"{name}:={getattr(file, name)}"]
    return _run_with_bodies(opening, BodiesKeeper([*ros_args, *for_bodies]))


def _split(override: str) -> tuple[str, str]:
    name, separator, value = override.partition(":=")
    if not separator:
        raise ConfigError(f"{override.partition('=')[0]!r} is not written as name:=value")
    return name, value


@contextmanager
def _opened_space(
    file: SpaceFile, path: Path, namespace: str, ros_args: Sequence[str]
) -> Iterator["SpaceNode"]:
    with lasting_objects():
        from plexa_ros.ros.names import checked_namespace
        from plexa_ros.space.main import open_space

    checked_namespace(namespace)
    with open_space(file, path, ros_args) as space:
        yield space


def _run_with_bodies(opening: AbstractContextManager["SpaceNode"], keeper: BodiesKeeper) -> int:
    """The bodies' process does its imports while the Space opens."""
    with output_that_never_waits(), ThreadPoolExecutor(1, "bodies keeper") as thread:
        kept = thread.submit(keeper.run)
        try:
            with opening as space:
                return _run_beside(space, keeper, kept)
        finally:
            keeper.end()


def _run_beside(space: "SpaceNode", keeper: BodiesKeeper, kept: Future[int]) -> int:
    def on_bodies_ended(_: object) -> None:
        if kept.result() == BAD_INPUT:
            space.end()

    def end() -> None:
        keeper.restart_no_more()
        space.end()

    with on_termination(end):
        kept.add_done_callback(on_bodies_ended)
        keeper.go_ahead()
        try:
            code = exit_code("plexa run", space.run)
        finally:
            keeper.end()  # only now, so that the Space hears how its calls ended
        return max(code, kept.result())
