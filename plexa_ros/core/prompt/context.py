"""The parts of a prompt that come and go: the conversation, pictures and a task's limits."""

from collections.abc import Sequence
from math import ceil

from plexa_ros.core.prompt.page import Page
from plexa_ros.core.prompt.tokens import Line, leading, line
from plexa_ros.core.prompt.values import ValueWriter
from plexa_ros.core.situation import Catalog, Conversation, PastTask, Picture, Remainder, Situation

_PATCH_PIXELS = 28  # the side of the square that most vision models read as one token
_PAST_TOKENS = 80  # for one earlier goal, or its answer
_NOTE_TOKENS = 120


def picture_tokens(pictures: Sequence[Picture]) -> int:
    return sum(
        ceil(each.width / _PATCH_PIXELS) * ceil(each.height / _PATCH_PIXELS) for each in pictures
    )


def add_pictures(page: Page, situation: Situation, writer: ValueWriter) -> None:
    def about(camera: str, text: str) -> str:
        return writer.name(camera) + (text and f": {writer.within(text, _NOTE_TOKENS)}")

    lines = [line(f"Attached picture from {about(p.camera, p.note)}") for p in situation.pictures]
    lines += [line(f"No picture from {about(*why)}") for why in situation.missing_pictures.items()]
    page.add("pictures", "", lines)
    page.room -= picture_tokens(situation.pictures)


def place_lines(catalog: Catalog, writer: ValueWriter) -> list[Line]:
    """A place that a tool offers by name is listed with that tool, and not here."""
    site = catalog.site
    tools = (t for offer in catalog.bodies.values() for t in offer.tools.values() if site.places)
    parameters = (part for tool in tools for part in tool.schema.get("properties", {}).values())
    offered = {
        str(c) for part in parameters if isinstance(part, dict) for c in part.get("enum", ())
    }
    lines, usual = [], (("yaw", 0), ("frame", site.frame))
    for name, place in site.places.items():
        if name not in offered:
            fields = dict(item for item in place.items() if item not in usual)
            lines.append(line(f"{writer.name(name)}: {writer.fields(fields, 400)}"))
    return lines


def add_places(page: Page, lines: list[Line]) -> None:
    kept = leading(lines, min(page.size / 4, page.room / 2))
    left_out = len(lines) - len(kept)
    page.add("places", f"Places ({left_out} not shown):" if left_out else "Places:", kept)


def add_remainder(page: Page, left: Remainder | None) -> None:
    """In whole minutes, so that the passing of time alone seldom changes the prompt."""
    if left:
        minutes = int(left.seconds // 60)
        time = f"{minutes} min" if minutes else "under 1 min"
        page.add("remainder", "", [line(f"Left: {left.steps} steps, {time}")])


def add_conversation(page: Page, conversation: Conversation, writer: ValueWriter) -> None:
    if conversation.past_tasks:
        lines = [_past_task(each, writer) for each in conversation.past_tasks]
        _add_newest(page, "past_tasks", "Earlier tasks", lines)
    if conversation.notes:
        lines = [line(f"- {writer.within(each, _NOTE_TOKENS)}") for each in conversation.notes]
        _add_newest(page, "user_notes", "Notes", lines)


def _past_task(task: PastTask, writer: ValueWriter) -> Line:
    goal, answer = (writer.within(text, _PAST_TOKENS) for text in (task.goal, task.answer))
    return line(f"- {goal} {'done' if task.succeeded else 'failed'}: {answer}")


def _add_newest(page: Page, section: str, heading: str, lines: list[Line]) -> None:
    kept = leading(reversed(lines), min(page.size / 4, page.room / 2))[::-1]
    left_out = len(lines) - len(kept)
    title = f"{heading} ({left_out} not shown):" if left_out else f"{heading}:"
    page.add(section, "", [line(title), *kept])
