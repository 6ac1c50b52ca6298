"""Reads a brain's reply. It never guesses: it refuses an unclear reply, and says what to send."""

import json
import re
from collections.abc import Sequence
from typing import Any

from plexa_ros.core.errors import DataError, Rejection
from plexa_ros.core.intents import Decision, Reason
from plexa_ros.core.jsontext import MAX_CHARS, dump, load
from plexa_ros.core.situation import Catalog
from plexa_ros.core.text import printable

REPLY_SHAPE = '{"reason":"why","call":{"body.tool":{"parameter":"value"}}}'
LOOK_UP = "look_up"  # not a body's tool: the gate refuses it, and the next prompt answers it
OWN_ACTIONS = ("wait", "finish", "give_up", "cancel", LOOK_UP)
MAX_RATIONALE_CHARS = 300

_THINKING = re.compile(r"\s*<(think|thinking|reasoning)>")
_WRAPPERS = (
    ("```json", "```"),
    ("```JSON", "```"),
    ("```", "```"),
    ("<tool_call>", "</tool_call>"),
)
_SYNONYMS = {
    "target_body": "target_body",
    "tool": "tool",
    "name": "tool",
    "parameters": "parameters",
    "arguments": "parameters",
    "reason": "reason",
    "rationale": "reason",
    "call": "call",
}


def read_reply(text: str, catalog: Catalog, tool_calls: Sequence[tuple[str, Any]] = ()) -> Decision:
    """Unknown bodies, tools and parameters pass, for the gate to name."""
    if len(text) > MAX_CHARS:
        raise _refusal(f"the reply has {len(text)} characters; the limit is {MAX_CHARS}")
    answer = _after_thinking(text)
    if not tool_calls:
        return _read_object(_parse(_unwrapped(answer)), catalog)
    if len(tool_calls) > 1:
        raise _refusal(f"the reply has {len(tool_calls)} calls, and only one can run")
    name, arguments = tool_calls[0]
    if not isinstance(arguments, str):
        arguments = _as_text(arguments)
    native = {"tool": name, "parameters": arguments}
    if "{" not in answer:
        return _read_object({**native, "reason": answer}, catalog)
    called, written = _read_object(native, catalog), read_reply(answer, catalog)
    if _command(called) != _command(written):
        raise _refusal("the reply's text and its tool call are two different calls")
    return written


def _refusal(problem: str, reason: Reason = "invalid_intent") -> Rejection:
    return Rejection(reason, f"{problem}. Reply with one JSON object only: {REPLY_SHAPE}")


def _command(decision: Decision) -> tuple[object, ...]:
    return decision.action, decision.target_body, decision.tool, decision.parameters


def _as_text(arguments: Any) -> str:
    try:
        return dump(arguments)
    except DataError as error:
        raise _refusal(f"the arguments {error}") from None


def _after_thinking(text: str) -> str:
    start = 0
    while opened := _THINKING.match(text, start):
        closing = f"</{opened[1]}>"
        end = text.find(closing, opened.end())
        if end < 0:
            raise _refusal("the reply ended while still thinking")
        start = end + len(closing)
    # Some chat templates open the block themselves, so that only its end is in the reply. JSON
    # has no raw line break in a string, so this cannot be text quoted inside a call.
    if not start and (closed := re.search(r"\n</think>|</think>\r?\n", text)):
        start = closed.end()
    return text[start:].strip()


def _unwrapped(text: str) -> str:
    for opening, closing in _WRAPPERS:
        if text.startswith(opening) and text.endswith(closing):
            return text[len(opening) : -len(closing)].strip()
    return text


def _parse(text: str) -> Any:
    if not text:
        raise _refusal("the reply is empty")
    if text[0] not in "{[":
        raise _refusal("the reply is prose, which does nothing")
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
        load(text, "it")  # the limits on a message's JSON hold here too
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise _refusal("the reply goes on after its first JSON value") from None
        raise _refusal(f"the reply is cut short or is not JSON ({error})") from None
    except (ValueError, RecursionError) as error:
        raise _refusal(f"the reply cannot be read: {printable(str(error), 100)}") from None
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise _refusal(f"the key {printable(key, 40)!r} is given twice")
        found[key] = value
    return found


