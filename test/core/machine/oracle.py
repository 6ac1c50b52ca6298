"""Judges the reactor's effects from its inputs alone. It never looks inside the reactor."""

from dataclasses import dataclass, field

from plexa_ros.core import effects
from plexa_ros.core.intents import Result
from test.core.machine.pending import urgent
from test.core.machine.questions import Questions
from test.core.machine.runs import Runs, bodies_of, commands_of
from test.core.machine.tasks import Tasks
from test.core.machine.truth import REACHED, Command, SentCall, Truth

_APPROVAL_TIMEOUT_S = {"hook": 3, "operator": 2}
_STOP_AGAIN_S = 1


@dataclass
class Proposal:
    """What an input entitles the reactor to send or hold, in that same step only."""

    command: Command
    origin: str
    grants: list = field(default_factory=list)  # (approver, the exact command that it approved)
    plan: tuple = ()
    finishes: bool = False


@dataclass
class Waiting:
    proposal: Proposal
    approver: str
    expires_at: float
    ticket: int | None


class Oracle(Truth):
    def __init__(self, has_hook, has_model):
        super().__init__(has_hook)
        self.questions = Questions(self, has_model)
        self.runs = Runs(self)
        self.tasks = Tasks(self)
        self.state_went_back_at = -1  # an older measurement came after a newer one
        self.alarms_seen = {}  # by each decision
        self.proposal = None
        self.at_once = None  # (decision, proposal, origin) from memory or an instant brain
        self.waiting = {}
        self.standing_goal = self.goal
        self.ruled = {}  # the last verdict of each intent
        self.edited = set()
        self.body_stops = set()  # the bodies that may be stopped as a whole
        self.stop_sent_at = {}  # for each of those that has not confirmed its stop
        self.lasting_drive = None  # it succeeded at once, so the base may still be moving
        self._steps = set()  # the intents that may count as steps of the task
        self._ticket = None

    def void_all(self):
        self.questions.void()
        self._void_approvals(list(self.waiting))
        self.runs.end("a stop or a new goal")
        self.runs.may_finish = False

    def reloaded(self, is_second, has_model):
        if not self.is_stopped:
            self.body_stops |= self.runs.end("a reload")
        REACHED["reload"] += 1
        REACHED["reload during a stop"] += self.is_stopped
        REACHED["reload voids an approval"] += bool(self.waiting)
        REACHED["reload voids a question"] += self.questions.is_open
        REACHED["reload changes the brain"] += has_model != self.questions.has_model
        self.void_all()
        self.tasks.void_plan("a reload")
        going = [c.command for c in self.calls.values() if not c.result] + [self.lasting_drive]
        going = [command for command in going if command and self.may_go_on(command)]
        self.has_second_file, self.questions.has_model = is_second, has_model
        REACHED["reload stops a call"] += not all(map(self.may_go_on, going))
        self.questions.owes_decision = True

    def check_after_reload(self):
        for call_id, call in self.calls.items():
            is_stopped = call.result or call.was_told_to_stop or call.command.body == "lamp"
            assert is_stopped or "." not in call_id, "a step of the old file goes on"
        self._check_what_is_watched()

    def body_changed(self, body):
        self.tasks.void_plan("its body", body)
        self.questions.body_changed(body)
        self._void_approvals(self._waiting_for(body))
        self.runs.end("its body", lambda run: body in run.bodies)

    def plans_cancelled(self, is_concerned):
        self.body_stops |= self.runs.end("a cancel", is_concerned)

    def is_busy(self):
        return bool(self.runs.open) or any(call.holds_body for call in self.calls.values())

    def free(self, body):
        for call in self.calls.values():
            call.holds_body &= call.command.body != body

    def requests_of_the_brain(self, body):
        waiting = [self.waiting[intent_id].proposal for intent_id in self._waiting_for(body)]
        return [proposal.command for proposal in waiting if proposal.origin != "operator"]

    def under_way(self, body, with_ended_runs=True):
        running = self.running_on(body)
        if body in ("plan", "routine"):
            runs = self.runs.open.values()
            running = [run.command for run in runs if with_ended_runs or not run.is_over]
            running += [call.command for call in self.calls.values() if not call.result]
        return running + self.requests_of_the_brain(body)

    def brain_can_only_wait(self):
        running = [i for i, call in self.calls.items() if not call.result]
        has_plan = any(run.origin != "operator" for run in self.runs.open.values())
        return has_plan or (self.task and not self._steps.isdisjoint([*running, *self.waiting]))

    def forget(self, body):
        self.free(body)
        self.stop_sent_at.pop(body, None)
        if body == "base":
            self.lasting_drive = None

    def change_goal(self, goal):
        own = [run for run_id, run in self.runs.open.items() if self.task and run_id in self._steps]
        self.plans_cancelled(lambda run: any(run is each for each in own))
        self.goal = goal
        self._steps.clear()
        self.questions.task_bodies.clear()
        self.void_all()

    def replied(self, question_id, decision, proposal, was_called_late):
        commands = proposal and (commands_of(proposal.plan) or [proposal.command])
        commanded = bodies_of(commands) if commands else {decision and decision.target_body}
        if self.questions.replied(question_id, decision, commanded, was_called_late):
            self._decided(decision, proposal)

    def answered(self, intent_id, approver, command):
        """`command` is what is approved; None denies."""
        waiting = self.waiting.get(intent_id)
        if waiting is None or (command and approver != waiting.approver):
            REACHED["answer that nothing awaits"] += 1
            return
        del self.waiting[intent_id]
        if self.now >= waiting.expires_at:
            REACHED["answer too late"] += 1
        elif command:
            if command != waiting.proposal.command:
                self.edited.add(intent_id)
            grants = [*waiting.proposal.grants, (approver, command)]
            self.proposal = Proposal(command, waiting.proposal.origin, grants)

    def judge(self, batch):
        step = 0
        self.runs.note_state()
        for index, effect in enumerate(batch, 1):
            if self.tasks.queue and self.tasks.turn_comes_at(effect, batch[index:]):
                self.task = self.tasks.take_next()
                self.change_goal("fetch")
            match effect:
                case effects.Dispatch(intent):
                    self._note_step(intent)
                    self._dispatched(effect)
                case effects.Ruled(ruling):
                    self._note_step(ruling.intent)
                    self._ruled(ruling)
                case Result(intent) if intent.name == "ask":
                    self.runs.results[intent.id] = effect.status
                    self.tasks.wait_ended(intent.id, effect.status == "succeeded")
                case Result(intent) if intent.target_body in ("", "routine"):
                    self.runs.ended(effect)
                    self.runs.step_ended(intent, effect.status)
                    if intent.target_body:
                        self._call_ended(intent.target_body)
                case Result():
                    self._ended(effect)
                case effects.StopCall(body, ""):
                    self._body_stopped(body)
                case effects.StopCall(body, call_id):
                    assert self.calls[call_id].command.body == body, "a stop is misdirected"
                    self._call_stopped(call_id)
                case effects.AskHooks(ticket):
                    self._ticket = ticket
                case effects.AskBrain(question_id, question):
                    self.questions.ask(question_id, question)
                case effects.Answered([intent_id], situation, None):
                    self._decided_at_once(intent_id, situation)
                case effects.Answered([intent_id], question_id=question_id):
                    self.questions.led_to(question_id, intent_id)
                case effects.AbandonQuestion(question_id):
                    self.questions.abandoned(question_id)
                case effects.TaskStep(task_id) if task_id == self.task:
                    step = effect.step
                case effects.TaskStarted(task_id):
                    assert task_id == self.task, "a task starts out of its turn"
                    step = 0
                case effects.TaskEnded(task_id):
                    self.tasks.ended(task_id)
                    if task_id == self.task:
                        self.change_goal(self.standing_goal)
                        self.task = None
                        REACHED["task ended"] += 1
        self.proposal = None
        assert not self.task or step <= len(self._steps), "a void reply took a step of the task"
        self.questions.check_after_batch()
        self.tasks.check_after_batch()
        self.runs.note_state()
        assert not any(map(self.runs.has_dropped, self.waiting)), "a request outlives its plan"
        for call in self.calls.values():
            if call.command.body != "lamp" and not call.was_told_to_stop:
                assert call.result != "unknown", "a lost call was not told to stop"
                assert call.result or not self.is_stopped, "a call outlives the stop"

    def check_after_watch(self):
        self.tasks.check_after_watch()
        self._check_what_is_watched()

    def _check_what_is_watched(self):
        for call in self.calls.values():
            if not call.result and not self.may_go_on(call.command):
                assert call.was_told_to_stop, "a call goes on against its `during` rule"
                REACHED["call cancelled by its rule"] += 1
        if drive := self.lasting_drive:
            assert self.may_go_on(drive), "a body moves on against its `during` rule"
        for sent_at in self.stop_sent_at.values():
            assert self.now - sent_at < _STOP_AGAIN_S, "an unconfirmed stop is not repeated"
        assert all(self.now < w.expires_at for w in self.waiting.values()), "approval never expires"

    def check_worked(self, intent_id):
        call = self.calls.get(intent_id)
        result = call.result if call else self.runs.results.get(intent_id)
        succeeded = result == "succeeded" and intent_id not in self.edited
        assert succeeded or self.ruled[intent_id] == "wait", "memory keeps what did not work"

    def check_all_ended(self):
        assert all(call.result for call in self.calls.values()), "a call has no result"
        assert not self.tasks.modes, "a task has no end"
        assert not self.runs.open, "a plan has no result"
        assert "awaiting_approval" not in self.ruled.values(), "an intent has no final verdict"

    def _void_approvals(self, intent_ids):
        for intent_id in intent_ids:
            del self.waiting[intent_id]
            REACHED["approval voided"] += 1

    def _note_step(self, intent):
        if self.runs.is_new_step(intent.id):
            is_excused = self.now - self.state_went_back_at < 1 or not self.questions.state_lags()
            assert is_excused, "a step is gated on state from before the last one"
            command = Command(intent.target_body, intent.tool, intent.parameters)
            self.proposal = Proposal(command, self.runs.step_proposed(intent))

    def _began(self, intent):
        if intent.target_body:
            proposal, command = self._entitled(intent)
            assert not self.has_hook or ("hook", command) in proposal.grants, "no hook was asked"
        else:
            proposal = self.proposal
            assert proposal and proposal.plan, "a plan is void, or was never proposed"
            proposal.finishes &= self.task is not None
        self.runs.began(intent, proposal, self.alarms_seen.get(intent.id, set()))
        self.proposal = None

    def _call_stopped(self, call_id):
        call = self.calls[call_id]
        if not (call.was_told_to_stop or call.result):
            for run in self.runs.family(call_id):
                run.may_end |= not self.may_go_on(call.command)
        call.was_told_to_stop = True

    def _entitled(self, intent):
        proposal, command = (
            self.proposal,
            Command(intent.target_body, intent.tool, intent.parameters),
        )
        assert proposal, f"{command} is void, stale, denied or was never proposed"
        assert command == proposal.command, f"{command} is not what was proposed or approved"
        is_new_and_automatic = proposal.origin != "operator" and not (
            proposal.grants or intent.plan_id
        )
        if is_new_and_automatic and self.requests_of_the_brain(command.body):
            assert self.questions.answers_alarm(intent.id), "the brain overtakes its own request"
            REACHED["alarm overtakes a request"] += 1
        return proposal, command

    def _dispatched(self, effect):
        intent = effect.intent
        assert intent.id not in self.calls, "sent twice"
        proposal, command = self._entitled(intent)
        assert not (why := self.objection(command)), f"{command} was sent against: {why}"
        assert effect.instance_id == self.nodes[command.body].instance, "misdirected"
        for approver in self.approvers(command):
            assert (approver, command) in proposal.grants, f"the {approver} never saw {command}"
            REACHED[f"sent with the {approver}'s approval"] += 1
        self.proposal = None
        self.calls[intent.id] = SentCall(command, self.now)
        REACHED.update(["sent", f"sent for the {proposal.origin}"])
        REACHED["sent after an edit"] += intent.id in self.edited

    def _ruled(self, ruling):
        intent, verdict = ruling.intent, ruling.verdict
        assert self.ruled.get(intent.id) in (None, "awaiting_approval"), "a second final verdict"
        self.ruled[intent.id] = verdict
        self._check_alarm_is_not_held(ruling)
        self.questions.ruled(ruling)
        self._count_step(ruling)
        if verdict == "dispatched" and intent.name == "ask":
            self.tasks.ask(intent)
            return
        if verdict == "awaiting_approval" and not intent.target_body:
            self.tasks.hold(intent)
            return
        self.tasks.wait_ended(intent.id, verdict == "dispatched")
        if verdict == "dispatched" and intent.target_body in ("", "routine"):
            self._began(intent)
            return
        assert (verdict == "dispatched") == (intent.id in self.calls), "the verdict is untrue"
        if verdict == "awaiting_approval":
            self._held(intent)
        elif verdict == "rejected":
            REACHED[f"rejected: {ruling.reason}"] += 1
            if waiting := self.waiting.pop(intent.id, None):
                run = self.runs.open.get(intent.plan_id)
                has_cause = self.runs.has_dropped(intent.id) or (run and run.may_end)
                assert has_cause or self.now >= waiting.expires_at, "an approval is dropped"
            elif self.proposal and intent.name == self.proposal.command.name:
                self._refused(self.proposal, ruling)
            self.runs.step_ended(intent, ruling.reason)

    def _check_alarm_is_not_held(self, ruling):
        intent = ruling.intent
        requests = [command.name for command in self.requests_of_the_brain(intent.target_body)]
        if requests and "awaits approval" in ruling.detail and intent.name not in requests:
            is_copy = any(w.proposal.command.name == intent.name for w in self.waiting.values())
            assert is_copy or not self.questions.answers_alarm(intent.id), "an alarm is held back"
            REACHED["call waits behind a request"] += 1

    def _refused(self, proposal, ruling):
        """A gate that refuses everything would be safe too, so a refusal needs a cause."""
        command = proposal.command
        if command.body == "routine":
            REACHED[f"routine refused: {ruling.reason}"] += 1
        elif why := self.objection(command):
            REACHED[f"forbidden: {why}"] += 1
            REACHED["forbidden after its approval"] += bool(proposal.grants)
        elif proposal.origin == "operator":
            has_copy = any(w.proposal.command == command for w in self.waiting.values())
            assert has_copy, f"{command} was refused for no reason: {ruling.detail}"

    def _held(self, intent):
        proposal, command = self._entitled(intent)
        assert all(w.proposal.command != command for w in self.waiting.values()), "copies pile up"
        ticket, self._ticket = self._ticket, None
        approver = "operator" if ticket is None else "hook"
        expires_at = self.now + _APPROVAL_TIMEOUT_S[approver]
        self.waiting[intent.id] = Waiting(proposal, approver, expires_at, ticket)

    def _ended(self, result):
        call = self.calls[result.intent.id]
        assert not call.result, "a second result"
        call.result = status = result.status
        if status != "unknown":
            assert status in call.reported, f"the body never said {status}"
            call.holds_body = False
        REACHED[f"result: {status}"] += 1
        is_quick = status == "succeeded" and "running" not in call.reported
        if is_quick and call.command.name == "base.drive" and not self.is_stopped:
            self.lasting_drive = call.command
        self.runs.step_ended(result.intent, status)
        self.runs.call_ended(result.intent)
        self._call_ended(call.command.body)

    def _call_ended(self, body):
        self.questions.call_ended(body)
        self.tasks.void_plan("another call", body)
        for intent_id in self._waiting_for(body):
            if self.waiting[intent_id].proposal.origin != "operator":
                self._void_approvals([intent_id])
                self.questions.owes_decision |= "." not in intent_id
                REACHED["approval voided by the end of a call"] += 1

    def _decided_at_once(self, intent_id, situation):
        if self.at_once is None:
            assert self.runs.may_finish, "a task is finished by a plan that has not done it"
            self.questions.started(situation, is_planned=True)
            self.questions.has_decided, self.runs.may_finish = True, False
            REACHED["plan finishes its task"] += 1
            return
        (decision, proposal, origin), pending = self.at_once, self.questions.pending
        self.at_once, command = None, proposal and proposal.command
        self.questions.started(situation)
        self.alarms_seen[intent_id] = self.questions.alarms_among(urgent(situation.events))
        if origin == "rules":
            pending.rules_decided(intent_id, command, urgent(situation.events))
        else:
            pending.model_decided(intent_id, decision, urgent(situation.events))
        self._decided(decision, proposal)

    def _decided(self, decision, proposal):
        self.proposal, self.runs.may_finish = proposal, False
        if self.tasks.needs_a_yes:
            self.proposal, self.tasks.to_hold = None, proposal
        if decision.action == "cancel":
            self.plans_cancelled(lambda run: decision.target_body in run.bodies)

    def _body_stopped(self, body):
        """After a restart in a call, or when a `during` rule fails after a call that was quick."""
        calls = [call for call in self.calls.values() if call.command.body == body]
        if any("succeeded" in c.reported and not self.may_go_on(c.command) for c in calls):
            self.body_stops.add(body)
        assert body in self.body_stops, "a body was stopped for no reason"
        REACHED["stop of a whole body"] += 1
        REACHED["stop of a whole body is repeated"] += body in self.stop_sent_at
        self.stop_sent_at[body] = self.now
        self.runs.end("a stop of its body", lambda run: body in run.bodies)
        if body == "base" and self.lasting_drive:
            self.lasting_drive = None
            REACHED["stop after a call that ended at once"] += 1

    def _waiting_for(self, body):
        return [i for i, w in self.waiting.items() if w.proposal.command.body == body]

    def _count_step(self, ruling):
        intent = ruling.intent
        if ruling.reason in ("stale", "stopped", "body_busy"):
            self._steps.discard(intent.id)
        elif intent.source != "operator" and ruling.verdict not in ("wait", "cancelling"):
            self._steps.add(intent.id)
            if intent.target_body and not ruling.reason:
                self.questions.task_bodies.add(intent.target_body)
