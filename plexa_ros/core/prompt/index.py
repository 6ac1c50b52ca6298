"""Finds the tools and bodies that matter now, when the prompt cannot hold them all."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from plexa_ros.core.deciding.reply import LOOK_UP
from plexa_ros.core.intents import Intent
from plexa_ros.core.prompt.entries import ToolEntry, ToolName, search_terms
from plexa_ros.core.situation import Situation

PAGE_SIZE = 6


def look_up_in(situation: Situation) -> tuple[str, int] | None:
    """The query and page of the brain's newest look-up, if it is still in the history."""
    for item in reversed(situation.history):
        if is_look_up(item.intent):
            query, page = item.intent.parameters.get("query"), item.intent.parameters.get("page")
            number = re.fullmatch(r"[1-9][0-9]{0,8}", str(page))
            return str(query or "")[:200], int(number[0]) if number else 1
    return None


def is_look_up(intent: Intent) -> bool:
    return intent.tool == LOOK_UP and not intent.target_body


class Index:
    def __init__(self, entries: Mapping[str, ToolEntry]) -> None:
        self._entries = entries
        self.search = lru_cache(8)(self._search)
        self.bodies_named = lru_cache(8)(self._bodies_named)

    def focus(self, situation: Situation, with_events: list[str]) -> list[str]:
        """The bodies that the next decision is most likely about, the likeliest first."""
        names = []
        if asked := look_up_in(situation):
            names += self.bodies_named(asked[0])
            names += [body for body, _ in self.page(*asked)]
        names += with_events
        names += [item.intent.target_body for item in reversed(situation.history)]
        names += self.bodies_named(situation.goal)
        names += [call.intent.target_body for call in situation.running]
        return list(dict.fromkeys(names))

    def likely_tools(self, situation: Situation, focus: list[str]) -> Iterator[ToolName]:
        bodies = situation.catalog.bodies
        for item in situation.history[-1:]:
            body, tool = item.intent.target_body, item.intent.tool
            if body in bodies and tool in bodies[body].tools:
                yield body, tool
        yield from self.search(situation.goal)[: PAGE_SIZE // 2]
        for body in focus:
            if body in bodies:
                yield from ((body, tool) for tool in bodies[body].tools)
        yield from self.search(situation.goal)

    def page(self, query: str, page: int) -> list[ToolName]:
        return self.search(query)[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]

    def _bodies_named(self, text: str) -> list[str]:
        return [name for name in re.findall(r"\w+", text.lower()) if name in self._entries]

    def _search(self, query: str) -> list[ToolName]:
        """Rare words count for more. An empty query matches every tool."""
        if not query.strip():
            return [(body, tool) for body, e in self._entries.items() for tool in e.offer.tools]
        terms = search_terms(query)
        matches: dict[str, list[ToolName]] = defaultdict(list)
        for entry in self._entries.values():
            for term in entry.tools_by_term.keys() & terms:
                matches[term] += entry.tools_by_term[term]
        scores: dict[ToolName, float] = defaultdict(float)
        for _, tools in sorted(matches.items()):
            for tool in tools:
                scores[tool] += 1 / len(tools)
        return sorted(scores, key=scores.__getitem__, reverse=True)
