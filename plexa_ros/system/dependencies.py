"""colcon installs no Python package, and apt's can be too old: says what to install."""

import re
import shlex
import sys
from importlib import metadata
from importlib.util import find_spec

_VENV = "~/.venvs/plexa"


def require_dependencies() -> None:
    if advice := dependency_advice():
        sys.exit(advice)


def dependency_advice() -> str | None:
    """What is missing or too old, with the command that installs it."""
    try:
        listed = metadata.requires("plexa_ros") or []
    except metadata.PackageNotFoundError:
        return "plexa_ros is not built. Use scripts/env, or build it with colcon and source that."
    needed = [requirement for requirement in listed if ";" not in requirement]  # not the extras
    if unmet := {each: problem for each in needed if (problem := _problem(each))}:
        command = f"python3 -m pip install {shlex.join(unmet)}"
        if sys.prefix == sys.base_prefix:  # the system's packages are apt's to manage
            command = (
                f"python3 -m venv --system-site-packages {_VENV} && . {_VENV}/bin/activate && "
                f"{command}\nThen run `python3 -m colcon build` again, with that venv active."
            )
        return f"plexa_ros cannot start: {'; '.join(unmet.values())}. Run:\n  {command}"
    if not find_spec("rclpy"):
        return (
            "plexa_ros cannot start: rclpy is missing. Source a ROS 2, or install plexa_ros "
            "with pip and its extra [standalone]."
        )
    return None


def _problem(requirement: str) -> str | None:
    """Compares only the lower bound, since the `packaging` library may be missing too."""
    name = re.split(r"[^\w.-]", requirement)[0]
    try:
        installed = metadata.version(name)
    except metadata.PackageNotFoundError:
        return f"{name} is missing"
    least = re.search(r">=([\d.]+)", requirement)
    if least and _numbers(installed) < _numbers(least[1]):
        return f"{name} is {installed}, older than {least[1]}"
    return None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
