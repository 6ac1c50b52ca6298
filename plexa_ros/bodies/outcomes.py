"""How a call ends."""

import inspect
import traceback
from typing import Any, NamedTuple

from plexa_ros.core.errors import DataError, PlexaError
from plexa_ros.core.intents import Status
from plexa_ros.core.jsontext import MAX_CHARS, dump

# What a body's own code may raise without ending its thread.
FAULTS = (Exception, SystemExit)


class ToolError(PlexaError):
    """Raised in a tool, it ends the call as `failed`, with this message."""


class Veto(PlexaError):
    """Raised in a tool before it has acted, it ends the call as `vetoed`, with this message."""


class OutcomeUnknown(PlexaError):
    """Raised in a tool whose command got no answer, it ends the call as `unknown`."""


class Outcome(NamedTuple):
    status: Status
    message: str = ""
    result_json: str = ""


def encoded_result(result: Any) -> str:
    try:
        text = "" if result is None else dump(result)
    except DataError as error:
        raise DataError(f"the tool ran, but its result {error}") from None
    if len(text) > MAX_CHARS:
        raise DataError(f"the tool ran, but its result is over {MAX_CHARS} characters")
    return text


async def settled(value: Any) -> Any:
    """What a plain or an async function returned."""
    return await value if inspect.isawaitable(value) else value


def describe(error: BaseException) -> str:
    """One line. A bug in a body's code also names its place."""
    if isinstance(error, PlexaError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({frames[-1].filename.rpartition('/')[2]}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
