"""A journal's entries, as `plexa log` prints them. No character in them can act on a terminal."""

import json
import time
from collections import Counter
from typing import Any

from plexa_ros.cli.output import compact
from plexa_ros.core.describe import describe_call
from plexa_ros.core.intents import Intent
from plexa_ros.core.spending import Spending
from plexa_ros.core.text import printable
from plexa_ros.journal.history import Happened

_ROW = "{:<19}  {:<12} {:<8} {:<10} {:>7} {:>10} {:>8}  {}"
_PART_CHARS = 200
_KEYS = [key for key in Happened.__slots__ if key != "spending"]
_UNKNOWN_SPENDING = dict.fromkeys(Spending._fields)
HEADING = _ROW.format("ENDED", "ID", "FROM", "OUTCOME", "SECONDS", "TOKENS", "COST", "WHAT")


def as_text(entry: Happened) -> str:
    spent = entry.spending
    row = _ROW.format(
        time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.time)),
        entry.id,
        entry.source or entry.kind,
        entry.outcome,
        "" if entry.seconds is None else f"{entry.seconds:.2f}",
        f"{spent.input_tokens}+{spent.output_tokens}" if spent and spent.input_tokens else "",
        f"{spent.cost:.5f}" if spent and spent.cost else "",
        _story(entry),
    )
    return printable(row.rstrip(), 10 * _PART_CHARS)


def as_json(entry: Happened) -> str:
    spent = entry.spending._asdict() if entry.spending else _UNKNOWN_SPENDING
    return _strict_json({key: getattr(entry, key) for key in _KEYS} | spent)


def total_as_text(listed: Counter[str], spent: Spending, torn_lines: int, lost: int) -> str:
    sentences = [f"{_counted(listed['task'], 'task')} and {_counted(listed['call'], 'call')}."]
    if any(spent):
        cost = f", which cost {spent.cost:.5f}" if spent.cost else ""
        tokens = f"{spent.input_tokens} tokens in and {spent.output_tokens} out"
        sentences.append(f"In all, the brain used {tokens}{cost}.")
    if torn_lines:
        sentences.append(f"{_counted(torn_lines, 'line')} could not be read.")
    if lost:
        sentences.append(f"The Space could not write {_counted(lost, 'record')}.")
    return " ".join(sentences)


def total_as_json(listed: Counter[str], spent: Spending, torn_lines: int, lost: int) -> str:
    counts = {"kind": "total", "tasks": listed["task"], "calls": listed["call"]}
    spending = spent._replace(cost=round(spent.cost, 9))._asdict()
    return _strict_json(counts | spending | {"unreadable_lines": torn_lines, "lost_records": lost})


def _story(entry: Happened) -> str:
    if entry.kind == "notice":
        return " ".join(entry.message.split())
    source: Any = entry.source
    call = describe_call(Intent(entry.id, source, entry.body, entry.tool, entry.parameters))
    details = (
        entry.goal and f'"{entry.goal}"',
        entry.reason,
        entry.message or ("" if call else entry.rationale),
        "" if entry.result is None else compact(entry.result),
    )
    return ": ".join(filter(None, (call, *(printable(part, _PART_CHARS) for part in details))))


def _strict_json(data: dict[str, Any]) -> str:
    try:
        return json.dumps(data, allow_nan=False)
    except ValueError:  # NaN and Infinity become strings, as in the other verbs
        return json.dumps(json.loads(json.dumps(data), parse_constant=str))


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
