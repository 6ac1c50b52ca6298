"""The standing goal, and the task that takes its place for a while."""

import math

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.conditions.point_flaws import missing_names
from plexa_ros.core.deciding.decider import Decider
from plexa_ros.core.deciding.settling import Settling
from plexa_ros.core.deciding.task import Ending, Task, starts_next_step
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.effects import TaskEnded, TaskStep
from plexa_ros.core.errors import DataError, Rejection
from plexa_ros.core.gate.calls import SentCalls
from plexa_ros.core.gate.dispatcher import Dispatcher
from plexa_ros.core.intents import Result, Ruling
from plexa_ros.core.settings import MAX_GOAL_CHARS, Settings
from plexa_ros.core.world import World


class Goals:
    def __init__(
        self,
        standing_goal: str,
        world: World,
        calls: SentCalls,
        dispatcher: Dispatcher,
        decider: Decider,
        settling: Settling,
        effects: EffectQueue,
    ) -> None:
        self._world = world
        self._calls = calls
        self._dispatcher = dispatcher
        self._decider = decider
        self._settling = settling
        self._effects = effects
        self._standing_goal = dispatcher.goal = standing_goal

    def set_standing_goal(self, goal: str) -> None:
        _check_length(goal)
        self._standing_goal = goal
        if self._decider.task is None and goal != self._dispatcher.goal:
            self._change_to(goal)

    def new_task(
        self,
        task_id: str,
        goal: str,
        limits: tuple[int, float],
        success_when: str,
        settings: Settings,
        now: float,
    ) -> Task:
        """Raises if it cannot start, and changes nothing."""
        _check_length(goal)
        max_steps, timeout_s = limits
        if not goal.strip() or not 0 <= timeout_s < math.inf:
            raise DataError("a task needs a goal, and a timeout_s of 0 or more")
        if self._dispatcher.stopped:
            raise DataError(f"the Space is stopped: {self._dispatcher.stopped}")
        condition = Condition(success_when) if success_when.strip() else None
        if condition and (condition.args or condition.events):
            raise DataError("success_when may use only `state`, `goal`, `places` and `zones`")
        for _, lack in missing_names(condition, settings.site) if condition else ():
            raise DataError(f"success_when cannot work: {lack}")
        return Task(
            task_id,
            goal,
            max_steps or settings.max_task_steps,
            settings.max_refused_repeats,
            timeout_s or settings.task_timeout_s,
            now,
            condition,
            site=settings.site,
        )

    def make_way_for(self, task: Task, now: float) -> None:
        self.end_task(Ending(False, "replaced by a new task"), now)
        self._change_to(task.goal, for_task=True)

    def advance_task(self, task: Task, outcome: Ruling | Result, now: float) -> None:
        if not task.owns(outcome):
            return
        ending = task.absorb(outcome, now) or self._decider.dialogue.ending_at(outcome)
        self._effects.add(TaskStep(task.id, min(task.steps, task.max_steps), outcome))
        if ending:
            self.end_task(ending, now)
        elif starts_next_step(outcome):
            self._decider.schedule.at_once()

    def check_task(self, now: float) -> None:
        """Ends the task if its `success_when` holds, or its time is up."""
        task = self._decider.task
        if task is None:
            return
        watched = {body for body, _ in task.success_when.state} if task.success_when else set()
        is_settled = watched.isdisjoint(self._settling.bodies_behind(now))
        ending = self._decider.dialogue.check(task, now)
        if ending := ending or task.check(self._world.state(now), is_settled, now):
            self.end_task(ending, now)

    def end_task(self, ending: Ending, now: float) -> None:
        task, self._decider.task = self._decider.task, None
        if task is None:
            return
        why, plans = f"its task ended: {ending.summary}", self._dispatcher.plans
        for call in self._calls:
            if call.intent.id in task.open_intents:
                self._calls.cancel(call, why, now)
        self._decider.dialogue.task_ended(task, ending)
        self._effects.add(TaskEnded(task.id, *ending))
        # An earlier step may have left a body moving. A stop of the Space has halted it already.
        for intent in () if self._dispatcher.stopped else plans.intents:
            if intent.id in task.open_intents and not intent.plan_id:
                plans.cancel(intent.id, why, now)
        self._decider.task_ended(ending.succeeded)
        self._change_to(self._standing_goal)

    def _change_to(self, goal: str, *, for_task: bool = False) -> None:
        self._dispatcher.goal = goal
        self._decider.void_question_and_approvals(Rejection("stale", "the goal changed"))
        self._decider.track_record.reset(for_task=for_task)
        self._decider.schedule.at_once()


def _check_length(goal: str) -> None:
    if len(goal) > MAX_GOAL_CHARS:
        raise DataError(f"the goal has {len(goal)} characters; the limit is {MAX_GOAL_CHARS}")
