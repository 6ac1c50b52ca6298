"""A body's own decisions: a call that it proposes, a question, and its word on an outcome."""

from collections import OrderedDict
from dataclasses import dataclass

from plexa_ros.core import jsontext
from plexa_ros.core.body_wish import ANSWER_WITHIN_S, BodyWish
from plexa_ros.core.deciding.decider import Decider
from plexa_ros.core.deciding.inbox import EventSample, Inbox
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.effects import QuestionSettled
from plexa_ros.core.errors import DataError, Rejection
from plexa_ros.core.events import Event, Priority
from plexa_ros.core.gate.dispatcher import Dispatcher
from plexa_ros.core.intents import Intent, Result, Ruling
from plexa_ros.core.settings import Settings
from plexa_ros.core.world import World

QUESTION, BAD_OUTCOME = "decision_needed", "bad_outcome"  # the events that the brain sees
MAX_REQUESTS_PER_S = 20  # of one body
MAX_BURST = 3  # of questions for a model, from all bodies. One more is allowed in each interval
MAX_DETAILS_CHARS = 4000
_MAX_TEXT_CHARS = 1000
_MAX_ANSWERS = 1000


@dataclass(slots=True)
class _Budget:
    """It grows by one in each `period_s`, up to `most`."""

    most: float
    left: float
    at: float = 0

    def spend(self, period_s: float, now: float) -> bool:
        self.left, self.at = min(self.left + (now - self.at) / period_s, self.most), now
        has_room = self.left >= 1
        self.left -= has_room
        return has_room


@dataclass(slots=True)
class _OpenQuestion:
    intent: Intent
    sample: EventSample
    deadline: float
    event: Event | None = None  # None while it waits for its turn


class BodyRequests:
    def __init__(
        self,
        world: World,
        inbox: Inbox,
        dispatcher: Dispatcher,
        decider: Decider,
        effects: EffectQueue,
    ) -> None:
        self._world = world
        self._inbox = inbox
        self._dispatcher = dispatcher
        self._decider = decider
        self._effects = effects
        self._rates: dict[str, _Budget] = {}
        self._turns = _Budget(MAX_BURST, MAX_BURST)
        self._open: dict[str, _OpenQuestion] = {}
        self._concerns: OrderedDict[str, str] = OrderedDict()  # the body of each recent intent

    def take(self, wish: BodyWish, settings: Settings, now: float) -> Ruling | str:
        tool = wish.tool[:200] if wish.kind == "propose_call" else ""
        text = wish.text[:_MAX_TEXT_CHARS]
        intent = Intent(self._effects.new_intent_id(), "body", wish.body[:200], tool, {}, text)
        try:
            self._admit(wish.body, now)
        except Rejection as why:  # a flood is counted, and does not fill the journal
            self._effects.fault("body_request_refused", intent.target_body, why.detail, now)
            return Ruling(intent, "rejected", why.reason, why.detail)
        try:
            data = jsontext.load_object(wish.data_json, "data_json")
            match wish.kind:
                case "propose_call":
                    return self._dispatcher.submit(intent.with_parameters(data), now)
                case "request_decision":
                    return self._ask(intent, data, settings, now)
                case "report_good" | "report_bad":
                    return self._report(intent, wish.id, wish.kind == "report_good", now)
            raise Rejection("invalid_intent", f"{wish.kind[:40]!r} is not a kind of request")
        except DataError as error:
            return self._effects.reject(intent, Rejection("invalid_parameters", str(error)))
        except Rejection as why:
            return self._effects.reject(intent, why)

    def absorb(self, outcome: Ruling | Result) -> None:
        """After the decider, which takes out of the inbox each event that has had its answer."""
        if isinstance(outcome, Result):
            return
        intent = outcome.intent
        if outcome.verdict == "dispatched" and intent.target_body:
            self._note(intent.id, intent.target_body)
        if self._open and intent.is_automatic:
            for body, question in list(self._open.items()):
                if question.event and not self._inbox.holds(question.event):
                    self._note(intent.id, body)
                    self._turns.left += intent.source == "memory" or not self._decider.has_model
                    self._settle(body, outcome)

    def watch(self, settings: Settings, now: float) -> None:
        """Gives each question its turn, oldest first, and ends those that can get no answer."""
        for body, question in list(self._open.items()):
            event = question.event
            if self._dispatcher.stopped:
                why = Rejection("stopped", self._dispatcher.stopped)
            elif body not in self._world.catalog.bodies:
                why = Rejection("body_unavailable", f"{body} is unavailable")
            elif now >= question.deadline or (event and not self._inbox.holds(event)):
                why = Rejection("stale", "no decision could be made in time")
            else:
                if event is None and self._turns.spend(settings.brain_interval_ms / 1000, now):
                    question.event = self._inbox.add(question.sample, now)
                    self._decider.schedule.at_once()
                continue
            if event is None or self._decider.withdraw(event):
                self._settle(body, self._effects.reject(question.intent, why))

    def _admit(self, body: str, now: float) -> None:
        if body not in self._world.bodies:
            raise Rejection("unknown_body", f"{body[:70]!r} has not joined the Space")
        if body not in self._rates:
            self._rates = {
                name: it for name, it in self._rates.items() if name in self._world.bodies
            }
            self._rates[body] = _Budget(MAX_REQUESTS_PER_S, MAX_REQUESTS_PER_S, now)
        if not self._rates[body].spend(1 / MAX_REQUESTS_PER_S, now):
            detail = f"{body} makes over {MAX_REQUESTS_PER_S} requests a second"
            raise Rejection("rate_limited", detail)

    def _ask(self, intent: Intent, details: object, settings: Settings, now: float) -> str:
        body = intent.target_body
        if self._dispatcher.stopped:
            raise Rejection("stopped", self._dispatcher.stopped)
        if body in self._open:
            raise Rejection("rate_limited", f"{body} still waits for its last decision")
        asked = {"question": intent.rationale, "details": details}
        payload = jsontext.dump({key: value for key, value in asked.items() if value})
        if len(payload) > MAX_DETAILS_CHARS:
            raise DataError(f"a question with its details is over {MAX_DETAILS_CHARS} characters")
        sample = EventSample(body, QUESTION, Priority.HIGH, payload)
        self._open[body] = _OpenQuestion(intent, sample, now + ANSWER_WITHIN_S)
        self._effects.rule(Ruling(intent, "wait", detail="the body asks for a decision"))
        self.watch(settings, now)
        return intent.id

    def _report(self, intent: Intent, about: str, is_good: bool, now: float) -> Ruling:
        body = intent.target_body
        if self._concerns.get(about) != body:
            detail = f"{about[:40]!r} is not a recent decision for {body}, or was reported as bad"
            raise Rejection("invalid_intent", detail)
        self._effects.counts["decisions"]["reported_good" if is_good else "reported_bad"] += 1
        if not is_good:
            del self._concerns[about]
            self._decider.track_record.distrust(about)
            payload = jsontext.dump({"what_happened": intent.rationale})
            self._inbox.add(EventSample(body, BAD_OUTCOME, Priority.NORMAL, payload), now)
        detail = f"{about} turned out {'well' if is_good else 'badly'}"
        return self._effects.rule(Ruling(intent, "wait", detail=detail))

    def _note(self, intent_id: str, body: str) -> None:
        self._concerns[intent_id] = body
        if len(self._concerns) > _MAX_ANSWERS:
            self._concerns.popitem(last=False)

    def _settle(self, body: str, answer: Ruling) -> None:
        self._effects.add(QuestionSettled(self._open.pop(body).intent.id, answer))
