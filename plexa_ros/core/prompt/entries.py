"""One body's tools as lines of the prompt, at each degree of detail."""

import re
from enum import IntEnum
from functools import cached_property

from plexa_ros.core.prompt.signatures import Schema, one_line, shape, signature
from plexa_ros.core.prompt.tokens import Line, line
from plexa_ros.core.prompt.values import ValueWriter
from plexa_ros.core.situation import Offer

_MAX_DESCRIPTION_CHARS = 2000
_BRIEF_CHARS = 60

ToolName = tuple[str, str]


def search_terms(text: str) -> set[str]:
    """Whole names such as `arm_2.move`, and the words in them, without a plural's s."""
    lower = text.lower()
    words = (word.removesuffix("s") for word in re.findall(r"[^\W_]+", lower))
    return {*words, *re.findall(r"\w+(?:\.[\w-]+)?", lower)} - {""}


class Detail(IntEnum):
    FULL = 0
    BRIEF = 1
    SIGNATURES = 2
    NAMES = 3


class ToolEntry:
    """Lives as long as its Offer, so a body that joins costs no work on the others."""

    def __init__(self, body: str, offer: Offer, writer: ValueWriter) -> None:
        self.body = body
        self.offer = offer
        self._writer = writer
        self._texts: dict[Detail, tuple[str, ...]] = {}

    def description(self, detail: Detail) -> str:
        return self._described(self.offer.description, detail)

    def tools(self, detail: Detail) -> tuple[str, ...]:
        """Without the body's name, so that equal bodies give equal text."""
        if detail not in self._texts:
            said: dict[str, str] = {}
            self._texts[detail] = tuple(self._tool(name, detail, said) for name in self.offer.tools)
        return self._texts[detail]

    def line(self, tool: str, room: int) -> Line:
        """One tool, in all the detail that fits."""
        for detail in (Detail.FULL, Detail.BRIEF, Detail.SIGNATURES):
            shown = line(f"{self.body}.{self._tool(tool, detail)}")
            if shown.tokens <= room:
                return shown
        return line(f"{shown.text[: max(room, len(self.body) + len(tool) + 2)]}...cut")

    @cached_property
    def shapes(self) -> dict[str, Schema]:
        return {name: shape(tool.schema) for name, tool in self.offer.tools.items()}

    @cached_property
    def tools_by_term(self) -> dict[str, list[ToolName]]:
        found: dict[str, list[ToolName]] = {}
        shared = search_terms(f"{self.body} {self.offer.description[:_MAX_DESCRIPTION_CHARS]}")
        for name, tool in self.offer.tools.items():
            text = f"{self.body}.{name} {name} {tool.description[:_MAX_DESCRIPTION_CHARS]}"
            for term in shared | search_terms(text):
                found.setdefault(term, []).append((self.body, name))
        return found

    def _tool(self, name: str, detail: Detail, said: dict[str, str] | None = None) -> str:
        if detail is Detail.NAMES:
            return self._writer.name(name)
        tool = self.offer.tools[name]
        parameters = signature(
            tool.schema, self._writer, described=detail is Detail.FULL, said=said
        )
        description = self._described(tool.description, detail)
        return f"{self._writer.name(name)}({parameters}) {description}".rstrip()

    def _described(self, description: str, detail: Detail) -> str:
        if detail > Detail.BRIEF:
            return ""
        room = _MAX_DESCRIPTION_CHARS if detail is Detail.FULL else _BRIEF_CHARS
        return self._writer.text(one_line(description), room)
