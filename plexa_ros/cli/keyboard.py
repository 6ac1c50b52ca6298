"""Reads the replies of someone who runs `plexa do` at a terminal."""

import asyncio
import os
import sys
import termios
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from plexa_ros.client.space import SpaceClient
from plexa_ros.core.errors import PlexaError
from plexa_ros.core.text import printable
from plexa_ros.ros import names

YES_OR_NO = {"y": True, "yes": True, "n": False, "no": False}
_STDIN, _STDOUT = 0, 1
_LONGEST_LINE = 4096  # in a Linux terminal


def has_a_user() -> bool:
    """A job in the background would be suspended as soon as it read."""
    try:
        return os.isatty(_STDOUT) and os.tcgetpgrp(_STDIN) == os.getpgrp()
    except OSError:
        return False


class Keyboard:
    def __init__(self, space: SpaceClient, on_end_of_input: Callable[[], object]) -> None:
        self._space = space
        self._on_end_of_input = on_end_of_input
        self._asked: Any = None  # the step that the open prompt is for
        self._is_reading = False
        self._sending: asyncio.Task[None] | None = None

    def prompt_for(self, step: Any) -> None:
        self._asked, self._is_reading = step, True
        termios.tcflush(_STDIN, termios.TCIFLUSH)  # what was typed ahead was not meant for this
        print("your reply: " if step.tool == "ask" else "Run this plan? [y/n] ", end="", flush=True)
        asyncio.get_running_loop().add_reader(_STDIN, self._read)

    def withdraw_prompt_for(self, step: Any) -> None:
        if self._asked and self._asked.intent_id == step.intent_id:
            self.withdraw_prompt()

    def withdraw_prompt(self) -> None:
        self._asked = None
        if self._is_reading:
            self._stop_reading()
            with suppress(termios.error):  # half a reply must not reach the shell
                termios.tcflush(_STDIN, termios.TCIFLUSH)
            print(flush=True)

    def _stop_reading(self) -> None:
        self._is_reading = False
        asyncio.get_running_loop().remove_reader(_STDIN)

    def _read(self) -> None:
        self._stop_reading()
        typed = b""
        with suppress(OSError):  # the terminal is gone
            typed = os.read(_STDIN, _LONGEST_LINE)
        if typed:
            line = typed.decode(sys.stdin.encoding, errors="replace").strip()
            self._sending = asyncio.create_task(self._send(self._asked, line))
        else:
            self._on_end_of_input()

    async def _send(self, step: Any, line: str) -> None:
        try:
            if step.tool == "ask":
                reply = await self._space.request(names.ANSWER, id=step.intent_id, text=line)
            elif (is_yes := YES_OR_NO.get(line.lower())) is not None:
                reply = await self._space.request(names.APPROVE, id=step.intent_id, approved=is_yes)
            else:
                raise PlexaError("Type y or n.")
            trouble = "" if reply.ok else reply.message
        except PlexaError as error:
            trouble = str(error)
        if trouble:
            print(printable(trouble), flush=True)
            if self._asked is step:
                self.prompt_for(step)
