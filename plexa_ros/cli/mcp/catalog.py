"""The tools that an agent is offered, and their names."""

import hashlib
from typing import Any

from mcp.types import Tool, ToolAnnotations

from plexa_ros.core.plans.routines import ROUTINE

# Model providers take 64 letters, digits, "_" and "-", and clients add a prefix such as
# "mcp__plexa__".
_MAX_NAME_CHARS = 52
_HASH_CHARS = 12
_NO_PARAMETERS = {"type": "object", "properties": {}}

GET_WORLD = Tool(
    name="get_world",
    description="Read the goal, tasks, each body's state, events, running calls and approvals.",
    input_schema=_NO_PARAMETERS,
    annotations=ToolAnnotations(read_only_hint=True),
)
ESTOP = Tool(
    name="estop",
    description="Emergency stop: halt every body now. Only an operator can resume.",
    input_schema=_NO_PARAMETERS,
    annotations=ToolAnnotations(destructive_hint=False, idempotent_hint=True),
)


def tool_name(body: str, tool: str) -> str:
    """No body's name has a hyphen, so two tools never share a name, or take one of ours.

    Only a shortened name reaches the longest length, so it cannot equal a whole one.
    """
    name = f"{body}-{tool}"
    if len(name) < _MAX_NAME_CHARS:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:_HASH_CHARS]
    return f"{name[: _MAX_NAME_CHARS - _HASH_CHARS - 1]}-{digest}"


class AgentCatalog:
    def __init__(self, bodies: dict[str, Any]) -> None:
        """`bodies` is that part of world_json."""
        self.tools = [GET_WORLD, ESTOP]
        self._targets = {}
        self.may_take_pictures: set[tuple[str, str]] = set()
        for body, about in bodies.items():
            for tool, offer in about["tools"].items():
                name = tool_name(body, tool)
                self._targets[name] = (body, tool)
                if offer.get("cameras") or body == ROUTINE:
                    self.may_take_pictures.add((body, tool))
                self.tools.append(
                    Tool(
                        name=name,
                        title=f"{body}.{tool}",
                        description=offer["description"],
                        input_schema=offer["parameters"],
                    )
                )

    def target(self, name: str) -> tuple[str, str] | None:
        """A tool that is not listed now is left for the gate, which says why."""
        body, hyphen, tool = name.partition("-")
        return self._targets.get(name, (body, tool) if hyphen else None)
