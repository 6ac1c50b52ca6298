"""Events, running calls and the outcomes of past calls, a line each."""

from typing import Any

from plexa_ros.core.events import Event
from plexa_ros.core.intents import Intent, Result, Ruling
from plexa_ros.core.prompt.tokens import Line, line
from plexa_ros.core.prompt.values import ValueWriter
from plexa_ros.core.situation import RunningCall


class HappeningWriter:
    """Remembers the lines of the last prompt, since most of them are in the next."""

    def __init__(self, writer: ValueWriter) -> None:
        self._writer = writer
        # Each entry holds its item, so that the item's id cannot be reused.
        self._old: dict[tuple[int, int], tuple[object, Line]] = {}
        self._new: dict[tuple[int, int], tuple[object, Line]] = {}

    def next_prompt(self) -> None:
        self._old, self._new = self._new, {}

    def line(self, item: Event | Result | Ruling, tokens: int) -> Line:
        """`tokens` bounds each piece of data in the line."""
        key = (id(item), tokens)
        known = self._new.get(key) or self._old.get(key)
        if known is None:
            text = (
                self._event(item, tokens) if isinstance(item, Event) else self._past(item, tokens)
            )
            known = (item, line(text))
        self._new[key] = known
        return known[1]

    def running(self, call: RunningCall, tokens: int) -> Line:
        progress = self._data(call.progress, tokens)
        return line(f"- {self._call(call.intent, tokens)} for {call.seconds:.0f} s{progress}")

    def _event(self, event: Event, tokens: int) -> str:
        name = self._writer.name
        repeats = f" ({event.count} times)" if event.count > 1 else ""
        payload = self._data(event.payload, tokens)
        return f"- {name(event.body)}: {name(event.type)}{payload}{repeats}"

    def _past(self, item: Result | Ruling, tokens: int) -> str:
        call = self._call(item.intent, tokens)
        if isinstance(item, Result):
            said = self._data(item.message, tokens) + self._data(item.value, tokens)
            return f"- {call} {item.status}{said}"
        reason = f" ({item.reason})" if item.reason else ""
        return f"- {call} {item.verdict}{reason}{self._data(item.detail, tokens)}"

    def _call(self, intent: Intent, tokens: int) -> str:
        if intent.is_plan:
            return "your plan"  # its steps have lines of their own
        name = ".".join(
            self._writer.name(part) for part in (intent.target_body, intent.tool) if part
        )
        if not name:
            return "your reply was"
        by = "" if intent.source in ("brain", "memory") else f" by {intent.source}"
        return f"{name}({self._writer.within(intent.parameters, tokens)[1:-1]}){by}"

    def _data(self, value: Any, tokens: int) -> str:
        return "" if value in (None, "", {}) else f" {self._writer.within(value, tokens)}"