def _read_object(reply: Any, catalog: Catalog) -> Decision:
    if not isinstance(reply, dict):
        raise _refusal("the reply is an array, and only one call can run")
    # A key that we ignored could hold a parameter, a condition or a second call.
    if unknown := [key for key in reply if key not in _SYNONYMS]:
        raise _refusal(f"the key {printable(unknown[0], 40)!r} is not understood")
    fields = _without_repeats(
        [(_SYNONYMS[key], value) for key, value in reply.items() if value is not None]
    )
    reason = fields.pop("reason", "")
    rationale = printable(reason.strip(), MAX_RATIONALE_CHARS) if isinstance(reason, str) else ""
    if "call" in fields:
        fields = _opened(fields, catalog)
    body, name = fields.get("target_body", ""), fields.get("tool", "")
    if not isinstance(body, str) or not isinstance(name, str):
        raise _refusal("the names of the body and the tool must be strings")
    return _decide(body, name, _parameters(fields.get("parameters")), rationale, catalog)


def _opened(fields: dict[str, Any], catalog: Catalog) -> dict[str, Any]:
    call = fields["call"]
    if isinstance(call, str):
        call = {call: None}
    if len(fields) > 1 or not isinstance(call, dict) or len(call) > 1:
        raise _refusal('"call" must hold exactly one tool, with its parameters inside')
    name, parameters = next(iter(call.items()), ("", None))
    # The prompt leaves out the bodies' names where no two tools share a name.
    owners = [] if "." in name or name in OWN_ACTIONS else _owners(name, catalog)
    body = owners[0] if len(owners) == 1 else ""
    return {"target_body": body, "tool": name, "parameters": parameters}


def _owners(tool: str, catalog: Catalog) -> list[str]:
    return [body for body, offer in catalog.bodies.items() if tool in offer.tools]


def _parameters(given: Any) -> dict[str, Any]:
    if isinstance(given, str):  # as native tool calls carry them
        text = given.strip()
        if text in ("", "null"):
            return {}
        if text.startswith("{"):
            given = _parse(text)
    if given is None:
        return {}
    if not isinstance(given, dict):
        raise _refusal("the parameters must be a JSON object")
    return given


def _decide(
    body: str, name: str, parameters: dict[str, Any], rationale: str, catalog: Catalog
) -> Decision:
    if not body and (own := _own_action(name, parameters, rationale)):
        return own
    if not body and "." in name:
        body, _, name = name.partition(".")
    elif not body and name and name not in catalog.bodies:
        named = " or ".join(f"{owner}.{name}" for owner in _owners(name, catalog)[:3])
        problem = f"name the body too: {named}" if named else f"no body has {name[:40]!r}"
        raise _refusal(problem, "missing_target_body")
    elif not body:
        body, name = name, ""
    elif body not in catalog.bodies or name not in catalog.bodies[body].tools:
        name = name.removeprefix(f"{body}.")
    if not body:
        raise _refusal("the reply names no body", "missing_target_body")
    if not name:
        raise _refusal("the reply names no tool", "missing_tool")
    return Decision("call", body, name, parameters, rationale)


def _own_action(name: str, parameters: dict[str, Any], rationale: str) -> Decision | None:
    match name:
        case "wait" | "finish" | "give_up":
            if parameters:
                raise _refusal(f"{name} takes no parameters")
            return Decision(name, rationale=rationale)
        case "cancel":
            body = parameters.get("body")
            if not body or not isinstance(body, str) or len(parameters) > 1:
                raise _refusal('cancel takes {"body":"name"}', "missing_target_body")
            return Decision("cancel", body, rationale=rationale)
    return Decision("call", "", name, parameters, rationale) if name == LOOK_UP else None
