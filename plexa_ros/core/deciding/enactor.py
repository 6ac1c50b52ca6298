"""Takes a decision that is not void to where it belongs: the gate, the plan runner or the user."""

from functools import partial

from plexa_ros.core.deciding.dialogue import Dialogue, is_for_the_user
from plexa_ros.core.deciding.finishing import AdvanceFinish
from plexa_ros.core.deciding.reactions import Reactions
from plexa_ros.core.deciding.schedule import Kind
from plexa_ros.core.deciding.task import Task
from plexa_ros.core.deciding.track_record import TrackRecord
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.errors import Rejection
from plexa_ros.core.gate.dispatcher import BY_THE_BRAIN, Dispatcher
from plexa_ros.core.intents import Decision, Intent, Ruling, Source
from plexa_ros.core.plans.runner import PlanRunner, ReadyPlan, plan_intent
from plexa_ros.core.plans.steps import CallStep, Plan, calls_in
from plexa_ros.core.world import World


class Enactor:
    def __init__(
        self,
        world: World,
        dispatcher: Dispatcher,
        plans: PlanRunner,
        dialogue: Dialogue,
        reactions: Reactions,
        track_record: TrackRecord,
        effects: EffectQueue,
        has_model: bool,
    ) -> None:
        self._world = world
        self._dispatcher = dispatcher
        self._plans = plans
        self._dialogue = dialogue
        self._reactions = reactions
        self._track_record = track_record
        self._effects = effects
        self.has_model = has_model
        self.finish: AdvanceFinish | None = None  # of the plan that was started last

    def enact(
        self,
        intent: Intent,
        decision: Decision,
        task: Task | None,
        note: str,
        alarms: frozenset[Kind],
        now: float,
    ) -> None:
        """`note` is the detail of its verdict, and `alarms` the CRITICAL events that it saw."""
        plan = decision.plan
        if decision.action == "call" and task and not is_for_the_user(intent):
            one_step = Plan((CallStep(intent.target_body, intent.tool, intent.parameters),))
            if task.manner.mode != "run":  # it is checked and held as a plan
                plan, intent = one_step, plan_intent(intent, one_step)
            elif self.has_model and self._has_needs(intent):
                plan = one_step
        try:
            self._check(intent, decision, task, now)
            plan, repairs = self._plans.check(plan, now) if plan else (None, "")
            if plan and task:
                task.check_room_for(sum(1 for _ in calls_in(plan.steps)))
        except Rejection as rejection:
            self._effects.reject(intent, rejection)
            return

        if plan and (intent.is_plan or repairs):
            note = "; ".join(filter(None, (note, repairs)))
            self._offer(ReadyPlan(plan_intent(intent, plan), plan, note, alarms), task, now)
        elif is_for_the_user(intent):
            self._dialogue.speak(intent, task, now)
        elif decision.action == "call":
            self._plans.excuse(intent.id, alarms)
            self._dispatcher.submit(intent, now, note)
        elif decision.action == "cancel":
            halted = self._plans.cancel_on(intent.target_body, BY_THE_BRAIN, now)
            self._dispatcher.cancel_for_brain(intent, halted, now)
        elif decision.action == "wait":
            self._effects.rule(Ruling(intent, "wait", detail=note))
        else:
            self._effects.rule(
                Ruling(intent, "finished" if decision.action == "finish" else "gave_up")
            )

    def _check(self, intent: Intent, decision: Decision, task: Task | None, now: float) -> None:
        if decision.action == "finish" and task:
            if objection := task.objection_to_finishing(self._world.state(now)):
                raise objection
        elif decision.action == "cancel" and task and task.manner.mode == "preview":
            raise Rejection("invalid_intent", "a preview cancels nothing")
        elif decision.action in ("call", "plan"):
            self._check_command(intent, decision, task, now)

    def _check_command(
        self, intent: Intent, decision: Decision, task: Task | None, now: float
    ) -> None:
        if task and task.steps >= task.max_steps:
            raise Rejection("rate_limited", f"the task has used its {task.max_steps} steps")
        # Its end would void that request before a person could answer. An alarm cannot wait.
        commanded = sorted(self._plans.bodies_commanded_by(decision))
        waiting = [each for body in commanded for each in self._dispatcher.automatic_requests(body)]
        if waiting and not self._reactions.answers_alarm(intent.id):
            detail = f"{waiting[0].name} already awaits approval, as {waiting[0].id}"
            raise Rejection("body_busy", detail)
        if refusal := self._track_record.repeat_refusal(intent, now):
            raise refusal

    def _has_needs(self, intent: Intent) -> bool:
        """Whether this single call is worth a check on paper."""
        body = self._world.bodies.get(intent.target_body)
        tool = body.tools.get(intent.tool) if body else None
        return bool(tool and tool.model and tool.model.needs)

    def _offer(self, ready: ReadyPlan, task: Task | None, now: float) -> None:
        finish = AdvanceFinish(ready, self._world, now) if task and ready.plan.finishes else None
        if task and task.manner.mode != "run":
            bodies = self._plans.bodies_commanded_by(Decision("plan", plan=ready.plan))
            self._dialogue.hold(ready, bodies, task, partial(self._start_after_a_yes, finish), now)
        else:
            self._start(finish, ready, now)

    def _start_after_a_yes(
        self, finish: AdvanceFinish | None, ready: ReadyPlan, now: float
    ) -> Ruling:
        """The state has had time to change, and a repair would not be the plan that got the yes."""
        try:
            if ready.plan.steps:
                self._plans.check(ready.plan, now, may_repair=False)
        except Rejection as why:
            detail = f"the state changed while this awaited a yes: {why.detail}"
            return self._effects.reject(ready.intent, Rejection("stale", detail))
        return self._start(finish, ready, now)

    def _start(self, finish: AdvanceFinish | None, ready: ReadyPlan, now: float) -> Ruling:
        ruling = self._plans.start(ready, now)
        if ruling.verdict == "dispatched":
            self.finish = finish
        return ruling


def intent_for(decision: Decision, intent_id: str, source: Source) -> Intent:
    body, tool, parameters = decision.target_body, decision.tool, decision.parameters
    intent = Intent(intent_id, source, body, tool, parameters, decision.rationale)
    return plan_intent(intent, decision.plan) if decision.plan else intent
