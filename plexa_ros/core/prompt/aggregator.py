"""Builds the prompt for a situation."""

from collections import Counter
from functools import partial
from itertools import islice
from math import ceil
from typing import Any

from plexa_ros.core.events import Priority
from plexa_ros.core.plans.steps import PLAN
from plexa_ros.core.prompt.context import (
    add_conversation,
    add_pictures,
    add_places,
    add_remainder,
    picture_tokens,
    place_lines,
)
from plexa_ros.core.prompt.entries import ToolEntry
from plexa_ros.core.prompt.happenings import HappeningWriter
from plexa_ros.core.prompt.index import PAGE_SIZE, Index, look_up_in
from plexa_ros.core.prompt.manual import write_manual
from plexa_ros.core.prompt.page import Page
from plexa_ros.core.prompt.schema import Choices, ReplySchemas
from plexa_ros.core.prompt.state import StateWriter
from plexa_ros.core.prompt.tokens import TOKENS_PER_MESSAGE, line, total
from plexa_ros.core.prompt.values import ValueWriter
from plexa_ros.core.prompt.wording import (
    HOW_TO_ASK,
    HOW_TO_LOOK_UP,
    HOW_TO_NOTE,
    HOW_TO_WORK_TOGETHER,
    reminder_after,
)
from plexa_ros.core.situation import Catalog, Prompt, Situation

_LEAST_SHARE = 0.2  # of the budget, for the part that changes
_MOST_LIKELY_TOOLS = 16
_MAX_SCALE = 4.0
_SCALE_DECAY = 0.9
_COUNTERS = ("prompts", "events_dropped", "state_shortened", "over_budget")


