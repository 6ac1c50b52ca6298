"""A body's tools, and the check on their parameters."""

import re
from dataclasses import dataclass, field
from typing import Any

from plexa_ros.core.cameras import limited_to, read_cameras
from plexa_ros.core.errors import ConfigError, DataError
from plexa_ros.core.jsontext import load_object
from plexa_ros.core.text import did_you_mean, printable
from plexa_ros.core.tools.model import MODEL_KEYS, ToolModel, read_model
from plexa_ros.core.tools.schemas import Allowance, normalized
from plexa_ros.core.tools.validation import spelt_truth, validated

MAX_TOOLS = 256  # of one body
MAX_TIMEOUT_S = 1_000_000

# No dot and no wildcard, so that `body.tool` and the patterns of rules have one reading.
_TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_OPTIONS = ("long", "timeout_s", "concurrent", "stoppable", "cameras")
_KEYS = ("name", "description", "parameters", *_OPTIONS, *MODEL_KEYS)


@dataclass(frozen=True, slots=True)
class Tool:
    """`schema` is JSON Schema as `schemas.normalized` gives it. `read_tool` makes one."""

    name: str
    description: str = ""
    schema: dict[str, Any] = field(default_factory=lambda: normalized({}), hash=False)
    timeout_s: float | None = None
    concurrent: bool = False
    stoppable: bool = True
    model: ToolModel | None = None
    cameras: dict[str, bool] = field(default_factory=dict, hash=False)  # True if `always`

    def check(self, parameters: Any) -> dict[str, Any]:
        """The parameters to send, with defaults filled in. Raises Rejection."""
        checked: dict[str, Any] = validated(self.schema, parameters)
        return checked


def checked_tool_name(name: str) -> str:
    if not _TOOL_NAME.fullmatch(name):
        raise ConfigError(
            f"{printable(name, 80)!r} is not a valid tool name: use up to 64 letters, digits, "
            "underscores and hyphens, and start with a letter"
        )
    return name


def read_tool(name: str, declared: Any, allowance: Allowance | None = None) -> Tool:
    """From one entry of `tools_json`. Raises ConfigError."""
    checked_tool_name(name)
    if not isinstance(declared, dict):
        raise ConfigError("a tool must be an object with a description and parameters")
    for key in declared:
        if key not in _KEYS:
            raise ConfigError(printable(f"unknown key {key!r}{did_you_mean(str(key), _KEYS)}"))
    description = declared.get("description") or ""
    timeout_s = declared.get("timeout_s")
    concurrent = spelt_truth(declared.get("concurrent", False))
    if not isinstance(description, str):
        raise ConfigError("description must be text")
    if timeout_s is not None and not (
        type(timeout_s) in (int, float) and 0 < timeout_s <= MAX_TIMEOUT_S
    ):
        raise ConfigError(f"timeout_s must be a number above 0 and at most {MAX_TIMEOUT_S}")
    if not isinstance(concurrent, bool):
        raise ConfigError("concurrent must be true or false")
    if not isinstance(stoppable := declared.get("stoppable", True), bool):
        raise ConfigError("stoppable must be true or false")
    schema = normalized(declared.get("parameters"), allowance)
    model = read_model(declared, schema, allowance)
    cameras = read_cameras(declared.get("cameras", {}), schema)
    schema = limited_to(cameras, schema)
    return Tool(name, description, schema, timeout_s, concurrent, stoppable, model, cameras)


def parse_tools(tools_json: str) -> tuple[dict[str, Tool], dict[str, str]]:
    """The usable tools, and why each of the others is unavailable."""
    declarations = load_object(tools_json, "tools_json")
    if len(declarations) > MAX_TOOLS:
        raise DataError(f"tools_json has {len(declarations)} tools; the limit is {MAX_TOOLS}")
    tools, unavailable = {}, {}
    allowance = Allowance()
    for name, declared in declarations.items():
        try:
            tools[name] = read_tool(name, declared, allowance)
        except ConfigError as error:
            unavailable[printable(name, 80)] = str(error)
    return tools, unavailable
