"""A situation as it relates to a task's values, and whether the like of it has been seen."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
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
    marked = slot_marker(values)
    facts: Values = {}
    for field, value in state.items():
        is_other_name = value in names.roles and value not in values  # the side table is no table
        relative = marked(value) if isinstance(value, str) and not is_other_name else value
        facts[field] = value
        facts[marked(field)] = relative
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

    def allows(self, field: str, value: Value, seen: Collection[Value]) -> bool:
        if not self.covers(field):
            return False
        if isinstance(value, str):
            others = [each for each in seen if self._is_other_name(each)]
            if len(others) < VARIED:
                return False
            if self._is_other_name(value):
                return not self.names.roles_of([value]).isdisjoint(self.names.roles_of(others))
            return self.is_harmless(field, value)
        is_free = self.needed is not None and _top(field) not in self.needed
        return is_free and len(_numbers(seen)) >= VARIED

    def _is_other_name(self, value: Value) -> bool:
        return value in self.names.roles and value not in self.constants


class Experience:
    """The facts of the tasks in which the brain decided the same."""

    def __init__(self, cases: Sequence[Values], leeway: Leeway | None = None) -> None:
        self._leeway = leeway
        self._group = cache(leeway.group) if leeway else str
        self._seen: defaultdict[str, set[Value]] = defaultdict(set)
        present: Counter[str] = Counter()
        for facts in cases:
            present.update(set(map(self._group, facts)))
            for field, value in facts.items():
                self._seen[self._group(field)].add(value)
        self._always = [field for field, times in present.items() if times == len(cases)]

    def novelty(self, facts: Values) -> str:
        """The first fact that is unfamiliar, in words, or ""."""
        return next(self._novelties(facts), "")

    def _novelties(self, facts: Values) -> Iterator[str]:
        for field, value in facts.items():
            seen = self._seen.get(self._group(field), ())
            if value in seen or _is_near(value, seen):
                continue
            if not (self._leeway and self._leeway.allows(field, value, seen)):
                yield f"{field} = {value if value != '' else repr(value)} is unfamiliar"
        present = set(map(self._group, facts))
        yield from (f"{field} is absent" for field in self._always if field not in present)


def _top(field: str) -> str:
    """`base.pose`, for `state.base.pose.x`."""
    return ".".join(field.split(".")[1:3])


def _numbers(values: Collection[Value]) -> list[float]:
    return [each for each in values if not isinstance(each, str)]


def _is_near(value: Value, seen: Collection[Value]) -> bool:
    if isinstance(value, str) or not (numbers := _numbers(seen)):
        return False
    return min(abs(value - each) for each in numbers) <= _NEAR * (max(numbers) - min(numbers))
