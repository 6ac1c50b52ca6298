"""plexa log: the tasks and calls in a journal."""

import argparse
import re
import sys
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import get_args

from plexa_ros.cli import log_lines
from plexa_ros.cli.journal_path import running_journal
from plexa_ros.cli.output import DONE, OUTPUT_LOST, discard_output
from plexa_ros.cli.remote import add_options
from plexa_ros.core.intents import Source, Status, Verdict
from plexa_ros.core.spending import NOTHING_SPENT
from plexa_ros.journal.files import reading
from plexa_ros.journal.history import UNDER_WAY, UNFINISHED, Happened, History
from plexa_ros.system.storage import is_disk_fault

_OUTCOMES = [
    outcome
    for outcome in (*get_args(Status), *get_args(Verdict), UNFINISHED)
    if outcome not in ("running", *UNDER_WAY)
]
_MILESTONES = ("started", "stopped", "resumed", "reload")  # the starts of notices' kinds
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        nargs="?",
        type=Path,
        metavar="JOURNAL",
        help="the journal, with its rotated files (default: that of the running Space)",
    )
    add("--journal", type=Path, help="the same, as `plexa why` takes it")
    add("--tasks", action="store_true", help="list tasks only")
    add("--calls", action="store_true", help="list calls only")
    add("--all", action="store_true", help="also list waits, automatic looks and every notice")
    add("--task", metavar="ID", help="only this task and its calls")
    add("--tool", metavar="PATTERN", help="only calls of this body or tool, such as 'arm.*'")
    add("--source", choices=get_args(Source), help="only what this source proposed")
    add(
        "--outcome",
        action="append",
        choices=_OUTCOMES,
        metavar="OUTCOME",
        help=f"only what ended so; it may be repeated: {', '.join(_OUTCOMES)}",
    )
    add("--since", type=moment, metavar="TIME", help="such as 2h, 14:30 or '2027-01-04 14:30'")
    add("--until", type=moment, metavar="TIME", help="in the same forms")
    add("--last", type=count, metavar="COUNT", help="only the last entries that match")
    add_options(
        parser,
        "log --last 20",
        "log robot.jsonl --tasks --since 8h",
        "log --tool 'arm.*' --outcome rejected --outcome failed --json",
        note="With --json, each line is one JSON object.",
    )


def moment(text: str) -> float:
    if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", text := text.strip()):
        return time.time() - float(ago[1]) * _UNITS_S[ago[2]]
    written = f"{date.today()} {text:0>5}" if re.match(r"\d\d?:", text) else text
    try:
        return datetime.fromisoformat(written.replace("Z", "+00:00")).timestamp()
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a time; write 90s, 30m, 2h, 7d, 14:30 or '2027-01-04 14:30'"
        ) from None


def count(text: str) -> int:
    if not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text} is not between 1 and {2**31 - 1}")
    return int(text)


def run(args: argparse.Namespace) -> int:
    path = args.file or args.journal or running_journal(args)
    try:
        _list(path, args)
    except OSError as error:
        if not is_disk_fault(error):
            raise
        discard_output()
        print(f"plexa log: its output is lost: {error.strerror}", file=sys.stderr)
        return OUTPUT_LOST
    return DONE


def _list(path: Path, args: argparse.Namespace) -> None:
    selection, history, listed = _Selection(args), History(), Counter[str]()
    with reading(path) as records:
        entries: Iterable[Happened] = selection.of(history.entries(records))
        for entry in deque(entries, args.last) if args.last else entries:
            if not (listed or args.json):
                print(log_lines.HEADING)
            listed[entry.kind] += 1
            print(log_lines.as_json(entry) if args.json else log_lines.as_text(entry))
    total = log_lines.total_as_json if args.json else log_lines.total_as_text
    print(total(listed, selection.spending, records.torn_lines, history.lost_records), flush=True)


class _Selection:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._kinds = {"task"} if args.tasks else set()
        self._kinds |= {"call"} if args.calls else set()
        self.spending = NOTHING_SPENT  # in that time and task, whatever else is left out

    def of(self, entries: Iterable[Happened]) -> Iterator[Happened]:
        for entry in filter(self._is_in_scope, entries):
            if entry.kind == "usage" and entry.spending:
                self.spending = self.spending.plus(entry.spending)
            elif self._matches(entry) and (self._args.all or self._is_notable(entry)):
                yield entry

    def _is_in_scope(self, entry: Happened) -> bool:
        args = self._args
        return (
            (args.since is None or entry.time >= args.since)
            and (args.until is None or entry.time <= args.until)
            and args.task in (None, entry.task)
        )

    def _matches(self, entry: Happened) -> bool:
        args = self._args
        names = f"{entry.body}.{entry.tool}", entry.body, entry.tool
        return (
            (not self._kinds or entry.kind in self._kinds)
            and (not args.outcome or entry.outcome in args.outcome)
            and args.source in (None, entry.source)
            and (not args.tool or (entry.kind == "call" and _any_fits(names, args.tool)))
        )

    def _is_notable(self, entry: Happened) -> bool:
        """A wait or a look comes at each turn of the brain, so it is listed only on request."""
        if entry.kind == "notice":
            return entry.outcome.startswith(_MILESTONES)
        if entry.kind == "decision":
            return bool(self._args.outcome) or entry.reason not in ("", "stale", "stopped")
        return entry.source != "camera" or bool(self._args.source or self._args.tool)


def _any_fits(names: Iterable[str], pattern: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in names)
