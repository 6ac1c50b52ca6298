from hypothesis import given
from hypothesis import strategies as st

from plexa_ros.bodies.event_queue import MAX_WAITING, EventQueue, Letter
from plexa_ros.core.events import Priority


def letter(kind="bump", payload=""):
    return Letter(kind, Priority.HIGH, payload)


def test_the_first_event_leaves_at_once_and_its_repeats_as_one():
    queue = EventQueue(repeat_s=0.02)
    queue.put(letter(), 0)
    assert [(each.sequence, each.count) for each in queue.take(0)] == [(1, 1)]
    for number in range(1, 6):
        queue.put(letter(payload=str(number)), number / 60)
        assert queue.take(number / 60) == []
    queue.put(letter("other"), 0.09)
    assert [each.type for each in queue.take(0.09)] == ["other"]
    (merged,) = queue.take(0.2)
    assert (merged.sequence, merged.count, merged.payload_json) == (3, 5, "5")


def test_an_event_after_a_fresh_start_is_no_repeat():
    queue = EventQueue(repeat_s=0.02)
    for now in (0, 0.001):
        queue.put(letter(), now)
        assert len(queue.take(now)) == 1
        queue.start_afresh()


def test_a_dropped_event_is_counted_and_leaves_a_gap_in_the_sequence():
    queue = EventQueue(repeat_s=0.02)
    for number in range(MAX_WAITING + 3):
        queue.put(letter(f"kind{number}"), 0)
    assert queue.dropped == 3
    assert queue.take(0)[0].sequence == 4


def test_an_event_that_waited_too_long_is_dropped():
    queue = EventQueue(repeat_s=0.02, keep_s=3)
    queue.put(letter("old"), 0)
    queue.put(letter("new"), 2)
    queue.expire(4)
    assert ([each.type for each in queue.take(4)], queue.dropped) == (["new"], 1)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.floats(0, 0.2), st.booleans(), st.booleans())))
def test_every_event_is_accounted_for_in_an_unbroken_sequence(steps):
    queue, now, sent = EventQueue(repeat_s=0.05), 0, []
    for kind, gap, merge, is_heard in steps:
        now += gap
        queue.put(letter(kind), now, merge=merge)
        sent += queue.take(now) if is_heard else []
    sent += queue.take(now + 1)
    assert sum(each.count for each in sent) == len(steps)
    assert [each.sequence for each in sent] == list(range(1, len(sent) + 1))
