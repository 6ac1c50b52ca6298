"""Waits for something that gives no signal when it happens."""

import asyncio
import time
from collections.abc import Callable

_LOOK_AGAIN_S = 0.004


async def holds_within(
    condition: Callable[[], object], seconds: float, every_s: float = _LOOK_AGAIN_S
) -> bool:
    """Polls, since rclpy's own waits block the thread, and sleep in steps of 0.25 s."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        await asyncio.sleep(every_s)
    return True
