"""Judges when the brain is asked, and which of its replies may count."""

import math
from dataclasses import dataclass, field

from test.core.machine.pending import Pending, urgent
from test.core.machine.scene import FIELDS
from test.core.machine.truth import REACHED

_MAX_AGE_S, _MAX_AGE_AT_REST_S = 2, 3
_SETTLE_S = 0.5


@dataclass
class Asked:
    id: str
    at: float
    shown: dict
    dropped: dict
    pending_kinds: set
    bodies: set
    running: list
    sensed: dict  # what the prompt showed
    has_unrest: bool
    is_void: bool = False
    replaced_bodies: set = field(default_factory=set)
    ended_on: set = field(default_factory=set)


class Questions:
    def __init__(self, truth, has_model):
        self._truth = truth
        self.has_model = has_model
        self._critical_kinds = set()
        self._overtaken = 0  # in a row
        self._given_up = self._misfits = 0  # since the last reply that counted
        self._verdicts_owed = {}  # whether each reply is void
        self._question_ids = set()
        self._reply = None  # until the reactor gives its intent an id
        self.pending = Pending(truth)
        self.asked = None
        self._ended_at = {}
        self._postponed_at = self._last_postponed_at = math.inf
        self._was_alarmed = False  # since the last decision
        self.task_bodies = set()
        self.has_decided = self.owes_decision = False

    @property
    def is_open(self):
        return self.asked is not None and not self.asked.is_void

    def void(self):
        if self.asked:
            self.asked.is_void = True

    def body_changed(self, body):
        if self.asked:
            self.asked.replaced_bodies.add(body)

    def call_ended(self, body):
        self._ended_at[body] = self._truth.now
        if self.is_open:
            self.asked.ended_on.add(body)

    def event(self, kind, mark, priority):
        self.pending.counts[kind] += priority != "LOW"
        if self.asked:
            self.asked.has_unrest |= priority != "LOW"
        if priority != "CRITICAL":
            return
        self._critical_kinds.add(kind)
        self.pending.marks[kind] = mark
        is_news = self.is_open and kind not in self.asked.pending_kinds
        if is_news and self._overtaken < 2:
            self._overtaken += 1
            self.void()
            REACHED["question overtaken"] += 1
        elif is_news:
            REACHED["question spared a third voiding"] += 1

    def alarms_among(self, kinds):
        return self._critical_kinds.intersection(kinds)

    def answers_alarm(self, intent_id):
        return bool(self._critical_kinds & self.pending.answered_by(intent_id))

    def started(self, situation, is_planned=False):
        """By the model, memory or the rules, or by a plan that has said how its task ends."""
        assert not self._truth.is_stopped, "the brain is asked during a stop"
        assert not self._truth.tasks.wait, "a decision starts while the user is awaited"
        assert not self.is_open, "two questions at once"
        has_waited = self._truth.now - self._postponed_at >= _SETTLE_S
        is_excused = has_waited or self._was_alarmed or +self.pending.counts
        is_excused = is_excused or self._truth.now - self._truth.state_went_back_at < 1
        assert is_excused or not self.state_lags(), "a decision on state from before a call's end"
        self._postponed_at, self._was_alarmed = math.inf, False
        self.pending.expire()
        self.pending.check(situation.events)
        assert is_planned or self._is_wanted(), (
            "a model or its memory is asked with nothing to decide"
        )
        REACHED["decision with no goal"] += self.has_model and not self._truth.goal

    def ask(self, question_id, question):
        assert question_id not in self._question_ids, "two questions share an id"
        self._question_ids.add(question_id)
        self.started(question.situation)
        prompt, kinds = question.prompt, set(+self.pending.counts)
        shown = urgent(prompt.events)
        critical = kinds & self._critical_kinds
        assert critical & shown.keys() or not critical, "no pending CRITICAL event is shown"
        for kind in critical & shown.keys():
            assert self.pending.marks[kind] in prompt.user, "a payload is not in the prompt"
        truth = self._truth
        bodies = {name for name, node in truth.nodes.items() if node.is_available}
        running = [call for call in truth.calls.values() if call.holds_body]
        dropped = urgent(prompt.events_dropped)
        sensed = {body: truth.sensed(body) for body in FIELDS if f"{FIELDS[body]}=" in prompt.user}
        self.asked = Asked(
            question_id, truth.now, shown, dropped, kinds, bodies, running, sensed, truth.is_busy()
        )
        REACHED["question with a CRITICAL event"] += bool(critical)
        REACHED["question that cannot show them all"] += not critical <= shown.keys()

    def abandoned(self, question_id):
        assert question_id == self.asked.id, "another question was given up"
        if self.is_open:
            assert self.asked.bodies <= self.asked.ended_on, "a good question was given up"
            self._given_up += 1
            self._misfits += 1
            assert self._given_up <= 2, "the ends of calls let no question finish"
            self.void()
            self.owes_decision = True
            REACHED["question given up as no body is left"] += 1

    def replied(self, question_id, decision, commanded, was_called_late):
        """Whether it counts. `decision` is None for an error or prose."""
        asked = self.asked
        if not self.is_open or asked.id != question_id:
            REACHED["reply to a void question"] += 1
            return False
        self.asked, self._overtaken = None, 0
        if decision is None:
            return False
        age = self._truth.now - asked.at
        # The reactor may see more changes than are worked out here, but never fewer.
        is_late = age > _MAX_AGE_S and (was_called_late or self._has_changed(asked))
        is_late |= age > _MAX_AGE_AT_REST_S
        why = "too old" if is_late else self._misfit(asked, decision, commanded)
        REACHED["late reply at rest"] += age > _MAX_AGE_S and not why
        self._reply = (asked, decision, bool(why))
        if why:
            self._misfits += 1
            self.owes_decision = True
            REACHED[f"reply void: {why}"] += 1
            return False
        self._given_up = self._misfits = 0
        REACHED["reply outlasts the end of another body's call"] += bool(asked.ended_on)
        return True

    def led_to(self, question_id, intent_id):
        if self._reply is None:  # prose
            return
        (asked, decision, is_void), self._reply = self._reply, None
        assert question_id == asked.id, "an answer is filed under another question"
        self._verdicts_owed[intent_id] = is_void
        self._truth.alarms_seen[intent_id] = self.alarms_among(asked.pending_kinds)
        if not is_void and decision.tool != "look_up":
            self.pending.drop(asked.dropped)
            self.pending.model_decided(intent_id, decision, asked.shown)

    def ruled(self, ruling):
        assert ruling.intent.id not in self._question_ids, "an intent has a question's id"
        is_void = self._verdicts_owed.pop(ruling.intent.id, None)
        if is_void:
            assert ruling.reason == "stale", f"a void reply was taken: {ruling.verdict}"
        elif is_void is not None:
            assert ruling.reason != "stale", f"a good reply was voided: {ruling.detail}"
        self.pending.ruled(ruling)

    def check_after_batch(self):
        assert self._reply is None, "a reply was not heard"
        self._was_alarmed |= bool(+self.pending.counts)
        if self.is_open and not self._misfits:
            assert not self.asked.bodies <= self.asked.ended_on, "a hopeless question goes on"

    def check_not_starved(self):
        """After a step at which a decision was due."""
        truth, self.owes_decision = self._truth, False
        has_body = any(node.is_available for node in truth.nodes.values())
        if not has_body or self.has_decided or self.is_open or truth.is_stopped or truth.tasks.wait:
            return
        if self.state_lags() or truth.now == self._last_postponed_at:
            self._postponed_at = min(self._postponed_at, truth.now)
            self._last_postponed_at = truth.now
            REACHED["decision waits for newer state"] += 1
        else:
            self.pending.expire()
            assert not self._is_wanted(), "a decision is due, and none starts"
            REACHED["nothing to decide"] += 1

    def state_lags(self):
        truth = self._truth
        for body, ended_at in self._ended_at.items():
            value, at = truth.measurements.get(body, (None, 0))
            is_recent = truth.now - ended_at < _SETTLE_S and ended_at - _SETTLE_S < at < ended_at
            if body in truth.nodes and value is not None and is_recent:
                return True
        return False

    def _is_wanted(self):
        if not self.has_model or +self.pending.counts:
            return True
        return self._truth.goal and not self._truth.brain_can_only_wait()

    def _has_changed(self, asked):
        truth = self._truth
        has_moved = any(str(truth.sensed(body)) != str(was) for body, was in asked.sensed.items())
        has_news = asked.has_unrest or asked.ended_on or asked.replaced_bodies
        return bool(has_moved or has_news or truth.is_busy())

    def _misfit(self, asked, decision, concerned):
        for body in concerned & asked.replaced_bodies:
            node = self._truth.nodes.get(body)
            if node and node.is_available:
                return "its body was replaced"
        if decision.action in ("finish", "give_up") and self._truth.task:
            concerned = self.task_bodies or {"arm", "base", "lamp"}
        if concerned & asked.ended_on:
            return f"a call ended before a {decision.action}"
        if any(not call.holds_body and call.command.body in concerned for call in asked.running):
            return "an unknown call ended"
        return ""
