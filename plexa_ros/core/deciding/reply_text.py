"""Finds the one JSON value in a reply's text."""

import json
import re
from typing import Any

from plexa_ros.core.errors import Rejection
from plexa_ros.core.intents import Reason
from plexa_ros.core.jsontext import load
from plexa_ros.core.text import printable

REPLY_SHAPE = '{"reason":"why","call":{"body.tool":{"parameter":"value"}}}'

_THINKING = re.compile(r"\s*<(think|thinking|reasoning)>")
_WRAPPERS = (
    ("```json", "```"),
    ("```JSON", "```"),
    ("```", "```"),
    ("<tool_call>", "</tool_call>"),
)


def refusal(problem: str, reason: Reason = "invalid_intent") -> Rejection:
    return Rejection(reason, f"{problem}. Reply with one JSON object only: {REPLY_SHAPE}")


def after_thinking(text: str) -> str:
    start = 0
    while opened := _THINKING.match(text, start):
        closing = f"</{opened[1]}>"
        end = text.find(closing, opened.end())
        if end < 0:
            raise refusal("the reply ended while still thinking")
        start = end + len(closing)
    # Some chat templates open the block themselves, so that only its end is in the reply. JSON
    # has no raw line break in a string, so this cannot be text quoted inside a call.
    if not start and (closed := re.search(r"\n</think>|</think>\r?\n", text)):
        start = closed.end()
    return text[start:].strip()


def unwrapped(text: str) -> str:
    for opening, closing in _WRAPPERS:
        if text.startswith(opening) and text.endswith(closing):
            return text[len(opening) : -len(closing)].strip()
    return text


def parsed(text: str) -> Any:
    if not text:
        raise refusal("the reply is empty")
    if text[0] not in "{[":
        raise refusal("the reply is prose, which does nothing")
    try:
        value = json.loads(text, object_pairs_hook=without_repeats)
        load(text, "it")  # the limits on a message's JSON hold here too
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise refusal("the reply goes on after its first JSON value") from None
        raise refusal(f"the reply is cut short or is not JSON ({error})") from None
    except (ValueError, RecursionError) as error:
        raise refusal(f"the reply cannot be read: {printable(str(error), 100)}") from None
    return value


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise refusal(f"the key {printable(key, 40)!r} is given twice")
        found[key] = value
    return found
