"""An HTTP body's entry in a space file."""

from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, field_validator, model_validator

from plexa_ros.core.errors import ConfigError, Rejection
from plexa_ros.core.jsontext import dump
from plexa_ros.core.settings import Positive, Section
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.tools.tool import Tool, parse_tools
from plexa_ros.core.urls import checked_url


class StopTool(Section):
    tool: str = Field(min_length=1)
    parameters: dict[str, Any] = Field(default_factory=dict)

    def problem(self, tools: dict[str, Tool]) -> str:
        """Why a body with these tools would not stop, or nothing."""
        if self.tool not in tools:
            return f"there is no stop tool {self.tool!r}{did_you_mean(self.tool, tools)}"
        try:
            tools[self.tool].check(self.parameters)
        except Rejection as rejection:
            return f"the stop tool's parameters are wrong: {rejection.detail}"
        return ""


class HttpBodySpec(Section):
    model_config = ConfigDict(hide_input_in_errors=True)

    http: Annotated[str, AfterValidator(checked_url)] = Field(repr=False)
    description: str = ""
    tools: dict[str, Any] | None = None  # as /discover gives them; None: ask /discover
    stop: StopTool | None = None
    poll_hz: float = Field(20, gt=0, le=200)
    timeout_s: Positive = 1  # for each poll, and for the stop tool
    call_timeout_s: Positive = 10  # for /tool, unless the tool declares its own timeout_s

    @field_validator("tools")
    @classmethod
    def _are_usable(cls, tools: dict[str, Any] | None) -> dict[str, Any] | None:
        for name, why in parse_tools(dump(tools or {}))[1].items():
            raise ConfigError(f"{name}: {why}")
        return tools

    @model_validator(mode="after")
    def _can_stop(self) -> "HttpBodySpec":
        if self.stop and self.tools is not None:
            problem = self.stop.problem(parse_tools(dump(self.tools))[0])
            if problem:
                raise ConfigError(problem)
        return self
