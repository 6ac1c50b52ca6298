"""The JSON Schema that constrains a reply to the calls that make sense now."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from plexa_ros.core.deciding.reply import LOOK_UP, TOGETHER, WORDS
from plexa_ros.core.jsontext import dump
from plexa_ros.core.prompt.entries import ToolEntry
from plexa_ros.core.prompt.signatures import Schema, closed_object

MAX_SCHEMA_CHARS = 48_000
MAX_OFFERED_STEPS = 24  # or a small model that has begun to repeat itself never ends

_REASON = {"type": "string", "maxLength": 80}  # or a small model talks until it is cut off
_WORDS = {"type": "string", "maxLength": 500}
_WAIT = closed_object({"wait": closed_object({})})
_LOOK_UP = closed_object(
    {LOOK_UP: closed_object({"query": {"type": "string"}, "page": {"type": "integer"}}, ["query"])}
)
_ANY_CALL = {
    "type": "object",
    "additionalProperties": {"type": "object"},
    "minProperties": 1,
    "maxProperties": 1,
}


@dataclass(frozen=True, slots=True)
class Choices:
    """What the brain may do now, besides waiting and calling a tool."""

    is_task: bool = False
    busy: Collection[str] = ()
    may_look_up: bool = False
    may_ask: bool = False
    may_note: bool = False


class ReplySchemas:
    """Each branch has a key of its own under an object, which every provider accepts.

    The reason comes first, because a small model that has written it chooses better.
    """

    def __init__(self, entries: Collection[ToolEntry], *, short_names: bool, plans: bool) -> None:
        self._plans = plans
        self._tools = tools = _tool_branches(entries, short_names)
        self._together: list[Schema] = []
        is_crew = sum(bool(entry.offer.tools) for entry in entries) > 1
        if plans and is_crew and tools and 2 * len(dump(tools)) <= MAX_SCHEMA_CHARS:
            branches = _list_of(_list_of({"anyOf": tools}, MAX_OFFERED_STEPS), len(entries))
            self._together = [closed_object({TOGETHER: branches})]

    @property
    def offers_together(self) -> bool:
        return bool(self._together)

    def allowing(self, choices: Choices) -> Schema:
        call = _ANY_CALL if self._tools is None else {"anyOf": self._tools + self._own(choices)}
        if not self._plans:
            return closed_object({"reason": _REASON, "call": call})
        plan = _list_of(call, MAX_OFFERED_STEPS if choices.is_task else 1)
        return closed_object({"reason": _REASON, "plan": plan})

    def _own(self, choices: Choices) -> list[Schema]:
        branches = [_WAIT]
        if choices.is_task:
            branches += [_saying("finish", []), _saying("give_up", []), *self._together]
        if choices.busy:
            body = {"type": "string", "enum": sorted(choices.busy)}
            branches.append(closed_object({"cancel": closed_object({"body": body})}))
        if choices.may_look_up:
            branches.append(_LOOK_UP)
        if choices.may_ask:
            branches.append(_saying("ask"))
        if choices.may_note:
            branches.append(_saying("note"))
        return branches


def _saying(action: str, required: list[str] | None = None) -> Schema:
    return closed_object({action: closed_object({WORDS[action]: _WORDS}, required)})


def _list_of(item: Schema, most: int) -> Schema:
    return {"type": "array", "items": item, "minItems": 1, "maxItems": most}


def _tool_branches(entries: Iterable[ToolEntry], short_names: bool) -> list[Schema] | None:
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
