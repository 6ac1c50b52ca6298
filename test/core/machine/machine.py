"""Plays the reactor's bodies, brain, hook and operator, in any order."""

import itertools
import json
import math
from dataclasses import replace
from functools import cache

from plexa_ros.core.deciding.inbox import EventSample
from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.deciding.task import Ending
from plexa_ros.core.effects import Ruled
from plexa_ros.core.errors import BrainError, DataError, Rejection
from plexa_ros.core.events import Priority
from plexa_ros.core.intents import Decision
from plexa_ros.core.prompt.index import LOOK_UP
from plexa_ros.core.situation import Answer
from plexa_ros.core.world import KnownBody
from test.core.machine import scene
from test.core.machine.host import NO_CALL, Host, Planned, as_decision, as_proposal
from test.core.machine.oracle import Proposal
from test.core.machine.pending import KEPT_FOR_S
from test.core.machine.truth import REACHED, Command, Node
from test.core.machine.walk import rule

_TICK_S = 0.125
_END_OF_TIME_S = 5000
_NO_DECISION = {
    "error": BrainError("no answer"),
    "prose": Answer(Rejection("invalid_intent", "prose")),
    "look up": Answer(Decision("call", "", LOOK_UP, {"query": "arm"})),
}
_ANSWERS = ("yes", "yes", "yes", "yes", "late", "no", 0, 1, 1, 2, 3)  # a number picks an edit
_STATUSES = ("succeeded", "succeeded", "running", "running", "failed", "vetoed", "cancelled")
_READINGS = (0, 0.25, 2, 2, 2, 6, 9, math.nan, None, "freezes", "lags")
_EVENTS = ("hit", "heat", "slip", "warm", "low", "burst")
_STEERING = ("work", "sleep", "", "task", "task", "cancel", "cancel call", "cancel plan")
_ENDINGS = ("succeeded", "succeeded", "lags", "unknown")
_SLOW_REPLIES = ("again", "again", "cancel", "finish", "give up", "wait", ("lamp.glow", {}))
_REACTIONS = (*scene.PLAIN_CALLS[::2], scene.CALLS_TO_APPROVE[0], scene.BAD_CALLS[0])
_UPSETS = (
    "failed",
    "cancelled",
    "denial",
    "alarm",
    "cancel",
    "step",
    "stop",
    "look",
    "glow",
    "near",
    "reload",
)
_MEANWHILE = ("", "", "", "reload", "alarm", "look", "restart", "stop", "late", "cancel task")
_AT_A_RELOAD = (None, None, *scene.CALLS_TO_APPROVE, *2 * [("base.drive", {"speed": 0.5})])
_COURSES = [(), *3 * [4 * ("succeeded",)], 3 * ("failed",)]
_COURSES += [(*n * ("succeeded",), upset, "succeeded") for upset in _UPSETS for n in (0, 1)]
_AGO = (0, 0, 0, 1, 2)  # how far from the newest


def one_of_each(*choices):
    return list(itertools.product(*choices))


class _ReadOnce(KnownBody):
    """Reading the same schemas again would take a third of the run."""

    def with_tools_read(self):
        return replace(
            _read(self.tools_json), instance_id=self.instance_id, stoppable=self.stoppable
        )


@cache
def _read(tools_json):
    return KnownBody(tools_json=tools_json).with_tools_read()


