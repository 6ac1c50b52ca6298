"""The Space's settings, as the space file and the Python API share them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.conditions.flaws import refuse_flaws, site_flaws
from plexa_ros.core.conditions.foregone import refuse_foregone
from plexa_ros.core.conditions.shapes import ANYTHING, Shape, record
from plexa_ros.core.errors import ConfigError, MisplacedError
from plexa_ros.core.names import checked_body_name
from plexa_ros.core.places.site import DEFAULT_FRAME, NO_SITE, Site
from plexa_ros.core.places.specs import FrameName, Places, Zones, site_of
from plexa_ros.core.plans.routines import Routine
from plexa_ros.core.section import Section as Section
from plexa_ros.core.section import parts_of

MAX_GOAL_CHARS = 4000
_Model = TypeVar("_Model", bound=BaseModel)
_PATTERN_PART = r"(?:[\w*?-]|\[!?[\w-]+\])+"
_TOOL_PATTERN = re.compile(rf"{_PATTERN_PART}(\.{_PATTERN_PART})?", re.ASCII)


def _checked_tool_pattern(pattern: str) -> str:
    pattern = pattern.strip()
    if len(re.findall(r"\w\.[\w*]", pattern)) > 1 and re.search(r"[\s,;|]", pattern):
        raise ConfigError(f"{pattern!r} is several patterns in one: give each an entry of its own")
    if not _TOOL_PATTERN.fullmatch(pattern) or ("." not in pattern and "*" not in pattern):
        raise ConfigError(f"{pattern!r} names no tool: write body.tool, body.* or *.tool")
    body, dot, _ = pattern.partition(".")
    if dot and not re.search(r"[*?\[]", body):
        checked_body_name(body)
    return pattern


def _checked_state_field(key: str) -> str:
    body, _, field = key.partition(".")
    if not field or "*" in key:
        raise ConfigError(f"{key!r} names no state field: write body.field")
    checked_body_name(body)
    return key


def _gate_condition(lets_pass: bool) -> AfterValidator:
    """`lets_pass` is the answer at which the rule leaves a call alone."""

    def check(condition: Condition) -> Condition:
        if condition.events:
            raise ConfigError(
                "a rule cannot use `events`, because an event is gone once a decision has dealt "
                "with it. Use `state` instead."
            )
        refuse_flaws(condition)
        refuse_foregone(condition, lets_pass)
        return condition

    return AfterValidator(check)


BodyName = Annotated[str, AfterValidator(checked_body_name)]
ToolPattern = Annotated[str, AfterValidator(_checked_tool_pattern)]
StateField = Annotated[str, AfterValidator(_checked_state_field)]
Positive = Annotated[float, Field(gt=0)]


class ToolRule(Section):
    tool: ToolPattern = "*"
    if_present: bool = False  # what it names is not always there, so its absence is no typo

    @property
    def condition(self) -> Condition | None:
        raise NotImplementedError

    def covers(self, tool_name: str) -> bool:
        return fnmatchcase(tool_name, self.tool)


class RateLimit(Section):
    calls: int = Field(ge=1, le=100_000)
    per_s: Positive


class SafetyRule(ToolRule):
    name: str = ""
    require: Annotated[Condition, _gate_condition(lets_pass=True)] | None = None
    during: bool = False
    rate_limit: RateLimit | None = None

    @property
    def condition(self) -> Condition | None:
        return self.require

    @property
    def label(self) -> str:
        return f"rule {self.name}" if self.name else f"rule for {self.tool}"

    @model_validator(mode="after")
    def _has_an_effect(self) -> "SafetyRule":
        if self.require is None and (self.during or self.rate_limit is None):
            raise ConfigError(
                "a safety rule needs `require` or `rate_limit`, and `during` needs `require`"
            )
        return self


class ApprovalRule(ToolRule):
    when: Annotated[Condition, _gate_condition(lets_pass=False)] | None = None
    timeout_s: Positive = 60

    @property
    def condition(self) -> Condition | None:
        return self.when


class Link(Section):
    from_body: BodyName = Field(alias="from")
    to_body: BodyName = Field(alias="to")
    events: tuple[str, ...] = ()  # empty: all


class Settings(Section):
    name: str = "space"
    goal: str = Field("", max_length=MAX_GOAL_CHARS)
    brain_interval_ms: Positive = 2000
    wake_gap_ms: float = Field(250, ge=0)
    max_decision_age_s: Positive = 8
    max_decision_age_at_rest_s: Positive = 120  # for a reply that finds nothing changed
    plans: bool = True  # whether the model is offered plans beside single calls
    tick_hz: float = Field(60, gt=0, le=1000)
    token_budget: int = Field(2000, ge=100)
    sanitize_injection: bool = True
    dry_run: bool = False
    state_max_age_s: Positive = 1
    field_max_age_s: dict[StateField, Positive] = {}
    call_timeout_s: Positive = 10  # for a call's answer, unless its tool says otherwise
    long_call_timeout_s: Positive = 120  # the same for a call that has answered "running"
    max_refused_repeats: int = Field(3, ge=1)
    max_task_steps: int = Field(30, ge=1)
    task_timeout_s: Positive = 300
    past_tasks: int = Field(3, ge=0, le=20)
    ask_user: bool = True
    answer_timeout_s: Positive = 120
    allowed_tools: tuple[ToolPattern, ...] = ("*",)
    safety: tuple[SafetyRule, ...] = ()
    approval: tuple[ApprovalRule, ...] = ()
    links: tuple[Link, ...] = ()
    global_frame: FrameName = DEFAULT_FRAME
    places: Places = {}
    zones: Zones = {}
    _routines: Mapping[str, Routine] = PrivateAttr(default_factory=dict)
    _site: Site = PrivateAttr(NO_SITE)
    _listed_bodies: frozenset[str] = PrivateAttr(frozenset())
    _state_shapes: Mapping[str, Mapping[str, Shape]] = PrivateAttr(default_factory=dict)

    @property
    def rules(self) -> tuple[ToolRule, ...]:
        return (*self.safety, *self.approval)

    @property
    def listed_bodies(self) -> frozenset[str]:
        """Those that start with the Space."""
        return self._listed_bodies

    @property
    def state_shapes(self) -> Mapping[str, Mapping[str, Shape]]:
        """By body and field, for the bodies that declare their state."""
        return self._state_shapes

    @property
    def site(self) -> Site:
        return self._site

    @property
    def named_routines(self) -> Mapping[str, Routine]:
        return self._routines

    @model_validator(mode="before")
    @classmethod
    def _keeps_a_chosen_age_limit(cls, given: Any) -> Any:
        """Whoever sets only `max_decision_age_s` means it for every reply."""
        if isinstance(given, dict) and "max_decision_age_s" in given:
            return {"max_decision_age_at_rest_s": given["max_decision_age_s"]} | given
        return given

    def _whole_site(self) -> Site:
        return site_of(self.global_frame, self.places, self.zones)

    @model_validator(mode="after")
    def _conditions_fit_the_site(self) -> "Settings":
        self._site = site = self._whole_site()
        shapes = {body: record(fields) for body, fields in self.state_shapes.items()}
        for location, condition in parts_of(self, Condition):
            for flaw in site_flaws(condition, lambda body: shapes.get(body, ANYTHING), site):
                raise MisplacedError(location, flaw.text)
        return self

    def listing(self, bodies: Iterable[str]) -> "Settings":
        """A copy with these as its listed bodies."""
        copy = self.model_copy()
        copy._listed_bodies = frozenset(bodies)
        return copy

    def allows(self, tool_name: str) -> bool:
        return any(fnmatchcase(tool_name, pattern) for pattern in self.allowed_tools)

    def changed(self, **values: Any) -> "Settings":
        """A checked copy."""
        kept = {name: getattr(self, name) for name in Settings.model_fields}
        copy = checked(Settings, kept | values)
        copy._listed_bodies, copy._state_shapes = self.listed_bodies, self.state_shapes
        copy._routines = self.named_routines
        copy._site = replace(copy.site, state_frames=self.site.state_frames, tools=self.site.tools)
        return copy


def checked(kind: type[_Model], values: Any) -> _Model:
    """Validates a caller's arguments. The error quotes no value, as one may be a secret."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        further_in = getattr(first.get("ctx", {}).get("error"), "location", ())
        key = ".".join(map(str, (*first["loc"], *further_in)))
        raise ConfigError(f"{key}: {cause}" if key else cause) from None
