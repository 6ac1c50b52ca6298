"""Data from bodies, as text that stays data and says where it was cut."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from math import isfinite
from typing import Any

from plexa_ros.core.prompt.tokens import estimate

_MAX_NAME_CHARS = 80
_LEAST_ROOM = 24
_MOST_SHARING = 8
_MAX_NUMBERS_LISTED = 32
_NUMBER_TYPES = {int, float, type(None)}  # JSON writers put null for NaN

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_./-]{0,139}")
_COORDINATE = re.compile(r"(?:^|_)(?:lat|lon|lng|latitude|longitude)(?:_|$)")
# Every chat template's markers open like one of these: <|im_start|>, </s>, [INST], [gMASK].
_MARKER = re.compile(r"<(?![\s\d=.-]|$)|\[(?=\||/?[a-z]?[A-Z]{2})")
_ROLE_LINE = re.compile(
    r"(?:^|[\n\r\x0b\x0c\x85\u2028\u2029])[ \t#*]{0,8}"
    r"(?:system|assistant|user|human|developer|instruction|goal)[ *]{0,4}:",
    re.IGNORECASE,
)


def is_coordinate(key: str) -> bool:
    return "l" in key and _COORDINATE.search(key) is not None


class ValueWriter:
    """`room` is in characters. It bounds the work as well as the text."""

    def __init__(self, sanitize_injection: bool) -> None:
        self._sanitize = sanitize_injection
        self.injections = 0
        self.cuts = 0
        # A list is tried at several sizes. Each entry holds its list, so its id cannot be reused.
        self._summaries: dict[int, tuple[object, str]] = {}

    def next_prompt(self) -> None:
        self._summaries.clear()

    def text(self, text: str, room: int) -> str:
        """One line. The escapes are JSON's, so no word is lost."""
        kept = text[:room]
        shown = json.dumps(kept, ensure_ascii=False)[1:-1]
        if not shown.isprintable():
            shown = "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in shown)
        if self._sanitize:
            shown, markers = _MARKER.subn(lambda found: f"\\u{ord(found[0]):04x}", shown)
            if markers or (":" in kept and _ROLE_LINE.search(kept)):
                self.injections += 1
        return shown if len(text) <= room else f"{shown}{self._cut(len(text) - room)} characters"

    def name(self, name: str) -> str:
        return name if _PLAIN_NAME.fullmatch(name) else f'"{self.text(name, _MAX_NAME_CHARS)}"'

    def value(self, value: Any, room: int) -> str:
        if isinstance(value, str):
            return f'"{self.text(value, max(room, _LEAST_ROOM))}"'
        if isinstance(value, dict):
            return f"{{{self.fields(value, room - 2)}}}"
        if isinstance(value, (list, tuple)):
            return f"[{self._items(value, room - 2)}]"
        if value is None or isinstance(value, (int, float)):
            return _scalar(value)
        return self.value(str(value), room)

    def within(self, value: Any, tokens: int) -> str:
        """As much of a value as that many tokens hold."""
        room, injections = 4 * tokens, self.injections
        while estimate(shown := self.value(value, room)) > tokens and room > _LEAST_ROOM:
            room, self.injections = room * 2 // 3, injections
        return shown

    def fields(self, values: Mapping[str, Any], room: int, stale: Collection[str] = ()) -> str:
        # Short fields say the most for their size, so they get their room first.
        items = list(islice(values.items(), max(room, 0) // 4))
        bulky = [item for item in items if _is_bulky(item[1])]
        short = [item for item in items if not _is_bulky(item[1])] if bulky else items
        parts: dict[str, str] = {}
        for left, (key, value) in zip(range(len(items), 0, -1), short + bulky, strict=True):
            if room <= 0:
                break
            share = max(room // min(left, 3), min(room - 4, _LEAST_ROOM))
            parts[key] = self._field(key, value, share, stale)
            room -= len(parts[key]) + 2
        in_order = [parts[key] for key, _ in items if key in parts]
        return self._joined(in_order, len(values), "fields")

    def _field(self, key: str, value: Any, room: int, stale: Collection[str]) -> str:
        key = str(key)
        if isinstance(value, float):
            # Four digits of a latitude are a kilometre.
            shown = f"{value:.10g}" if is_coordinate(key) else _scalar(value)
        else:
            shown = self.value(value, room)
        return f"{self.name(key)}={shown}{' (stale)' if key in stale else ''}"

    def _items(self, items: Sequence[Any], room: int) -> str:
        if id(items) in self._summaries or _are_numbers(items):
            if len(items) <= _MAX_NUMBERS_LISTED:
                listed = ",".join(map(_scalar, items))
                if len(listed) <= max(room, 2 * _LEAST_ROOM):
                    return listed
            if id(items) not in self._summaries:
                self._summaries[id(items)] = (items, _summary(items))
            self.cuts += 1
            return self._summaries[id(items)][1]
        parts: list[str] = []
        for item in items:
            if room <= 0:
                break
            # Objects share the room, so that the first one's pose does not hide the others' names.
            sharing = min(len(items) - len(parts), _MOST_SHARING) if isinstance(item, dict) else 1
            share = max(room // sharing, min(room, _LEAST_ROOM))
            parts.append(self.value(item, share))
            room -= min(len(parts[-1]) + 2, share)
        return self._joined(parts, len(items), "items")

    def _joined(self, parts: list[str], count: int, what: str) -> str:
        if len(parts) < count:
            parts.append(f"{self._cut(count - len(parts))} {what}")
        return ", ".join(parts)

    def _cut(self, count: int) -> str:
        self.cuts += 1
        return f"...{count} more"


def _are_numbers(items: Sequence[Any]) -> bool:
    return bool(items) and type(items[0]) in _NUMBER_TYPES and {*map(type, items)} <= _NUMBER_TYPES


def _is_bulky(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) > _LEAST_ROOM
    return isinstance(value, (list, tuple, dict))


def _scalar(value: float | None) -> str:
    if isinstance(value, float):
        if 10 <= abs(value) < 1e12:
            return f"{value:.3f}".rstrip("0").rstrip(".")
        return f"{value:.4g}"
    if value is None or isinstance(value, bool):
        return "null" if value is None else "true" if value else "false"
    return str(value) if value.bit_length() <= 128 else "(a huge integer)"


def _summary(numbers: Sequence[float | None]) -> str:
    finite = [
        each for each in numbers if type(each) is int or (each is not None and isfinite(each))
    ]
    parts = []
    if finite:
        for word, extreme in (("min", min(finite)), ("max", max(finite))):
            parts.append(f"{word} {_scalar(extreme)} at index {numbers.index(extreme)}")
    # In a scan -inf is "too close", inf is "nothing in range" and NaN is "no reading".
    unknown = len(numbers) - len(finite)
    for infinity in ("-inf", "inf"):
        if unknown and (count := numbers.count(float(infinity))):
            parts.append(
                f"{count} are {infinity} (first at index {numbers.index(float(infinity))})"
            )
            unknown -= count
    if unknown:
        parts.append(f"{unknown} unknown")
    return f"{len(numbers)} numbers: {', '.join(parts)}"
