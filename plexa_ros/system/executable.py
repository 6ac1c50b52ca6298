"""How the executables end: with the cause of an error, and no traceback."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from plexa_ros.core.errors import PlexaError, UnconfirmedStopError
from plexa_ros.core.text import printable
from plexa_ros.system.dependencies import require_dependencies

FAILED = 1
BAD_INPUT = 2


def print_error(program: str, error: PlexaError) -> None:
    for line in str(error).split("\n"):
        print(f"{program}: {printable(line, 2000)}", file=sys.stderr)


def exit_code(program: str, serve: Callable[[], None]) -> int:
    """Runs a node, for which Ctrl-C is the usual end."""
    try:
        serve()
    except PlexaError as error:
        print_error(program, error)
        return FAILED if isinstance(error, UnconfirmedStopError) else BAD_INPUT
    except KeyboardInterrupt:
        pass
    return 0


@contextmanager
def lasting_objects() -> Iterator[None]:
    """For a node's imports. The collector skips what they make, both now and while it runs."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def run_main_of(module: str, once_imported: Callable[[], None] = lambda: None) -> None:
    """Its imports take a while, and Ctrl-C during them has nothing to wind down."""
    usual = signal.signal(signal.SIGINT, lambda *_: os._exit(0))
    require_dependencies()
    with lasting_objects():
        main = import_module(module).main
    once_imported()
    signal.signal(signal.SIGINT, usual)
    sys.exit(main())
