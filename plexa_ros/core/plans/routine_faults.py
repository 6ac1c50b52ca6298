"""What is wrong with a routine's call, whatever the routine's own arguments are."""

from dataclasses import replace
from typing import Any

from plexa_ros.core.errors import Rejection
from plexa_ros.core.plans.routines import RoutineArgument
from plexa_ros.core.plans.steps import CallStep
from plexa_ros.core.settings import Settings
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.world import KnownBody


def call_fault(step: CallStep, body: KnownBody, settings: Settings) -> str:
    name, tool = f"{step.target_body}.{step.tool}", body.tools.get(step.tool)
    if tool is None:
        if step.tool in body.unavailable_tools or body.problem:
            return ""  # that is reported already
        return f"{step.target_body} has no tool {step.tool!r}{did_you_mean(step.tool, body.tools)}"
    if not settings.allows(name):
        return f"{name} is not in allowed_tools"
    properties = tool.schema["properties"]
    unknown = {key: 0 for key, value in step.parameters.items() if _has_argument(value)}
    lenient = properties | {key: {} for key in unknown if key in properties}
    try:
        replace(tool, schema=tool.schema | {"properties": lenient}).check(step.parameters | unknown)
    except Rejection as rejection:
        return f"{name}: {rejection.detail}"
    return ""


def _has_argument(value: Any) -> bool:
    if isinstance(value, (dict, list)):
        return any(map(_has_argument, value.values() if isinstance(value, dict) else value))
    return isinstance(value, RoutineArgument)
