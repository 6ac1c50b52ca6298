"""The part of the prompt that changes only with the catalog: rules, tools and examples."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

from plexa_ros.core.deciding.reply import OWN_ACTIONS
from plexa_ros.core.prompt.entries import Detail, ToolEntry
from plexa_ros.core.prompt.tokens import TOKENS_PER_MESSAGE, estimate, leading, line
from plexa_ros.core.prompt.wording import ABOUT_EXAMPLES, HOW_TO_LOOK_UP, Wording

# The most of the budget that each form may take.
# Bare names get less, to leave room for showing some tools in full.
_UNGROUPED_SHARE = 0.5
_WHOLE_SHARE = 0.75
_TAUGHT_SHARE = 0.6
_NAMES_SHARE = 0.55
_SAMPLE_SHARE = 0.2

_NUMBERED = re.compile(r"(.*?)([1-9]\d*|0)")
_SHORTENED_TO = {
    Detail.BRIEF: "short descriptions",
    Detail.SIGNATURES: "signatures",
    Detail.NAMES: "names",
}


@dataclass(frozen=True, slots=True)
class Manual:
    system: str
    examples: Sequence[tuple[str, str]] = ()
    short_names: bool = False  # tools go without their body's name
    warning: str = ""  # set if the tools were shortened

    def tokens(self) -> int:
        messages = [self.system, *chain.from_iterable(self.examples)]
        return sum(estimate(text) + TOKENS_PER_MESSAGE for text in messages)


def write_manual(
    entries: Mapping[str, ToolEntry], budget: int, *, plans: bool, for_task: bool
) -> Manual:
    bodies = list(entries.values())
    names = [name for entry in bodies for name in entry.offer.tools]
    # A small model chooses better when the first word that it must commit to is the tool's.
    short_names = len({*names, *OWN_ACTIONS}) == len(names) + len(OWN_ACTIONS)
    wording = Wording(plans, short_names)
    texts = chain([wording.rules()], _one_by_one(bodies, short_names))
    if system := _all_within(texts, budget * (_WHOLE_SHARE if short_names else _UNGROUPED_SHARE)):
        taught = Manual(
            f"{system}\n{ABOUT_EXAMPLES}", wording.examples(for_task=for_task), short_names
        )
        return (
            taught if taught.tokens() <= budget * _TAUGHT_SHARE else Manual(system, (), short_names)
        )

    head = Wording(plans).rules()
    if system := _all_within(chain([head], _grouped(bodies, Detail.FULL)), budget * _WHOLE_SHARE):
        return Manual(system)

    head = f"{head}\n{HOW_TO_LOOK_UP}"
    warning = (
        f"{len(names)} tools do not fit token_budget ({budget}), so the brain sees {{}}, and looks "
        "up the rest; raise token_budget or narrow allowed_tools"
    )
    for detail, what in _SHORTENED_TO.items():
        share = _NAMES_SHARE if detail is Detail.NAMES else _WHOLE_SHARE
        if system := _all_within(chain([head], _grouped(bodies, detail)), budget * share):
            return Manual(system, warning=warning.format(f"their {what}"))
    head += f"\nThere are {len(names)} tools on {len(bodies)} bodies. Only some are listed:"
    some = leading(map(line, _grouped(bodies, Detail.NAMES)), budget * _SAMPLE_SHARE)
    system = "\n".join([head, *(each.text for each in some)])
    return Manual(system, warning=warning.format("only some of their names"))


def _all_within(texts: Iterable[str], room: float) -> str:
    taken = []
    for text in texts:
        room -= line(text).tokens
        if room < 0:
            return ""
        taken.append(text)
    return "\n".join(taken)


def _one_by_one(entries: Iterable[ToolEntry], short_names: bool) -> Iterator[str]:
    for entry in entries:
        yield f"Body {entry.body}: {entry.description(Detail.FULL)}".rstrip()
        prefix = "" if short_names else f"{entry.body}."
        yield from (prefix + tool for tool in entry.tools(Detail.FULL))


def _grouped(entries: Iterable[ToolEntry], detail: Detail) -> Iterator[str]:
    groups: dict[tuple[str, ...], list[ToolEntry]] = {}
    for entry in entries:
        groups.setdefault(entry.tools(detail), []).append(entry)
    for tools, members in groups.items():
        names = _in_ranges([entry.body for entry in members])
        if detail is Detail.NAMES:
            yield f"Body {names}: {', '.join(tools)}"
            continue
        descriptions = {entry.description(detail) for entry in members}
        if len(descriptions) == 1:
            yield f"Body {names}: {descriptions.pop()}".rstrip()
        else:
            yield from (f"Body {e.body}: {e.description(detail)}".rstrip() for e in members)
            yield f"Each of {names}:"
        yield from (f" .{tool}" for tool in tools)


def _in_ranges(names: list[str]) -> str:
    """arm_1, arm_2, arm_3 and arm_4 become "arm_1 to arm_4"."""
    numbered = sorted(
        (found[1], int(found[2]), name)
        if (found := _NUMBERED.fullmatch(name))
        else (name, -2, name)
        for name in names
    )
    parts = []
    for _, run in groupby(enumerate(numbered), lambda item: (item[1][0], item[1][1] - item[0])):
        members = [name for _, (_, _, name) in run]
        parts += [f"{members[0]} to {members[-1]}"] if len(members) > 3 else members
    return ", ".join(parts)
