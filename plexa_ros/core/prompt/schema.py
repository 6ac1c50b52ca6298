"""The JSON Schema that constrains a reply to the calls that make sense now."""

from collections.abc import Collection, Iterable

from plexa_ros.core.deciding.reply import LOOK_UP
from plexa_ros.core.jsontext import dump
from plexa_ros.core.prompt.entries import ToolEntry
from plexa_ros.core.prompt.signatures import Schema, closed_object

MAX_SCHEMA_CHARS = 48_000

_REASON = {"type": "string", "maxLength": 80}  # or a small model talks until it is cut off
_WAIT, _FINISH, _GIVE_UP = (
    closed_object({name: closed_object({})}) for name in ("wait", "finish", "give_up")
)
_LOOK_UP = closed_object(
    {LOOK_UP: closed_object({"query": {"type": "string"}, "page": {"type": "integer"}}, ["query"])}
)
_ANY_CALL = {
    "type": "object",
    "additionalProperties": {"type": "object"},
    "minProperties": 1,
    "maxProperties": 1,
}


def tool_branches(entries: Iterable[ToolEntry], *, short_names: bool) -> list[Schema] | None:
    """None if they are too many for a server to compile."""
    branches: list[Schema] = []
    size = 0
    for entry in entries:
        prefix = "" if short_names else f"{entry.body}."
        own = [closed_object({prefix + name: shape}) for name, shape in entry.shapes.items()]
        branches += own
        size += len(dump(own))
        if size > MAX_SCHEMA_CHARS:
            return None
    return branches


def reply_schema(
    tools: list[Schema] | None, *, is_task: bool, busy: Collection[str], may_look_up: bool
) -> Schema:
    """Each branch has a key of its own under an object, which every provider accepts.

    The reason comes first, because a small model that has written it chooses better.
    """
    if tools is None:
        return closed_object({"reason": _REASON, "call": _ANY_CALL})
    branches = [*tools, _WAIT]
    if is_task:
        branches += [_FINISH, _GIVE_UP]
    if busy:
        body = {"type": "string", "enum": sorted(busy)}
        branches.append(closed_object({"cancel": closed_object({"body": body})}))
    if may_look_up:
        branches.append(_LOOK_UP)
    return closed_object({"reason": _REASON, "call": {"anyOf": branches}})
