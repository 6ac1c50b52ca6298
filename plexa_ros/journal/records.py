"""The journal's format: effects as JSON records, and back.

Bodies, state, pictures and the prompt's fixed part are written only when they change. Each `header`
starts that afresh, so every file can be read alone.
"""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any

from plexa_ros.core.effects import (
    Answered,
    Effect,
    Notice,
    Ruled,
    Spent,
    TaskEnded,
    TaskQueued,
    TaskStarted,
)
from plexa_ros.core.gate.gate import Finding
from plexa_ros.core.intents import Intent, Result
from plexa_ros.core.reports import event_report
from plexa_ros.core.situation import Picture, Reading
from plexa_ros.core.spending import Spending
from plexa_ros.core.world import KnownBody
from plexa_ros.journal.files import Record as Record

JOURNALLED = (Answered, Ruled, Result, Notice, Spent, TaskQueued, TaskStarted, TaskEnded)
_BODY_KEYS = ("instance_id", "description", "tools_json", "stoppable", "problem")
_PICTURE_KEYS = ("call_id", "camera", "width", "height", "note")
_INTENT_KEYS = ("id", "source", "target_body", "tool", "parameters", "rationale")


class Encoder:
    def __init__(self) -> None:
        self._bodies: Mapping[str, KnownBody] = {}
        self._state: Mapping[str, Reading] = {}
        self._fixed_prompt: object = None
        self._pictures: list[str] = []  # the looks of the last prompt

    def encode(
        self, effect: Effect, state: Mapping[str, Reading] | None, time: float
    ) -> Iterator[Record]:
        if state is not None:
            yield from self._state_changes(state)
        match effect:
            case Answered():
                yield from self._answer(effect, time)
            case Ruled(ruling, finding):
                record = {"type": "ruling", "time": time, **_intent(ruling.intent)}
                record |= {
                    "verdict": ruling.verdict,
                    "reason": ruling.reason,
                    "detail": ruling.detail,
                }
                if finding:
                    yield from self._body_changes(finding.facts.bodies)
                    record["gate"] = _gate(finding)
                yield record
            case Result(intent, status, value, message):
                ended = {"status": status, "value": value, "message": message}
                yield {"type": "result", "time": time, "id": intent.id, **ended}
            case Notice(level, kind, text):
                yield {"type": "notice", "time": time, "level": level, "kind": kind, "text": text}
            case Spent(spending, question_id, task_id):
                about = {"question": question_id, "task": task_id}
                yield {"type": "usage", "time": time, **about, **_spending(spending)}
            case TaskQueued() | TaskStarted() | TaskEnded():
                yield {"type": "task", "time": time, "task": effect.task_id, **_task(effect)}

    def _answer(self, answered: Answered, time: float) -> Iterator[Record]:
        situation, prompt = answered.situation, answered.prompt
        ids = answered.intent_ids  # a reader from before `intents` finds the answer by its `id`
        record = {
            "type": "answer",
            "time": time,
            "id": ids[0],
            "intents": ids,
            "goal": situation.goal,
        }
        if prompt is None:
            yield record | {"events": [event_report(event) for event in situation.events]}
            return
        if self._fixed_prompt != (prompt.system, prompt.examples):
            self._fixed_prompt = (prompt.system, prompt.examples)
            yield {"type": "system", "text": prompt.system, "examples": prompt.examples}
        yield from (_picture(p, time) for p in prompt.pictures if p.call_id not in self._pictures)
        self._pictures = [picture.call_id for picture in prompt.pictures]
        if self._pictures:
            record["pictures"] = self._pictures
        yield record | {
            "question": answered.question_id,
            "prompt": prompt.user,
            "reply": answered.text,
        }

    def _state_changes(self, state: Mapping[str, Reading]) -> Iterator[Record]:
        changed: dict[str, Any] = dict.fromkeys(self._state.keys() - state.keys())
        for name, reading in state.items():
            if self._state.get(name) is not reading:
                changed[name] = {"values": reading.values, "stale": sorted(reading.stale)}
        self._state = state
        if changed:
            yield {"type": "state", "bodies": changed}

    def _body_changes(self, bodies: Mapping[str, KnownBody]) -> Iterator[Record]:
        if bodies is self._bodies:
            return
        changed: dict[str, Any] = dict.fromkeys(self._bodies.keys() - bodies.keys())
        for name, body in bodies.items():
            if self._bodies.get(name) is not body:
                changed[name] = {key: getattr(body, key) for key in _BODY_KEYS}
        self._bodies = bodies
        yield {"type": "bodies", "bodies": changed}


