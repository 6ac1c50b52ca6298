"""The bodies that the Space knows: their tools, whether they answer, and their state."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.errors import DataError
from plexa_ros.core.plans.routine_book import RoutineBook
from plexa_ros.core.plans.routines import ROUTINE
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import Catalog, Offer, Reading
from plexa_ros.core.state import StateSample, StateTracker
from plexa_ros.core.tools.tool import Tool, parse_tools


class Senses(Protocol):
    """What the reactor pulls when it needs it, because pushing it costs a core at 100 bodies."""

    def newest_state(self, body: str) -> StateSample | None:
        """None if nothing came since the last call."""

    def doubt(self, body: str) -> str:
        """Why no call may be sent now, such as that it might reach another node, or ""."""


@dataclass(frozen=True, eq=False)
class KnownBody:
    """Replaced at every restart, loss or change: what was decided on the old one is void."""

    instance_id: str = ""
    description: str = ""
    tools_json: str = "{}"
    stoppable: bool = False
    problem: str = ""  # why it is unavailable
    tools: Mapping[str, Tool] = field(default_factory=dict)
    unavailable_tools: Mapping[str, str] = field(default_factory=dict)

    def with_problem(self, problem: str) -> "KnownBody":
        return replace(self, problem=problem)

    def with_tools_read(self) -> "KnownBody":
        try:
            tools, unavailable = parse_tools(self.tools_json)
        except DataError as error:
            return self.with_problem(str(error))
        return replace(self, tools=tools, unavailable_tools=unavailable)


def routines_as_a_body(book: RoutineBook) -> dict[str, KnownBody]:
    """So the gate and every caller treat a routine as they treat any other tool."""
    body = KnownBody("", "Stored plans.", book.tools_json, stoppable=True, tools=book.tools)
    return {ROUTINE: body} if book.routines else {}


class World:
    def __init__(self, settings: Settings, senses: Senses, effects: EffectQueue) -> None:
        self._senses = senses
        self._effects = effects
        self._trackers: dict[str, StateTracker] = {}
        self._offers: dict[str, Offer] = {}
        self._catalog: Catalog | None = None
        self.bodies: Mapping[str, KnownBody] = {}  # copied on change, so a reference is a snapshot
        self.unavailable: tuple[str, ...] = ()
        self.reload(settings)

    def reload(self, settings: Settings) -> None:
        self.settings = settings  # the other parts read them here, so all see the same ones
        self.routine_book = RoutineBook(settings.named_routines)
        self._routines = routines_as_a_body(self.routine_book)
        self.targets: Mapping[str, KnownBody] = self._routines  # all that a call may name
        self._catalog = None
        for name, body in self.bodies.items():
            self.put(name, body)

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None:
            routines = {name: self._offer(name, body) for name, body in self._routines.items()}
            offers = dict(sorted((self._offers | routines).items()))
            self._catalog = Catalog(offers, self.settings.site)
        return self._catalog

    def put(self, name: str, body: KnownBody | None) -> None:
        before = self.bodies.get(name)
        bodies = {other: known for other, known in self.bodies.items() if other != name}
        self._offers.pop(name, None)
        if body is None:
            self._trackers.pop(name, None)
        else:
            if name in self._routines:
                body = body.with_problem("the routines take this name, so rename the body")
            bodies[name] = body
            if before is None or before.instance_id != body.instance_id:
                self._trackers[name] = self._new_tracker(name)
            if not body.problem:
                self._offers[name] = self._offer(name, body)
        self.bodies, self.targets, self._catalog = bodies, bodies | self._routines, None
        self.unavailable = tuple(sorted(bodies.keys() - self._offers.keys()))

    def announce(self, name: str, before: KnownBody | None, now: float) -> None:
        """Tells the operator of a body that was just found."""
        body, effects = self.bodies[name], self._effects
        if body.problem:
            effects.fault("bad_tools", name, f"{name} is unavailable: {body.problem}", now)
            return
        if before is None:
            news = "joined"
        elif before.instance_id != body.instance_id:
            news = "restarted"
        else:
            news = "is back" if before.problem else "changed"
        effects.counts["bodies"][news.removeprefix("is ")] += 1
        tools = ", ".join(body.tools) or "no tools"
        effects.inform("body_available", f"{name} {news}, with {tools}")
        for tool, why in body.unavailable_tools.items():
            text = f"{name}.{tool} is unavailable: {why}"
            effects.fault("bad_tools", f"{name}.{tool}", text, now)

    def state(self, now: float) -> "LiveState":
        return LiveState(self, now)

    def last_known(self, now: float) -> dict[str, Reading]:
        return {name: tracker.reading(now) for name, tracker in self._trackers.items()}

    def refresh(self, name: str, now: float) -> None:
        if sample := self._senses.newest_state(name):
            try:
                self._trackers[name].update(sample)
            except DataError as error:
                self._effects.fault("bad_state", name, f"{name}: state ignored: {error}", now)

    def reading(self, name: str, now: float) -> Reading:
        tracker = self._trackers[name]
        self.refresh(name, now)
        return tracker.reading(now)

    def is_behind(self, name: str, call_id: str, since: float, ended_at: float, now: float) -> bool:
        if name not in self._trackers:
            return False
        self.refresh(name, now)
        return self._trackers[name].is_behind(call_id, since, ended_at)

    def _offer(self, name: str, body: KnownBody) -> Offer:
        allows, tools = self.settings.allows, body.tools.items()
        return Offer(body.description, {key: t for key, t in tools if allows(f"{name}.{key}")})

    def _new_tracker(self, name: str) -> StateTracker:
        limits = {
            key.removeprefix(f"{name}."): seconds
            for key, seconds in self.settings.field_max_age_s.items()
            if key.startswith(f"{name}.")
        }
        return StateTracker(self.settings.state_max_age_s, limits)


class LiveState(Mapping[str, Reading]):
    """Every body's state at one instant, each fetched when it is first looked up."""

    def __init__(self, world: World, now: float) -> None:
        self._world = world
        self._now = now
        self._readings: dict[str, Reading] = {}

    @property
    def fetched(self) -> dict[str, Reading]:
        return dict(self._readings)

    def __getitem__(self, name: str) -> Reading:
        reading = self._readings.get(name)
        if reading is None:
            reading = self._readings[name] = self._world.reading(name, self._now)
        return reading

    def __contains__(self, name: object) -> bool:
        return name in self._world.bodies

    def __iter__(self) -> Iterator[str]:
        return iter(self._world.bodies)

    def __len__(self) -> int:
        return len(self._world.bodies)
