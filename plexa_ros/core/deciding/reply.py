"""Reads a brain's reply. It never guesses: it refuses an unclear reply, and says what to send."""

from collections.abc import Sequence
from typing import Any

from plexa_ros.core.deciding.reply_text import (
    after_thinking,
    parsed,
    refusal,
    unwrapped,
    without_repeats,
)
from plexa_ros.core.errors import DataError
from plexa_ros.core.intents import Decision
from plexa_ros.core.jsontext import MAX_CHARS, dump
from plexa_ros.core.plans.steps import CallStep, Plan, Step, Together
from plexa_ros.core.situation import Catalog
from plexa_ros.core.text import printable

LOOK_UP = "look_up"  # not a body's tool: the gate refuses it, and the next prompt answers it
TOGETHER = "together"
OWN_ACTIONS = ("wait", "finish", "give_up", "cancel", "ask", "note", LOOK_UP, TOGETHER)
MAX_RATIONALE_CHARS = 300
MAX_WORDS_CHARS = 2000  # of an answer, a question or a note

# The one parameter of each action that says something to the user.
WORDS = {"finish": "answer", "give_up": "answer", "ask": "question", "note": "text"}
_SYNONYMS = {
    "target_body": "target_body",
    "tool": "tool",
    "name": "tool",
    "parameters": "parameters",
    "arguments": "parameters",
    "reason": "reason",
    "rationale": "reason",
    "call": "call",
    "plan": "plan",
}


def read_reply(text: str, catalog: Catalog, tool_calls: Sequence[tuple[str, Any]] = ()) -> Decision:
    """Unknown bodies, tools and parameters pass, for the gate to name."""
    if len(text) > MAX_CHARS:
        raise refusal(f"the reply has {len(text)} characters; the limit is {MAX_CHARS}")
    answer = after_thinking(text)
    if not tool_calls:
        return _read_object(parsed(unwrapped(answer)), catalog)
    if len(tool_calls) > 1:
        raise refusal(f"the reply has {len(tool_calls)} calls, and only one can run")
    name, arguments = tool_calls[0]
    if not isinstance(arguments, str):
        arguments = _as_text(arguments)
    native = {"tool": name, "parameters": arguments}
    if "{" not in answer:
        return _read_object({**native, "reason": answer}, catalog)
    called, written = _read_object(native, catalog), read_reply(answer, catalog)
    if _command(called) != _command(written):
        raise refusal("the reply's text and its tool call are two different calls")
    return written


def _command(decision: Decision) -> tuple[object, ...]:
    return decision.action, decision.target_body, decision.tool, decision.parameters


def _as_text(arguments: Any) -> str:
    try:
        return dump(arguments)
    except DataError as error:
        raise refusal(f"the arguments {error}") from None


def _read_object(reply: Any, catalog: Catalog) -> Decision:
    if not isinstance(reply, dict):
        raise refusal('the reply is an array: put several calls in "plan"')
    # A key that we ignored could hold a parameter, a condition or a second call.
    if unknown := [key for key in reply if key not in _SYNONYMS]:
        raise refusal(f"the key {printable(unknown[0], 40)!r} is not understood")
    fields = without_repeats(
        [(_SYNONYMS[key], value) for key, value in reply.items() if value is not None]
    )
    reason = fields.pop("reason", "")
    rationale = printable(reason.strip(), MAX_RATIONALE_CHARS) if isinstance(reason, str) else ""
    if "plan" in fields:
        if len(fields) > 1:
            raise refusal("the reply has a plan and a call, and only one can run")
        return _read_plan(fields["plan"], rationale, catalog)
    if "call" in fields:
        fields = _opened(fields)
    body, name = fields.get("target_body", ""), fields.get("tool", "")
    if not isinstance(body, str) or not isinstance(name, str):
        raise refusal("the names of the body and the tool must be strings")
    return _decide(body, name, _parameters(fields.get("parameters")), rationale, catalog)


def _read_plan(entries: Any, rationale: str, catalog: Catalog) -> Decision:
    """A plan of one entry is that entry. Only `finish` or `wait` may follow the calls.

    Nobody can tell how long a `wait` is to last, so the plan ends there.
    """
    read = _entries(entries, rationale, catalog)
    waits = (at for at, each in enumerate(read) if getattr(each, "action", "") == "wait")
    *steps, last = read[: next(waits, len(read)) + 1]
    if isinstance(last, Decision) and not steps:
        return last
    if isinstance(last, Decision) and last.action in ("finish", "wait"):
        plan = Plan(_steps(steps), last.action == "finish", last.rationale)
    else:
        plan = Plan(_steps([*steps, last]))
    return Decision("plan", rationale=rationale, plan=plan)


