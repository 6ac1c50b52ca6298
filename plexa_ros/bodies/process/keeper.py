"""Keeps the bodies' process running. `plexa run` and the `bodies` executable both use it."""

import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress

from plexa_ros.system.executable import BAD_INPUT, FAILED
from plexa_ros.system.output import output_that_never_waits
from plexa_ros.system.signals import TERMINATING, never_suspended, on_termination

# Two ROS parameters of the bodies' process.
RESTARTED = "restarted"
FIRST_TEXT_FD = "first_text_fd"  # a file in memory, which keeps the space file of the first start
_PAUSES_S = (0, 1, 2, 4, 8)  # none at first, since the robot may still be moving
_RECOVERED_AFTER_S = 30
_END_WITHIN_S = 9  # the bodies take up to 4 s to confirm their stop, and 3 s to close
_LOOK_S = 0.02
_ASKED_TO_END = (0, *(-number for number in TERMINATING))


class BodiesKeeper:
    """Its methods other than `run` may be called from any thread, or a signal handler."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._command = [sys.executable, "-m", "plexa_ros.bodies.process.supervised", *arguments]
        self._may_restart = True
        self._is_ending = self._may_start = False

    def go_ahead(self) -> None:
        """Until then the process only does its imports, so it may be started before the Space."""
        self._may_start = True

    def restart_no_more(self) -> None:
        self._may_restart = False

    def end(self) -> None:
        self._may_restart, self._is_ending = False, True

    def run(self) -> int:
        """Returns an exit code, which is 0 only if the process never died and its stop worked."""
        # It has no name, only we can read it, and a full or read-only disk does not affect it.
        with tempfile.TemporaryFile(dir="/dev/shm") as first_text:
            return self._keep_running(first_text.fileno())

    def _keep_running(self, first_text_fd: int) -> int:
        deaths = in_a_row = 0
        while self._may_restart:
            started_at = time.monotonic()
            code = self._run_once(first_text_fd, is_restart=deaths > 0)
            if code in _ASKED_TO_END:
                break
            if code == BAD_INPUT and not deaths:  # later, a device may just be busy for a while
                return BAD_INPUT
            if not self._may_restart:
                _tell(f"the bodies' process did not end cleanly ({_cause(code)})")
                return FAILED
            if time.monotonic() - started_at > _RECOVERED_AFTER_S:
                in_a_row = 0
            pause_s = _PAUSES_S[min(in_a_row, len(_PAUSES_S) - 1)]
            deaths, in_a_row = deaths + 1, in_a_row + 1
            when = f"in {pause_s} s" if pause_s else "now"
            _tell(f"the bodies' process died ({_cause(code)}), and starts again {when}")
            self._pause(pause_s)
        if deaths:
            _tell(f"the bodies' process died {deaths} time{'s' * (deaths > 1)} during this run")
        return FAILED if deaths else 0

    def _run_once(self, first_text_fd: int, *, is_restart: bool) -> int:
        command = [*self._command, "--ros-args", "-p", f"{FIRST_TEXT_FD}:={first_text_fd}"]
        if is_restart:
            command += ["-p", f"{RESTARTED}:=true"]
        kill_at, has_started = math.inf, False
        with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[first_text_fd]) as process:
            assert process.stdin
            while process.poll() is None:
                if self._may_start and not has_started:
                    has_started = True
                    _tell(f"the bodies' process has the pid {process.pid}")
                    with suppress(BrokenPipeError):  # it has just died
                        os.write(process.stdin.fileno(), b"\n")
                if self._is_ending and kill_at == math.inf:
                    kill_at = time.monotonic() + _END_WITHIN_S
                    process.terminate()
                elif time.monotonic() > kill_at:
                    process.kill()
                time.sleep(_LOOK_S)
        return process.returncode

    def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while self._may_restart and time.monotonic() < until:
            time.sleep(_LOOK_S)


def _cause(code: int) -> str:
    return str(signal.strsignal(-code)) if code < 0 else f"exit code {code}"


def _tell(text: str) -> None:
    print(f"bodies: {text}\n", end="", file=sys.stderr, flush=True)  # one write keeps a line whole


def main() -> int:
    keeper = BodiesKeeper(sys.argv[1:])
    keeper.go_ahead()
    with on_termination(keeper.end), never_suspended(), output_that_never_waits():
        return keeper.run()
