"""The bodies' process: runs the bodies that a space file lists."""

import os
import signal
import sys
from contextlib import suppress
from typing import Any

from plexa_ros.bodies.from_file import build_body
from plexa_ros.bodies.host import run_bodies
from plexa_ros.bodies.process.keeper import FIRST_TEXT_FD, RESTARTED
from plexa_ros.bodies.process.twins import claimed_bodies, wait_for_silence
from plexa_ros.ros.context import passing_node
from plexa_ros.ros.discovery import isolation_hint, kept_to_localhost, marked_as_local
from plexa_ros.ros.parameters import config_path, given_parameters
from plexa_ros.spacefile import BODIES_SETTINGS, SpaceFile, load_space_file
from plexa_ros.system.executable import exit_code
from plexa_ros.system.signals import TERMINATING


def _space_file(given: dict[str, Any]) -> SpaceFile:
    """A restart uses the text of the first start, since the file may have been edited since."""
    overrides = {name: given[name] for name in BODIES_SETTINGS if name in given}
    # The brain is the Space's business, and its section may be completed from the command line.
    overrides["brain"] = "rules"
    if FIRST_TEXT_FD not in given:  # it runs with no keeper
        return load_space_file(config_path(given), overrides)
    with open(given[FIRST_TEXT_FD], "r+b", buffering=0) as first_text:
        first_text.seek(0)  # each start shares the position with the one before it
        content = first_text.read() or None
        file = load_space_file(config_path(given), overrides, content=content)
        if content is None:
            with suppress(OSError):  # with no room, a restart reads the file again
                os.posix_fallocate(first_text.fileno(), 0, len(file.content))  # all or nothing
                first_text.write(file.content)
    return file


def _serve() -> None:
    with kept_to_localhost(), passing_node("bodies") as node:  # the file has not been read yet
        given = given_parameters(node)
        domain, namespace = node.context.get_domain_id(), node.get_namespace()
    file = _space_file(given)
    if not file.bodies:
        return
    with (
        kept_to_localhost(file.localhost_only),
        claimed_bodies(domain, namespace, file.bodies),
        marked_as_local("bodies", namespace),
    ):
        if not isolation_hint() and RESTARTED not in given:  # after a death, no time is to be lost
            with passing_node("bodies") as node:
                wait_for_silence(node, file.bodies)
        try:
            run_bodies([build_body(file, name) for name in file.bodies], tick_hz=file.tick_hz)
        finally:
            for number in TERMINATING:  # a late one would take the place of the exit code
                signal.signal(number, signal.SIG_IGN)


def main() -> int:
    return exit_code("bodies", _serve)


if __name__ == "__main__":
    sys.exit(main())
