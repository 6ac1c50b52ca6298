"""The call that readies a model's server. It gives way to every real question."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from plexa_ros.brains.base import Reply
from plexa_ros.core.situation import Prompt

WARM_UP_WITHIN_S = 300  # a model loads, or a schema compiles, slowly; hanging up would abort that


class WarmUp:
    def __init__(self) -> None:
        self._call: asyncio.Future[Reply] | None = None
        self._system: str | None = None  # what the server was last given to read
        self._questions = 0  # in flight

    async def run(self, prompt: Prompt, call: Callable[[], Awaitable[Reply]]) -> int:
        """The prompt's tokens, or 0 if a real question has made the call needless."""
        if self._questions or prompt.system == self._system:
            return 0
        self._system = prompt.system
        started = self._call = asyncio.ensure_future(call())
        await asyncio.wait([started])
        tokens = None if started.cancelled() else started.result().tokens
        return tokens.input if tokens else 0

    @asynccontextmanager
    async def giving_way_to(self, prompt: Prompt, *, is_local: bool) -> AsyncIterator[None]:
        """A local server that is reading the same start is left to finish it.

        llama.cpp would otherwise read it a second time, on the same cores.
        """
        is_same_work = is_local and prompt.system == self._system
        self._system = prompt.system
        self._questions += 1
        try:
            if self._call and is_same_work:
                await asyncio.wait([self._call])
            elif self._call:
                self._call.cancel()
            yield
        finally:
            self._questions -= 1
            if self._call and self._call.done():
                self._call = None