class ReactorMachine(Host):
    @rule(one_of_each([False, True], [*4 * ["model"], "instant", "rules"], [True, False]))
    def start(self, has):
        self.build(*has)
        for body in scene.BODIES:
            self.body_changes((body, "restarts"))
        self.pass_time(_TICK_S)
        REACHED["sequences"] += 1

    @rule(one_of_each([*2 * [_TICK_S, _TICK_S, 0.5, 1, 2.25, 4], KEPT_FOR_S], [True, True, False]))
    def time_passes(self, how):
        self.pass_time(*how)

    @rule(one_of_each([*scene.CALLS, *NO_CALL, *_NO_DECISION, *_NO_DECISION], [0, 0, 0, 0, 1]))
    def brain_replies(self, how):
        choice, ago = how
        answer = _NO_DECISION.get(str(choice)) or Answer(as_decision(choice))
        decision = getattr(answer, "decision", None)
        decision = decision if isinstance(decision, Decision) else None
        if not ago and not self.oracle.questions.is_open:
            self.pass_time(_TICK_S)
        if self.questions:
            question_id = _recent(self.questions, ago)
            self.reactor.brain_answered(question_id, answer, self.now)
            batch = self.reactor.take_effects(self.now)
            is_late = any(isinstance(e, Ruled) and "reply took" in e.ruling.detail for e in batch)
            proposal = as_proposal(decision, choice, "model")
            self.oracle.replied(question_id, decision, proposal, is_late)
            self.perform(batch=batch)
            self.take_owed_decision()
        elif str(choice) not in _NO_DECISION:
            self.next_instant = choice
        self.pass_time(_TICK_S)

    @rule(one_of_each(scene.PLAIN_CALLS, _ENDINGS, _SLOW_REPLIES))
    def brain_is_slow(self, how):
        """It is asked while its call runs, and replies when that has ended."""
        call, ending, reply = how
        if reply in ("finish", "give up") and not self.oracle.task:
            self.operator_steers("task")
        self.brain_replies((call, 0))
        if ending == "lags":
            self.state_changes(("base", "freezes", False))
            self.pass_time(_TICK_S)
        if ending == "unknown":  # the question sees it as unknown, and then it ends with no result
            self._end_calls(ending)
            self.brain_replies(("error", 0))
        self._end_calls("failed" if ending in ("unknown", "lags") else ending)
        self.brain_replies((call if reply == "again" else reply, 0))

    @rule(one_of_each(scene.PLAIN_CALLS[::2], ["nothing", "nothing", "state", "event", "call"]))
    def brain_is_very_slow(self, how):
        call, what_happens = how
        self.brain_replies(("error", 0))
        self.pass_time(2.25)
        if what_happens == "state":
            self.state_changes(("arm", 2 if self.values["arm"] == 0 else 0, False))
        elif what_happens == "event":
            self.event_comes(("arm", "warm", False))
        elif what_happens == "call":
            self.operator_submits(("lamp.glow", {}))
            self._approve_all()
        self.brain_replies((call, 0))

    @rule(one_of_each(scene.PLANS, ["plan", "plan", "task", "task", "memory", "alarm"], _COURSES))
    def brain_plans(self, how):
        steps, setting, course = how
        if setting == "task" and not self.oracle.task:
            self.operator_steers("task")
        elif setting == "alarm":
            self.event_comes(("arm", "heat", False))
        plan = Planned(steps, finishes=setting != "plan")
        if setting == "memory":
            self.memory_hits(plan)
        else:
            self.brain_replies((plan, 0))
        self._follow(course)

    @rule(one_of_each(scene.ROUTINES, [True, True, False], _COURSES))
    def routine_is_called(self, how):
        call, is_by_operator, course = how
        if is_by_operator:
            self.operator_submits(call)
        else:
            self.brain_replies((call, 0))
        self._approve_all()
        self._follow(course)

    @rule([1, 1, 3])
    def operator_commands_every_body(self, rounds):
        for _ in range(rounds):
            for name in ("arm.look", "base.horn", "lamp.glow"):
                self.operator_submits((name, {}))
                self._approve_all()
            self._end_calls("succeeded")

    @rule(one_of_each(scene.CALLS_TO_APPROVE, [False, True]))
    def call_ends_during_an_approval(self, how):
        call, is_from_memory = how
        if is_from_memory:
            self.memory_hits(call)
        else:
            self.brain_replies((call, 0))
        self.operator_submits(("arm.look" if "arm" in call[0] else "base.horn", {}))
        self._approve_all(only="operator")
        self._end_calls("succeeded")
        self._approve_all()

    @rule(one_of_each(_REACTIONS, [(), ("wait",), ("cancel",), ("again", "again", "wait")]))
    def bodies_raise_alarms(self, how):
        reaction, later = how
        for body in ("base", "arm"):
            self.event_comes((body, "hit", False))
        for reply in ("again", *later):
            self.brain_replies((reaction if reply == "again" else reply, 0))

    @rule([False, True])
    def alarm_meets_a_body_that_is_long_gone(self, comes_again):
        """Its reaction cannot run, so the event is kept for as long as it may be."""
        self.body_changes(("base", "dies"))
        self.event_comes(("base", "hit", True))
        self.pass_time(KEPT_FOR_S / 2)
        if comes_again:
            self.event_comes(("base", "hit", True))
        self.pass_time(KEPT_FOR_S / 2)
        self.body_changes(("base", "restarts"))

    @rule(scene.CALLS)
    def memory_hits(self, call):
        self.next_hit = call
        self.brain_replies(("error", 0))

    @rule(scene.CALLS)
    def operator_submits(self, call):
        name, parameters = call
        self.oracle.proposal = Proposal(Command.of(*call), "operator")
        self.reactor.submit("operator", *name.split("."), json.dumps(parameters), "", self.now)
        self.perform()

    @rule(one_of_each(_ANSWERS, _AGO, scene.CALLS_TO_APPROVE))
    def operator_answers(self, how):
        answer, ago, call = how
        if not (self.oracle.waiting or (ago and self.held)):
            self.operator_submits(call)
            return
        intent = _recent(list(self.held.values()), ago)
        if answer == "late":
            self.pass_time(2, then_step=False)
        elif not ago and self.hook_requests:
            self._answer_as_hook(self.hook_requests[-1], "yes")
        self._answer_as_operator(intent, answer)

    @rule(one_of_each([*3 * _ANSWERS, *scene.CALLS[::4]], _AGO))
    def hook_answers(self, how):
        answer, ago = how
        if not (ago or self.oracle.waiting):
            self.operator_submits(scene.CALLS_TO_APPROVE[len(self.held) % 3])
        if self.hook_requests:
            self._answer_as_hook(_recent(self.hook_requests, ago), answer)
        else:
            self.operator_answers(("yes", ago, scene.CALLS_TO_APPROVE[ago]))

    @rule(one_of_each([*_STATUSES, "unknown", "nonsense", "impostor", "stop", "probe"], _AGO))
    def body_answers(self, how):
        what, ago = how
        if not self.oracle.calls:
            self.operator_submits(scene.PLAIN_CALLS[2 * ago])
            return
        call_id = _recent(list(self.oracle.calls), ago)
        call, reactor = self.oracle.calls[call_id], self.reactor
        body = call.command.body
        REACHED["answer after the result"] += bool(call.result)
        if what == "stop" and body in self.oracle.body_stops:
            self.oracle.body_stops.remove(body)
            self.oracle.stop_sent_at.pop(body, None)
            reactor.body_stop_confirmed(body)
        elif what == "impostor":
            reactor.call_reported(call_id, "ghost", "succeeded", "", "", self.now)
        elif what == "probe" or (what == "stop" and not call.was_told_to_stop):
            for other in self.oracle.calls.values():
                other.holds_body &= not (other.result and other.command.body == body == "lamp")
            reactor.body_answered_probe(body, self.now)
        elif what == "stop":
            call.reported.add("cancelled")
            call.holds_body &= not call.result
            reactor.call_stop_confirmed(call_id, self.now)
        else:
            self.report(call_id, what)
        self.perform()
        self.take_owed_decision()

    @rule(one_of_each(scene.FIELDS, _READINGS, [False, False, True]))
    def state_changes(self, how):
        body, what, is_while_driving = how
        if is_while_driving:
            self.operator_submits(("base.drive", {"speed": 0.5}))
        self.frozen.discard(body)
        if what == "freezes":
            self.frozen.add(body)
        elif what == "lags":
            self.oracle.state_went_back_at = self.now
            self.publish(body, age=0.75)
        else:
            self.values[body] = what
            self.publish(body)
        if is_while_driving:
            self.pass_time(_TICK_S)

    @rule(one_of_each(["arm", "base"], _EVENTS, [False, True]))
    def event_comes(self, how):
        body, what, is_heard_at_once = how
        priority = {"low": Priority.LOW, "warm": Priority.HIGH}.get(what, Priority.CRITICAL)
        for kind in [f"{what}_{n}" for n in range(8)] if what == "burst" else [what]:
            mark = f"mark{next(self.numbers)}x"
            payload = {"mark": mark} | ({"detail": "so it goes " * 15} if what == "burst" else {})
            self.oracle.questions.event((body, kind), mark, priority.value)
            if priority is Priority.CRITICAL:
                self.oracle.runs.alarm((body, kind))
                self.oracle.tasks.alarm((body, kind))
            self.reactor.event(EventSample(body, kind, priority, json.dumps(payload)), self.now)
            self.perform()
        if is_heard_at_once:
            self.pass_time(_TICK_S)

    @rule(_STEERING)
    def operator_steers(self, what):
        oracle, reactor = self.oracle, self.reactor
        if what == "cancel call":
            for call_id, call in oracle.calls.items():
                if not call.result and call.command.body != "lamp":
                    family = oracle.runs.family(call_id) if "." in call_id else []
                    oracle.runs.end("a cancel", lambda run, f=family: any(run is r for r in f))
                    reactor.cancel_call(call_id, "enough", self.now)
        elif what == "cancel plan":
            oracle.plans_cancelled(lambda _: True)
            for run_id in oracle.runs.open:
                reactor.cancel_call(run_id, "enough", self.now)
        elif what == "cancel":
            reactor.end_task(Ending(False, "cancelled"), self.now)
        elif what != "task":
            oracle.standing_goal = what
            if oracle.task is None and what != oracle.goal:
                oracle.change_goal(what)
            reactor.set_goal(what)
        else:
            self._give_task(Manner(can_answer=True))
        self.perform()

    @rule(one_of_each(["run", "run", "confirm"], [1, 1, 3]))
    def operator_queues_tasks(self, how):
        mode, count = how
        for _ in range(min(count, 4 - len(self.oracle.tasks.queue))):
            self._give_task(Manner(mode, can_answer=True, queues=True))
            self.perform()

    @rule(one_of_each([*scene.PLANS[:5], *scene.PLAIN_CALLS[::2], *3 * ["ask"]], _MEANWHILE))
    def user_is_awaited(self, how):
        reply, meanwhile = how
        if not self.oracle.tasks.needs_a_yes:
            self._give_task(Manner("confirm", can_answer=True))
            self.perform()
        self.brain_replies((Planned(reply, True) if reply in scene.PLANS else reply, 0))
        self._upset(meanwhile)
        self.user_answers(True)
        self._follow(2 * ("succeeded",))

    @rule([True, True, False])
    def user_answers(self, says_yes):
        if wait := self.oracle.tasks.wait:
            self.oracle.proposal = self.oracle.tasks.answered() if says_yes else None
            try:
                if wait.proposal:
                    self.reactor.operator_answered(wait.id, says_yes, None, self.now)
                elif says_yes:
                    self.reactor.user_answered(wait.id, "That one.", self.now)
            except DataError:
                REACHED["answer refused"] += 1
            self.perform()

    @rule(one_of_each(_AT_A_RELOAD, [True, True, False], [*5 * [None], "model", "model", "rules"]))
    def file_is_reloaded(self, how):
        call, is_another, brain = how
        if call:
            self.operator_submits(call)
        is_second = self.oracle.has_second_file != is_another
        self.reload(scene.SETTINGS[is_second], is_second, brain or self.brain)
        if call:
            self._approve_all()

    @rule([True, True, False])
    def stop_or_resume(self, is_brief):
        if not self.oracle.is_stopped:
            self.oracle.is_stopped = True
            self.oracle.lasting_drive = None
            self.oracle.void_all()
            self.reactor.stop("emergency stop", self.now)
            self.perform()
            if not is_brief:
                return
        self.oracle.is_stopped = False
        self.reactor.resume()

    @rule(one_of_each(scene.BODIES, ["restarts", "changes", "dies", "is gone", "has a twin"]))
    def body_changes(self, how):
        """A body in trouble recovers instead, or few calls would ever be sent."""
        (body, what), oracle = how, self.oracle
        node = oracle.nodes.get(body)
        is_well = node and node.is_available and not node.is_doubted
        if is_well and what == "has a twin":
            node.is_doubted = True
            return
        oracle.body_changed(body)
        if is_well and what == "dies":
            node.is_available = False
            self.reactor.body_lost(body, "silent", self.now)
        elif is_well and what == "is gone":
            del oracle.nodes[body]
            oracle.forget(body)
            self.reactor.body_forgotten(body, self.now)
        else:
            is_new = node is None or what == "restarts"
            instance = f"instance {next(self.numbers)}" if is_new else node.instance
            other_tools = {"arm": "short arm", "lamp": "broken"}.get(body, body)
            tools = other_tools if what == "changes" and is_well else body
            oracle.nodes[body] = Node(instance, tools, is_available=tools != "broken")
            if is_new:
                if node and oracle.running_on(body):
                    oracle.body_stops.add(body)
                oracle.free(body)
                oracle.measurements.pop(body, None)
                self.samples.pop(body, None)
            found = _ReadOnce(instance, "", scene.TOOLS_JSON[tools], stoppable=body != "lamp")
            self.reactor.body_found(body, found, self.now)
        self.perform()

    def finish(self):
        self.next_hit = self.next_instant = None
        while (self.oracle.runs.open or self.oracle.tasks.modes) and self.now < _END_OF_TIME_S:
            self.pass_time(5)
        for seconds in (5, KEPT_FOR_S, 3):  # the longest deadline, the last reaction, and a stop
            self.pass_time(seconds)
        self.oracle.check_all_ended()
        self.oracle.questions.pending.check(self.reactor.view.pending_events)

    def _follow(self, course):
        """What happens, one thing after another, while a plan is under way."""
        for what in course:
            if not self.oracle.runs.open:
                return
            self._upset(what)
            self.pass_time(_TICK_S)

    def _upset(self, what):
        match what:
            case "denial":
                self.operator_answers(("no", 0, scene.CALLS_TO_APPROVE[0]))
            case "alarm":
                self.event_comes(("arm", "heat", False))
            case "cancel" | "step":
                self.operator_steers("cancel plan" if what == "cancel" else "cancel call")
            case "cancel task":
                self.operator_steers("cancel")
            case "stop":
                self.stop_or_resume(True)
            case "look" | "glow":
                self.operator_submits(("arm.look" if what == "look" else "lamp.glow", {}))
            case "near":
                self.state_changes(("base", 2 if self.values["base"] == 0 else 0, False))
            case "reload":
                self.file_is_reloaded((None, True, None))
            case "restart":
                self.body_changes(("arm", "restarts"))
            case "late":
                self.pass_time(2, then_step=False)
            case "succeeded" | "failed" | "cancelled":
                self._approve_all()
                self._end_calls(what)

    def _give_task(self, manner):
        oracle, task_id = self.oracle, f"task {next(self.numbers)}"
        if oracle.is_stopped:
            return
        oracle.tasks.modes[task_id] = manner.mode
        if manner.queues:
            oracle.tasks.queue.append(task_id)
        else:
            oracle.task = task_id
            oracle.change_goal("fetch")
        self.reactor.start_task(task_id, "fetch", (4, 0), "", self.now, manner)

    def _end_calls(self, status):
        for call_id, call in list(self.oracle.calls.items()):
            if call.holds_body:
                self.report(call_id, status)
        self.take_owed_decision()

    def _approve_all(self, only=None):
        """With `only`, what came from there. What is void by now is approved too."""
        for intent in list(self.held.values())[-2:]:
            if only in (None, intent.source):
                for request in self.hook_requests[-2:]:
                    if request.intent.id == intent.id:
                        self._answer_as_hook(request, "yes")
                self._answer_as_operator(intent, "yes")

    def _answer_as_operator(self, intent, answer):
        edit = None if isinstance(answer, str) else _edited(intent.parameters, answer)
        command = Command.of(intent.name, intent.parameters if edit is None else edit)
        self.oracle.answered(intent.id, "operator", None if answer == "no" else command)
        try:
            self.reactor.operator_answered(intent.id, answer != "no", edit, self.now)
        except DataError:
            REACHED["answer refused"] += 1
        self.perform()

    def _answer_as_hook(self, request, answer):
        intent = request.intent
        if isinstance(answer, int):
            intent = intent.with_parameters(_edited(intent.parameters, answer))
        elif isinstance(answer, tuple):
            body, tool = answer[0].split(".")
            intent = replace(intent, target_body=body, tool=tool, parameters=answer[1])
        waiting = self.oracle.waiting.get(intent.id)
        if waiting and waiting.ticket == request.ticket:
            command = None if answer == "no" else Command.of(intent.name, intent.parameters)
            self.oracle.answered(intent.id, "hook", command)
        verdict = "denied" if answer == "no" else intent
        self.reactor.hooks_answered(request.ticket, verdict, self.now)
        self.perform()


def _recent(items, ago):
    return items[max(len(items) - 1 - ago, 0)]


def _edited(parameters, which):
    return {name: scene.EDITS[name][which] for name in parameters}
