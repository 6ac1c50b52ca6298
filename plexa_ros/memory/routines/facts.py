"""A situation as it relates to a task's values, and whether the like of it has been seen."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache

from plexa_ros.memory.routines.words import Names, Value, words_of
from plexa_ros.memory.snapshot import Values

VARIED = 3  # different values with the same plan, before another value is expected to have it too
_NEAR = 0.15  # of the range of the numbers seen


def slot_marker(values: Sequence[Value], with_numbers: bool = False) -> Callable[[str], str]:
    """Writes `{0}` for the first value wherever a text has it as whole words, and so on."""
    slots = {
        words_of(str(value)): slot
        for slot, value in enumerate(values)
        if with_numbers or isinstance(value, str)
    }
    spellings = ("[ _]?".join(map(re.escape, words)) for words in slots)
    longest_first = "|".join(sorted(spellings, key=len, reverse=True)) or "(?!)"
    pattern = re.compile(rf"(?<![^\W_])(?:{longest_first})(?![^\W_])", re.IGNORECASE)

    def mark(found: re.Match[str]) -> str:
        slot = slots.get(words_of(found[0]))
        return found[0] if slot is None else f"{{{slot}}}"

    return lambda text: pattern.sub(mark, text.replace("{", "{{").replace("}", "}}"))


def facts_of(state: Values, values: Sequence[Value], names: Names) -> Values:
    """A closed door is one fact as `doors.fridge`, and another as `doors.{1}`, the task's goal."""
    mark = slot_marker(values)

    def marked(text: str) -> str:
        is_other_name = text in names.roles and text not in values  # the side table is no table
        return text if is_other_name else mark(text)

    facts: Values = {}
    for field, value in state.items():
        facts[field] = value
        relative = ".".join(map(marked, field.split(".")))
        facts[relative] = marked(value) if isinstance(value, str) else value
    return facts


@dataclass(frozen=True)
class Leeway:
    """Which new facts a plan is expected to survive."""

    names: Names
    constants: Collection[object]  # of the plan
    words: frozenset[str]  # of the task: a field that it mentions gets no leeway
    needed: Collection[str] | None  # the fields that its tools need, if they all declare that
    is_harmless: Callable[[str, str], bool]  # that a field holds this value of the task

    def covers(self, field: str) -> bool:
        section, *path = field.split(".")
        return section == "state" and self.words.isdisjoint(words_of(" ".join(path[1:])))

    def group(self, field: str) -> str:
        """With declared needs, the entries about things that the task does not name are alike."""
        if self.needed is None or not self.covers(field):
            return field
        parts = field.split(".")
        return ".".join("*" if self._is_other_name(part) else part for part in parts)

    def takes_any_number(self, field: str) -> bool:
        return self.needed is not None and self.covers(field) and _top(field) not in self.needed

    def takes_text(self, field: str, text: str, seen: Collection[Value]) -> bool:
        others = [each for each in seen if self._is_other_name(each)]
        if len(others) < VARIED or not self.covers(field):
            return False
        if self._is_other_name(text):
            return not self.names.roles_of([text]).isdisjoint(self.names.roles_of(others))
        return self.is_harmless(field, text)

    def _is_other_name(self, value: Value) -> bool:
        return value in self.names.roles and value not in self.constants


class Experience:
    """The facts of the tasks in which the brain decided the same."""

    def __init__(self, cases: Sequence[Values], leeway: Leeway | None = None) -> None:
        self._leeway = leeway
        # A lookup asks about every earlier case too, on the thread that sends the heartbeat.
        self._group = cache(leeway.group) if leeway else str
        self._numbers = cache(self._familiar_numbers)
        self._seen: defaultdict[str, set[Value]] = defaultdict(set)
        present: Counter[str] = Counter()
        for facts in cases:
            present.update(set(map(self._group, facts)))
            for field, value in facts.items():
                self._seen[self._group(field)].add(value)
        self._always = [field for field, times in present.items() if times == len(cases)]

    def novelty(self, facts: Values) -> str:
        """The first fact that is unfamiliar, in words, or ""."""
        for field, value in facts.items():
            seen = self._seen.get(self._group(field), ())
            if value not in seen and not self._is_expected(field, value, seen):
                return f"{field} = {value!r} is unfamiliar"
        present = set(map(self._group, facts))
        return next((f"{field} is absent" for field in self._always if field not in present), "")

    def _is_expected(self, field: str, value: Value, seen: Collection[Value]) -> bool:
        if isinstance(value, str):
            return self._leeway is not None and self._leeway.takes_text(field, value, seen)
        numbers = self._numbers(field)
        if not numbers:
            return numbers is None
        at, margin = bisect(numbers, value), _NEAR * (numbers[-1] - numbers[0])
        return any(abs(value - each) <= margin for each in numbers[max(at - 1, 0) : at + 1])

    def _familiar_numbers(self, field: str) -> list[float] | None:
        """In order, or None if any number will do."""
        seen = self._seen.get(self._group(field), ())
        numbers = sorted(each for each in seen if not isinstance(each, str))
        is_free = len(numbers) >= VARIED and self._leeway and self._leeway.takes_any_number(field)
        return None if is_free else numbers


def _top(field: str) -> str:
    """`base.pose`, for `state.base.pose.x`."""
    return ".".join(field.split(".")[1:3])
