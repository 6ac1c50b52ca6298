"""A robot in a house, the real reactor, and a script that stands in for the brain."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.effects import AskBrain, Dispatch, Ruled, TaskEnded
from plexa_ros.core.intents import Decision
from plexa_ros.core.plans.steps import CallStep, Plan, Step, Together, from_data
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import Answer
from plexa_ros.core.state import StateSample
from plexa_ros.core.world import KnownBody

OBJECTS = ("apple", "banana", "cup", "book", "keys", "towel", "water_bottle", "sponge")
SURFACES = ("desk", "counter", "table", "shelf", "sofa", "bed", "sink", "side_table")
CONTAINERS = ("fridge", "cupboard", "drawer")
ROOMS = ("kitchen", "hall", "office", "bedroom")
PLACES = (*SURFACES, *CONTAINERS, "bin")


def _choice(values: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(values), "required": True}


_PARAMETERS = {
    "robot.go_to": {"place": _choice(PLACES)},
    "robot.approach": {"object": _choice(OBJECTS)},
    "robot.pick": {"object": _choice(OBJECTS)},
    "robot.put_down": {},
    "robot.wipe": {},
    "robot.open": {"door": _choice(CONTAINERS)},
    "robot.close": {"door": _choice(CONTAINERS)},
    "robot.turn": {"degrees": {"type": "number", "required": True}},
    "robot.detect": {},
    "house.light": {"room": _choice(ROOMS), "power": _choice(("on", "off"))},
    "house.blinds": {"room": _choice(ROOMS)},
}
_DECLARED = {
    "robot.go_to": {"changes": {"state.self.at": "args.place"}},
    "robot.approach": {"changes": {"state.self.at": "unknown"}},
    "robot.pick": {
        "needs": ["state.self.holding == ''"],
        "changes": {"state.self.holding": "args.object"},
    },
    "robot.put_down": {
        "needs": ["state.self.holding != ''"],
        "changes": {"state.self.holding": "''"},
    },
}


def step(name: str, /, **parameters: object) -> CallStep:
    body, _, tool = name.rpartition(".")
    return CallStep(body or "robot", tool, parameters)


def plan(*steps: Step, answer: str | None = None) -> Decision:
    """With an answer, the plan finishes the task."""
    return Decision("plan", plan=Plan(steps, answer is not None, answer or ""))


def _next_of(replies: list[Decision]) -> Decision:
    """If the teacher is asked again after a plan that finishes, it repeats that plan's answer."""
    reply = replies.pop(0) if replies else Decision("give_up")
    if reply.plan and reply.plan.finishes and not replies:
        replies.append(finish(reply.plan.answer))
    return reply


def finish(answer: str) -> Decision:
    return Decision("finish", rationale=answer)


@dataclass
class Chore:
    goal: str
    replies: Sequence[Decision]  # the teacher's, in order
    state: dict[str, Any] = field(default_factory=dict)  # of the robot, set before it starts
    results: dict[str, Any] = field(default_factory=dict)  # what each tool returns
    failing: str = ""  # a tool

    @property
    def plans(self) -> list[tuple[Step, ...]]:
        return [
            each.plan.steps if each.plan else (step(each.tool, **each.parameters),)
            for each in self.replies
            if each.plan or each.target_body
        ]


@dataclass
class Done:
    chore: Chore
    questions: int = 0
    reused: tuple[Step, ...] = ()
    reused_id: str = ""
    memory_answer: str | None = None
    ending: TaskEnded | None = None

    @property
    def is_wrong(self) -> bool:
        """Whether memory did or said anything that the teacher would not have."""
        first, last = self.chore.replies[0], self.chore.replies[-1]
        plans = self.chore.plans[:1] if first.plan or first.target_body else []
        answer = last.plan.answer if last.plan else last.rationale
        ends_there = len(self.chore.plans) == 1 and self.memory_answer == answer
        return (bool(self.reused) and [self.reused] != plans) or not (
            self.memory_answer is None or ends_there
        )


