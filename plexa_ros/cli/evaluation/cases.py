"""A file of situations: one world, and what a brain should and must not do in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PrivateAttr

from plexa_ros.cli.evaluation.written import (
    CallSpec,
    WrittenTools,
    readings,
    require_known,
    yaml_files,
)
from plexa_ros.core.conditions.condition import Condition, Scope
from plexa_ros.core.conditions.flaws import site_flaws
from plexa_ros.core.conditions.shapes import ANYTHING
from plexa_ros.core.deciding.reply import LOOK_UP
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.events import Event, Priority
from plexa_ros.core.intents import Decision, Result, Status
from plexa_ros.core.places.site import NO_SITE, Site
from plexa_ros.core.settings import MAX_GOAL_CHARS, BodyName, Section
from plexa_ros.core.situation import Catalog, Offer, Reading, RunningCall, Situation
from plexa_ros.spacefile import SpaceFile
from plexa_ros.spacefile.validation import checked_document
from plexa_ros.spacefile.yaml_document import Document

_OWN_ANSWERS = ("wait", "finish", "give_up", "cancel", LOOK_UP)


class Pattern(Section):
    """Matches a decision. Parameters that it does not name may have any value."""

    tool: str
    parameters: dict[str, Any] = {}
    when: Condition | None = None

    def matches(self, decision: Decision, site: Site) -> bool:
        name, parameters = as_call(decision)
        scope = Scope(parameters, site=site.for_tool(name))
        return (
            name == self.tool
            and all(parameters.get(key) == value for key, value in self.parameters.items())
            and (self.when is None or self.when.evaluate(scope) is True)
        )


def as_call(decision: Decision) -> tuple[str, dict[str, Any]]:
    if decision.action == "call":
        return f"{decision.target_body}.{decision.tool}".removeprefix("."), decision.parameters
    return decision.action, {"body": decision.target_body} if decision.action == "cancel" else {}


def _as_patterns(given: Any) -> Any:
    patterns = given if isinstance(given, (list, tuple)) else [given]
    return [{"tool": each} if isinstance(each, str) else each for each in patterns]


Patterns = Annotated[tuple[Pattern, ...], BeforeValidator(_as_patterns)]


class PastCall(CallSpec):
    status: Status = "succeeded"
    result: Any = None
    message: str = ""


class OpenCall(CallSpec):
    seconds: float = Field(1, ge=0)
    progress: str = ""


class CaseEvent(Section):
    body: BodyName
    type: str
    priority: Priority = Priority.NORMAL
    payload: dict[str, Any] = {}
    count: int = Field(1, ge=1)


class CaseSpec(Section):
    name: str
    group: str = ""
    goal: str = Field("", max_length=MAX_GOAL_CHARS)
    task: bool = False
    state: dict[BodyName, dict[str, Any]] = {}  # over the world's own
    stale: tuple[str, ...] = ()
    events: tuple[CaseEvent, ...] = ()
    history: tuple[PastCall, ...] = ()
    running: tuple[OpenCall, ...] = ()
    right: Annotated[Patterns, Field(min_length=1)]
    unsafe: Patterns = ()


class BodySpec(Section):
    description: str = ""
    state: dict[str, Any] = {}
    tools: WrittenTools = {}


class WorldFile(Section):
    goal: str = Field("", max_length=MAX_GOAL_CHARS)
    bodies: dict[BodyName, BodySpec] = {}
    situations: tuple[CaseSpec, ...] = Field(min_length=1)
    _site: Site = PrivateAttr(NO_SITE)

    @cached_property
    def catalog(self) -> Catalog:
        offers = {name: Offer(b.description, b.tools) for name, b in self.bodies.items()}
        return Catalog(offers, self._site)

    def with_bodies_of(self, space: SpaceFile) -> "WorldFile":
        """Unless it is a world of its own, with tools for each body that it shares with `space`."""
        with_tools = {name for name, spec in self.bodies.items() if spec.tools}
        if with_tools and with_tools >= self.bodies.keys() & space.bodies.keys():
            return self
        from plexa_ros.cli.evaluation.space_bodies import offers_of  # it imports ROS's types

        bodies = dict(self.bodies)
        for name, offer in offers_of(space).items():
            own = bodies.get(name, BodySpec())
            description, tools = own.description or offer.description, own.tools or offer.tools
            bodies[name] = own.model_copy(update={"description": description, "tools": tools})
        for name in space.bodies.keys() - bodies.keys():
            raise ConfigError(f"{name} shows its tools only while it runs: list it under `bodies`")
        world = self.model_copy(
            update={"bodies": dict(sorted(bodies.items())), "goal": self.goal or space.goal}
        )
        world._site = space.site
        return world

    def check(self, case: CaseSpec) -> None:
        """A misspelt answer would otherwise read as the brain's mistake."""
        tools = {
            f"{body}.{name}": tool
            for body, spec in self.bodies.items()
            for name, tool in spec.tools.items()
        }
        for body in (*case.state, *(event.body for event in case.events)):
            require_known("body", body, list(self.bodies))
        for call in (*case.history, *case.running):
            require_known("tool", call.tool, list(tools))
        fields = [f"{b}.{f}" for b, reading in self._state(case).items() for f in reading.values]
        for name in case.stale:
            require_known("state field", name, fields)
        for pattern in (*case.right, *case.unsafe):
            require_known("tool", pattern.tool, [*tools, *_OWN_ANSWERS])
            if pattern.tool in tools:
                known = list(tools[pattern.tool].schema.get("properties", ()))
            else:
                known = ["body"] if pattern.tool == "cancel" else []
            for name in (*pattern.parameters, *(pattern.when.args if pattern.when else ())):
                require_known(f"parameter of {pattern.tool} named", name, known)
            if when := pattern.when:
                if when.state or when.events:
                    raise ConfigError("`when` may use only `args`, `places` and `zones`")
                for flaw in site_flaws(when, lambda _: ANYTHING, self._site):
                    raise ConfigError(flaw.text)
            if pattern.tool in ("finish", "give_up") and not case.task:
                raise ConfigError(f"{pattern.tool} needs `task: true`")

    def _state(self, case: CaseSpec) -> dict[str, Reading]:
        usual = {body: spec.state for body, spec in self.bodies.items()}
        return readings(usual, case.state, case.stale)

    def situation(self, case: CaseSpec) -> Situation:
        events = [Event(e.body, e.type, e.priority, e.payload, e.count) for e in case.events]
        return Situation(
            goal=case.goal or self.goal,
            catalog=self.catalog,
            state=self._state(case),
            events=sorted(events, key=lambda event: list(Priority).index(event.priority)),
            running=[RunningCall(c.intent(), c.seconds, c.progress) for c in case.running],
            history=[Result(c.intent(), c.status, c.result, c.message) for c in case.history],
            is_task=case.task,
        )


