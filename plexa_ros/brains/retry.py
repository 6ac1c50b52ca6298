"""When to send a model's request again."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from email.utils import parsedate_to_datetime

from plexa_ros.brains.usage import Usage
from plexa_ros.system.endpoint import NoResponseError, Response

_WAITS_S = (0.1, 0.4)
_LONGEST_WAIT_S = 1.0  # after a longer one, a fresh prompt is worth more than this one
_LONGEST_RETRY_AFTER_S = 600.0


async def with_retries(send: Callable[[], Awaitable[Response]], usage: Usage) -> Response:
    """The last try's outcome. Asking a model twice moves nothing, so it is safe."""
    for wait_s in _WAITS_S:
        try:
            response = await send()
        except NoResponseError as error:
            if not error.was_sent:
                raise
        else:
            if not is_temporary(response.status):
                return response
            wait_s = max(wait_s, retry_after_s(response.headers))
            if wait_s > _LONGEST_WAIT_S:
                return response
        await asyncio.sleep(wait_s)
        usage.retries += 1
    return await send()


def is_temporary(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def retry_after_s(headers: Mapping[str, str]) -> float:
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readings:
        try:
            seconds = read()
        except (KeyError, ValueError, OverflowError):
            continue
        if not math.isnan(seconds):
            return min(max(seconds, 0), _LONGEST_RETRY_AFTER_S)
    return 0
