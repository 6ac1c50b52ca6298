"""How the workers of scripts/test share the machine. A run without workers is left as it is."""

import fcntl
import os
from pathlib import Path

import pytest

# The tests that use one of these fixtures all go to one worker, which starts with them.
# The real model then answers one question at a time, and the shared Space starts only once.
ON_ONE_WORKER = {"ollama", "shared_space"}


def _is_worker(config):
    return hasattr(config, "workerinput")


def pytest_configure(config):
    # Linux shares the cores between sessions, and each process that a test starts has its own.
    # In one session, the workers and the nodes inside them would starve together.
    if _is_worker(config):
        os.setsid()


def _turn(item):
    """Long waits come first, so that none is left for the end.

    Tests without ROS come late. They never wait, so they would take the cores from the tests
    that measure a deadline.
    """
    if item.get_closest_marker("waits_long"):
        return 0
    if item.get_closest_marker("alone"):
        return 3
    return 1 if {"ros_domain", *ON_ONE_WORKER}.intersection(item.fixturenames) else 2


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(config, items):
    if _is_worker(config):
        items.sort(key=_turn)
        for item in items:
            for name in ON_ONE_WORKER.intersection(item.fixturenames):
                item.add_marker(pytest.mark.xdist_group(name))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # the wait is no part of the test's timeout
def pytest_runtest_protocol(item):
    """Every test holds the run's lock, and one that is marked `alone` does not share it."""
    if not _is_worker(item.config):
        yield
        return
    with Path(item.config.option.basetemp).with_name("cores.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        yield
