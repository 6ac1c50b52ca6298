"""The standing goal, and the task that takes its place for a while, and the tasks that wait."""

import math

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.conditions.point_flaws import missing_names
from plexa_ros.core.deciding.decider import Decider
from plexa_ros.core.deciding.settling import Settling
from plexa_ros.core.deciding.task import Ending, Task, starts_next_step
from plexa_ros.core.deciding.task_queue import TaskQueue, TaskRequest
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.effects import Spent, TaskAccount, TaskEnded, TaskStarted, TaskStep
from plexa_ros.core.errors import DataError, PlexaError, Rejection
from plexa_ros.core.gate.calls import SentCalls
from plexa_ros.core.gate.dispatcher import Dispatcher
from plexa_ros.core.intents import Result, Ruling
from plexa_ros.core.settings import MAX_GOAL_CHARS, Settings
from plexa_ros.core.text import printable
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
        self.queue = TaskQueue(effects)

    def set_standing_goal(self, goal: str) -> None:
        _check_length(goal)
        self._standing_goal = goal
        if self._decider.task is None and goal != self._dispatcher.goal:
            self._change_to(goal)

    def new_task(self, request: TaskRequest, settings: Settings, now: float) -> Task:
        """Raises if it cannot start, and changes nothing."""
        goal, success_when = request.goal, request.success_when
        _check_length(goal)
        max_steps, timeout_s = request.limits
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
            request.id,
            goal,
            max_steps or settings.max_task_steps,
            settings.max_refused_repeats,
            timeout_s or settings.task_timeout_s,
            now,
            condition,
            request.manner,
            settings.site,
        )

    @property
    def is_taken(self) -> bool:
        """Whether a task that started now would end another, or what a person has begun."""
        if self._decider.task:
            return True
        plans, approvals = self._dispatcher.plans, self._dispatcher.approvals.values()
        under_way = [intent for intent in plans.intents if not plans.is_halted(intent.id)]
        under_way += [pending.finding.intent for pending in approvals]
        return any(intent.source in ("operator", "mcp") for intent in under_way)

    def next_in_queue(self, settings: Settings, now: float) -> tuple[Task, float] | None:
        """The task whose turn has come, and how long it has waited."""
        while self.queue and not self.is_taken and (request := self.queue.take_first(now)):
            try:
                return self.new_task(request, settings, now), now - request.made_at
            except PlexaError as error:  # the settings have changed meanwhile
                self.queue.turn_away(request, str(error), was_cancelled=False)
        return None

    def make_way_for(self, task: Task, waited_s: float | None, now: float) -> TaskStarted:
        replaced = _named(self._decider.task) if self._decider.task else ""
        self.end_task(Ending(False, "replaced by a new task", True), now, f", {_named(task)}")
        self._change_to(task.goal, for_task=True)
        return TaskStarted(task.id, task.goal, waited_s, replaced)

    def cancel_task(self, task_id: str, why: str, now: float) -> bool:
        if self._decider.task and self._decider.task.id == task_id:
            self.end_task(Ending(False, why, True), now)
            return True
        return self.queue.drop(task_id, why)

    def cancel_all_tasks(self, why: str, now: float) -> None:
        self.end_task(Ending(False, why, True), now)
        for request in self.queue:
            self.queue.drop(request.id, why)

    def charge(self, spent: Spent) -> None:
        if (task := self._decider.task) and task.id == spent.task_id:
            task.spending = task.spending.plus(spent.spending)
        self._effects.add(spent)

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

    def end_task(self, ending: Ending, now: float, more: str = "") -> None:
        """`more` is added for the task's caller, and is not for a body or a prompt."""
        task, self._decider.task = self._decider.task, None
        if task is None:
            return
        why, plans = f"its task ended: {ending.summary}", self._dispatcher.plans
        for call in self._calls:
            if call.intent.id in task.open_intents:
                self._calls.cancel(call, why, now)
        self._decider.dialogue.task_ended(task, ending)
        steps, seconds = min(task.steps, task.max_steps), now - task.started_at
        account = TaskAccount(task.goal, ending.was_cancelled, steps, seconds, task.spending)
        self._effects.add(TaskEnded(task.id, ending.succeeded, ending.summary + more, account))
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


def _named(task: Task) -> str:
    return f'{task.id} "{printable(task.goal, 200)}"'


def _check_length(goal: str) -> None:
    if len(goal) > MAX_GOAL_CHARS:
        raise DataError(f"the goal has {len(goal)} characters; the limit is {MAX_GOAL_CHARS}")
