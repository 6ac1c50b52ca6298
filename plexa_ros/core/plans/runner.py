"""Checks plans and routines, starts them, and ends them when their moment has passed.

A routine that is a step has a run of its own. It shares its fate with the outermost run.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from plexa_ros.core.conditions.condition import Condition, Scope, Unknown
from plexa_ros.core.deciding.schedule import Kind
from plexa_ros.core.deciding.settling import Settling
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.errors import Rejection
from plexa_ros.core.gate.calls import SentCalls
from plexa_ros.core.gate.dispatcher import Dispatcher
from plexa_ros.core.gate.gate import Gate
from plexa_ros.core.intents import Decision, Intent, Result, Ruling, Status
from plexa_ros.core.plans.admission import admitted
from plexa_ros.core.plans.limits import MAX_RUNS
from plexa_ros.core.plans.routine_book import RoutineBook
from plexa_ros.core.plans.routines import RoutineStep
from plexa_ros.core.plans.run import Run, describe_failure
from plexa_ros.core.plans.steps import PLAN, CallStep, Plan, as_data
from plexa_ros.core.situation import RunningCall
from plexa_ros.core.world import World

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
        gate: Gate,
        world: World,
        calls: SentCalls,
        dispatcher: Dispatcher,
        settling: Settling,
        effects: EffectQueue,
    ) -> None:
        self._gate = gate
        self._world = world
        self._calls = calls
        self._dispatcher = dispatcher
        self._settling = settling
        self._effects = effects
        self._runs: dict[str, Run] = {}
        self._known_alarms: dict[str, Collection[Kind]] = {}  # by outermost intent

    @property
    def _book(self) -> RoutineBook:
        return self._world.routine_book

    @property
    def due(self) -> float:
        return min([run.due for run in self._runs.values()]) if self._runs else math.inf

    @property
    def has_news(self) -> bool:
        return self.due == -math.inf

    @property
    def intents(self) -> list[Intent]:
        return [run.intent for run in self._runs.values()]

    def running(self, now: float) -> tuple[RunningCall, ...]:
        return tuple(
            RunningCall(run.intent, now - run.started_at, run.progress, run.is_halted)
            for run in self._runs.values()
        )

    def is_halted(self, intent_id: str) -> bool:
        return intent_id in self._runs and self._runs[intent_id].is_halted

    def bodies_commanded_by(self, decision: Decision) -> frozenset[str]:
        steps = decision.plan.steps if decision.plan else [_step_of(decision)]
        return self._book.bodies_of(steps) - {""}

    # Starting.

    def check(self, plan: Plan, now: float, *, may_repair: bool = True) -> tuple[Plan, str]:
        """The plan as it may start, and what was changed in it. Raises Rejection."""
        in_motion = {call.intent.target_body for call in self._calls.running(now)}
        facts = self._dispatcher.facts(now)
        checked = admitted(plan, self._book, self._gate, facts, in_motion, may_repair)
        return checked.plan, "; ".join(checked.notes)

    def start(self, ready: ReadyPlan, now: float) -> Ruling:
        intent, steps = ready.intent, ready.plan.steps
        if self._dispatcher.stopped:
            return self._effects.reject(intent, Rejection("stopped", self._dispatcher.stopped))
        if obstacle := self._obstacle(intent, steps):
            return self._effects.reject(intent, Rejection("body_busy", obstacle))
        if self._world.settings.dry_run:
            return self._effects.rule(Ruling(intent, "dry_run", detail=ready.note))
        self.excuse(intent.id, ready.known_alarms)
        self._begin(intent, steps, now)
        return self._effects.rule(Ruling(intent, "dispatched", detail=ready.note))

    def routine_refusal(self, intent: Intent, now: float) -> Rejection | None:
        """For a call that the gate has passed. One that is a step was checked with its plan."""
        if intent.plan_id:
            return None
        steps = (_step_of(intent),)
        if obstacle := self._obstacle(intent, steps):
            return Rejection("body_busy", obstacle)
        try:
            self.check(Plan(steps), now, may_repair=False)
        except Rejection as rejection:
            return Rejection(rejection.reason, rejection.detail.removeprefix("step 1, "))
        return None

    def start_routine(self, intent: Intent, now: float) -> None:
        self._begin(intent, self._book.routines[intent.tool].steps, now)

    def excuse(self, intent_id: str, alarms: Collection[Kind]) -> None:
        """If that intent starts a run, repeats of those CRITICAL events will not end it."""
        if alarms:
            self._known_alarms[intent_id] = alarms

    # Going on.

    def absorb(self, outcome: Ruling | Result) -> None:
        intent = outcome.intent
        if isinstance(outcome, Ruling) and outcome.verdict in _UNDER_WAY:
            return
        self._known_alarms.pop(intent.id, None)
        if run := self._runs.get(intent.plan_id):
            run.step_ended(outcome)
            if status := self._fatal_status(outcome):
                self._halt(lambda other: other is run, describe_failure(outcome), status)
        if self._runs and isinstance(outcome, Result):
            why = f"another call ended on {intent.target_body}"
            self._halt(lambda other: self._is_overtaken(other, intent), why)

    def advance(self, now: float) -> bool:
        """Moves one run on, if one is due. What that causes must be absorbed before the next."""
        for run in self._runs.values():
            if run.due <= now:
                if result := run.advance(now):
                    del self._runs[run.intent.id]
                    self._effects.conclude(result)
                return True
        return False

    # Ending. No further step starts, and one that is running goes on, as a single call would.

    def halt_all(self, why: str) -> None:
        self._halt(lambda _: True, why)

    def halt_on(self, body: str, why: str) -> None:
        self._halt(lambda run: body in run.bodies, why)

    def halt_around(self, step: Intent, why: str) -> None:
        """For a cancelled step. It may yet succeed, but nobody wants the next one."""
        self._halt(lambda run: run.intent.id == step.plan_id, why)

    def critical_event(self, kind: Kind) -> None:
        why = f"the CRITICAL event {'.'.join(kind)} came"
        self._halt(lambda run: kind not in self._known_alarms.get(_root(run.intent), ()), why)

    def cancel(self, intent_id: str, why: str, now: float) -> bool:
        """Also stops what it has set moving. False if nothing with that id is under way here."""
        run = self._runs.get(intent_id)
        if run is None:
            return False
        self._halt(lambda other: other is run, why)
        for call in self._calls:
            if _root(call.intent) == _root(run.intent):
                self._calls.cancel(call, why, now)
        # A step such as set_speed has ended, and the step that would undo it will never run.
        lasting = (
            each for each in self._calls.lasting.values() if _root(each) == _root(run.intent)
        )
        # A long call has taken that body over, and its cancel halts it.
        taken = {c.intent.target_body for c in self._calls if c.is_running and c.is_exclusive()}
        for body in sorted({each.target_body for each in lasting} - taken):
            if self._world.bodies[body].stoppable:
                self._calls.stop_body(body, why, now)
                self.halt_on(body, why)
        return True

    def cancel_on(self, body: str, why: str, now: float) -> list[Intent]:
        """Those that command that body. "plan" and "routine" stand for all of their kind."""
        return [
            run.intent
            for run in list(self._runs.values())
            if body in (*run.bodies, run.intent.target_body or PLAN)
            and self.cancel(run.intent.id, why, now)
        ]

    # The stage of each run.

    def submit(self, intent: Intent, now: float) -> None:
        self._dispatcher.submit(intent, now)

    def bodies_read_by(self, intent: Intent, now: float) -> Collection[str]:
        return self._gate.bodies_read_by(intent, self._dispatcher.facts(now))

    def is_behind(self, bodies: Collection[str], now: float) -> bool:
        return any(body in bodies for body in self._settling.bodies_behind(now))

    def evaluate(self, condition: Condition, caller: Intent, now: float) -> bool | Unknown:
        world, goal = self._world, self._dispatcher.goal
        scope = Scope(caller.parameters, world.state(now), goal=goal, site=world.settings.site)
        return condition.evaluate(scope)

    def wind_up(self, run: Run, why: str) -> None:
        for inner in self._runs.values():
            if inner.intent.is_inside(run.intent.id):
                inner.halt(why, "cancelled")
        self._dispatcher.void_steps_of(run.intent.id, Rejection("stale", why))

    def _begin(self, intent: Intent, steps: Sequence[RoutineStep], now: float) -> None:
        self._runs[intent.id] = Run(intent, steps, self._book.bodies_of(steps), self, now)

    def _obstacle(self, intent: Intent, steps: Sequence[RoutineStep]) -> str:
        bodies = self._book.bodies_of(steps)
        outermost = [run for run in self._runs.values() if not run.intent.plan_id]
        for run in outermost:
            if bodies & run.bodies or run.intent.does(intent.name, intent.parameters):
                return f"{run.intent.name} ({run.intent.id}) is running; wait for it or cancel it"
        if len(outermost) >= MAX_RUNS:
            return f"{MAX_RUNS} plans and routines are running, which is the limit"
        any_call = (Intent("", intent.source, body) for body in sorted(bodies))
        return next(filter(None, (self._calls.obstacle(call, None) for call in any_call)), "")

    def _fatal_status(self, outcome: Ruling | Result) -> Status | None:
        """A step that was stopped, lost or denied is not tried again, and has no remedy."""
        if isinstance(outcome, Ruling):
            return "failed" if outcome.reason == "approval_rejected" else None
        is_real = not self._book.has_body(outcome.intent.target_body)
        return outcome.status if is_real and outcome.status in ("cancelled", "unknown") else None

    def _is_overtaken(self, run: Run, ended: Intent) -> bool:
        """A plan was made for one moment. A routine was not, so a concurrent call leaves it be."""
        if ended.target_body not in run.bodies or _root(ended) == _root(run.intent):
            return False
        body = self._world.bodies.get(ended.target_body)
        tool = body.tools.get(ended.tool) if body else None
        return run.intent.is_plan or not (tool and tool.concurrent)

    def _halt(
        self, is_concerned: Callable[[Run], bool], why: str, status: Status = "cancelled"
    ) -> None:
        roots = {_root(run.intent) for run in self._runs.values() if is_concerned(run)}
        for run in self._runs.values():
            if _root(run.intent) in roots:
                run.halt(why, status)
                self._dispatcher.void_steps_of(run.intent.id, Rejection("stale", why))


def plan_intent(proposed: Intent, plan: Plan) -> Intent:
    parameters = {"steps": as_data(plan.steps), "finishes": plan.finishes}
    return Intent(proposed.id, proposed.source, "", PLAN, parameters, proposed.rationale)


def _step_of(call: Decision | Intent) -> CallStep:
    return CallStep(call.target_body, call.tool, call.parameters)


def _root(intent: Intent) -> str:
    return intent.id.partition(".")[0]
