"""Waits for something that gives no signal when it happens."""

import asyncio
import time
from collections.abc import Callable

_LOOK_AGAIN_S = 0.004


async def holds_within(condition: Callable[[], object], seconds: float) -> bool:
    """Polls, since rclpy's own waits block the thread, and sleep in steps of 0.25 s."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        await asyncio.sleep(_LOOK_AGAIN_S)
    return True
