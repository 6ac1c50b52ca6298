"""What passes between the brain and its user: questions, consent, notes and past tasks.

While the user is awaited no decision starts, and the task's clock stands still.
"""

from collections import deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from plexa_ros.core.deciding.inbox import Inbox
from plexa_ros.core.deciding.notebook import Notebook
from plexa_ros.core.deciding.reply import MAX_WORDS_CHARS, WORDS
from plexa_ros.core.deciding.task import Ending, Task
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.errors import DataError, Rejection
from plexa_ros.core.intents import Intent, Result, Ruling, Status
from plexa_ros.core.plans.runner import ReadyPlan
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import Conversation, PastTask
from plexa_ros.core.world import KnownBody, World

_MAX_RECALLED_CHARS = 200  # of a past task's goal, and of its answer


@dataclass(frozen=True, slots=True)
class OpenQuestion:
    intent: Intent
    text: str
    expires_at: float


@dataclass(frozen=True, slots=True)
class HeldPlan:
    intent: Intent
    expires_at: float
    bodies: Mapping[str, KnownBody | None]  # those that it commands, as they were
    alarms_seen: Collection[tuple[str, str]]
    start: Callable[[float], Ruling]


def is_for_the_user(intent: Intent) -> bool:
    return not intent.target_body and intent.tool in ("ask", "note")


