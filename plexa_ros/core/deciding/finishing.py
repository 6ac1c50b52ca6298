"""A `finish` that was written before its plan ran, and so cannot report what the plan found."""

from collections.abc import Mapping

from plexa_ros.core.deciding.stillness import Stillness
from plexa_ros.core.intents import Decision, Intent, Result, Ruling
from plexa_ros.core.plans.runner import ReadyPlan
from plexa_ros.core.plans.steps import Plan, calls_in
from plexa_ros.core.situation import Reading
from plexa_ros.core.tools.model import OWN_BODY, ToolModel
from plexa_ros.core.world import World


class AdvanceFinish:
    def __init__(self, ready: ReadyPlan, world: World, now: float) -> None:
        self.source = ready.intent.source
        self.decision = Decision("finish", rationale=ready.plan.answer)
        self._plan_id = ready.intent.id
        self._world = world
        self._proposed: dict[str, Intent] = {}  # the open steps, as they were at first
        self._has_news = False
        self._foreseen = _foreseen_fields(ready.plan, world)
        # Memory judges its own answers, and a bare `finish` only repeats the plan's reason.
        may_be_a_guess = self.source == "brain" and ready.plan.answer != ready.intent.rationale
        self._rest = Stillness(self._unforeseen(now), now) if may_be_a_guess else None

    def is_due_after(self, outcome: Ruling | Result) -> bool:
        """Hears every outcome. True for the plan's success, unless a step had news."""
        intent = outcome.intent
        if intent.is_inside(self._plan_id):
            proposed = self._proposed.setdefault(intent.id, intent)
            if isinstance(outcome, Result):
                del self._proposed[intent.id]
                is_finding = bool(outcome.message) or outcome.value not in (None, "", [], {})
                self._has_news |= is_finding or proposed != intent
        has_succeeded = isinstance(outcome, Result) and outcome.status == "succeeded"
        return has_succeeded and intent.id == self._plan_id and not self._has_news

    def stands(self, now: float) -> bool:
        """False if the state holds something that the answer's author could not know."""
        return not (self._rest and self._rest.change(self._unforeseen(now)))

    def _unforeseen(self, now: float) -> Mapping[str, Reading]:
        return {
            body: Reading({f: v for f, v in each.values.items() if (body, f) not in self._foreseen})
            for body, each in self._world.state(now).items()
        }


def _foreseen_fields(plan: Plan, world: World) -> set[tuple[object, ...]]:
    """Those whose new values the plan's tools declare, each as its body and its name."""
    told, untold = set[tuple[object, ...]](), set[tuple[object, ...]]()
    for step in calls_in(plan.steps):
        body = world.bodies.get(step.target_body)
        tool = body.tools.get(step.tool) if body else None
        model = (tool and tool.model) or ToolModel()
        known = [change.target for change in model.changes if not change.is_unknown]
        for path in model.targets:
            owner = step.target_body if path.start[0] == OWN_BODY else path.start[0]
            (told if any(path is each for each in known) else untold).add((owner, path.start[1]))
    return told - untold
