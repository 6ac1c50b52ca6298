"""Drafts a tool for each command topic, service and action."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from plexa_ros.cli.survey.drafting.entries import NOT_INSTALLED, DraftEntry, installed
from plexa_ros.cli.survey.drafting.goals import OpenedGoal, names_a_robot, opened
from plexa_ros.cli.survey.drafting.presets import preset_tools
from plexa_ros.cli.survey.drafting.robots import FoundRobot, GraphName
from plexa_ros.spacefile.declared_tool import VELOCITIES

# By table: the key of the tool, those of its name and its template, and its description.
_FORMS = {
    "subscribed": ("publish", "topic", "message", "Publish on"),
    "services": ("service", "name", "request", "Call"),
    "actions": ("action", "name", "goal", "Send a goal to"),
}
_MOST_NAMED = 4  # of the fields that a tool leaves out


def share_out(robots: list[FoundRobot]) -> None:
    """A common server that asks which robot is meant becomes a tool of each robot."""
    *others, shared = robots
    if not others:
        return
    for endpoint in list(shared.endpoints):
        if endpoint.table in _FORMS and (kind := _sent(endpoint)) and names_a_robot(kind):
            shared.endpoints.remove(endpoint)
            for robot in others:
                robot.endpoints.append(endpoint)


def tool_entries(
    robot: FoundRobot, joints_of: Callable[[str], Mapping[str, float]]
) -> Iterator[DraftEntry]:
    """Those that are ready to use come first. `joints_of` takes the name of an action."""
    others = []
    for endpoint in robot.endpoints:
        table, name, kind = endpoint
        if table == "subscribed" and kind in VELOCITIES:
            yield _drive(robot.short(name), name, kind)
        elif table == "actions" and (presets := list(preset_tools(name, kind, joints_of(name)))):
            for entry in presets:
                entry.note = entry.note if installed(kind) else NOT_INSTALLED
                yield entry
        elif table in _FORMS:
            others.append(_tool(robot, endpoint))
    yield from others


def _drive(short: str, topic: str, kind: str) -> DraftEntry:
    twist = {"linear": {"x": "$speed"}, "angular": {"z": "$turn"}}
    message = {"twist": twist} if kind.endswith("Stamped") else twist
    keys = {
        "description": "Drive for a time. A positive turn is to the left.",
        "parameters": {
            "speed": {"type": "number", "min": -0.2, "max": 0.2, "description": "m/s"},
            "turn": {"type": "number", "min": -0.5, "max": 0.5, "default": 0}
            | {"description": "rad/s"},
            "seconds": {"type": "number", "min": 0, "max": 3},
        },
        "publish": {"topic": topic, "type": kind, "message": message, "for_s": "$seconds"},
        "stop": {"publish": {"topic": topic, "type": kind, "message": {}}},
    }
    return DraftEntry("drive" if short == "cmd_vel" else f"drive_{short}", keys)


def _tool(robot: FoundRobot, endpoint: GraphName) -> DraftEntry:
    key, name_key, template_key, verb = _FORMS[endpoint.table]
    sent = _sent(endpoint)
    goal = opened(sent, robot.prefix.rstrip("/")) if sent else OpenedGoal()
    keys: dict[str, Any] = {"description": f"{verb} {endpoint.name}."}
    if goal.parameters:
        keys["parameters"] = goal.parameters
    keys[key] = {name_key: endpoint.name, "type": endpoint.type, template_key: goal.template}
    note = "" if sent else NOT_INSTALLED
    if left := goal.left_out:
        more = f" and {len(left) - _MOST_NAMED} more" * (len(left) > _MOST_NAMED)
        note = f"left at their defaults: {', '.join(left[:_MOST_NAMED])}{more}"
    return DraftEntry(robot.short(endpoint.name), keys, note)


def _sent(endpoint: GraphName) -> Any:
    """The class of what the tool sends, or None."""
    kind = installed(endpoint.type)
    part = {"services": "Request", "actions": "Goal"}.get(endpoint.table)
    return getattr(kind, part, None) if part else kind
