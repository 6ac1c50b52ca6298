"""plexa run: the same two processes as space.launch.py, without ros2 launch."""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from plexa_ros.bodies.process.keeper import BodiesKeeper
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.jsontext import dump
from plexa_ros.spacefile import BODIES_SETTINGS, load_space_file
from plexa_ros.system.executable import BAD_INPUT, exit_code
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
    file = load_space_file(args.file, overrides)
    ros_args = ["--ros-args", "-p", f"use_sim_time:={sim_time}"]

    from plexa_ros.ros.names import checked_namespace
    from plexa_ros.space.main import open_space

    ros_args += ["-r", f"__ns:={checked_namespace(namespace)}"]
    for_bodies = ["-p", f"config:={dump(str(args.file))}"]
    for name in BODIES_SETTINGS:
        for_bodies += ["-p", f"{name}:={getattr(file, name)}"]
    with open_space(file, args.file, ros_args) as space:
        if file.bodies:
            return _run_with_bodies(space, [*ros_args, *for_bodies])
        with on_termination(space.end):
            return exit_code("plexa run", space.run)


def _split(override: str) -> tuple[str, str]:
    name, separator, value = override.partition(":=")
    if not separator:
        raise ConfigError(f"{override.partition('=')[0]!r} is not written as name:=value")
    return name, value


def _run_with_bodies(space: "SpaceNode", arguments: Sequence[str]) -> int:
    keeper = BodiesKeeper(arguments)

    def keep() -> int:
        if (code := keeper.run()) == BAD_INPUT:
            space.end()
        return code

    def end() -> None:
        keeper.restart_no_more()
        space.end()

    with on_termination(end), ThreadPoolExecutor(1, "bodies keeper") as thread:
        kept = thread.submit(keep)
        try:
            code = exit_code("plexa run", space.run)
        finally:
            keeper.end()  # only now, so that the Space hears how its calls ended
        return max(code, kept.result())
