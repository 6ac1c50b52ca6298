"""The Space as a state machine: inputs and the time go in, and effects come out.

The host calls an input method, or `step` when `due` has come, and then performs `take_effects()`.
"""

import math
from collections.abc import Callable, Sequence

from plexa_ros.core import jsontext
from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.deciding.decider import Decider
from plexa_ros.core.deciding.inbox import EventSample, Inbox
from plexa_ros.core.deciding.recall import Recall
from plexa_ros.core.deciding.settling import SETTLE_WITHIN_S, Settling
from plexa_ros.core.deciding.task import Ending, Task, starts_next_step
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.effects import Effect, Notice, TaskEnded, TaskStep
from plexa_ros.core.errors import DataError, Rejection
from plexa_ros.core.events import Priority
from plexa_ros.core.gate.calls import SentCalls
from plexa_ros.core.gate.dispatcher import Dispatcher
from plexa_ros.core.gate.gate import Gate
from plexa_ros.core.gate.settings_faults import audit
from plexa_ros.core.intents import Decision, Intent, Result, Ruling, Source
from plexa_ros.core.settings import MAX_GOAL_CHARS, Settings
from plexa_ros.core.situation import Situation
from plexa_ros.core.world import KnownBody, Senses, World

WATCH_PERIOD_S = 0.1
_AUDIT_AFTER_S = 3  # bodies that start together have joined by then
_AUDIT_WITH_NO_BODY_S = 10
_AWAIT_LISTED_BODIES_S = 30


