"""Shares out one prompt's room among the parts that change, most needed first."""

from collections.abc import Iterable
from itertools import takewhile

from plexa_ros.core.events import Event, Priority
from plexa_ros.core.intents import Result, Ruling
from plexa_ros.core.prompt.happenings import HappeningWriter
from plexa_ros.core.prompt.index import is_look_up
from plexa_ros.core.prompt.tokens import Line, leading, line, total
from plexa_ros.core.situation import Situation

_EVENT_HEADINGS = {
    Priority.CRITICAL: "Critical events:",
    Priority.HIGH: "Important events:",
    Priority.NORMAL: "Events:",
    Priority.LOW: "Minor events:",
}
# A model heeds most what it read last, so a standing goal follows the state, and alarms follow
# that. In a task, what only grows comes first instead, for the server's cache.
_CONTEXT = ("abilities", "places", "user_notes", "past_tasks")
_STORY = ("goal", "history")
_WORLD = ("tools", "found", "unavailable", "state", "pictures")
_LAST = ("running", "remainder", "reminder", *reversed(Priority), "notes", "hint")
_NOTE_TOKENS = 16
_LEAST_DATA_TOKENS = 60  # for a payload, or the newest outcome


class Page:
    def __init__(self, situation: Situation, room: int, happenings: HappeningWriter) -> None:
        self._situation = situation
        self._happenings = happenings
        self._sections: dict[str, list[Line]] = {"notes": []}
        self.size = room
        # Set aside for saying which state, events and running calls were left out.
        notes = 1 + min(len(situation.events), 2) + bool(situation.running)
        self.room = room - notes * _NOTE_TOKENS
        self.events: list[Event] = []

    @property
    def next_priority(self) -> Priority | None:
        """That of the first event that is not shown."""
        pending = self._situation.events
        return pending[len(self.events)].priority if len(self.events) < len(pending) else None

    def add(self, section: str, heading: str, lines: list[Line]) -> None:
        if lines:
            self._sections[section] = [line(heading), *lines] if heading else lines
            self.room -= total(self._sections[section])

    def fill(
        self, section: str, heading: str, lines: Iterable[Line], room: float, at_least: int = 0
    ) -> int:
        taken = leading(lines, min(room, self.room) - line(heading).tokens, at_least)
        self.add(section, heading, taken)
        return len(taken)

    def note(self, text: str) -> None:
        self._sections["notes"].append(line(text))

    def add_critical_events_and_history(self, spared: float) -> None:
        """The newest outcome comes before all but one critical event, and the others after all.

        Beyond a quarter of the page, older outcomes leave `spared` tokens for what follows.
        """
        history = [item for item in self._situation.history if not is_look_up(item.intent)]
        if not history:
            self.add_events(Priority.CRITICAL, self.room)
            return
        data = max(self.size // 5, _LEAST_DATA_TOKENS)
        if self._happenings.line(history[-1], data).tokens > 2 * data:  # all its parts are long
            data = max(self.size // 8, _LEAST_DATA_TOKENS)
        newest = self._happenings.line(history[-1], data)
        needed = newest.tokens + _NOTE_TOKENS
        self.add_events(Priority.CRITICAL, self.room - needed)

        room = self.room - needed
        older = self._older(history[:-1], data, max(min(self.size / 4, room), room - spared))
        left_out = len(history) - 1 - len(older)
        heading = f"Calls so far ({left_out} not shown):" if left_out else "Calls so far:"
        self.add("history", heading, [*older, newest])

    def _older(self, history: list[Result | Ruling], data: int, room: float) -> list[Line]:
        """While all fit, each keeps the bytes that it had as the newest, and the cache holds."""
        for tokens in (data, data // 2):
            whole = leading((self._happenings.line(item, tokens) for item in history), room)
            if len(whole) == len(history):
                return whole
        by_worth = sorted(range(len(history)), key=lambda at: (_says_little(history[at]), -at))
        kept = leading((self._happenings.line(history[at], data // 3) for at in by_worth), room)
        return [each for _, each in sorted(zip(by_worth, kept, strict=False))]

    def add_running(self) -> None:
        if running := self._situation.running:
            lines = (self._happenings.running(call, self.size // 16) for call in running)
            shown = self.fill("running", "Still running:", lines, self.size / 5)
            if shown < len(running):
                self.note(f"{len(running) - shown} running calls are not shown.")

    def add_events(self, priority: Priority, room: float) -> None:
        """Call it from the most urgent down. Once one event is left out, all after it are."""
        if self.next_priority is not priority:
            return
        pending, start = self._situation.events, len(self.events)
        critical = priority is Priority.CRITICAL
        events = takewhile(
            lambda event: event.priority is priority,
            map(pending.__getitem__, range(start, len(pending))),
        )
        payload = max(self.size // (3 if critical else 8), _LEAST_DATA_TOKENS)
        lines = (self._happenings.line(event, payload) for event in events)
        shown = self.fill(priority, _EVENT_HEADINGS[priority], lines, room, at_least=critical)
        self.events += pending[start : start + shown]

    def note_events_left_out(self) -> list[Event]:
        """Returns those that are dropped."""
        rest = self._situation.events[len(self.events) :]
        dropped = [event for event in rest if event.priority is not Priority.CRITICAL]
        if waiting := len(rest) - len(dropped):
            self.note(f"{waiting} more critical events wait for the next prompt.")
        if dropped:
            self.note(f"{len(dropped)} lesser events were dropped.")
        return dropped

    def written(self) -> Line:
        middle = _STORY + _WORLD if self._situation.is_task else _WORLD + _STORY
        lines = self._lines(_CONTEXT + middle + _LAST)
        return Line("\n".join([each.text for each in lines]), total(lines))

    def settled_chars(self) -> int:
        settled = _CONTEXT + _STORY if self._situation.is_task else _CONTEXT
        return len("\n".join([each.text for each in self._lines(settled)]))

    def _lines(self, sections: Iterable[str]) -> list[Line]:
        return [each for section in sections for each in self._sections.get(section, ())]


def _says_little(item: Result | Ruling) -> int:
    """A failure says most, then a finding, then a bare success."""
    if not isinstance(item, Result) or item.status != "succeeded":
        return 0
    return 1 if item.value or item.message else 2
