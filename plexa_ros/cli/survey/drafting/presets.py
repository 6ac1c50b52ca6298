"""Fits the tools of config/presets to the Nav2 and ros2_control servers that a robot has."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache
from typing import Any

from ament_index_python import get_package_share_path

from plexa_ros.cli.survey.drafting.entries import DraftEntry
from plexa_ros.spacefile.yaml_document import Document

_FINGER = re.compile("finger|grip|knuckle")


def preset_tools(action: str, kind: str, joints: Mapping[str, float]) -> Iterator[DraftEntry]:
    """`joints` has the position of each joint that the server may control."""
    for file, name, preset in _presets():
        if preset["action"]["type"] == kind:
            tool = {key: deepcopy(value) for key, value in preset.items() if key != "require"}
            tool["action"]["name"] = action
            advice = _fit_joints(tool, joints)
            yield DraftEntry(name, tool, f"{advice}see {file} in config/presets for its rules")


def _fit_joints(tool: dict[str, Any], joints: Mapping[str, float]) -> str:
    goal = tool["action"]["goal"]
    fingers = list(filter(_FINGER.search, joints))
    if "trajectory" in goal:
        # The preset's poses belong to another arm. The one that it has now is known to be safe.
        moved = [name for name in joints if name not in fingers] or fingers
        goal["trajectory"]["joint_names"] = moved
        tool["parameters"]["pose"]["values"] = {"start": [round(joints[n], 3) for n in moved]}
        return "check the joints, and add poses; "
    if "command" in goal:
        goal["command"]["name"] = fingers[:1] or goal["command"]["name"]
        return "check the joint, its positions and its effort; "
    return ""


@cache
def _presets() -> list[tuple[str, str, dict[str, Any]]]:
    return [
        (path.name, name, tool)
        for path in sorted(get_package_share_path("plexa_ros").glob("config/presets/*.yaml"))
        if (data := Document(path).data)
        for body in data["bodies"].values()
        for name, tool in body["tools"].items()
        if "action" in tool
    ]
