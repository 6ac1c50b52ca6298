from hypothesis import given
from hypothesis import strategies as st

from plexa_ros.bodies.event_queue import MAX_WAITING, EventQueue, Letter
from plexa_ros.core.events import Priority


def letter(kind="bump", payload=""):
    return Letter(kind, Priority.HIGH, payload)


def test_the_first_event_leaves_at_once_and_its_repeats_as_one():
    outbox = EventQueue(repeat_s=0.02)
    outbox.put(letter(), 0)
    assert [(each.sequence, each.count) for each in outbox.take(0)] == [(1, 1)]
    for number in range(1, 6):
        outbox.put(letter(payload=str(number)), number / 60)
        assert outbox.take(number / 60) == []
    outbox.put(letter("other"), 0.09)
    assert [each.type for each in outbox.take(0.09)] == ["other"]
    (merged,) = outbox.take(0.2)
    assert (merged.sequence, merged.count, merged.payload_json) == (3, 5, "5")


def test_an_event_after_a_fresh_start_is_no_repeat():
    outbox = EventQueue(repeat_s=0.02)
    for now in (0, 0.001):
        outbox.put(letter(), now)
        assert len(outbox.take(now)) == 1
        outbox.start_afresh()


def test_a_dropped_event_is_counted_and_leaves_a_gap_in_the_sequence():
    outbox = EventQueue(repeat_s=0.02)
    for number in range(MAX_WAITING + 3):
        outbox.put(letter(f"kind{number}"), 0)
    assert outbox.dropped == 3
    assert outbox.take(0)[0].sequence == 4


def test_an_event_that_waited_too_long_is_dropped():
    outbox = EventQueue(repeat_s=0.02, keep_s=3)
    outbox.put(letter("old"), 0)
    outbox.put(letter("new"), 2)
    outbox.expire(4)
    assert ([each.type for each in outbox.take(4)], outbox.dropped) == (["new"], 1)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.floats(0, 0.2), st.booleans(), st.booleans())))
def test_every_event_is_accounted_for_in_an_unbroken_sequence(steps):
    outbox, now, sent = EventQueue(repeat_s=0.05), 0, []
    for kind, gap, merge, is_heard in steps:
        now += gap
        outbox.put(letter(kind), now, merge=merge)
        sent += outbox.take(now) if is_heard else []
    sent += outbox.take(now + 1)
    assert sum(each.count for each in sent) == len(steps)
    assert [each.sequence for each in sent] == list(range(1, len(sent) + 1))
