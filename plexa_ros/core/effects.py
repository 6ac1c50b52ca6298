"""What the reactor asks its host to do, in order. Results and events are effects too."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from plexa_ros.core.events import Event
from plexa_ros.core.intents import Intent, Result, Ruling
from plexa_ros.core.situation import Prompt, Question, Situation
from plexa_ros.core.spending import NOTHING_SPENT, Spending

if TYPE_CHECKING:
    from plexa_ros.core.gate.gate import Finding


@dataclass(slots=True)
class Dispatch:
    intent: Intent
    instance_id: str
    timeout_s: float


@dataclass(slots=True)
class StopCall:
    body: str
    call_id: str
    reason: str


@dataclass(slots=True)
class AskBrain:
    question_id: str
    question: Question


@dataclass(slots=True)
class AbandonQuestion:
    question_id: str


@dataclass(slots=True)
class AskHooks:
    """`ticket` ties the answer to this request: an edited intent is asked about again."""

    ticket: int
    intent: Intent


@dataclass(slots=True)
class Answered:
    """What the brain or memory saw and said. The verdicts on its intents follow.

    Only a language model is asked a question, so only it has the last three fields.
    """

    intent_ids: tuple[str, ...]
    situation: Situation
    prompt: Prompt | None = None
    text: str = ""
    question_id: str = ""


@dataclass(slots=True)
class Ruled:
    """`finding` is absent where the verdict did not come from a pass through the gate."""

    ruling: Ruling
    finding: "Finding | None" = None


@dataclass(slots=True)
class Spent:
    """What the brain has used. It has a `question_id` only if the answer to that one follows."""

    spending: Spending
    question_id: str
    task_id: str


@dataclass(slots=True)
class TaskQueued:
    task_id: str
    goal: str
    place: int  # from 1


@dataclass(slots=True)
class TaskStarted:
    task_id: str
    goal: str
    waited_s: float | None  # None unless it was queued
    replaced: str  # the id and the goal of the task that it has ended, or ""


@dataclass(slots=True)
class TaskStep:
    task_id: str
    step: int
    outcome: Ruling | Result


@dataclass(frozen=True, slots=True)
class TaskAccount:
    goal: str = ""
    was_cancelled: bool = False  # or replaced, or stopped
    steps: int = 0
    seconds: float | None = None  # None if it never started
    spending: Spending = NOTHING_SPENT


@dataclass(slots=True)
class TaskEnded:
    task_id: str
    succeeded: bool
    summary: str
    account: TaskAccount = field(default_factory=TaskAccount, compare=False)

    @property
    def outcome(self) -> str:
        if self.succeeded:
            return "succeeded"
        return "cancelled" if self.account.was_cancelled else "failed"


@dataclass(slots=True)
class QuestionSettled:
    """The verdict that answers a body's request for a decision."""

    request_id: str
    answer: Ruling


@dataclass(slots=True)
class Notice:
    """Something for the operator to read."""

    level: Literal["info", "warning", "error"]
    kind: str
    text: str


RELOAD_NOTICE = "reloaded"  # its kind. Each verdict after it is of the new settings

TaskNews = TaskQueued | TaskStarted | TaskStep | TaskEnded
Effect = (
    Dispatch
    | StopCall
    | AskBrain
    | AbandonQuestion
    | AskHooks
    | Answered
    | Ruled
    | Result
    | Event
    | Spent
    | TaskNews
    | QuestionSettled
    | Notice
)
