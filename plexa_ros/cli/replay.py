"""plexa replay: which verdicts would other rules change?"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from plexa_ros.core.describe import describe_call
from plexa_ros.core.text import printable
from plexa_ros.journal.files import reading
from plexa_ros.journal.replay import Change, Replay
from plexa_ros.spacefile import load_space_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "journal", type=Path, help="the journal file; its older, rotated files are read too"
    )
    parser.add_argument(
        "--config", type=Path, required=True, help="the space file whose rules are applied"
    )
    parser.epilog = (
        "example:\n  plexa replay robot.jsonl --config tighter.yaml\n\n"
        "The exit code is 1 if a verdict changes. With --json, each line is one JSON object."
    )


def run(args: argparse.Namespace) -> int:
    replay, changed = Replay(load_space_file(args.config)), 0
    plan_id = ""  # of the line before
    with reading(args.journal) as records:
        for change in replay.changes(records):
            changed += 1
            if args.json:
                print(json.dumps(asdict(change)))
                continue
            if change.plan and change.plan.id != plan_id:
                print(printable(f"in {change.plan.id} {describe_call(change.plan)}:", 1100))
            plan_id = change.plan.id if change.plan else ""
            print(printable(_line(change), 1000))
    torn, reloads = records.torn_lines, replay.reloads
    if args.json:
        counts = {"checked": replay.checked, "changed": changed, "unreadable_lines": torn}
        print(json.dumps(counts | ({"reloads": reloads} if reloads else {})))
    else:
        reloaded = f"; the Space reloaded its file {reloads} time{'s' * (reloads > 1)}"
        unreadable = f"; {torn} lines were unreadable" if torn else ""
        print(
            f"{changed} of {replay.checked} verdicts change{reloaded * (reloads > 0)}{unreadable}"
        )
    return 1 if changed else 0


def _line(change: Change) -> str:
    call = f"{'  ' if change.plan else ''}{change.intent.id} {describe_call(change.intent)}"
    return f"{call}: {change.before} -> {change.after}: {change.detail}".rstrip(": ")