class Aggregator:
    def __init__(
        self, token_budget: int = 2000, sanitize_injection: bool = True, plans: bool = True
    ) -> None:
        self._plans = plans
        self._new_twin = partial(Aggregator, sanitize_injection=sanitize_injection, plans=plans)
        self._twin: Aggregator | None = None
        self.token_budget = token_budget
        self._writer = ValueWriter(sanitize_injection)
        self._states = StateWriter(self._writer)
        self._happenings = HappeningWriter(self._writer)
        self._entries: dict[str, ToolEntry] = {}
        self._goal = ("", False, line("Goal: none"))
        self._scale = 1.0  # real tokens for each estimated one
        self._counts = Counter(dict.fromkeys(_COUNTERS, 0))
        self._last_tokens = 0
        self._read(Catalog())

    def build(self, situation: Situation) -> Prompt:
        if situation.catalog is not self._catalog or self.token_budget != self._manual_budget:
            self._read(situation.catalog)
        # With no goal and no event this is a warm-up, and what comes next is most likely a task.
        for_task = situation.is_task or not (situation.goal or situation.events)
        (manual, fixed), budget = self._manuals[for_task], self.token_budget
        room = max(budget / self._scale - fixed, budget * _LEAST_SHARE)
        page = Page(situation, int(room), self._happenings)
        may_look_up = self._write(page, situation)
        dropped = page.note_events_left_out()
        user = page.written()

        tokens = self._last_tokens = fixed + user.tokens + picture_tokens(situation.pictures)
        warning = manual.warning
        if tokens * self._scale > budget:
            self._counts["over_budget"] += 1
            warning = warning or (
                f"the instructions, tools, goal and newest events do not fit in token_budget "
                f"({budget}). Raise token_budget."
            )
        self._counts["prompts"] += 1
        self._counts["events_dropped"] += len(dropped)
        busy = {call.intent.target_body or call.intent.tool for call in situation.running}
        talk = situation.conversation
        schema = self._schemas.allowing(
            Choices(situation.is_task, busy, may_look_up, talk.may_ask, talk.may_note)
        )
        return Prompt(
            manual.system,
            user.text,
            schema,
            tokens,
            page.events,
            dropped,
            warning,
            manual.examples,
            situation.pictures,
            self._stable_schema,
            page.settled_chars(),
        )

    def preview(self, situation: Situation) -> Prompt:
        """What `build` would give. A twin builds it, so that our counters stay as they are."""
        twin = self._twin = self._twin or self._new_twin()
        twin.token_budget, twin._scale = self.token_budget, self._scale
        return twin.build(situation)

    def calibrate(self, prompt: Prompt, prompt_tokens: int) -> None:
        """Only ever tightens the estimate: a prompt of words says nothing of one of numbers."""
        if prompt_tokens > 0 and prompt.tokens > 0 and not prompt.pictures:
            measured = min(prompt_tokens / prompt.tokens, _MAX_SCALE)
            eased = self._scale * _SCALE_DECAY + measured * (1 - _SCALE_DECAY)
            self._scale = max(1.0, measured, eased)

    def stats(self) -> dict[str, Any]:
        return {
            **self._counts,
            "injections": self._writer.injections,
            "last_tokens": self._last_tokens,
            "token_budget": self.token_budget,
            "token_scale": round(self._scale, 3),
            "tools_shortened": bool(self._manual.warning),
        }

    def _read(self, catalog: Catalog) -> None:
        old = self._entries
        self._entries = {
            body: old[body]
            if body in old and old[body].offer is offer
            else ToolEntry(body, offer, self._writer)
            for body, offer in sorted(catalog.bodies.items())
        }
        self._catalog, self._manual_budget = catalog, self.token_budget
        manuals = [
            write_manual(self._entries, self.token_budget, plans=self._plans, for_task=for_task)
            for for_task in (False, True)
        ]
        self._manual = manuals[0]  # the two list their tools alike
        self._manuals = [(each, each.tokens() + 2 * TOKENS_PER_MESSAGE) for each in manuals]
        self._schemas = ReplySchemas(
            self._entries.values(), short_names=self._manual.short_names, plans=self._plans
        )
        self._stable_schema = self._schemas.allowing(
            Choices(True, [*self._entries, PLAN], True, True, True)
        )
        self._index = Index(self._entries)
        self._places = place_lines(catalog, self._writer)
        self._states.forget()

    def _write(self, page: Page, situation: Situation) -> bool:
        """Returns whether the brain has anything to look up."""
        self._writer.next_prompt()
        self._happenings.next_prompt()
        self._add_goal(page, situation)
        self._add_found(page, situation)
        self._add_abilities(page, situation)
        add_pictures(page, situation, self._writer)
        add_remainder(page, situation.remainder)
        if self._plans and situation.is_task and situation.history:
            page.add("reminder", "", [line(reminder_after(situation.history[-1]))])
        page.add_critical_events_and_history(self._spared_by_history(page, situation))
        page.add_running()
        if page.next_priority is Priority.HIGH:
            page.add_events(Priority.HIGH, page.room - self._least_for_state(page, situation))
        if situation.unavailable:
            names = self._writer.within(list(situation.unavailable), page.size // 16)
            page.fill("unavailable", "Unavailable bodies:", [line(names)], page.room)
        add_places(page, self._places)
        add_conversation(page, situation.conversation, self._writer)
        if self._manual.warning:
            self._add_likely_tools(page, situation)
        left_out = self._add_state(page, situation)
        page.add_events(Priority.NORMAL, page.room)
        page.add_events(Priority.LOW, page.room)
        return bool(left_out or self._manual.warning)

    def _add_goal(self, page: Page, situation: Situation) -> None:
        """Never cut, since its last sentence may be what forbids something."""
        goal, is_task = situation.goal, situation.is_task
        if (goal, is_task) != self._goal[:2]:
            text = self._writer.text(goal.strip(), len(goal)) or "none"
            self._goal = (goal, is_task, line(f"{'Task' if is_task else 'Goal'}: {text}"))
        page.add("goal", "", [self._goal[2]])

    def _add_abilities(self, page: Page, situation: Situation) -> None:
        offered = {
            HOW_TO_WORK_TOGETHER: situation.is_task and self._schemas.offers_together,
            HOW_TO_ASK: situation.conversation.may_ask,
            HOW_TO_NOTE: situation.conversation.may_note,
        }
        page.add("abilities", "", [line(text) for text, is_on in offered.items() if is_on])

    def _add_found(self, page: Page, situation: Situation) -> None:
        if (asked := look_up_in(situation)) is None:
            return
        query, number = asked
        pages = ceil(len(self._index.search(query)) / PAGE_SIZE)
        # The best match may take most of the room, so asking by name shows a long tool whole.
        least = page.size // (4 * PAGE_SIZE)
        spare, lines = page.room * 2 // 3 - PAGE_SIZE * least, []
        for body, tool in self._index.page(query, number):
            lines.append(self._entries[body].line(tool, least + max(spare, 0)))
            spare -= lines[-1].tokens - least
        heading = f"Tools for {self._writer.value(query, 60)}, page {number} of {pages}:"
        page.add("found", heading, lines or [line("none; an empty query lists all")])

    def _add_likely_tools(self, page: Page, situation: Situation) -> None:
        room = page.room // 3
        likely = self._index.likely_tools(situation, self._focus(page, situation))
        tools = dict.fromkeys(islice(likely, _MOST_LIKELY_TOOLS))
        lines = (self._entries[body].line(tool, room * 3 // 4) for body, tool in tools)
        page.fill("tools", "Some tools in full:", lines, room)

    def _spared_by_history(self, page: Page, situation: Situation) -> float:
        if len(situation.history) < 2:
            return 0
        has_more = situation.events or situation.running or situation.conversation.notes
        return self._least_for_state(page, situation, 1 / 2) + page.room / 4 * bool(has_more)

    def _least_for_state(self, page: Page, situation: Situation, most: float = 1 / 4) -> float:
        whole = self._states.whole(situation.state, page.room * most)
        return page.room * most if whole is None else total([line("State:"), *whole])

    def _add_state(self, page: Page, situation: Situation) -> int:
        """Returns how many bodies were left out."""
        whole = self._states.whole(situation.state, page.room - line("State:").tokens)
        if whole is not None:
            page.add("state", "State:", [each for each in whole if each.text])
            return 0
        self._counts["state_shortened"] += 1
        heading = line("State (shortened):")
        hint = [] if self._manual.warning else [line(HOW_TO_LOOK_UP)]
        # State that must shrink anyway leaves a little room for lesser events.
        share = 0.85 if page.next_priority in (Priority.NORMAL, Priority.LOW) else 1
        room = (page.room - total([heading, *hint])) * share
        shown = self._states.shortened(situation.state, self._focus(page, situation), room)
        page.add("state", heading.text, shown.lines)
        if shown.left_out:
            page.note(f"The state of {shown.left_out} bodies is not shown.")
            page.fill("hint", "", hint, page.room)
        return shown.left_out

    def _focus(self, page: Page, situation: Situation) -> list[str]:
        return self._index.focus(situation, [event.body for event in page.events])