class Household:
    """With `drifts`, the state also has a clock and a battery that runs down.

    With `skips`, the teacher leaves out a first drive to where the robot already is.
    """

    def __init__(
        self,
        memory: Any,
        *,
        declares: bool = False,
        drifts: bool = False,
        skips: bool = False,
        **settings: Any,
    ) -> None:
        self.reactor = Reactor(Settings(**settings), self, id_prefix="id", now=0, memory=memory)
        self.now = 0.0
        self.state: dict[str, Any] = {"at": "bin", "holding": ""}
        self._drifts, self._skips = drifts, skips
        self._is_at = dict(zip(OBJECTS, SURFACES, strict=True))
        self.tools: dict[str, dict[str, Any]] = {"robot": {}, "house": {}}
        for name, parameters in _PARAMETERS.items():
            body, tool = name.split(".")
            declared = _DECLARED.get(name, {"changes": {}}) if declares else {}
            self.tools[body][tool] = {"parameters": parameters, **declared}
        self.announce()

    def announce(self) -> None:
        for body, tools in self.tools.items():
            self.reactor.body_found(body, KnownBody("1", "", json.dumps(tools), True), self.now)

    def newest_state(self, body: str) -> StateSample:
        drifting = {"clock": self.now, "battery": 100 - self.now / 50} if self._drifts else {}
        state = self.state | drifting if body == "robot" else {}
        return StateSample(json.dumps(state), "", self.now)

    def doubt(self, body: str) -> str:
        return ""

    def do(self, chore: Chore) -> Done:
        self.state |= chore.state
        first, *rest = chore.replies
        steps = first.plan.steps if first.plan else ()
        if self._skips and steps[1:] and steps[0] == step("go_to", place=self.state["at"]):
            shorter = replace(first, plan=replace(first.plan, steps=steps[1:]))
            chore = replace(chore, replies=[shorter, *rest])
        reactor, done, replies = self.reactor, Done(chore), list(chore.replies)
        reactor.start_task("task", chore.goal, (0, 0), "", self.now, Manner(can_answer=True))
        while done.ending is None:
            if not reactor.has_effects:
                self.now = max(self.now, reactor.due)
                reactor.step(self.now)
            for effect in reactor.take_effects(self.now):
                self._perform(effect, done, replies)
        return done

    def _perform(self, effect: Any, done: Done, replies: list[Decision]) -> None:
        if isinstance(effect, AskBrain):
            done.questions += 1
            reply = _next_of(replies)
            self.reactor.brain_answered(effect.question_id, Answer(reply), self.now)
        elif isinstance(effect, Dispatch):
            self._call(effect.intent, done.chore)
        elif isinstance(effect, TaskEnded):
            done.ending = effect
        elif isinstance(effect, Ruled):
            intent, verdict = effect.ruling.intent, effect.ruling.verdict
            if intent.source == "memory" and verdict == "finished":
                done.memory_answer = intent.rationale
            elif intent.source == "memory" and intent.is_plan:
                done.reused, done.reused_id = from_data(intent.parameters["steps"]), intent.id
                _next_of(replies)
            elif intent.tool == "ask" and verdict == "dispatched":
                self.reactor.user_answered(intent.id, "The first one.", self.now)

    def _call(self, intent: Any, chore: Chore) -> None:
        self.now += 1
        state, tool, arguments = self.state, intent.tool, intent.parameters
        status = "failed" if tool == chore.failing else "succeeded"
        if status == "failed":
            pass
        elif tool == "go_to":
            state["at"] = arguments["place"]
        elif tool == "approach":
            state["at"] = self._is_at[arguments["object"]]
        elif tool == "pick":
            state["holding"] = arguments["object"]
        elif tool == "put_down":
            # Someone takes out what is thrown or put away.
            if state["at"] in SURFACES:
                self._is_at[state["holding"]] = state["at"]
            state["holding"] = ""
        result = json.dumps(chore.results[tool]) if tool in chore.results else ""
        self.reactor.call_reported(intent.id, "", status, result, "", self.now)


def fetch(thing: str) -> tuple[Step, ...]:
    return step("approach", object=thing), step("pick", object=thing)


def deliver(place: str) -> tuple[Step, ...]:
    if place in CONTAINERS:
        inside = step("open", door=place), step("put_down"), step("close", door=place)
        return step("go_to", place=place), *inside
    return step("go_to", place=place), step("put_down")


def together(*steps: Step) -> Together:
    return Together(tuple((each,) for each in steps))
