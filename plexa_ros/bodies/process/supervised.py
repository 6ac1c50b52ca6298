"""The bodies' process under a BodiesKeeper. It does not stay for ever if that is killed."""

import os
import signal
import sys
import threading
import time

from plexa_ros.system.executable import run_main_of

OUTLIVE_S = 5  # the deadman has stopped them long before


def _end_after_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # the parent holds the pipe open, and writes nothing more
    time.sleep(OUTLIVE_S)
    os.kill(os.getpid(), signal.SIGTERM)


def _await_the_go_ahead() -> None:
    if not os.read(sys.stdin.fileno(), 1):
        sys.exit()
    threading.Thread(target=_end_after_the_parent, daemon=True).start()


if __name__ == "__main__":
    run_main_of("plexa_ros.bodies.process.main", _await_the_go_ahead)
