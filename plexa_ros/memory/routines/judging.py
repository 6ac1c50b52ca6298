"""Whether a learned routine fits a task. Each objection is a sentence, and "" is none."""

from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from plexa_ros.core.plans.steps import calls_in
from plexa_ros.core.situation import Catalog
from plexa_ros.core.tools.model import OWN_BODY
from plexa_ros.memory.routines.facts import VARIED, Experience, Leeway
from plexa_ros.memory.routines.library import RoutineShelf
from plexa_ros.memory.routines.template import Steps, tool_of
from plexa_ros.memory.routines.wording import LearnedRoutine, TaskCase
from plexa_ros.memory.routines.words import TaskWords, Value, has_words
from plexa_ros.memory.snapshot import Values


class RoutineJudge:
    def __init__(self, routine: LearnedRoutine, order: TaskWords, shelf: RoutineShelf) -> None:
        self.routine = routine
        self._order = order
        self._shelf = shelf
        self._names = names = shelf.names
        template, catalog = routine.template, shelf.catalog
        self._roles = [template.roles(slot) for slot in range(len(order.values))]
        constants = list(template.constants(catalog))
        self._has_choices = bool(constants) or _chooses_a_body(template.steps, order, catalog)
        # "Wait at the door" does not speak of the field `at`.
        words = frozenset(word for word in order.wording.split() if len(word) > 2)
        needed = _needed(template.steps, catalog)
        leeway = Leeway(names, constants, words, needed, cache(self._is_harmless))
        self._leeway = None if order.is_conditional else leeway
        facts = [case.facts for case in routine.agreeing]
        self._seen, self._expected = Experience(facts), Experience(facts, self._leeway)
        # One case that a generalisation would have got wrong ends all generalising.
        self._generalises = not any(
            self._strangeness(case, True) == "" != self._strangeness(case, False)
            for case in routine.differing
        )

    def objection(self, task: TaskCase, cases_needed: int) -> str:
        routine = self.routine
        if strange := self._strangeness(task, self._generalises):
            return strange
        like = [
            case
            for case in routine.cases
            if case.refutes or case.was_reused or not self._strangeness(case, self._generalises)
        ]
        same = [case for case in like if tuple(case.values) == tuple(task.values)]
        if same and not routine.gives(same[-1]):
            return "this very task last had another plan, or a failure"
        in_a_row = len(list(takewhile(routine.gives, reversed(like))))
        if in_a_row < cases_needed:
            return f"the brain has made this plan {in_a_row} of the {cases_needed} times needed"
        return ""

    def answer(self, endings: Sequence[TaskCase], needed: int, facts: Values | None) -> str | None:
        """What the brain would tell the user: with the plan, or else after it, given `facts`.

        None if that might be a finding, because only the brain can report one.
        """
        cases = [case for case in endings if self.routine.gives(case)]
        answers = {case.answer or "" for case in cases}
        if self._order.asks or len(cases) < needed or len(answers) != 1:
            return None
        answer = answers.pop()
        if any(map(str.isdigit, answer.format(*[""] * len(self._roles)))):
            return None
        seen = [case.end_facts for case in cases if case.end_facts is not None]
        if facts is None:
            is_known = not seen
        else:
            leeway = self._leeway if self._generalises else None
            is_known = bool(seen) and not Experience(seen, leeway).novelty(facts)
        spoken = (str(value).replace("_", " ") for value in self._order.values)
        return answer.format(*spoken) if is_known else None

    def _is_harmless(self, field: str, marker: str) -> bool:
        return self._shelf.is_harmless((field, self.routine.template.later_role(marker)))

    def _strangeness(self, task: TaskCase, generalises: bool) -> str:
        return (
            self._strange_value(task.values, generalises)
            or (self._expected if generalises else self._seen).novelty(task.facts)
            or self._strange_conversation(task, generalises)
        )

    def _strange_value(self, values: Sequence[Value], generalises: bool) -> str:
        for slot, value in enumerate(values):
            seen = self.routine.seen_in(slot)
            # What else the brain chose, such as a bin or a force, may follow from the value.
            may_vary = generalises and not self._has_choices and len(seen) >= VARIED
            if value not in seen and not (may_vary and self._fits(value, slot, seen)):
                return f"this plan has not been made for {value}"
        unused = [slot for slot, roles in enumerate(self._roles) if not roles]
        cases = self.routine.agreeing
        if not any(all(case.values[at] == values[at] for at in unused) for case in cases):
            return "this plan has not been made for these values together"
        return ""

    def _fits(self, value: Value, slot: int, seen: Sequence[Value]) -> bool:
        roles = self._roles[slot]
        if isinstance(value, str):
            # A fridge is not like the tables, if a tool can open the fridge.
            return set(roles) <= self._names.roles_of([value]) <= self._names.roles_of(seen)
        numbers = [each for each in seen if not isinstance(each, str)]
        return bool(numbers) and min(numbers) <= value <= max(numbers)

    def _strange_conversation(self, task: TaskCase, generalises: bool) -> str:
        """An order like "do it in the hall" has another plan after another kind of task."""
        cases = self.routine.agreeing
        before = {case.preceding.wording for case in cases if not case.echoes}
        if generalises and len(before) >= VARIED:
            return ""
        if self._has_choices:
            is_seen = any(case.preceding == task.preceding for case in cases)
        else:
            is_seen = task.preceding.wording in before
        return "" if is_seen else "this plan may depend on the task before it"


def _chooses_a_body(steps: Steps, order: TaskWords, catalog: Catalog) -> bool:
    """Whether another body has the same tool as one that the words do not name."""
    return any(
        sum(call.tool in offer.tools for offer in catalog.bodies.values()) > 1
        for call in calls_in(steps)
        if not has_words(order.wording, call.target_body)
    )


def _needed(steps: Steps, catalog: Catalog) -> set[str] | None:
    """The state fields that the steps need, as `body.field`. None if a tool declares nothing."""
    needed = set()
    for call in calls_in(steps):
        if (model := tool_of(call, catalog).model) is None:
            return None
        for body, field in (each for need in model.needs for each in need.state):
            needed.add(f"{call.target_body if body == OWN_BODY else body}.{field}")
    return needed
