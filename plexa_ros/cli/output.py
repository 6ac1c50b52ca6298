"""What the verbs print, and the codes that they exit with."""

import json
import os
import sys
from collections.abc import Iterable
from typing import Any

from plexa_ros.core.text import printable

DONE = 0
REFUSED = 1
BAD_INPUT = 2
NO_SPACE = 3
UNKNOWN = 4
OUTPUT_LOST = 5
INTERRUPTED = 130
PIPE_CLOSED = 141

_LINE_LIMIT = 300_000


def show(as_json: bool, data: Any, lines: Iterable[str]) -> None:
    """Either way, no character from a body or a model can act on the terminal."""
    if as_json:
        print(json.dumps(data), flush=True)
    else:
        print("\n".join(printable(line, _LINE_LIMIT) for line in lines), flush=True)


def show_answer(as_json: bool, ok: bool, message: str) -> int:
    show(as_json, {"ok": ok, "message": message}, [message])
    return DONE if ok else REFUSED


def discard_output() -> None:
    """After stdout has failed, since Python flushes it once more at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
