"""A `finish` that was written before its plan ran, and so cannot report what the plan found."""

import ast
from collections.abc import Collection, Mapping
from typing import Any

from plexa_ros.core.deciding.stillness import Stillness
from plexa_ros.core.intents import Decision, Intent, Result, Ruling
from plexa_ros.core.plans.runner import ReadyPlan
from plexa_ros.core.plans.steps import Plan, calls_in
from plexa_ros.core.situation import Reading
from plexa_ros.core.tools.model import OWN_BODY, ToolModel
from plexa_ros.core.world import World

_ANY_KEY = object()  # one that is computed for each call
_Keys = tuple[object, ...]


class AdvanceFinish:
    """Make it when the plan is proposed, since a yes may come much later."""

    def __init__(self, ready: ReadyPlan, world: World, now: float) -> None:
        self.source = ready.intent.source
        self.decision = Decision("finish", rationale=ready.plan.answer)
        self._plan_id = ready.intent.id
        self._world = world
        self._proposed: dict[str, Intent] = {}  # the open steps, as they were at first
        self._has_news = False
        self._foreseen = _foreseen_paths(ready.plan, world)
        # Memory judges its own answers, and a bare `finish` only repeats the plan's reason.
        may_be_a_guess = self.source == "brain" and ready.plan.answer != ready.intent.rationale
        self._rest = Stillness(self._unforeseen(now), now) if may_be_a_guess else None

    def is_due_after(self, outcome: Ruling | Result) -> bool:
        """Hears every outcome. True for the plan's success, unless there was news."""
        intent = outcome.intent
        if intent.is_inside(self._plan_id):
            proposed = self._proposed.setdefault(intent.id, intent)
            if isinstance(outcome, Result):
                del self._proposed[intent.id]
                is_finding = bool(outcome.message) or outcome.value not in (None, "", [], {})
                self._has_news |= is_finding or proposed != intent
        elif self._rest and intent.is_automatic and intent.id != self._plan_id:
            self._has_news = True  # an urgent event has woken the brain since
        has_succeeded = isinstance(outcome, Result) and outcome.status == "succeeded"
        return has_succeeded and intent.id == self._plan_id and not self._has_news

    def stands(self, now: float) -> bool:
        """False if the state holds something that the answer's author could not know."""
        return not (self._rest and self._rest.change(self._unforeseen(now)))

    def _unforeseen(self, now: float) -> Mapping[str, Reading]:
        state = {body: dict(each.values) for body, each in self._world.state(now).items()}
        return {body: Reading(values) for body, values in _without(self._foreseen, state).items()}


def _without(paths: Collection[_Keys], value: Any) -> Any:
    if not (paths and isinstance(value, dict | list)):
        return value
    rest = {}
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        below = [path[1:] for path in paths if path[0] in (key, _ANY_KEY)]
        if () not in below:
            rest[key] = _without(below, inner)
    return rest


def _foreseen_paths(plan: Plan, world: World) -> list[_Keys]:
    """Those whose new values the plan's tools declare, each from its body on."""
    told, untold = set[_Keys](), set[_Keys]()
    for step in calls_in(plan.steps):
        body = world.bodies.get(step.target_body)
        tool = body.tools.get(step.tool) if body else None
        model = (tool and tool.model) or ToolModel()
        known = [change.target for change in model.changes if not change.is_unknown]
        for path in model.targets:
            owner = step.target_body if path.start[0] == OWN_BODY else path.start[0]
            later = (key.value if isinstance(key, ast.Constant) else _ANY_KEY for key in path.keys)
            keys = (owner, *path.start[1:], *later)
            (told if any(path is each for each in known) else untold).add(keys)
    return [path for path in told if not any(_overlap(path, other) for other in untold)]


def _overlap(one: _Keys, other: _Keys) -> bool:
    return all(a == b or _ANY_KEY in (a, b) for a, b in zip(one, other, strict=False))