class RecordedScene:
    """The world as of the record last given to `follow`."""

    def __init__(self) -> None:
        self.bodies: dict[str, KnownBody] = {}
        self.state: dict[str, Reading] = {}
        self.system: Record = {}
        self.pictures: dict[str, Record] = {}  # by look; those that the next answer may name

    def follow(self, record: Record) -> None:
        kind = record["type"]
        if kind == "header":
            self.bodies, self.state, self.system = {}, {}, {}
        elif kind == "system":
            self.system = record
        elif kind == "picture":
            self.pictures[record["call_id"]] = record
        elif kind == "answer" and "prompt" in record:
            named = record.get("pictures", ())
            self.pictures = {look: each for look, each in self.pictures.items() if look in named}
        elif kind == "state":
            for name, state in record["bodies"].items():
                self.state.pop(name, None)
                if state:
                    self.state[name] = Reading(state["values"], frozenset(state["stale"]))
        elif kind == "bodies":
            self.bodies = dict(self.bodies)  # the gate knows a change by the new mapping
            for name, body in record["bodies"].items():
                self.bodies.pop(name, None)
                if body:
                    self.bodies[name] = KnownBody(**body).with_tools_read()


def is_about(record: Record, intent_id: str) -> bool:
    """Whether it is about that intent, one of its steps, or the plan of which it is a step.

    An answer is about each of its intents. An older journal's answer has only an `id`.
    """
    ids = record.get("intents") or [record.get("id") or record.get("call_id")]
    own = f"{intent_id}."
    return any(own.startswith(f"{each}.") or each.startswith(own) for each in ids if each)


def intent_of(record: Record) -> Intent:
    return Intent(*[record[key] for key in _INTENT_KEYS])


def _intent(intent: Intent) -> Record:
    return {key: getattr(intent, key) for key in _INTENT_KEYS}


def _task(news: TaskQueued | TaskStarted | TaskEnded) -> Record:
    """The end stands alone, since the start may be in a file that has been deleted."""
    if not isinstance(news, TaskEnded):
        return {
            "status": "queued" if isinstance(news, TaskQueued) else "started",
            "goal": news.goal,
        }
    account = news.account
    return {
        "status": news.outcome,
        "goal": account.goal,
        "summary": news.summary,
        "steps": account.steps,
        "seconds": account.seconds and round(account.seconds, 3),
        **_spending(account.spending),
    }


def _spending(spending: Spending) -> Record:
    return spending._asdict() | {"cost": round(spending.cost, 9)}


def _picture(picture: Picture, time: float) -> Record:
    """It has no `id`, so a reader from before pictures takes it for no intent's record."""
    about = {key: getattr(picture, key) for key in _PICTURE_KEYS}
    return {"type": "picture", "time": time, **about, "jpeg": b64encode(picture.jpeg).decode()}


def _gate(finding: Finding) -> Record:
    facts = finding.facts
    return {
        "now": facts.now,
        "proposed": finding.proposed.parameters,
        "goal": facts.goal,
        "stopped": facts.stopped,
        "busy": facts.busy,
        "approved": sorted(facts.approved),
        "approver": finding.approver,
        "passed": finding.passed,
    }
