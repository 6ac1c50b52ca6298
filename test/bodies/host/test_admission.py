"""The heartbeat and the admission of calls, on a fake clock."""

import math

import pytest

from plexa_ros.bodies.host.admission import Admission, Ticket
from plexa_ros.bodies.host.heartbeat import HeartbeatWatch
from plexa_ros.bodies.host.ledger import MAX_OPEN, MAX_REMEMBERED, Ledger, ReceivedCall
from plexa_ros.bodies.outcomes import Outcome, Veto


class Bench:
    def __init__(self):
        self.now = 5000.0
        self.heartbeat = HeartbeatWatch()
        self.admission = Admission(self.heartbeat)

    @property
    def stopped(self):
        return self.admission.stop_reason is not None

    def wait(self, seconds):
        self.now += seconds
        if self.heartbeat.has_lapsed(self.now):
            self.admission.stop("silence", self.now)

    def beat(self, number, *, after=0.2, late=0.0, stopped=False, space="a"):
        self.wait(after)
        go_ahead = self.heartbeat.hear(space, number, self.now - late - 4000, stopped, self.now)
        if stopped:
            self.admission.stop("estop", self.now)
        elif go_ahead:
            self.admission.resume(go_ahead)

    def answer(self, beat=0, space="a", instance=""):
        ticket = Ticket(instance, space if beat else "", beat)
        try:
            return "held" if self.admission.admit(ticket, "me", self.now) is None else "admitted"
        except Veto as veto:
            return str(veto)


@pytest.fixture
def bench():
    bench = Bench()
    for number in (1, 2, 3):
        bench.beat(number)
    return bench


def test_a_body_that_never_heard_a_space_takes_manual_calls_for_ever():
    bench = Bench()
    bench.wait(1000)
    assert bench.answer() == "admitted"


def test_silence_stops_the_body_and_a_fresh_beat_resumes_it(bench):
    bench.wait(0.69)
    assert not bench.stopped
    bench.wait(0.02)
    assert "stopped" in bench.answer()
    bench.beat(4)
    assert bench.answer(4) == "admitted"
    assert "stale" in bench.answer(3)


def test_a_backlog_of_beats_neither_resumes_the_body_nor_admits_its_calls(bench):
    bench.wait(3)
    for number in range(4, 15):
        bench.beat(number, after=0, late=3 - 0.2 * (number - 3))
        assert bench.stopped
    bench.beat(19)
    assert not bench.stopped
    assert all("stale" in bench.answer(number) for number in range(1, 19))
    assert bench.answer(19) == "admitted"


def test_beats_that_arrive_ever_later_do_not_feed_the_deadman(bench):
    for number in range(4, 10):
        bench.beat(number, after=0.4, late=0.2 * (number - 3))
    assert bench.stopped


def test_a_call_is_stale_a_second_after_its_beat(bench):
    for number in range(4, 10):
        bench.beat(number)
    assert "stale" in bench.answer(3)
    assert bench.answer(5) == "admitted"


def test_a_call_waits_for_a_beat_to_come_and_passes_on_one_that_was_skipped(bench):
    assert bench.answer(4) == "held"
    bench.beat(5, after=0.4)
    assert bench.answer(4) == "admitted"


def test_a_call_may_name_the_beat_just_before_the_first_one_heard():
    bench = Bench()
    assert bench.answer(57) == "held"
    bench.beat(58)
    assert bench.answer(57) == "admitted"
    assert "stale" in bench.answer(50)


def test_a_resume_counts_at_once_even_if_its_own_beat_was_skipped(bench):
    bench.beat(4, stopped=True)
    bench.beat(6, after=0.001)
    assert bench.answer(5) == "admitted"
    assert "before the body's last stop" in bench.answer(3)


def test_a_beat_that_a_stop_overtook_does_not_end_it(bench):
    bench.admission.stop("estop", bench.now)
    bench.beat(4, after=0.01)
    assert bench.stopped
    bench.beat(5)
    assert not bench.stopped
    assert "before the body's last stop" in bench.answer(4)


def test_a_second_space_is_followed_only_after_the_first_goes_silent(bench):
    bench.beat(1, space="b")
    assert "another Space" in bench.answer(1, "b")
    for number in (2, 3, 4):
        bench.beat(number, space="b")
    assert bench.stopped  # so that nothing of the first goes on
    bench.beat(5, space="b")
    assert bench.answer(5, "b") == "admitted"
    bench.beat(4, after=0)
    assert "another Space" in bench.answer(4)


def test_any_space_stops_the_body_for_as_long_as_it_says_so(bench):
    for number in range(4, 9):
        bench.beat(number, after=0.01, space="b", stopped=True)
        bench.beat(number, after=0.19)
        assert bench.stopped
    for number in range(9, 13):
        bench.beat(number)
    assert not bench.stopped


def test_a_crowd_of_spaces_does_not_push_out_the_followed_one(bench):
    for number in range(100):
        bench.beat(1, after=0, space=f"other{number}")
    assert bench.answer(3) == "admitted"


def test_a_beat_without_a_usable_time_proves_nothing(bench):
    bench.beat(4, after=0.4, late=math.nan)
    bench.wait(0.4)
    assert bench.stopped


def test_a_call_for_another_instance_is_refused(bench):
    assert "another instance" in bench.answer(3, instance="earlier")
    assert bench.answer(3, instance="me") == "admitted"


def test_an_admitted_call_is_refused_at_its_start_if_the_space_fell_silent_since(bench):
    ticket = Ticket("", "a", 3)
    start_by = bench.admission.admit(ticket, "me", bench.now)
    with pytest.raises(Veto, match="silent"):
        bench.admission.confirm(ticket, "me", start_by, bench.now + 0.8)


def test_the_ledger_is_bounded():
    ledger = Ledger()
    for number in range(MAX_REMEMBERED + 1):
        ledger.close(ReceivedCall(f"old{number}"), Outcome("succeeded"))
    assert ledger.find("old0") is None
    assert ledger.find("old1").end.status == "succeeded"
    for number in range(MAX_OPEN):
        ledger.add(ReceivedCall(f"new{number}"))
    with pytest.raises(Veto, match="busy"):
        ledger.add(ReceivedCall("one more"))
