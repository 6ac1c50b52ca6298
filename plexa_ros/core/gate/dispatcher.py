"""Takes an intent through the gate and its approvals, to its body."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.effects import AskHooks, Notice
from plexa_ros.core.errors import DataError, Rejection
from plexa_ros.core.gate.calls import SentCalls
from plexa_ros.core.gate.gate import Approver, Facts, Finding, Gate
from plexa_ros.core.intents import Intent, Ruling
from plexa_ros.core.plans.steps import PLAN
from plexa_ros.core.world import Senses, World

MAX_PENDING_APPROVALS = 64
BY_THE_BRAIN = "cancelled by the brain"


@dataclass(frozen=True, slots=True)
class PendingApproval:
    finding: Finding
    expires_at: float
    ticket: int
    note: str


class Plans(Protocol):
    """The plan runner, which is to a routine what a body is to any other tool."""

    @property
    def intents(self) -> Sequence[Intent]: ...

    def is_halted(self, intent_id: str) -> bool: ...

    def routine_refusal(self, intent: Intent, now: float) -> Rejection | None: ...

    def start_routine(self, intent: Intent, now: float) -> None: ...

    def cancel(self, intent_id: str, why: str, now: float) -> bool: ...

    def halt_on(self, body: str, why: str) -> None: ...

    def halt_around(self, step: Intent, why: str) -> None: ...


class Dispatcher:
    plans: Plans  # set once both exist, since the runner submits its steps here

    def __init__(
        self,
        gate: Gate,
        world: World,
        senses: Senses,
        calls: SentCalls,
        effects: EffectQueue,
        dry_run: bool,
    ) -> None:
        self._gate = gate
        self._world = world
        self._senses = senses
        self._calls = calls
        self._effects = effects
        self._dry_run = dry_run
        self._tickets = itertools.count()
        self.approvals: dict[str, PendingApproval] = {}
        self.goal = ""
        self.stopped = ""  # why the gate is closed

    def submit(
        self,
        intent: Intent,
        now: float,
        note: str = "",
        approved: frozenset[Approver] = frozenset(),
    ) -> Ruling:
        """The only way to a body. `note` is the detail of a verdict that needs no other."""
        body = self._world.bodies.get(intent.target_body)
        facts = self.facts(now)
        facts.approved, facts.busy = approved, self._calls.obstacle(intent, body)
        finding = self._gate.check(intent, facts)
        intent = finding.intent
        if finding.rejection:
            return self._effects.reject(intent, finding.rejection, finding)
        is_routine = self._is_routine(intent.target_body)
        if is_routine and (refusal := self.plans.routine_refusal(intent, now)):
            return self._effects.reject(intent, refusal)
        if finding.approver:
            return self._hold(finding, now, note)
        if not is_routine and (doubt := self._senses.doubt(intent.target_body)):
            return self._effects.reject(intent, Rejection("body_unavailable", doubt))
        self._gate.count_call(finding)
        if self._dry_run:
            return self._effects.rule(Ruling(intent, "dry_run", detail=note), finding)
        if is_routine:
            self.plans.start_routine(intent, now)
        else:
            self._calls.send(intent, facts.bodies[intent.target_body], now)
        return self._effects.rule(Ruling(intent, "dispatched", detail=note), finding)

    def operator_answered(
        self, intent_id: str, approved: bool, parameters: dict[str, object] | None, now: float
    ) -> Ruling:
        pending = self.approvals.get(intent_id)
        if pending is None:
            raise DataError(
                f"{intent_id[:40]!r} is not waiting for approval. "
                "It may have been answered already, or it may have expired or become void."
            )
        intent = pending.finding.intent
        if not approved:
            return self._settle(pending, "denied by the operator", now)
        if pending.finding.approver != "operator":
            raise DataError(f"{intent_id} awaits the approval hook; an operator can only deny it")
        edited = intent if parameters is None else intent.with_parameters(parameters)
        return self._settle(pending, edited, now)

    def hooks_answered(self, ticket: int, answer: Intent | str, now: float) -> None:
        for pending in list(self.approvals.values()):
            if pending.ticket == ticket:
                self._settle(pending, answer, now)

    def cancel(self, call_id: str, reason: str, now: float) -> None:
        """Needs no gate, as stopping is always allowed."""
        if self.plans.cancel(call_id, reason, now):
            return
        call = next((call for call in self._calls if call.intent.id == call_id), None)
        if call is None:
            raise DataError(f"no call {call_id[:40]!r} is running, and no task has that id")
        self.plans.halt_around(call.intent, reason)
        if not self._calls.cancel(call, reason, now):
            raise DataError(f"{call.intent.target_body} has no stop service")

    def cancel_for_brain(self, intent: Intent, halted: Sequence[Intent], now: float) -> None:
        """`halted` are the plans that this cancel has ended."""
        body = intent.target_body
        calls = [call for call in self._calls if call.intent.target_body == body]
        cancelled = [c.intent for c in calls if self._calls.cancel(c, BY_THE_BRAIN, now)]
        if cancelled or halted:
            detail = ", ".join(f"{each.name} ({each.id})" for each in (*cancelled, *halted))
            self._effects.rule(Ruling(intent, "cancelling", detail=detail))
        else:
            problem = "has no stop service" if calls else "is running nothing"
            self._effects.reject(intent, Rejection("invalid_intent", f"{body[:100]} {problem}"))

    def automatic_requests(self, body: str) -> list[Intent]:
        """The intents of the brain and memory for that body that await approval."""
        waiting = [pending.finding.intent for pending in self.approvals.values()]
        return [intent for intent in waiting if intent.target_body == body and intent.is_automatic]

    def under_way(self, body: str) -> list[Intent]:
        """All that makes a body busy for the brain and memory. A plan has the body "plan"."""
        if body == PLAN or self._is_routine(body):  # any call may keep one from starting
            calls = (call.intent for call in self._calls)
            return [*self.plans.intents, *calls, *self.automatic_requests(body)]
        return [*self._calls.open_on(body), *self.automatic_requests(body)]

    def void_approvals(
        self, why: Rejection, body: str | None = None, *, only_automatic: bool = False
    ) -> None:
        for pending in list(self.approvals.values()):
            intent = pending.finding.intent
            if body in (None, intent.target_body) and (intent.is_automatic or not only_automatic):
                del self.approvals[intent.id]
                self._effects.reject(intent, why)

    def void_steps_of(self, plan_id: str, why: Rejection) -> None:
        for intent in [pending.finding.intent for pending in self.approvals.values()]:
            if intent.is_inside(plan_id):
                self._effects.reject(self.approvals.pop(intent.id).finding.intent, why)

    def take_new_rules(self) -> None:
        self._gate.reload(self._world.settings)

    def watch(self, now: float) -> None:
        """Deadlines, and the rules that hold while a call runs."""
        for pending in [p for p in self.approvals.values() if now >= p.expires_at]:
            self._settle(pending, "", now)
        for body, reason in self._calls.repeat_body_stops(now).items():
            self.plans.halt_on(body, f"{body} has not confirmed an earlier stop: {reason}")
        self._calls.check_deadlines(now)
        facts = self.facts(now)
        for call in self._calls:
            intent = call.intent
            objection = not call.stop_reason and self._gate.objection_while_running(intent, facts)
            if objection:
                self._calls.cancel(call, objection, now)
                self.plans.halt_around(intent, objection)
        for intent in self.plans.intents:
            is_tool = intent.target_body in facts.bodies  # no plan is, nor a routine that is gone
            objection = is_tool and self._gate.objection_while_running(intent, facts)
            if objection:
                self.plans.cancel(intent.id, objection, now)
        self._watch_lasting_calls(facts)

    def _watch_lasting_calls(self, facts: Facts) -> None:
        """A call that sets a speed ends at once, and cannot be cancelled. So its body stops."""
        if self.stopped:
            self._calls.lasting.clear()
        for kind, intent in list(self._calls.lasting.items()):
            is_lasting = kind in self._calls.lasting  # a stop ends all of its body's
            if is_lasting and (objection := self._gate.objection_while_running(intent, facts)):
                self._calls.stop_body(intent.target_body, objection, facts.now)
                text = f"{intent.target_body} is told to stop after {intent.name}: {objection}"
                self.plans.halt_on(intent.target_body, text)
                self._effects.add(Notice("warning", "stopped", text))

    def facts(self, now: float) -> Facts:
        return Facts(now, self._world.targets, self._world.state(now), self.goal, self.stopped)

    def _is_routine(self, body: str) -> bool:
        return self._world.routine_book.has_body(body)

    def _hold(self, finding: Finding, now: float, note: str) -> Ruling:
        intent = finding.intent
        for pending in self.approvals.values():
            if _is_copy(intent, pending.finding.intent):
                detail = f"{intent.name} already awaits approval, as {pending.finding.intent.id}"
                return self._effects.reject(intent, Rejection("body_busy", detail))
        if len(self.approvals) >= MAX_PENDING_APPROVALS:
            detail = f"{MAX_PENDING_APPROVALS} approvals are pending, which is the limit"
            return self._effects.reject(intent, Rejection("rate_limited", detail))
        timeout_s, ticket = finding.approval_timeout_s, next(self._tickets)
        self.approvals[intent.id] = PendingApproval(finding, now + timeout_s, ticket, note)
        if finding.approver == "hook":
            self._effects.add(AskHooks(ticket, intent))
        detail = f"the {finding.approver} has {timeout_s:g} s to answer"
        return self._effects.rule(Ruling(intent, "awaiting_approval", detail=detail), finding)

    def _settle(self, pending: PendingApproval, answer: Intent | str, now: float) -> Ruling:
        finding = pending.finding
        intent = finding.intent
        del self.approvals[intent.id]
        if now >= pending.expires_at:
            detail = f"the {finding.approver} gave no answer in {finding.approval_timeout_s:g} s"
            return self._effects.reject(intent, Rejection("approval_expired", detail))
        if isinstance(answer, str):
            return self._effects.reject(intent, Rejection("approval_rejected", answer))
        assert finding.approver
        # An approval is of one exact intent, so an edit voids the other approver's.
        earlier = finding.facts.approved if answer == intent else frozenset()
        return self.submit(answer, now, pending.note, earlier | {finding.approver})


def _is_copy(new: Intent, waiting: Intent) -> bool:
    """A brain seldom repeats its numbers exactly, so for it the same tool is a copy."""
    both_automatic = new.is_automatic and waiting.is_automatic
    return new.name == waiting.name and (both_automatic or new.parameters == waiting.parameters)
