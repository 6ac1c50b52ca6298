"""Checks plans, starts them, and ends them when the moment that they were made for has passed."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

from plexa_ros.core.deciding.schedule import Kind
from plexa_ros.core.deciding.settling import Settling
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.errors import Rejection
from plexa_ros.core.gate.calls import SentCalls
from plexa_ros.core.gate.dispatcher import Dispatcher
from plexa_ros.core.gate.gate import Gate
from plexa_ros.core.intents import Decision, Intent, Result, Ruling, Status
from plexa_ros.core.plans.limits import MAX_PLAN_STEPS, check_size
from plexa_ros.core.plans.paper import check_on_paper
from plexa_ros.core.plans.run import Run
from plexa_ros.core.plans.steps import PLAN, Plan, as_data, calls_in
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import RunningCall

_UNDER_WAY = ("dispatched", "awaiting_approval")


@dataclass(frozen=True, slots=True)
class ReadyPlan:
    """It has passed the check on paper. The intent's parameters hold its steps."""

    intent: Intent
    plan: Plan
    note: str = ""  # the detail of its verdict
    known_alarms: Collection[Kind] = ()  # it was made in the light of these, so they do not end it


class PlanRunner:
    def __init__(
        self,
        settings: Settings,
        gate: Gate,
        calls: SentCalls,
        dispatcher: Dispatcher,
        settling: Settling,
        effects: EffectQueue,
    ) -> None:
        self._settings = settings
        self._gate = gate
        self._calls = calls
        self._dispatcher = dispatcher
        self._settling = settling
        self._effects = effects
        self._runs: dict[str, Run] = {}
        self._known_alarms: dict[str, Collection[Kind]] = {}

    @property
    def due(self) -> float:
        return min([run.due for run in self._runs.values()]) if self._runs else math.inf

    @property
    def has_news(self) -> bool:
        return self.due == -math.inf

    @property
    def runs_for_the_brain(self) -> bool:
        return any(run.intent.is_automatic for run in self._runs.values())

    def running(self, now: float) -> tuple[RunningCall, ...]:
        runs = self._runs.values()
        return tuple(RunningCall(run.intent, now - run.started_at, run.progress) for run in runs)

    def bodies_commanded_by(self, decision: Decision) -> frozenset[str]:
        if decision.plan:
            return self._bodies_of(decision.plan)
        return frozenset(filter(None, [decision.target_body]))

    def check(self, plan: Plan, now: float) -> tuple[Plan, str]:
        """The plan as it may start, and what was changed in it. Raises Rejection."""
        check_size(plan.steps)
        checked = check_on_paper(
            plan,
            self._gate,
            self._dispatcher.facts(now),
            in_motion={call.intent.target_body for call in self._calls.running(now)},
            max_steps=MAX_PLAN_STEPS,
        )
        return checked.plan, "; ".join(checked.notes)

    def start(self, ready: ReadyPlan, now: float) -> Ruling:
        intent, bodies = ready.intent, self._bodies_of(ready.plan)
        if self._dispatcher.stopped:
            return self._effects.reject(intent, Rejection("stopped", self._dispatcher.stopped))
        if obstacle := self._obstacle(bodies):
            return self._effects.reject(intent, Rejection("body_busy", obstacle))
        if self._settings.dry_run:
            return self._effects.rule(Ruling(intent, "dry_run", detail=ready.note))
        self._runs[intent.id] = Run(intent, ready.plan.steps, bodies, self, now)
        self._known_alarms[intent.id] = ready.known_alarms
        return self._effects.rule(Ruling(intent, "dispatched", detail=ready.note))

    def absorb(self, outcome: Ruling | Result) -> None:
        intent = outcome.intent
        if not self._runs or (isinstance(outcome, Ruling) and outcome.verdict in _UNDER_WAY):
            return
        if run := self._runs.get(intent.plan_id):
            run.step_ended(outcome)
        if isinstance(outcome, Result):
            why = f"another call ended on {intent.target_body}"
            self._halt(lambda r: r is not run and intent.target_body in r.bodies, why)

    def advance(self, now: float) -> bool:
        """Moves one run on, if one is due. What that causes must be absorbed before the next."""
        for run in self._runs.values():
            if run.due <= now:
                if result := run.advance(now):
                    del self._runs[run.intent.id], self._known_alarms[run.intent.id]
                    self._effects.conclude(result)
                if run.is_ending:
                    self._void_approvals(run, "its plan has ended")
                return True
        return False

    def halt_all(self, why: str) -> None:
        """No further step starts. A step that is running goes on, as a single call would."""
        self._halt(lambda _: True, why)

    def halt_on(self, body: str, why: str) -> None:
        self._halt(lambda run: body in run.bodies, why)

    def critical_event(self, kind: Kind) -> None:
        why = f"the CRITICAL event {'.'.join(kind)} came"
        self._halt(lambda run: kind not in self._known_alarms[run.intent.id], why)

    def cancel(self, intent_id: str, why: str, now: float) -> bool:
        """Also cancels its running steps. False if no plan with that id is under way."""
        if not self._halt(lambda run: run.intent.id == intent_id, why):
            return False
        for call in self._calls:
            if call.intent.plan_id == intent_id:
                self._calls.cancel(call, why, now)
        return True

    def step_cancelled(self, step_id: str, why: str) -> None:
        """The step may yet succeed, but whoever cancelled it does not want the next one."""
        self._halt(lambda run: run.intent.id == step_id.rpartition(".")[0], why)

    def cancel_on(self, body: str, why: str, now: float) -> list[Intent]:
        """Those that command that body. The name "plan" stands for every plan."""
        runs = [run for run in self._runs.values() if body in (*run.bodies, run.intent.name)]
        return [run.intent for run in runs if self.cancel(run.intent.id, why, now)]

    # The stage of each run.

    def submit(self, intent: Intent, now: float) -> None:
        self._dispatcher.submit(intent, now)

    def rules_see_old_state(self, intent: Intent, now: float) -> bool:
        read = self._gate.bodies_read_by(intent, self._dispatcher.facts(now))
        return bool(read) and not set(read).isdisjoint(self._settling.bodies_behind(now))

    def _bodies_of(self, plan: Plan) -> frozenset[str]:
        return frozenset(step.target_body for step in calls_in(plan.steps))

    def _obstacle(self, bodies: frozenset[str]) -> str:
        for run in self._runs.values():
            if shared := bodies & run.bodies:
                name = f"{run.intent.name} ({run.intent.id})"
                return f"{name} is using {min(shared)}; wait for it or cancel it"
        return ""

    def _halt(
        self, is_concerned: Callable[[Run], bool], why: str, status: Status = "cancelled"
    ) -> list[Intent]:
        halted = [run for run in self._runs.values() if is_concerned(run)]
        for run in halted:
            run.halt(why, status)
            self._void_approvals(run, why)
        return [run.intent for run in halted]

    def _void_approvals(self, run: Run, why: str) -> None:
        self._dispatcher.void_steps_of(run.intent.id, Rejection("stale", why))


def plan_intent(proposed: Intent, plan: Plan) -> Intent:
    parameters = {"steps": as_data(plan.steps), "finishes": plan.finishes}
    return Intent(proposed.id, proposed.source, "", PLAN, parameters, proposed.rationale)
