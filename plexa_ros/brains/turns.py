"""A prompt as the turns of a chat, and the places at which a provider should cache it."""

from base64 import b64encode
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from plexa_ros.core.situation import Picture, Prompt


class TextBlock(NamedTuple):
    text: str
    is_breakpoint: bool = False  # all up to its end will be sent again


class ChatTurn(NamedTuple):
    role: str
    blocks: Sequence[TextBlock]
    pictures: Sequence[Picture] = ()  # after the text, so that a new frame leaves that cached

    @property
    def text(self) -> str:
        return "".join(block.text for block in self.blocks)


def chat_turns(prompt: Prompt, *, has_system_role: bool = True) -> list[ChatTurn]:
    said = [("system", prompt.system)]
    for question, reply in prompt.examples:
        said += [("user", question), ("assistant", reply)]
    said.append(("user", prompt.user))
    if not has_system_role:
        said[:2] = [("user", f"{prompt.system}\n\n{said[1][1]}")]
    turns = [ChatTurn(role, [TextBlock(text)]) for role, text in said]
    turns[-1] = turns[-1]._replace(pictures=prompt.pictures)
    return turns


def as_base64(picture: Picture) -> str:
    return b64encode(picture.jpeg).decode()


class Breakpoints:
    """A hosted cache is found only at a block's end, and only where a request has written it.

    So a task's text stays cut wherever an earlier prompt of that task was cut.
    """

    def __init__(self) -> None:
        self._settled = ""
        self._ends: list[int] = []

    def mark(self, turns: list[ChatTurn], prompt: Prompt) -> list[ChatTurn]:
        *fixed, last = turns
        # OpenAI ignores a breakpoint in an assistant's turn.
        for at in [at for at, turn in enumerate(fixed) if turn.role != "assistant"][-1:]:
            fixed[at] = fixed[at]._replace(blocks=[TextBlock(fixed[at].text, True)])
        text = last.text
        self._settle(text[: len(text) - len(prompt.user) + prompt.settled_chars])
        read_and_written = self._ends[-2:]
        blocks = [
            TextBlock(text[start:end], end in read_and_written)
            for start, end in pairwise([0, *self._ends, len(text)])
            if text[start:end].strip()  # a blank block is refused
        ]
        return [*fixed, last._replace(blocks=blocks)]

    def _settle(self, settled: str) -> None:
        if not settled.startswith(self._settled):
            self._settled, self._ends = "", []
        if settled[len(self._settled) :].strip():
            self._settled = settled
            self._ends.append(len(settled))