class Reactor:
    def __init__(
        self,
        settings: Settings,
        senses: Senses,
        *,
        id_prefix: str,
        now: float,
        gate: Gate | None = None,
        instant_brain: Callable[[Situation], Decision] | None = None,
        brain_conditions: Sequence[Condition] = (),
        memory: Recall | None = None,
    ) -> None:
        """Without `instant_brain`, each question is an `AskBrain` effect."""
        self.settings = settings
        self.outbox = outbox = EffectQueue(id_prefix)
        self.world = world = World(settings, senses, outbox)
        self.inbox = Inbox(outbox)
        self.calls = calls = SentCalls(settings, outbox)
        self.dispatcher = Dispatcher(
            gate or Gate(settings), world, senses, calls, outbox, settings.dry_run
        )
        self.decider = Decider(
            settings, world, self.inbox, calls, self.dispatcher, outbox, instant_brain, memory
        )
        self.dispatcher.goal = self._standing_goal = settings.goal
        self.typos: Sequence[str] = ()
        self._settling = Settling(world)
        self._brain_conditions = brain_conditions
        self._started_at = self._watch_at = now
        self._audit_at = now + _AUDIT_WITH_NO_BODY_S

    @property
    def due(self) -> float:
        decider = self.decider
        return min(self._watch_at, decider.schedule.due if decider.can_start else math.inf)

    def step(self, now: float) -> None:
        if now >= self._watch_at:
            self._watch_at = now + WATCH_PERIOD_S
            self._watch(now)
        self._absorb_outcomes(now)
        schedule = self.decider.schedule
        if now < schedule.due or not self.decider.can_start:
            return
        if self._settling.bodies_behind(now) and schedule.postpone(SETTLE_WITHIN_S, now):
            return  # "pick succeeded" beside an empty hand would bring the same call again
        self._check_task(now)
        self._absorb_outcomes(now)
        self.decider.start(now)

    def take_effects(self, now: float) -> list[Effect]:
        self._absorb_outcomes(now)
        effects, self.outbox.effects = self.outbox.effects, []
        return effects

    def body_found(self, name: str, found: KnownBody, now: float) -> None:
        """At joining, and whenever what a body says of itself has changed."""
        before, body = self.world.bodies.get(name), found.with_tools_read()
        self._replace_body(name, body, Rejection("stale", f"{name} restarted or changed"), now)
        if before and before.instance_id != body.instance_id:
            self.calls.body_restarted(name, now)
            news = "restarted"
        elif before:
            news = "is back" if before.problem else "changed"
        else:
            news = "joined"
        if body.problem:
            self.outbox.fault("bad_tools", name, f"{name} is unavailable: {body.problem}", now)
            return
        self.outbox.counts["bodies"][news.removeprefix("is ")] += 1
        tools = ", ".join(body.tools) or "no tools"
        self.outbox.inform("body_available", f"{name} {news}, with {tools}")
        for tool, why in body.unavailable_tools.items():
            text = f"{name}.{tool} is unavailable: {why}"
            self.outbox.fault("bad_tools", f"{name}.{tool}", text, now)

    def body_lost(self, name: str, why: str, now: float) -> None:
        text = f"{name} is unavailable: {why}"
        body = self.world.bodies.get(name, KnownBody()).with_problem(why)
        self._replace_body(name, body, Rejection("body_unavailable", text), now)
        self.calls.body_lost(name, why, now)
        self.outbox.counts["bodies"]["lost"] += 1
        self.outbox.effects.append(Notice("error", "body_unavailable", text))

    def body_forgotten(self, name: str, now: float) -> None:
        self.calls.body_replaced(name, f"{name} is gone", now)
        self._replace_body(name, None, Rejection("unknown_body", f"{name} is gone"), now)

    def event(self, sample: EventSample, now: float) -> None:
        if self.inbox.add(sample, now) and sample.priority is Priority.CRITICAL:
            self.decider.critical_event((sample.body, sample.type), now)

    def submit(
        self, source: Source, body: str, tool: str, parameters_json: str, rationale: str, now: float
    ) -> Ruling:
        intent = Intent(self.outbox.new_id(), source, body[:200], tool[:200], {}, rationale[:1000])
        try:
            parameters = jsontext.load_object(parameters_json, "parameters_json")
        except DataError as error:
            return self.outbox.reject(intent, Rejection("invalid_parameters", str(error)))
        return self.dispatcher.submit(intent.with_parameters(parameters), now)

    def stop(self, reason: str, now: float) -> None:
        """Closes the gate. Halting the bodies is the host's part, and comes first."""
        self.dispatcher.stopped = reason
        self._void_pending(Rejection("stopped", reason))
        for call in self.calls:
            self.calls.cancel(call, reason, now)
        self.end_task(Ending(False, reason), now)

    def resume(self) -> None:
        self.dispatcher.stopped = ""

    def set_goal(self, goal: str) -> None:
        """While a task runs, the standing goal waits for it to end."""
        _check_goal(goal)
        self._standing_goal = goal
        if self.decider.task is None and goal != self.dispatcher.goal:
            self._change_goal(goal)

    def start_task(
        self, task_id: str, goal: str, limits: tuple[int, float], success_when: str, now: float
    ) -> None:
        """`limits` are steps and seconds, 0 for the default. Raises if the task cannot start."""
        _check_goal(goal)
        settings, (max_steps, timeout_s) = self.settings, limits
        if not goal.strip() or not 0 <= timeout_s < math.inf:
            raise DataError("a task needs a goal, and a timeout_s of 0 or more")
        if self.dispatcher.stopped:
            raise DataError(f"the Space is stopped: {self.dispatcher.stopped}")
        condition = Condition(success_when) if success_when.strip() else None
        if condition and (condition.args or condition.events):
            raise DataError("success_when may use only `state` and `goal`")
        self.end_task(Ending(False, "replaced by a new task"), now)
        self._change_goal(goal)
        self._absorb_outcomes(now)  # what the old goal left is not the new task's
        self.decider.task = Task(
            task_id,
            goal,
            max_steps or settings.max_task_steps,
            settings.max_refused_repeats,
            timeout_s or settings.task_timeout_s,
            now,
            condition,
        )

    def end_task(self, ending: Ending, now: float) -> None:
        task, self.decider.task = self.decider.task, None
        if task is None:
            return
        for call in self.calls:
            if call.intent.id in task.open_intents:
                self.calls.cancel(call, f"its task ended: {ending.summary}", now)
        self.outbox.effects.append(TaskEnded(task.id, *ending))
        self._change_goal(self._standing_goal)

    def reconfigure(self, settings: Settings) -> None:
        """Takes the settings that may change while running. None bears on safety."""
        self.settings = settings
        self.decider.schedule.configure(settings)
        self.decider.aggregator.token_budget = settings.token_budget

    def _replace_body(self, name: str, body: KnownBody | None, why: Rejection, now: float) -> None:
        self.world.put(name, body)
        self.dispatcher.void_approvals(why, name)
        self._audit_at = min(self._audit_at, now + _AUDIT_AFTER_S)

    def _change_goal(self, goal: str) -> None:
        self.dispatcher.goal = goal
        self._void_pending(Rejection("stale", "the goal changed"))
        self.decider.experience.reset()
        self.decider.schedule.at_once()

    def _void_pending(self, why: Rejection) -> None:
        self.decider.void(why)
        self.dispatcher.void_approvals(why)

    def _absorb_outcomes(self, now: float) -> None:
        outcomes, decider = self.outbox.outcomes, self.decider
        while outcomes:
            outcome = outcomes.popleft()
            if isinstance(outcome, Result):
                self._settling.call_ended(outcome.intent.target_body, now)
            decider.absorb(outcome, now)
            task = decider.task
            if task and task.owns(outcome):
                ending = task.absorb(outcome)
                step = min(task.steps, task.max_steps)
                self.outbox.effects.append(TaskStep(task.id, step, outcome))
                if ending:
                    self.end_task(ending, now)
                elif starts_next_step(outcome):
                    decider.schedule.at_once()

    def _watch(self, now: float) -> None:
        self.dispatcher.watch(now)
        self._check_task(now)
        if now >= self._audit_at and not self._awaits_listed_bodies(now):
            self._audit(now)

    def _check_task(self, now: float) -> None:
        task = self.decider.task
        if task is None:
            return
        watched = {body for body, _ in task.success_when.state} if task.success_when else set()
        is_settled = watched.isdisjoint(self._settling.bodies_behind(now))
        if ending := task.check(self.world.state(now), is_settled, now):
            self.end_task(ending, now)

    def _awaits_listed_bodies(self, now: float) -> bool:
        is_early = now - self._started_at < _AWAIT_LISTED_BODIES_S
        return is_early and not self.settings.listed_bodies <= self.world.bodies.keys()

    def _audit(self, now: float) -> None:
        faults = audit(
            self.settings, self.world.bodies, self.world.state(now), self._brain_conditions
        )
        typos = [fault.text for fault in faults]
        for typo in typos:
            if typo not in self.typos:
                self.outbox.effects.append(Notice("error", "typo", f"check the settings: {typo}"))
        if self.typos and not typos:
            self.outbox.inform("typo", "every name in the settings exists now")
        self.typos = typos
        self._audit_at = now + _AUDIT_AFTER_S if typos else math.inf


def _check_goal(goal: str) -> None:
    if len(goal) > MAX_GOAL_CHARS:
        raise DataError(f"the goal has {len(goal)} characters; the limit is {MAX_GOAL_CHARS}")
