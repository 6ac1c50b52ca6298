"""What a file of cases holds."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from plexa_ros.cli.evaluation.written import CallSpec, WrittenTools
from plexa_ros.core.errors import ConfigError, MisplacedError
from plexa_ros.core.settings import MAX_GOAL_CHARS, BodyName, Section, StateField
from plexa_ros.spacefile.value_types import OneOrMore, OrEmpty

MAX_EARLIER_CALLS = 100_000  # of one case; no rate limit counts more

Expected = Literal["allowed", "refused", "held"]
WrittenState = Annotated[dict[BodyName, Annotated[dict[str, Any], OrEmpty]], OrEmpty]


class EarlierCall(Section):
    tool: str
    seconds_ago: float = Field(ge=0)
    times: int = Field(1, ge=1)


class GateCase(CallSpec):
    name: str = Field(min_length=1, max_length=200)
    state: WrittenState = {}
    stale: Annotated[tuple[StateField, ...], OneOrMore] = ()
    goal: str | None = Field(None, max_length=MAX_GOAL_CHARS)
    earlier: Annotated[tuple[EarlierCall, ...], BeforeValidator(lambda given: given or ())] = ()
    expect: Expected
    by: str = ""
    unknown: str = ""  # why the rule cannot tell, as the gate words it

    @model_validator(mode="after")
    def _is_whole(self) -> "GateCase":
        for key in ("by", "unknown"):
            if getattr(self, key) and self.expect == "allowed":
                raise MisplacedError((key,), "this key is only for a call that is refused or held")
        if sum(call.times for call in self.earlier) > MAX_EARLIER_CALLS:
            raise MisplacedError(("earlier",), f"has over {MAX_EARLIER_CALLS} calls")
        return self


class StandIn(Section):
    """For a body that shows its tools only while it runs."""

    tools: WrittenTools = {}
    stoppable: bool = True


class CaseFile(Section):
    config: Annotated[tuple[Path, ...], OneOrMore] = ()
    bodies: Annotated[dict[BodyName, Annotated[StandIn, OrEmpty]], OrEmpty] = {}
    state: WrittenState = {}
    cases: tuple[GateCase, ...]

    @model_validator(mode="before")
    @classmethod
    def _is_no_space_file(cls, given: Any) -> Any:
        if isinstance(given, dict) and "brain" in given and "cases" not in given:
            raise ConfigError("this is a space file. Name a file of cases, or a folder of those")
        return given

    @model_validator(mode="after")
    def _cases_differ(self) -> "CaseFile":
        if not self.cases:  # `min_length` would also object when the only case has a mistake
            raise MisplacedError(("cases",), "needs at least one case")
        first: dict[str, int] = {}
        for at, case in enumerate(self.cases):
            if first.setdefault(case.name, at) != at:
                raise MisplacedError(("cases", at, "name"), "an earlier case has this name too")
        return self
