"""What a brain is asked, and what it answers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from plexa_ros.core.errors import Rejection
from plexa_ros.core.events import Event
from plexa_ros.core.intents import Decision, Intent, Result, Ruling
from plexa_ros.core.jsontext import dump
from plexa_ros.core.places.site import NO_SITE, Site

if TYPE_CHECKING:
    from plexa_ros.core.tools.tool import Tool


@dataclass(frozen=True, slots=True)
class Reading:
    """One body's state. `stale` names the top-level fields that are too old to trust."""

    values: Mapping[str, Any] = field(default_factory=dict)
    stale: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Offer:
    """The tools of one body that the brain may call."""

    description: str
    tools: "Mapping[str, Tool]"


@dataclass(frozen=True, eq=False)
class Catalog:
    """Every available body, by name. It stays the same object until something in it changes."""

    bodies: Mapping[str, Offer] = field(default_factory=dict)
    site: Site = NO_SITE

    @cached_property
    def digest(self) -> str:
        tools = [
            (body, name, tool.description, tool.schema)
            for body, offer in sorted(self.bodies.items())
            for name, tool in sorted(offer.tools.items())
        ]
        places = sorted(self.site.places.items())
        return sha256(dump([*tools, *places]).encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class RunningCall:
    intent: Intent
    seconds: float
    progress: str = ""
    is_halted: bool = False  # a plan or a routine that will not do the rest of its steps

    def does(self, name: str, parameters: Mapping[str, Any]) -> bool:
        return self.intent.does(name, parameters)


@dataclass(frozen=True, slots=True)
class Picture:
    """A camera's frame, as a model gets it."""

    camera: str  # body.camera
    jpeg: bytes
    width: int
    height: int
    note: str = ""  # from the body, on how to read it, as for a depth image
    call_id: str = field(default="", compare=False)  # of the look that took it


@dataclass(frozen=True, slots=True)
class PastTask:
    goal: str
    succeeded: bool
    answer: str


@dataclass(frozen=True, slots=True)
class Conversation:
    """What the user and the brain share beyond one task. What is switched off is empty."""

    past_tasks: Sequence[PastTask] = ()  # oldest first
    notes: Sequence[str] = ()
    may_ask: bool = False
    may_note: bool = False


@dataclass(frozen=True, slots=True)
class Remainder:
    """What is left of a task's limits."""

    steps: int
    seconds: float


@dataclass(frozen=True, slots=True)
class Situation:
    """The world at one instant.

    Inside the reactor `state` fetches a body's reading when it is first looked up, so ask only
    for the bodies that you need. In a `Question` it is a plain dict.
    """

    goal: str = ""
    catalog: Catalog = field(default_factory=Catalog)
    state: Mapping[str, Reading] = field(default_factory=dict)
    events: Sequence[Event] = ()  # pending, one for each kind; by priority, then oldest first
    running: Sequence[RunningCall] = ()
    history: Sequence[Result | Ruling] = ()  # recent results and rejections, oldest first
    unavailable: Sequence[str] = ()
    is_task: bool = False  # the goal is meant to end, by "finish" or "give_up"
    remainder: Remainder | None = None
    conversation: Conversation = Conversation()
    pictures: Sequence[Picture] = ()
    missing_pictures: Mapping[str, str] = field(default_factory=dict)  # why, for each camera


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str  # rules and tools: the same bytes until the catalog changes
    user: str  # all that changes
    reply_schema: dict[str, Any]
    tokens: int  # estimated
    events: Sequence[Event] = ()  # those that it shows
    events_dropped: Sequence[Event] = ()  # given up for the budget; never CRITICAL
    warning: str = ""  # for the operator, such as tools that exceed the budget
    examples: Sequence[tuple[str, str]] = ()  # (user, assistant) turns between system and user
    pictures: Sequence[Picture] = ()  # they go with `user`, which names them in this order
    stable_schema: dict[str, Any] | None = None  # allows every reply, until the catalog changes
    settled_chars: int = 0  # the start of `user` that the next prompt will repeat


@dataclass(frozen=True, slots=True)
class Question:
    situation: Situation
    prompt: Prompt
    max_age_s: float = math.inf  # a later reply is void


@dataclass(frozen=True, slots=True)
class Answer:
    """A brain's reply as read: a decision, or why it is none."""

    decision: Decision | Rejection
    text: str = ""
    prompt_tokens: int = 0  # as the server counted them; 0 if it did not
    from_fallback: bool = False
