"""Bodies for a space file. They note their deeds in a file, which no terminal can hold up."""

import os
import time
from pathlib import Path

from plexa_ros import Body, tool


class Motor(Body):
    def __init__(self, deeds, slow_to_stop_s=0.0, chatter=0, forks=False):
        if forks and os.fork() == 0:  # as a driver's worker process would
            time.sleep(100)
            os._exit(0)
        self._deeds = Path(deeds)
        self._slow_to_stop_s = slow_to_stop_s
        self._chatter = chatter
        self._first_asked_at = None
        self._is_moving = False

    def on_start(self):
        self._note(f"started {os.getpid()}")

    @tool
    def go(self):
        """Sets the motor turning."""
        self._is_moving = True
        self._note("moving")

    def on_stop(self):
        if not self._is_moving:
            return
        print("halting" + "." * self._chatter, flush=True)
        os.write(2, b"as a C library would\n")
        self.node.get_logger().warning("halting")
        self._first_asked_at = self._first_asked_at or time.monotonic()
        if time.monotonic() - self._first_asked_at < self._slow_to_stop_s:
            raise RuntimeError("still turning")
        self._is_moving = False
        self._note("halted")

    def _note(self, deed):
        with self._deeds.open("a") as file:
            print(deed, file=file)
