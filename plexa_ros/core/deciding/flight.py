"""A question that a model has not answered yet, and what has happened since its snapshot."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from plexa_ros.core.deciding.recall import Lookup
from plexa_ros.core.deciding.schedule import Kind
from plexa_ros.core.deciding.stillness import Stillness
from plexa_ros.core.deciding.task import Task
from plexa_ros.core.events import Priority
from plexa_ros.core.intents import Decision
from plexa_ros.core.situation import Question, RunningCall, Situation
from plexa_ros.core.world import KnownBody


@dataclass(slots=True)
class Flight:
    question_id: str
    question: Question
    asked_at: float
    bodies: Mapping[str, KnownBody]
    critical_kinds: frozenset[Kind]
    lookup: Lookup | None
    stillness: Stillness  # of the state that the prompt has read
    ended_on: set[str] = field(default_factory=set)  # the bodies on which a call has ended since

    def note_silent_endings(self, running: Iterable[RunningCall]) -> None:
        """A call that was `unknown` already has no second result to tell of its real end."""
        still = {call.intent.id for call in running}
        shown = (call.intent for call in self.question.situation.running)
        ended = (intent.target_body for intent in shown if intent.id not in still)
        self.ended_on.update(filter(None, ended))

    def can_command_nothing(self) -> bool:
        offers = self.question.situation.catalog.bodies
        able = (body for body in offers if body in self.bodies and offers[body].tools)
        return self.ended_on.issuperset(able)

    def unrest(self, decision: Decision, present: Situation) -> str:
        """Why the world may not be as the question showed it, or ""."""
        asked = self.question.situation
        if self.ended_on:
            return f"a call ended on {min(self.ended_on)}"
        if calls := (*asked.running, *present.running):
            return f"{calls[0].intent.name} was running"
        if present.catalog is not asked.catalog:
            return "a body came, left or changed"
        for event in present.events:
            if event.priority is not Priority.LOW and event not in asked.events:
                return f"the event {event.body}.{event.type} came"
        if self.question.prompt.pictures and (decision.plan or decision.target_body):
            return "its picture may be out of date"
        return self.stillness.change(present.state)

    def misfit(
        self,
        decision: Decision,
        commanded: Collection[str],
        bodies: Mapping[str, KnownBody],
        task: Task | None,
    ) -> str:
        """Why this reply, which commands those bodies, was made for a moment that has passed."""
        for name in sorted(commanded):
            body = bodies.get(name)
            if body and not body.problem and body is not self.bodies.get(name):
                return f"{name} restarted or changed while the brain decided"
        concerned = commanded
        if task and decision.action in ("finish", "give_up"):
            concerned = task.bodies or self.ended_on  # before its first call, any body may be its
        if ended := self.ended_on.intersection(concerned):
            return call_ended_on(min(ended))
        return ""


def call_ended_on(body: str) -> str:
    return f"a call ended on {body} while the brain decided"
