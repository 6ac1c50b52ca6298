"""One decision: aggregate, ask memory, ask the brain, and hand the answer to the gate."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

from plexa_ros.core.deciding.dialogue import Dialogue
from plexa_ros.core.deciding.enactor import Enactor, intent_for
from plexa_ros.core.deciding.finishing import AdvanceFinish
from plexa_ros.core.deciding.flight import Flight
from plexa_ros.core.deciding.idling import Idling
from plexa_ros.core.deciding.inbox import Inbox
from plexa_ros.core.deciding.reactions import Reactions
from plexa_ros.core.deciding.recall import Lookup, Recall
from plexa_ros.core.deciding.schedule import Kind, Schedule
from plexa_ros.core.deciding.sight import Sight
from plexa_ros.core.deciding.stillness import Stillness
from plexa_ros.core.deciding.task import Task
from plexa_ros.core.deciding.track_record import TrackRecord
from plexa_ros.core.deciding.validity import Validity
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.effects import AbandonQuestion, Answered, AskBrain
from plexa_ros.core.errors import BrainError, Rejection
from plexa_ros.core.events import Event, Priority
from plexa_ros.core.gate.calls import SentCalls
from plexa_ros.core.gate.dispatcher import Dispatcher
from plexa_ros.core.intents import Decision, Intent, Result, Ruling, Source
from plexa_ros.core.plans.runner import PlanRunner
from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.prompt.index import is_look_up
from plexa_ros.core.situation import Answer, Prompt, Question, RunningCall, Situation
from plexa_ros.core.world import LiveState, World

_MAX_QUICK_LOOK_UPS = 3
_UNDER_WAY = ("dispatched", "awaiting_approval")
_NO_GOAL = (
    "There is no goal and no task, so the model is asked only about HIGH and CRITICAL events. "
    'Set `goal` in the space file, or run plexa goal "..." or plexa do "...".'
)


class Decider:
    def __init__(
        self,
        world: World,
        inbox: Inbox,
        calls: SentCalls,
        dispatcher: Dispatcher,
        plans: PlanRunner,
        dialogue: Dialogue,
        effects: EffectQueue,
        instant_brain: Callable[[Situation], Decision] | None,
        memory: Recall | None,
    ) -> None:
        settings = world.settings
        self._world = world
        self._inbox = inbox
        self._calls = calls
        self._dispatcher = dispatcher
        self._plans = plans
        self.dialogue = dialogue
        self._effects = effects
        self._instant_brain = instant_brain
        self._memory = memory
        self._flight: Flight | None = None
        self._validity = Validity(world, plans, effects)
        self._look_ups_in_a_row = 0
        self._idle_prompt: tuple[object, ...] | None = None  # the brain chose to do nothing on this
        self._waited_on: tuple[object, ...] | None = None  # the same for the brain or memory
        self._idling = Idling()
        self._finish: AdvanceFinish | None = None  # a plan has done the task
        self.sight = Sight(world, dispatcher, effects)
        self.schedule = Schedule(settings)
        self._reactions = Reactions(
            inbox, dispatcher, self.schedule, effects, settings.max_refused_repeats
        )
        self.aggregator = Aggregator(
            settings.token_budget, settings.sanitize_injection, settings.plans
        )
        self.track_record = TrackRecord(settings.max_refused_repeats)
        self._enactor = Enactor(
            world,
            dispatcher,
            plans,
            dialogue,
            self._reactions,
            self.track_record,
            effects,
            not instant_brain,
        )
        self.task: Task | None = None
        self.trouble = ""  # the brain's error, until it answers well again

    @property
    def can_start(self) -> bool:
        has_bodies = len(self._world.bodies) > len(self._world.unavailable)
        is_free = self._flight is None and not self.dialogue.awaits_user
        return has_bodies and is_free and not self._dispatcher.stopped

    @property
    def has_model(self) -> bool:
        return self._instant_brain is None

    def start_afresh(self, instant_brain: Callable[[Situation], Decision] | None) -> None:
        """After a reload, which may have mended what was refused. No question is in flight."""
        self._instant_brain, self._enactor.has_model = instant_brain, instant_brain is None
        self.trouble, self._validity.was_too_slow = "", False
        self.track_record.forget_refusals()
        self.schedule.at_once()

    def waits_for_cameras(self, now: float) -> bool:
        """The `always` cameras look only if a model is about to be asked."""
        has_question = self._inbox.has_urgent or (
            self._dispatcher.goal.strip() and not (self._finish and self._finish.stands(now))
        )
        if self._instant_brain or not has_question or self._can_only_wait():
            return False
        return self.sight.is_waiting(now)

    def situation(self, now: float) -> Situation:
        situation = Situation(
            goal=self._dispatcher.goal,
            catalog=self._world.catalog,
            state=self._world.state(now),
            events=self._inbox.pending(),
            running=self._running(now),
            history=tuple(self.track_record.history),
            unavailable=self._world.unavailable,
            is_task=self.task is not None,
            remainder=self.task.remainder(now) if self.task else None,
            conversation=self.dialogue.conversation(self.task),
        )
        return self.sight.added_to(situation, now)

    def start(self, now: float) -> None:
        self._reactions.expire(now)
        self.schedule.start(self._inbox.critical_kinds, now)
        if not (self._instant_brain or self._dispatcher.goal.strip() or self._inbox.has_urgent):
            self._skip_for_want_of_a_goal()  # memory too, which speaks for the model
            return
        if (finish := self._finish) and finish.stands(now) and not self._inbox.has_urgent:
            situation = replace(self.situation(now), events=())
            self._decide_at_once(finish.source, finish.decision, situation, None, now)
            return
        self._finish = None
        if self._can_only_wait():
            self._effects.counts["decisions"]["skipped_waiting"] += 1
            return
        situation = self.situation(now)
        lookup = self._memory.look_up(situation) if self._memory else None
        if lookup and lookup.decision:
            if self._repeats_a_wait(lookup.decision, situation):
                lookup.saved_nothing()
            self._decide_at_once("memory", lookup.decision, situation, lookup, now)
        elif self._instant_brain:
            self._decide_at_once("brain", self._instant_brain(situation), situation, lookup, now)
        else:
            self._ask(situation, lookup, now)

    def absorb(self, outcome: Ruling | Result, now: float) -> None:
        """Every verdict and result, whoever proposed the intent."""
        intent = outcome.intent
        self.track_record.absorb(outcome, now)
        self._reactions.absorb(outcome, now)
        finish = self._enactor.finish
        is_done = finish is not None and finish.is_due_after(outcome)
        self.schedule.release(intent.id)
        if isinstance(outcome, Result):
            self._idling.end()
            self._finish = finish if is_done else None
            if intent.target_body:
                self._call_ended(intent.target_body, now)
        elif intent.plan_id:
            return  # it holds no timer, or a stream of short steps would keep a HIGH event waiting
        elif outcome.verdict in _UNDER_WAY and intent.is_automatic and not self._instant_brain:
            self.schedule.hold(intent.id, now)

    def watch(self, now: float) -> None:
        """Learns the sensors' noise, but only once that may come to matter."""
        flight = self._flight
        if flight and now - flight.asked_at >= self._world.settings.max_decision_age_s / 4:
            flight.stillness.sample(self._world.state(now))
        if self._idling.stillness:
            self._idling.stillness.sample(self._world.state(now))

    def critical_event(self, kind: Kind, now: float) -> None:
        self.schedule.alarm(kind, now)
        if self._flight and (why := self._validity.after_alarm(self._flight, kind)):
            self.void(Rejection("stale", why))

    def void(self, why: Rejection) -> None:
        """Gives up the question in flight. Its events stay pending."""
        self._idle_prompt = self._waited_on = self._finish = None
        self._idling.end()
        if flight := self._flight:
            self._flight = None
            self._effects.counts["decisions"]["voided"] += 1
            self._effects.add(AbandonQuestion(flight.question_id))
            self._effects.reject(Intent(self._effects.new_intent_id(), "brain"), why)

    def withdraw(self, event: Event) -> bool:
        """False during a question, since its reply consumes the events that it showed."""
        if self._flight is None and self._inbox.holds(event):
            self._reactions.discard([event])
        return self._flight is None

    def void_question_and_approvals(self, why: Rejection) -> None:
        self.void(why)
        self._dispatcher.void_approvals(why)
        self._plans.halt_all(why.detail)

    def answered(self, question_id: str, answer: Answer | BrainError, now: float) -> None:
        flight = self._flight
        if flight is None or flight.question_id != question_id:
            return
        self._flight = None
        self._validity.answer_came()
        counts = self._effects.counts["decisions"]
        if isinstance(answer, BrainError):
            counts["errors"] += 1
            self.report_error(str(answer), now)
            if now - flight.asked_at >= self._world.settings.max_decision_age_s:
                self.schedule.at_once()  # a fallback needs a question that is not too old
            return
        if not answer.from_fallback:
            self.trouble = ""

        situation, prompt = flight.question.situation, flight.question.prompt
        intent_id = self._effects.new_intent_id()
        self._effects.add(Answered((intent_id,), situation, prompt, answer.text, question_id))
        if answer.prompt_tokens and not answer.from_fallback:
            self.aggregator.calibrate(prompt, answer.prompt_tokens)
        decision = answer.decision
        if isinstance(decision, Rejection):
            counts["unreadable"] += 1
            self._effects.reject(Intent(intent_id, "brain"), decision)
            return
        intent = intent_for(decision, intent_id, "brain")
        if why := self._staleness(flight, decision, now):
            counts["voided"] += 1
            self._effects.reject(intent, Rejection("stale", why))
            self.schedule.at_once()
            return

        if is_look_up(intent):
            self._look_up(intent)
            return
        self._look_ups_in_a_row = 0
        if decision.reaction:  # from fallback rules, which read the situation and not the prompt
            self._reactions.decided(intent_id, decision, situation.events, now)
        else:
            self._reactions.decided(intent_id, decision, prompt.events, now)
            self._reactions.discard(prompt.events_dropped)
        is_idle = decision.action not in ("call", "plan", "cancel") and not prompt.events
        # A picture may be changing while the state is not.
        is_blind_wait = is_idle and decision.action == "wait" and not prompt.pictures
        lookup, objection = flight.lookup, None
        if answer.from_fallback:
            lookup = None
        elif is_blind_wait and self.task and not self._running(now):
            objection = self._idling.objection(flight.stillness, self._world.state(now), now)
        else:
            self._idling.end()
            self._idle_prompt = self._waited_on = _content(prompt) if is_idle else None
        self._conclude(intent, decision, situation, lookup, now, objection)
        self._reactions.wake_for_unseen(now)

    def task_ended(self, succeeded: bool) -> None:
        if self._memory:
            self._memory.task_ended(succeeded)

    def report_error(self, text: str, now: float) -> None:
        self.trouble = text
        self._effects.fault("brain_error", text[:15], f"brain: {text}", now)

    def _running(self, now: float) -> tuple[RunningCall, ...]:
        return (*self._plans.running(now), *self._calls.running(now))

    def _can_only_wait(self) -> bool:
        """A model that is asked in the middle of its own work repeats it, or runs ahead of it."""
        if self._instant_brain or self._inbox.has_urgent:
            return False
        has_plan = any(intent.is_automatic for intent in self._plans.intents)
        return has_plan or bool(self.task and self.task.open_intents)

    def _skip_for_want_of_a_goal(self) -> None:
        counts = self._effects.counts["decisions"]
        if not counts["skipped_no_goal"]:
            self._effects.inform("no_goal", _NO_GOAL)
        counts["skipped_no_goal"] += 1

    def _call_ended(self, body: str, now: float) -> None:
        """What was decided for this body before now is void, however far it has come."""
        self.dialogue.call_ended(body)
        waiting = len(self._dispatcher.approvals)
        why = Rejection("stale", f"a call ended on {body} while this awaited approval")
        self._dispatcher.void_approvals(why, body, only_automatic=True)
        if len(self._dispatcher.approvals) < waiting:
            self.schedule.at_once()
        if self._flight and (cause := self._validity.after_call_on(self._flight, body, now)):
            self.void(Rejection("stale", cause))
            self.schedule.at_once()

    def _ask(self, situation: Situation, lookup: Lookup | None, now: float) -> None:
        prompt = self.aggregator.build(situation)
        if _content(prompt) == self._idle_prompt:
            self._effects.counts["decisions"]["skipped_unchanged"] += 1
            return
        self._idle_prompt = self._waited_on = None
        if prompt.warning:
            self._effects.fault("over_budget", "", prompt.warning, now)
        # The prompt has fetched the state that it shows, and the rest may stay as it was.
        snapshot = replace(situation, state=self._world.last_known(now))
        kinds = self._inbox.critical_kinds
        max_age_s = self._validity.longest_wait_s(is_pressed=bool(kinds or situation.running))
        question = Question(snapshot, prompt, max_age_s)
        stillness = Stillness(cast(LiveState, situation.state).fetched, now)
        question_id = self._effects.new_question_id()
        self._flight = Flight(
            question_id, question, now, self._world.bodies, kinds, lookup, stillness
        )
        self._effects.add(AskBrain(question_id, question))

    def _repeats_a_wait(self, reused: Decision, situation: Situation) -> bool:
        """Whether, with no memory, this prompt would have been skipped as unchanged."""
        before, self._waited_on = self._waited_on, None
        if reused.action != "wait" or situation.events or self._instant_brain:
            return False
        prompt = self.aggregator.build(situation)
        self._waited_on = _content(prompt)
        return self._waited_on == before

    def _look_up(self, intent: Intent) -> None:
        """No decision yet: the next prompt answers it, and shows the same events."""
        self._effects.rule(Ruling(intent, "wait", detail="the brain asks for more detail"))
        self._look_ups_in_a_row += 1
        if self._look_ups_in_a_row <= _MAX_QUICK_LOOK_UPS:
            self.schedule.at_once()

    def _decide_at_once(
        self,
        source: Source,
        decision: Decision,
        situation: Situation,
        lookup: Lookup | None,
        now: float,
    ) -> None:
        intent = intent_for(decision, self._effects.new_intent_id(), source)
        self._effects.add(Answered((intent.id,), situation))
        self._reactions.decided(intent.id, decision, situation.events, now)
        self._conclude(intent, decision, situation, lookup, now)

    def _staleness(self, flight: Flight, decision: Decision, now: float) -> str:
        if why := self._validity.lateness(flight, decision, self.situation, now):
            self.report_error(why, now)
            return why
        return self._validity.misfit(flight, decision, self._running(now), self.task, now)

    def _conclude(
        self,
        intent: Intent,
        decision: Decision,
        situation: Situation,
        lookup: Lookup | None,
        now: float,
        objection: Rejection | None = None,
    ) -> None:
        self._effects.counts["decisions"][intent.source] += 1
        self._finish = None
        self.track_record.mark_seen(situation.history)
        note = lookup.why if lookup and intent.source == "memory" else ""
        if lookup:
            if intent.source == "brain":
                lookup.answered(decision)
            self.track_record.follow(intent, lookup)

        if objection:
            self._effects.reject(intent, objection)
            return
        alarms = frozenset(
            (e.body, e.type) for e in situation.events if e.priority is Priority.CRITICAL
        )
        self._enactor.enact(intent, decision, self.task, note, alarms, now)


def _content(prompt: Prompt) -> tuple[object, ...]:
    return prompt.system, prompt.user, *prompt.pictures
