"""plexa notes"""

import argparse
from collections.abc import Sequence
from typing import Any

from plexa_ros.cli.output import DONE, show, show_answer
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.client.space import SpaceClient, read_json
from plexa_ros.core.errors import DataError
from plexa_ros.ros import names
from plexa_ros.srv import EditNotes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "add", "delete"), default="list")
    parser.add_argument(
        "words", nargs="*", metavar="TEXT | ID", help="the note to add, or the ids to delete"
    )
    add_options(
        parser,
        "notes",
        'notes add "The keys are in the kitchen."',
        "notes delete 3 4",
        note="The brain reads the notes. The space file turns them on, with `notes: {path: ...}`.",
    )


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    fields = notes_request(args.action, args.words)
    space.use(EditNotes, names.NOTES)
    reply = await space.request(names.NOTES, **fields)
    if not reply.ok:
        return show_answer(args.json, False, reply.message)
    show(args.json, read_json(reply.notes_json), note_lines(reply))
    return DONE


def notes_request(action: str, words: Sequence[str]) -> dict[str, Any]:
    if action == "add":
        if not (text := " ".join(words).strip()):
            raise DataError("the note is empty; give its text")
        return {"add": text}
    if action == "delete":
        if not (words and all(word.isdecimal() and len(word) < 10 for word in words)):
            raise DataError("give the id of each note to delete, as the list of notes shows it")
        return {"remove": [int(word) for word in words]}
    if words or action != "list":
        raise DataError("write `notes`, `notes add TEXT` or `notes delete ID`")
    return {}


def note_lines(reply: Any) -> list[str]:
    notes = read_json(reply.notes_json)
    lines = [f"{note['id']:>3} {note['source']:<8} {note['text']}" for note in notes]
    return lines or ["There are no notes."]
