"""A task's text as a wording, such as "bring the {0} to the {1}", and the values in its slots."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from plexa_ros.core.situation import Catalog

Value = str | int | float
Words = tuple[str, ...]

_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,15})?(?![^\W_])")
_WORD = re.compile(rf"{_NUMBER.pattern}|[^\W_]+|[^\s_]")
_LONGEST_NAME = 6  # in words

# These only ever forbid. In another language, the evidence alone has to show the same.
_REFERRING = {
    *("again", "also", "another", "back", "before", "earlier", "instead", "last", "more", "next"),
    *("other", "previous", "repeat", "same", "that", "there", "these", "this", "those", "too"),
    "undo",
}
_CONDITIONAL = {
    *("closest", "else", "except", "farthest", "if", "nearest", "otherwise", "unless", "until"),
    *("when", "whenever", "wherever", "whether", "whichever", "while"),
}
_ASKING = {
    *("?", "are", "check", "count", "describe", "find", "how", "inspect", "is", "know", "list"),
    *("look", "measure", "read", "report", "search", "see", "tell", "what", "where", "whether"),
    *("which", "who", "why"),
}


def words_of(text: str) -> Words:
    """Case, spacing and a final full stop say nothing. All other punctuation counts as a word."""
    return tuple(_WORD.findall(text.casefold().rstrip().rstrip(".!")))


def has_words(text: str, part: str) -> bool:
    return f" {' '.join(words_of(part))} " in f" {' '.join(words_of(text))} "


def refers_to_the_past(text: str) -> bool:
    return not _REFERRING.isdisjoint(words_of(text))


class TaskWords(NamedTuple):
    """A value that the text has twice takes one slot, so no two of `values` are equal."""

    wording: str
    values: tuple[Value, ...]

    @property
    def is_conditional(self) -> bool:
        return not _CONDITIONAL.isdisjoint(self.wording.split())

    @property
    def asks(self) -> bool:
        return not _ASKING.isdisjoint(self.wording.split())


class Names:
    """The texts that tools take as arguments. A role is an argument, as `body.tool.argument`.

    Only these fill a slot. Any other word, such as "nothing" or "fruit", makes another wording.
    """

    def __init__(self) -> None:
        self.roles: dict[str, frozenset[str]] = {}
        self._by_words: dict[Words, str | None] = {}  # None if two names read the same

    @classmethod
    def offered_by(cls, catalog: Catalog) -> "Names":
        names = cls()
        for body, offer in catalog.bodies.items():
            for tool in offer.tools.values():
                for role, choice in _choices(f"{body}.{tool.name}", tool.schema):
                    names.add(choice, role)
        return names

    def add(self, name: str, role: str) -> None:
        words = words_of(name)
        if 0 < len(words) <= _LONGEST_NAME:
            self.roles[name] = self.roles.get(name, frozenset()) | {role}
            if self._by_words.setdefault(words, name) != name:
                self._by_words[words] = None

    def roles_of(self, values: Iterable[Any]) -> set[str]:
        return {role for value in values for role in self.roles.get(value, ())}

    def read(self, text: str) -> TaskWords:
        words, at = words_of(text), 0
        wording: list[str] = []
        slots: dict[Value, int] = {}
        while at < len(words):
            value, length = self._value_at(words[at : at + _LONGEST_NAME])
            is_slot = value is not None
            wording.append(f"{{{slots.setdefault(value, len(slots))}}}" if is_slot else words[at])
            at += length
        return TaskWords(" ".join(wording), tuple(slots))

    def _value_at(self, words: Words) -> tuple[Any, int]:
        for length in range(len(words), 0, -1):
            if name := self._by_words.get(words[:length]):
                return name, length
        if _NUMBER.fullmatch(words[0]):
            return (float if "." in words[0] else int)(words[0]), 1
        return None, 1


def _choices(role: str, schema: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(schema, Mapping):
        return
    for choice in (*schema.get("enum", ()), schema.get("const")):
        if isinstance(choice, str):
            yield role, choice
    for key, inner in schema.get("properties", {}).items():
        yield from _choices(f"{role}.{key}", inner)
    for keyword in ("anyOf", "oneOf", "prefixItems"):
        for inner in schema.get(keyword, ()):
            yield from _choices(role, inner)
    yield from _choices(role, schema.get("items"))
