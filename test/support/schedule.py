"""The order in which scripts/test hands the tests to its workers."""

import pytest

# The tests that use one of these fixtures all go to one worker, which starts with them.
# The real model then answers one question at a time, and the shared Space starts only once.
ON_ONE_WORKER = {"ollama", "shared_space"}


def _turn(item):
    """Long waits come first, so that none is left for the end.

    Tests without ROS come last. They never wait, so they would take the cores from the tests
    that measure a deadline.
    """
    if item.get_closest_marker("waits_long"):
        return 0
    return 1 if {"ros_domain", *ON_ONE_WORKER}.intersection(item.fixturenames) else 2


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        items.sort(key=_turn)
        for item in items:
            for name in ON_ONE_WORKER.intersection(item.fixturenames):
                item.add_marker(pytest.mark.xdist_group(name))
