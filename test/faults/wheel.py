"""A moving body in a process of its own, which prints what it does and when."""

import asyncio
import json
import os
import time

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.decorators import tool

_LOG = os.fdopen(os.dup(1), "w")  # past the relay, so that a deed is there before its reply


def note(what):
    print(f"deed {json.dumps([what, time.monotonic()])}", file=_LOG, flush=True)


class Wheel(Body):
    def on_start(self):
        self.set_state(speed=0)

    @tool(long=True)
    async def drive(self):
        """Goes on until it is cancelled."""
        note("moving")
        self.set_state(speed=1)
        try:
            await asyncio.Event().wait()
        finally:
            self.on_stop()

    @tool
    async def ponder(self):
        """A short call that never answers."""
        note("pondering")
        await asyncio.Event().wait()

    @tool(concurrent=True)
    def mark(self, label: str):
        """Shows that a call ran."""
        note(f"mark {label}")

    def on_stop(self):
        note("halted")
        self.set_state(speed=0)


if __name__ == "__main__":
    Wheel().run()