def _entries(entries: Any, rationale: str, catalog: Catalog) -> list[Decision | Together]:
    if not isinstance(entries, list) or not entries:
        raise refusal("a plan, and each of its branches, must be a list of one or more calls")
    return [_entry(entry, rationale, catalog) for entry in entries]


def _entry(entry: Any, rationale: str, catalog: Catalog) -> Decision | Together:
    if not isinstance(entry, dict):
        raise refusal("each step of a plan must be one call")
    if entry.keys() == {TOGETHER}:
        branches = entry[TOGETHER]
        if not isinstance(branches, list) or not branches:
            raise refusal(f'"{TOGETHER}" must be a list of branches')
        return Together(tuple(_steps(_entries(each, "", catalog)) for each in branches))
    is_keyed = len(entry) == 1 and not isinstance(next(iter(entry.values())), str)
    if not is_keyed and "plan" in entry:
        raise refusal("each step of a plan must be one call")
    return _read_object({"reason": rationale, **({"call": entry} if is_keyed else entry)}, catalog)


def _steps(entries: Sequence[Decision | Together]) -> tuple[Step, ...]:
    for entry in entries:
        if isinstance(entry, Decision) and not (entry.action == "call" and entry.target_body):
            raise refusal(f"{entry.tool or entry.action} cannot be at that place in a plan")
    return tuple(
        each
        if isinstance(each, Together)
        else CallStep(each.target_body, each.tool, each.parameters)
        for each in entries
    )


def _opened(fields: dict[str, Any]) -> dict[str, Any]:
    call = fields["call"]
    if isinstance(call, str):
        call = {call: None}
    if len(fields) > 1 or not isinstance(call, dict) or len(call) > 1:
        raise refusal('"call" must hold exactly one tool, with its parameters inside')
    name, parameters = next(iter(call.items()), ("", None))
    return {"tool": name, "parameters": parameters}


def _owners(tool: str, catalog: Catalog) -> list[str]:
    return [body for body, offer in catalog.bodies.items() if tool in offer.tools]


def _parameters(given: Any) -> dict[str, Any]:
    if isinstance(given, str):  # as native tool calls carry them
        text = given.strip()
        if text in ("", "null"):
            return {}
        if text.startswith("{"):
            given = parsed(text)
    if given is None:
        return {}
    if not isinstance(given, dict):
        raise refusal("the parameters must be a JSON object")
    return given


def _decide(
    body: str, name: str, parameters: dict[str, Any], rationale: str, catalog: Catalog
) -> Decision:
    if not body and (own := _own_action(name, parameters, rationale)):
        return own
    if not body and "." in name:
        body, _, name = name.partition(".")
    elif not body and len(owners := _owners(name, catalog)) == 1:
        body = owners[0]  # the prompt leaves out the bodies' names where no two tools share a name
    elif not body and name and name not in catalog.bodies:
        named = " or ".join(f"{owner}.{name}" for owner in _owners(name, catalog)[:3])
        problem = f"name the body too: {named}" if named else f"no body has {name[:40]!r}"
        raise refusal(problem, "missing_target_body")
    elif not body:
        body, name = name, ""
    elif body not in catalog.bodies or name not in catalog.bodies[body].tools:
        name = name.removeprefix(f"{body}.")
    if not body:
        raise refusal("the reply names no body", "missing_target_body")
    if not name:
        raise refusal("the reply names no tool", "missing_tool")
    return Decision("call", body, name, parameters, rationale)


def _own_action(name: str, parameters: dict[str, Any], rationale: str) -> Decision | None:
    match name:
        case "wait":
            if parameters:
                raise refusal("wait takes no parameters")
            return Decision(name, rationale=rationale)
        case "finish" | "give_up":
            return Decision(name, rationale=_words(name, parameters) or rationale)
        case "ask" | "note":
            if not (words := _words(name, parameters)):
                raise refusal(f'{name} takes {{"{WORDS[name]}":"text"}}')
            return Decision("call", "", name, {WORDS[name]: words}, rationale)
        case "cancel":
            body = parameters.get("body")
            if not body or not isinstance(body, str) or len(parameters) > 1:
                raise refusal('cancel takes {"body":"name"}', "missing_target_body")
            return Decision("cancel", body, rationale=rationale)
    return Decision("call", "", name, parameters, rationale) if name == LOOK_UP else None


def _words(action: str, parameters: dict[str, Any]) -> str:
    key = WORDS[action]
    words = parameters.get(key) or ""
    if parameters.keys() - {key} or not isinstance(words, str):
        raise refusal(f'{action} takes {{"{key}":"text"}}')
    return printable(" ".join(words.split()), MAX_WORDS_CHARS)