class Dialogue:
    def __init__(
        self,
        world: World,
        inbox: Inbox,
        effects: EffectQueue,
        notebook: Notebook | None,
    ) -> None:
        self._world = world
        self._inbox = inbox
        self._effects = effects
        self._notebook = notebook
        self._past_tasks: deque[PastTask] = deque(maxlen=world.settings.past_tasks)
        self._is_user_away = False
        self._clock_stopped_at = 0.0
        self._ending: tuple[Ruling, Ending] | None = None
        self.question: OpenQuestion | None = None
        self.held: HeldPlan | None = None

    @property
    def awaits_user(self) -> bool:
        return self.question is not None or self.held is not None

    @property
    def _settings(self) -> Settings:
        return self._world.settings

    def conversation(self, task: Task | None) -> Conversation:
        notes = [note.text for note in self._notebook.notes.entries] if self._notebook else []
        if task is None:
            return Conversation(notes=tuple(notes))
        return Conversation(
            past_tasks=tuple(self._past_tasks),
            notes=tuple(notes),
            may_ask=self._settings.ask_user and task.manner.can_answer and not self._is_user_away,
            may_note=self._notebook is not None and task.manner.mode != "preview",
        )

    # From the brain.

    def speak(self, intent: Intent, task: Task | None, now: float) -> None:
        """Carries out `ask` or `note`."""
        offered = self.conversation(task)
        try:
            if not (offered.may_ask if intent.tool == "ask" else offered.may_note):
                raise Rejection("unknown_tool", f"{intent.tool} is not available; go on without it")
            text = _said(intent.parameters.get(WORDS[intent.tool]), intent.tool)
            if intent.tool == "note" and self._notebook:
                self._notebook.edit("brain", add=text)
        except Rejection as refusal:
            self._effects.reject(intent, refusal)
        except DataError as error:
            self._effects.reject(intent, Rejection("invalid_parameters", str(error)))
        else:
            self._effects.rule(Ruling(intent, "dispatched"))
            if intent.tool == "note":
                self._effects.conclude(Result(intent, "succeeded"))
            else:
                self.question = OpenQuestion(intent, text, self._begin_wait(now))

    def hold(
        self,
        ready: ReadyPlan,
        bodies: Collection[str],
        task: Task,
        start: Callable[[ReadyPlan, float], Ruling],
        now: float,
    ) -> None:
        """A plan that commands those bodies is only shown, or it starts at a yes."""
        if task.manner.mode == "preview":
            ruling = self._effects.rule(Ruling(ready.intent, "dry_run", detail=ready.note))
            self._ending = ruling, Ending(True, "this was a preview, so the plan did not run")
            return
        as_they_are = {name: self._world.bodies.get(name) for name in bodies}
        expires_at, begin = self._begin_wait(now), partial(start, ready)
        self.held = HeldPlan(ready.intent, expires_at, as_they_are, ready.known_alarms, begin)
        detail = f"the operator has {self._settings.answer_timeout_s:g} s to answer"
        self._effects.rule(Ruling(ready.intent, "awaiting_approval", detail=detail))

    # From the user.

    def answered(self, question_id: str, text: str, now: float) -> None:
        question = self.question
        if question is None or question.intent.id != question_id or now >= question.expires_at:
            raise DataError(
                f"{question_id[:40]!r} is not an open question. "
                "It may have been answered already, or it may have expired or been withdrawn."
            )
        self._close_question("succeeded", value=checked_reply(text))

    def holds(self, intent_id: str) -> bool:
        return self.held is not None and self.held.intent.id == intent_id

    def plan_answered(self, approved: bool, edit: dict[str, Any] | None, now: float) -> Ruling:
        held = self.held
        assert held
        if not approved:
            declined = Rejection("approval_rejected", "denied by the operator")
            return self._drop_plan(declined, Ending(False, "the plan was declined"))
        if edit is not None and edit != held.intent.parameters:
            raise DataError("a plan cannot be edited: approve it as it is, or deny it")
        if lapse := self._check_plan(held, now):
            return lapse
        self.held = None
        return held.start(now)

    # From the task.

    def check(self, task: Task, now: float) -> Ending | None:
        """Deadlines, and whatever else ends a wait."""
        alarm = ".".join(min(self._inbox.critical_kinds, default=()))
        if alarm and task.manner.mode == "preview":  # its reaction must not be merely shown
            return Ending(False, f"the preview gave way to the CRITICAL event {alarm}")
        if self.awaits_user:
            task.paused_s += now - self._clock_stopped_at
            self._clock_stopped_at = now
        if self.held:
            self._check_plan(self.held, now)
        elif self.question and alarm:
            self._close_question("cancelled", f"the CRITICAL event {alarm} came before a reply")
        elif self.question and now >= self.question.expires_at:
            self._is_user_away = True
            self._close_question("failed", self._silence)
        return None

    def call_ended(self, body: str) -> None:
        if self.held and body in self.held.bodies:
            self._drop_plan(Rejection("stale", f"a call ended on {body} while this awaited a yes"))

    def void_plan(self, why: Rejection) -> None:
        if self.held:
            self._drop_plan(why)

    def ending_at(self, outcome: Ruling | Result) -> Ending | None:
        """A preview ends with its plan, and so does a task whose plan got no yes."""
        return self._ending[1] if self._ending and self._ending[0] is outcome else None

    def task_ended(self, task: Task, ending: Ending) -> None:
        why = f"its task ended: {ending.summary}"
        if self.question:
            self._close_question("cancelled", why)
        self.void_plan(Rejection("stale", why))
        self._is_user_away, self._ending = False, None
        if task.manner.mode != "preview":
            self._past_tasks.append(
                PastTask(_shortened(task.goal), ending.succeeded, _shortened(ending.summary))
            )

    @property
    def _silence(self) -> str:
        return f"the user gave no answer in {self._settings.answer_timeout_s:g} s"

    def _begin_wait(self, now: float) -> float:
        self._clock_stopped_at = now
        return now + self._settings.answer_timeout_s

    def _close_question(self, status: Status, message: str = "", value: str | None = None) -> None:
        assert self.question
        self._effects.conclude(Result(self.question.intent, status, value, message))
        self.question = None

    def _check_plan(self, held: HeldPlan, now: float) -> Ruling | None:
        """Drops the plan if a yes would come too late for it."""
        if now >= held.expires_at:
            expired = Rejection("approval_expired", self._silence)
            return self._drop_plan(expired, Ending(False, self._silence))
        bodies = self._world.bodies
        if changed := [name for name, was in held.bodies.items() if bodies.get(name) is not was]:
            why = f"{min(changed)} left, restarted or changed"
        elif news := self._inbox.critical_kinds.difference(held.alarms_seen):
            why = f"the CRITICAL event {'.'.join(min(news))} came"
        else:
            return None
        return self._drop_plan(Rejection("stale", f"{why} while this awaited a yes"))

    def _drop_plan(self, why: Rejection, ending: Ending | None = None) -> Ruling:
        assert self.held
        ruling = self._effects.reject(self.held.intent, why)
        self.held, self._ending = None, (ruling, ending) if ending else None
        return ruling


def checked_reply(text: object) -> str:
    return _said(text, "a reply")


def _said(given: object, what: str) -> str:
    text = given.encode(errors="replace").decode().strip() if isinstance(given, str) else ""
    if not 0 < len(text) <= MAX_WORDS_CHARS:
        raise DataError(f"{what} needs a text of 1 to {MAX_WORDS_CHARS} characters")
    return text


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_RECALLED_CHARS else f"{text[: _MAX_RECALLED_CHARS - 3]}..."
