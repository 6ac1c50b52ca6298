"""The Space as a state machine: inputs and the time go in, and effects come out.

This is the one boundary of the core. The host calls an input method, or `step` when `due` has come,
and then performs `take_effects()`. What it needs to show, it reads from `view`.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from plexa_ros.core import jsontext
from plexa_ros.core.body_wish import BodyWish
from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.deciding.body_requests import BodyRequests
from plexa_ros.core.deciding.decider import Decider
from plexa_ros.core.deciding.dialogue import Dialogue
from plexa_ros.core.deciding.goals import Goals
from plexa_ros.core.deciding.inbox import EventSample, Inbox
from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.deciding.notebook import Notebook
from plexa_ros.core.deciding.recall import Recall
from plexa_ros.core.deciding.settling import SETTLE_WITHIN_S, Settling
from plexa_ros.core.deciding.sight import WAIT_FOR_CAMERAS_S
from plexa_ros.core.deciding.task import Ending, Task
from plexa_ros.core.deciding.task_queue import TaskRequest
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.effects import RELOAD_NOTICE, Effect, Notice, Spent
from plexa_ros.core.endings import describe_endings
from plexa_ros.core.errors import BrainError, DataError, Rejection
from plexa_ros.core.events import Priority
from plexa_ros.core.gate.calls import SentCalls
from plexa_ros.core.gate.dispatcher import Dispatcher
from plexa_ros.core.gate.gate import Gate
from plexa_ros.core.gate.settings_watch import SettingsWatch
from plexa_ros.core.intents import Decision, Intent, Result, Ruling, Source
from plexa_ros.core.plans.runner import PlanRunner
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import Answer, Situation
from plexa_ros.core.view import ReactorView
from plexa_ros.core.world import KnownBody, Senses, World

WATCH_PERIOD_S = 0.1
_RELOADED = "the space file was reloaded"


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
        notebook: Notebook | None = None,
        may_decide: Callable[[], bool] = lambda: True,
    ) -> None:
        """Without `instant_brain`, each question is an `AskBrain` effect."""
        self._may_decide = may_decide
        self._watch_at = now
        self._effects = effects = EffectQueue(id_prefix)
        self._world = world = World(settings, senses, effects)
        self._inbox = inbox = Inbox(effects)
        self._calls = calls = SentCalls(settings, effects)
        gate = gate or Gate(settings)
        self._dispatcher = dispatcher = Dispatcher(
            gate, world, senses, calls, effects, settings.dry_run
        )
        self._settling = settling = Settling(world)
        self._plans = plans = PlanRunner(gate, world, calls, dispatcher, settling, effects)
        dispatcher.plans = plans
        self._dialogue = dialogue = Dialogue(world, inbox, effects, notebook)
        self._decider = decider = Decider(
            world,
            inbox,
            calls,
            dispatcher,
            plans,
            dialogue,
            effects,
            instant_brain,
            memory,
        )
        self._goals = goals = Goals(
            settings.goal, world, calls, dispatcher, decider, settling, effects
        )
        self._requests = BodyRequests(world, inbox, dispatcher, decider, effects)
        self._settings_watch = watch = SettingsWatch(brain_conditions, world, effects, now)
        self.view = ReactorView(
            settings.name, world, inbox, calls, dispatcher, decider, goals.queue, watch, effects
        )

    @property
    def settings(self) -> Settings:
        return self._world.settings

    @property
    def due(self) -> float:
        decider = self._decider
        decision_at = decider.schedule.due if decider.can_start else math.inf
        return min(self._watch_at, decision_at, self._plans.due)

    @property
    def has_effects(self) -> bool:
        return bool(self._effects.pending or self._effects.outcomes) or self._plans.has_news

    def step(self, now: float) -> None:
        if now >= self._watch_at:
            self._watch_at = now + WATCH_PERIOD_S
            self._dispatcher.watch(now)
            self._decider.watch(now)
            self._goals.check_task(now)
            self._settings_watch.check(now)
            self._requests.watch(self.settings, now)
        self._absorb_outcomes(now)
        schedule = self._decider.schedule
        if now < schedule.due or not self._decider.can_start:
            return
        if not self._may_decide():
            schedule.look_again(now)
            return
        if self._settling.bodies_behind(now) and schedule.postpone(SETTLE_WITHIN_S, now):
            return  # "pick succeeded" beside an empty hand would bring the same call again
        if self._decider.waits_for_cameras(now) and schedule.postpone(WAIT_FOR_CAMERAS_S, now):
            return
        self._goals.check_task(now)
        self._absorb_outcomes(now)
        self._decider.start(now)

    def take_effects(self, now: float) -> list[Effect]:
        self._absorb_outcomes(now)
        effects, self._effects.pending = self._effects.pending, []
        return effects

    # From the bodies.

    def body_found(self, name: str, found: KnownBody, now: float) -> None:
        """At joining, and whenever what a body says of itself has changed."""
        before, body = self._world.bodies.get(name), found.with_tools_read()
        self._replace_body(name, body, Rejection("stale", f"{name} restarted or changed"), now)
        if before and before.instance_id != body.instance_id:
            self._calls.body_restarted(name, now)
        self._world.announce(name, before, now)

    def body_lost(self, name: str, why: str, now: float) -> None:
        text = f"{name} is unavailable: {why}"
        body = self._world.bodies.get(name, KnownBody()).with_problem(why)
        self._replace_body(name, body, Rejection("body_unavailable", text), now)
        self._calls.body_lost(name, why, now)
        self._effects.counts["bodies"]["lost"] += 1
        self._effects.add(Notice("error", "body_unavailable", text))

    def body_forgotten(self, name: str, now: float) -> None:
        self._calls.body_replaced(name, f"{name} is gone", now)
        self._replace_body(name, None, Rejection("unknown_body", f"{name} is gone"), now)

    def body_answered_probe(self, name: str, asked_at: float) -> None:
        self._calls.body_answered(name, asked_at)

    def body_stop_confirmed(self, name: str) -> None:
        self._calls.body_stop_confirmed(name)

    def refresh_state(self, name: str, now: float) -> None:
        """Pulls the newest state of that body from the senses."""
        self._world.refresh(name, now)

    def event(self, sample: EventSample, now: float) -> None:
        if self._inbox.add(sample, now) and sample.priority is Priority.CRITICAL:
            self._plans.critical_event((sample.body, sample.type))
            self._decider.critical_event((sample.body, sample.type), now)
            if self._dialogue.awaits_user:
                self._goals.check_task(now)

    def body_requested(self, wish: BodyWish, now: float) -> Ruling | str:
        """The verdict, or else the id with which a `QuestionSettled` effect will bring it."""
        return self._requests.take(wish, self.settings, now)

    def call_reported(
        self, call_id: str, body: str, status: str, result_json: str, message: str, now: float
    ) -> None:
        report = self._decider.sight.without_picture(call_id, status, result_json, message)
        self._calls.report(call_id, body, *report, now)

    def call_stop_confirmed(self, call_id: str, now: float) -> None:
        self._calls.stop_confirmed(call_id, now)

    # From the brain and the approval hooks.

    def brain_answered(self, question_id: str, answer: Answer | BrainError, now: float) -> None:
        self._decider.answered(question_id, answer, now)

    def brain_had_trouble(self, text: str, now: float) -> None:
        """For an error that is not the answer to a question, such as a failed warm-up."""
        self._decider.report_error(text, now)

    def brain_spent(self, spent: Spent) -> None:
        self._goals.charge(spent)

    def hooks_answered(self, ticket: int, answer: Intent | str, now: float) -> None:
        """`answer` is the intent as approved, or why it is denied."""
        self._dispatcher.hooks_answered(ticket, answer, now)

    # From the operator.

    def submit(
        self, source: Source, body: str, tool: str, parameters_json: str, rationale: str, now: float
    ) -> Ruling:
        intent_id = self._effects.new_intent_id()
        intent = Intent(intent_id, source, body[:200], tool[:200], {}, rationale[:1000])
        try:
            parameters = jsontext.load_object(parameters_json, "parameters_json")
        except DataError as error:
            return self._effects.reject(intent, Rejection("invalid_parameters", str(error)))
        return self._dispatcher.submit(intent.with_parameters(parameters), now)

    def refuse(self, source: Source, body: str, tool: str, why: Rejection) -> Ruling:
        """Gives a verdict to a request that the host will not submit."""
        return self._effects.reject(Intent(self._effects.new_intent_id(), source, body, tool), why)

    def operator_answered(
        self, intent_id: str, approved: bool, edit: dict[str, Any] | None, now: float
    ) -> Ruling:
        """Raises DataError if that intent does not wait for an operator."""
        if self._dialogue.holds(intent_id):
            return self._dialogue.plan_answered(approved, edit, now)
        return self._dispatcher.operator_answered(intent_id, approved, edit, now)

    def user_answered(self, question_id: str, text: str, now: float) -> None:
        """Raises DataError if that question is not open, or the text is empty or too long."""
        self._dialogue.answered(question_id, text, now)

    def cancel_call(self, call_id: str, reason: str, now: float) -> None:
        """Raises DataError if that call is not running, or cannot be stopped."""
        self._dispatcher.cancel(call_id, reason, now)

    def distrust(self, intent_id: str) -> bool:
        """Tells memory that a decision was bad. False if memory does not follow that one."""
        return self._decider.track_record.distrust(intent_id)

    def stop(self, reason: str, now: float) -> None:
        """Closes the gate. Halting the bodies is the host's part, and comes first."""
        self._dispatcher.stopped = reason
        self._decider.void_question_and_approvals(Rejection("stopped", reason))
        for call in self._calls:
            self._calls.cancel(call, reason, now)
        self._goals.cancel_all_tasks(reason, now)
        self._requests.watch(self.settings, now)

    def resume(self) -> None:
        self._dispatcher.stopped = ""

    def set_goal(self, goal: str) -> None:
        """While a task runs, the standing goal waits for it to end."""
        self._goals.set_standing_goal(goal)

    def start_task(
        self,
        task_id: str,
        goal: str,
        limits: tuple[int, float],
        success_when: str,
        now: float,
        manner: Manner | None = None,
        is_caller_there: Callable[[float], bool] = lambda _: True,
    ) -> None:
        """`limits` are steps and seconds, 0 for the default. Raises if the task cannot start."""
        goals, manner = self._goals, manner or Manner()
        request = TaskRequest(task_id, goal, limits, success_when, manner, now, is_caller_there)
        task = goals.new_task(request, self.settings, now)
        is_busy = self._decider.task or self._dispatcher.approvals or self._plans.running(now)
        if is_busy and task.manner.mode == "preview":
            raise DataError("a preview would end the task, plan or approval that is under way")
        if task.manner.queues and (goals.queue or goals.is_taken):
            goals.queue.add(request)
        else:
            self._begin_task(task, None, now)

    def end_task(self, ending: Ending, now: float) -> None:
        self._goals.end_task(ending, now)

    def cancel_task(self, task_id: str, why: str, now: float) -> bool:
        """False if that task neither runs nor waits."""
        return self._goals.cancel_task(task_id, why, now)

    def reconfigure(self, settings: Settings) -> None:
        """Takes the settings that may change while running. None bears on safety."""
        self._world.settings = settings
        self._decider.schedule.configure(settings)
        self._decider.aggregator.token_budget = settings.token_budget

    def reload(
        self,
        settings: Settings,
        news: str,
        now: float,
        *,
        goal: str | None = None,
        instant_brain: Callable[[Situation], Decision] | None = None,
        brain_conditions: Sequence[Condition] = (),
    ) -> list[str]:
        """Nothing that the old settings have passed is sent after this. Gives what it has ended.

        `news` is for the journal. The brain is given as at the start, and `goal` only if it is new.
        """
        decider, plans, why = self._decider, self._plans, Rejection("stale", _RELOADED)
        self._effects.inform(RELOAD_NOTICE, news)
        first_effect = len(self._effects.pending)
        # A plan that is only halted would leave a speed that its next step was to take back.
        runs = [] if self._dispatcher.stopped else [i for i in plans.intents if not i.plan_id]
        for intent in runs:
            plans.cancel(intent.id, _RELOADED, now)
        decider.void_question_and_approvals(why)
        self._dialogue.void_plan(why)

        self._world.reload(settings)
        self._dispatcher.take_new_rules()
        self._settings_watch.reloaded(brain_conditions, now)
        self.reconfigure(settings)
        decider.start_afresh(instant_brain)
        if goal is not None:
            self._goals.set_standing_goal(goal)
        if decider.task and (ending := decider.task.move_to(settings.site)):
            self._goals.end_task(ending, now)
        self._dispatcher.watch(now)
        return describe_endings(runs, self._effects.pending[first_effect:])

    # From the host itself.

    def host_was_frozen(self) -> None:
        self._decider.void(Rejection("stale", "the Space was frozen while the brain decided"))
        self._plans.halt_all("the Space was frozen")

    def host_is_ending(self, why: str, now: float) -> None:
        """Gives each open call its result, since no answer will be heard any more."""
        self._plans.halt_all(why)
        for body in self._world.bodies:
            self._calls.body_replaced(body, why, now)

    def notify(self, notice: Notice) -> None:
        """Puts a line in the log and the journal, in order with the other effects."""
        self._effects.add(notice)

    def fault(self, kind: str, subject: str, text: str, now: float) -> None:
        """Like `notify`, but it is counted, and its repeats are seldom told."""
        self._effects.fault(kind, subject, text, now)

    def _replace_body(self, name: str, body: KnownBody | None, why: Rejection, now: float) -> None:
        self._world.put(name, body)
        self._dispatcher.void_approvals(why, name)
        self._plans.halt_on(name, why.detail)
        self._settings_watch.bodies_changed(now)

    def _begin_task(self, task: Task, waited_s: float | None, now: float) -> None:
        started = self._goals.make_way_for(task, waited_s, now)
        self._pass_outcomes_round(now)  # what the old goal left is not the new task's
        self._decider.task = task
        self._effects.add(started)

    def _absorb_outcomes(self, now: float) -> None:
        """It comes before each decision, so the standing goal gets none between two tasks."""
        self._pass_outcomes_round(now)
        if turn := self._goals.next_in_queue(self.settings, now):
            self._begin_task(*turn, now)

    def _pass_outcomes_round(self, now: float) -> None:
        outcomes, decider = self._effects.outcomes, self._decider
        # A plan goes on only when all that has happened is known, since any of it may end the plan.
        while outcomes or self._plans.advance(now):
            if not outcomes:
                continue
            outcome = outcomes.popleft()
            if decider.sight.absorb(outcome, now):
                continue
            if isinstance(outcome, Result):
                self._settling.call_ended(outcome.intent, now)
            self._plans.absorb(outcome)
            decider.absorb(outcome, now)
            self._requests.absorb(outcome)
            if decider.task:
                self._goals.advance_task(decider.task, outcome, now)
