"""When decisions start, and how late a message is."""

from itertools import pairwise

import pytest

from plexa_ros.core.deciding.schedule import Schedule
from plexa_ros.core.delay import DelayMeter
from plexa_ros.core.settings import Settings

BUMP, FIRE = ("cart", "bump"), ("cart", "fire")


def starts(events, until_ms):
    """When decisions start, in milliseconds, given each event's."""
    schedule, pending, times = Schedule(Settings()), set(), []
    for ms in range(until_ms):
        if kind := events.get(ms):
            pending.add(kind)
            schedule.wake(kind, ms / 1000)
        if ms / 1000 >= schedule.due - 1e-9:
            schedule.start(frozenset(pending), ms / 1000)
            pending.clear()
            times.append(ms)
    return times


def test_the_timer_runs_from_the_last_decision():
    assert starts({500: BUMP}, 5000) == [0, 500, 2500, 4500]


def test_the_gap_doubles_up_to_the_interval_while_one_kind_keeps_coming():
    times = starts(dict.fromkeys(range(100, 8000, 10), BUMP), 8000)

    assert [b - a for a, b in pairwise(times[1:])] == [250, 500, 1000, 2000, 2000, 2000]


def test_a_new_kind_does_not_wait_for_a_gap_that_another_has_doubled():
    assert 3001 in starts(dict.fromkeys(range(100, 8000, 10), BUMP) | {3001: FIRE}, 8000)


def test_an_occasional_event_is_always_answered_at_once():
    events = dict.fromkeys(range(100, 6000, 900), BUMP)

    assert starts(events, 6000)[1:] == list(events)


def test_a_backlog_reads_as_late_and_a_clock_step_is_forgotten():
    meter = DelayMeter()
    assert [meter.delay(second + 500, second) for second in range(5)] == [0] * 5

    assert meter.delay(505, 65) == pytest.approx(60)
    assert meter.delay(565, 65) == 0
    assert [meter.delay(second, second) for second in range(66, 78)][::11] == [500, 0]
