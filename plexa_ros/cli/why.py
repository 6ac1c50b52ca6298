"""plexa why: the story of one intent, from the journal."""

import argparse
import json
from base64 import b64decode
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from plexa_ros.cli.journal_path import running_journal
from plexa_ros.cli.picture_files import save_picture
from plexa_ros.cli.remote import add_options
from plexa_ros.core.describe import describe_call
from plexa_ros.core.effects import RELOAD_NOTICE
from plexa_ros.core.errors import StorageError
from plexa_ros.core.jsontext import dump
from plexa_ros.core.text import printable
from plexa_ros.journal.files import reading
from plexa_ros.journal.records import Record, RecordedScene, intent_of, is_about

_LINE_LIMIT = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="the id of the decision, as the log or plexa/intents shows it")
    parser.add_argument(
        "--journal", type=Path, help="the journal file to read (default: that of the running Space)"
    )
    parser.add_argument(
        "--save", type=Path, metavar="FOLDER", help="save the pictures that the model saw there"
    )
    add_options(
        parser,
        "why 3fa9c1-17",
        "why 3fa9c1-17.2 --journal robot.jsonl --save .",
        note="A plan is shown with all its steps, and a step with its plan.",
    )


def run(args: argparse.Namespace) -> int:
    path = args.journal or running_journal(args)
    with reading(path) as records:
        story = list(_story(records, args.id))
        for record in story:
            if record["type"] == "picture":
                _take_picture_out(record, args.save)
        lines = [line for record in story for line in _lines(record)]
    if args.json:
        print(json.dumps(story))
    else:
        for line in lines or [f"{path} has no intent {args.id}"]:
            print(printable(line, _LINE_LIMIT))
    return 0 if story else 1


def _take_picture_out(record: Record, folder: Path | None) -> None:
    text = record.pop("jpeg")
    if folder:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            jpeg = b64decode(text)
        except (OSError, ValueError) as error:
            raise StorageError(f"a picture cannot be saved in {folder}: {error}") from None
        record["file"] = str(save_picture(jpeg, folder, record["camera"], record["call_id"]))


def _story(records: Iterable[Record], intent_id: str) -> Iterator[Record]:
    """The intent's records, each with the system prompt or the state of its moment."""
    scene, reloaded_at = RecordedScene(), None
    for record in records:
        if record["type"] != "bodies":  # reading their tools is slow, and of no use here
            scene.follow(record)
        if record.get("kind") == RELOAD_NOTICE:
            reloaded_at = record["time"]
        elif record["type"] == "header" and not record["continued"]:
            reloaded_at = None
        if not is_about(record, intent_id):
            continue
        if "gate" in record and reloaded_at:
            record["reloaded_at"] = reloaded_at
        if "prompt" in record:
            record["system"] = scene.system.get("text", "")
        elif record["type"] == "answer" or "gate" in record:
            record["state"] = {
                name: {"values": state.values, "stale": sorted(state.stale)}
                for name, state in scene.state.items()
            }
        yield record
        for look in record.get("pictures", ()):
            if look in scene.pictures and not is_about(scene.pictures[look], intent_id):
                yield scene.pictures[look]


def _local(time: float) -> str:
    return datetime.fromtimestamp(time).astimezone().isoformat(" ", "milliseconds")


def _lines(record: Record) -> Iterator[str]:
    when = _local(record["time"])
    if record["type"] != "answer" and "." in record.get("id", ""):
        when += f" step {record['id'].partition('.')[2]}:"
    if record["type"] == "picture":
        about = f"{record['camera']}, {record['width']}x{record['height']}"
        place = record.get("file", "add --save FOLDER to get it")
        yield f"{when} the brain saw the picture of {record['call_id']} ({about}): {place}"
    elif record["type"] == "result":
        yield f"{when} result: {record['status']} {record['message']}".rstrip()
        if record["value"] is not None:
            yield f"  value: {dump(record['value'])}"
    elif "prompt" in record:
        yield f"{when} the brain saw:"
        yield from _quoted(f"{record['system']}\n\n{record['prompt']}")
        yield "and answered:"
        yield from _quoted(record["reply"])
    elif record["type"] == "answer":
        yield f"{when} the brain saw:"
        yield f"  goal: {record['goal']}"
        yield from (f"  event: {dump(event)}" for event in record["events"])
        yield from _state(record)
    else:
        yield from _ruling(record, when)


def _ruling(record: Record, when: str) -> Iterator[str]:
    call = describe_call(intent_of(record)) or "no call"
    yield f"{when} {record['source']} proposed {call}"
    if record["rationale"]:
        yield f"  because: {record['rationale']}"
    if gate := record.get("gate"):
        yield from _state(record)
        if "reloaded_at" in record:
            yield f"  judged under the file as reloaded at {_local(record['reloaded_at'])}"
        yield from (f"  passed: {check}" for check in gate["passed"])
        yield from (f"  approved by: {approver}" for approver in gate["approved"])
    verdict = f"{record['verdict']} {record['reason']}".rstrip()
    yield f"  verdict: {verdict}: {record['detail']}".rstrip(": ")


def _state(record: Record) -> Iterator[str]:
    for name, state in record["state"].items():
        stale = f" (stale: {', '.join(state['stale'])})" if state["stale"] else ""
        if state["values"]:
            yield f"  state of {name}: {dump(state['values'])}{stale}"


def _quoted(text: str) -> Iterator[str]:
    return (f"  | {line}" for line in text.split("\n"))
