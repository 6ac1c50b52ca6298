"""All that memory knows about the tasks of one wording, and whether it may answer the next."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from pydantic_core import from_json

from plexa_ros.core.jsontext import dump
from plexa_ros.core.plans.steps import as_data, from_data
from plexa_ros.memory.entries import Entry, Subject
from plexa_ros.memory.routines.template import Steps, Template, arguments_in
from plexa_ros.memory.routines.words import Value
from plexa_ros.memory.snapshot import Values

MAX_CASES = 64  # the newest. A routine that needs more evidence than this is never reused again
_MAX_ROUTINES = 4  # of one wording, such as one for an empty hand and one for a full hand

# A state field and a role: the robot starts at the place to which a later step will bring it back.
# The first step is left out, because a brain may well drop a first step that is done already.
Coincidence = tuple[str, str]


class Preceding(NamedTuple):
    """The task before this one, as the brain was told of it."""

    wording: str = ""
    text: str = ""


@dataclass(frozen=True)
class TaskCase:
    """One task that has ended."""

    values: Sequence[Value]
    facts: Values  # at its start
    preceding: Preceding
    steps: Steps = ()  # empty unless one plan did it all
    was_reused: bool = False  # so only its end is the brain's
    refutes: bool = False  # an audit differed, or the outcome was reported as bad
    echoes: bool = False  # the plan has a value from the conversation that the words lack
    answer: str | None = None  # with slots
    end_facts: Values | None = None  # None if the answer came with the plan

    @cached_property
    def shape(self) -> str:
        """Equal for plans that differ only in the values from the words."""
        slots = [{"slot": slot} for slot in range(len(self.values))]
        return dump(as_data(Template(self.steps, self.values).filled(slots)))

    def names(self) -> list[tuple[str, str]]:
        """Each text that went from the words into the plan, with its role there."""
        arguments = arguments_in(self.steps)
        return [(it, role) for role, it in arguments if isinstance(it, str) and it in self.values]

    def entry(self, setting: str) -> Entry:
        rest = {name: getattr(self, name) for name in self.__dataclass_fields__}
        steps = as_data(rest.pop("steps"))
        return Entry("task", setting, decision=dump(steps), context=dump(rest))

    @classmethod
    def read(cls, entry: Entry) -> "TaskCase":
        rest = from_json(entry.context)
        rest["preceding"] = Preceding(*rest["preceding"])
        return cls(steps=from_data(from_json(entry.decision)), **rest)


@dataclass
class LearnedRoutine:
    """A template, and the cases that speak for and against it, oldest first."""

    template: Template
    cases: Sequence[TaskCase]
    agreeing: list[TaskCase] = field(init=False)
    differing: list[TaskCase] = field(init=False)
    _plans: dict[tuple[Value, ...], Steps] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        self.agreeing, self.differing = [], []
        for case in self.cases:
            (self.agreeing if self.gives(case) else self.differing).append(case)

    def gives(self, case: TaskCase) -> bool:
        values = tuple(case.values)
        if values not in self._plans:
            self._plans[values] = self.template.filled(values)
        return case.steps == self._plans[values]

    def seen_in(self, slot: int) -> list[Value]:
        return list(dict.fromkeys(case.values[slot] for case in self.agreeing))

    def coincidences(self, cases: Sequence[TaskCase]) -> list[set[Coincidence]]:
        later_role = cache(self.template.later_role)
        return [
            {(name, role) for name, value in case.facts.items() if (role := later_role(value))}
            for case in cases
        ]


class WordingTopic:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.entries = 0
        self.setting = ""  # the digest of all but the wording that this topic is about
        self.refutations = 0
        self.names: set[tuple[str, str]] = set()
        self.cases: deque[TaskCase] = deque(maxlen=MAX_CASES)  # in which a plan was on trial
        self.endings: deque[TaskCase] = deque(maxlen=MAX_CASES)  # in which the brain answered
        self._verdicts: dict[Coincidence, bool] | None = None
        self._held: deque[tuple[Entry, TaskCase]] = deque(maxlen=2 * MAX_CASES)

    def learn(self, entry: Entry) -> None:
        case = TaskCase.read(entry)
        self.entries += 1
        self.setting, self._verdicts = entry.situation, None
        self.refutations += case.refutes
        self._held.append((entry, case))
        if not (case.was_reused and case.steps):
            self.cases.append(case)
        self.names.update(case.names())
        if case.steps and case.answer is not None:
            self.endings.append(case)

    def evict(self, oldest: Entry) -> None:
        self.entries -= 1
        if self._held and self._held[0][0] is oldest:
            case = self._held.popleft()[1]
            for kept in self.cases, self.endings:
                if kept and kept[0] is case:
                    kept.popleft()

    def cases_needed(self, checks: int) -> int:
        """The first plan, and then `checks` that agree with it: twice as many after each error."""
        return 1 + (checks << min(self.refutations, MAX_CASES))

    def verdicts(self) -> dict[Coincidence, bool]:
        """For each coincidence that has been put to the test, whether the usual plan stood."""
        if self._verdicts is None:
            self._verdicts = {}
            for usual in self.routines()[:1]:
                if agreeing := usual.coincidences(usual.agreeing):
                    varying = set.union(*agreeing) - set.intersection(*agreeing)
                    self._verdicts = dict.fromkeys(varying, True)
                for found in usual.coincidences(usual.differing):
                    self._verdicts |= dict.fromkeys(found, False)
        return self._verdicts

    def routines(self) -> list[LearnedRoutine]:
        """The most usual first."""
        planned = [case for case in self.cases if case.steps]
        by_shape = {case.shape: Template(case.steps, case.values) for case in planned}
        usual = Counter(case.shape for case in planned).most_common(_MAX_ROUTINES)
        return [LearnedRoutine(by_shape[shape], self.cases) for shape, _ in usual]
