"""Runs fits in another process: on a thread they would take the GIL from the reactor."""

import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection, Pipe
from threading import Lock, Timer

from plexa_ros.core.errors import PlexaError
from plexa_ros.memory.entries import Entry
from plexa_ros.memory.regions import Regions

DEADLINE_S = 120
_CHUNK = 40  # examples pickled at a time, since pickling holds the GIL
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Fitter:
    """The process starts with the first fit, and again after one that fails."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "plexa-memory-fit")
        self._lock = Lock()
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._closed = False

    def submit(self, examples: Sequence[Entry], max_error: float) -> Future[Regions]:
        return self._thread.submit(self._fit, examples, max_error)

    def close(self) -> None:
        self._closed = True
        self._kill_child()
        self._thread.shutdown(cancel_futures=True)
        self._end_child()

    def _fit(self, examples: Sequence[Entry], max_error: float) -> Regions:
        deadline = Timer(DEADLINE_S, self._kill_child)  # which ends a blocked send too
        deadline.start()
        try:
            connection = self._connect()
            for start in range(0, len(examples), _CHUNK):
                connection.send([tuple(entry) for entry in examples[start : start + _CHUNK]])
            connection.send(max_error)
            regions: Regions = connection.recv()
        except (OSError, EOFError) as error:
            self._end_child()
            cause = str(error) or f"its process died, or took over {DEADLINE_S} s"
            raise PlexaError(f"memory could not fit its regions: {cause}") from None
        finally:
            deadline.cancel()
        return regions

    def _connect(self) -> Connection:
        with self._lock:
            if self._closed:
                raise EOFError
            if self._child is None:
                ours, theirs = Pipe()
                with theirs:
                    process = subprocess.Popen(
                        [sys.executable, "-m", "plexa_ros.memory.fitting", str(theirs.fileno())],
                        stdin=subprocess.DEVNULL,
                        pass_fds=[theirs.fileno()],
                        env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(sys.path)},
                        start_new_session=True,  # Ctrl-C is the Space's to handle
                    )
                self._child = process, ours
            return self._child[1]

    def _kill_child(self) -> None:
        with self._lock:
            if self._child is not None:
                self._child[0].kill()

    def _end_child(self) -> None:
        with self._lock:
            child, self._child = self._child, None
        if child is not None:
            process, connection = child
            process.kill()
            process.wait()
            connection.close()