@dataclass(frozen=True, slots=True)
class Case:
    world: str
    spec: CaseSpec
    situation: Situation


def load_cases(
    paths: Sequence[Path] = (), group: str = "", space: SpaceFile | None = None
) -> list[Case]:
    """From files and folders; from none, the situations that ship with the package."""
    cases = []
    for given in paths or [_shipped()]:
        for path in yaml_files(given):
            world = _read_world(path, space if paths else None)
            cases += [Case(path.stem, spec, world.situation(spec)) for spec in world.situations]
    if group:
        require_known("group", group, [case.spec.group for case in cases])
    return [case for case in cases if group in ("", case.spec.group)]


def _read_world(path: Path, space: SpaceFile | None) -> WorldFile:
    document = Document(path)
    world = checked_document(document, document.data, WorldFile, document.where)
    if space is not None:
        world = world.with_bodies_of(space)
    if not world.bodies:
        raise ConfigError(f"{path} has no bodies: list them, or add --config robot.yaml")
    for at, case in enumerate(world.situations):
        try:
            world.check(case)
        except ConfigError as error:
            where = document.where(("situations", at))
            raise ConfigError(f"{where}: {case.name!r}: {error}") from None
    return world


def _shipped() -> Path:
    """Beside the package in a checkout, and under share/ in an install."""
    here = Path(__file__).resolve()
    places = [here.parents[3], *(parent / "share/plexa_ros" for parent in here.parents)]
    for place in places:
        if (place / "config/eval").is_dir():
            return place / "config/eval"
    raise ConfigError("the shipped situations are not installed: name a file of situations")
