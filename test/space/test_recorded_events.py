"""A recorder takes no event away from the Space, and makes it count none twice."""

import signal

import pytest

from plexa_ros import Body, Priority, tool
from plexa_ros.bodies.body import internals_of
from plexa_ros.bodies.host import BodyHost
from plexa_ros.msg import BodyEvent
from plexa_ros.ros import names
from test.support.space_files import IDLE
from test.support.waiting import wait_until

CRITICAL = names.of_events(Priority.CRITICAL)


class Bumper(Body):
    @tool
    def ping(self): ...


@pytest.fixture
def bumper(context):
    with BodyHost(context, [body := Bumper()]):
        yield body


@pytest.fixture
def recorded(probe):
    return probe.collect(BodyEvent, CRITICAL)


def raise_for_the_recorder(bumper, recorded, kind):
    bumper.emit(kind, priority="critical")
    wait_until(lambda: kind in [event.type for event in recorded])


def assert_received(space, bumper, count):
    """The last event follows any copy on the same topic, so the count is final when it comes."""
    bumper.emit("last", priority="critical")
    wait_until(lambda: "events.bumper.last" in [intent.rationale[:18] for intent in space.intents])
    assert space.stats()["events"]["received"]["CRITICAL"] == count + 1


FILE = IDLE.replace("[]", "[{when: events.bumper.last > 0, tool: bumper.ping}]")


def test_the_space_gets_once_what_only_a_recorder_heard_before_it_started(
    start_space, bumper, recorded, make_probe
):
    raise_for_the_recorder(bumper, recorded, "smoke")
    for number in range(300):
        internals_of(bumper).server.events.answered()  # so that no repeat waits to be merged
        bumper.emit("bump", {"number": number}, "critical")
    wait_until(lambda: sum(event.count for event in recorded) == 301)

    space = start_space(FILE, bodies=["bumper"])
    make_probe().collect(BodyEvent, CRITICAL)

    assert_received(space, bumper, 301)
    assert space.stats()["events"]["missed"]["CRITICAL"] == 0


def test_a_killed_spaces_successor_gets_what_came_after_the_kill_and_no_more(
    start_space, bumper, recorded
):
    first = start_space(FILE, bodies=["bumper"])
    assert_received(first, bumper, 0)
    beat = first.status.beat
    wait_until(lambda: first.status.beat > beat + 2)
    first.process.signal_group(signal.SIGKILL)
    wait_until(lambda: bumper.stopped)
    raise_for_the_recorder(bumper, recorded, "smoke")

    second = start_space(FILE)
    wait_until(lambda: second.status.space_id != first.statuses[0].space_id)
    second.wait_for_bodies("bumper")

    assert_received(second, bumper, 1)


def test_a_frozen_space_counts_once_what_was_also_sent_again_for_a_newcomer(
    start_space, bumper, recorded, make_probe
):
    space = start_space(FILE, bodies=["bumper"])
    space.process.signal_group(signal.SIGSTOP)
    wait_until(lambda: bumper.stopped)
    raise_for_the_recorder(bumper, recorded, "smoke")
    latecomer = make_probe().collect(BodyEvent, CRITICAL)
    wait_until(lambda: latecomer)

    space.process.signal_group(signal.SIGCONT)

    assert_received(space, bumper, 1)
