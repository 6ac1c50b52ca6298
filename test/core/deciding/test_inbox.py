import pytest

from plexa_ros.core import jsontext
from plexa_ros.core.deciding.inbox import MAX_KINDS, EventSample, Inbox
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.errors import DataError
from plexa_ros.core.events import Priority


def test_a_flood_of_low_events_evicts_no_other_and_is_counted():
    effects = EffectQueue("t")
    inbox = Inbox(effects)
    inbox.add(EventSample("cart", "slip", Priority("high")), 0)
    for number in range(MAX_KINDS + 20):
        inbox.add(EventSample("cart", f"noise_{number}", Priority.LOW), 0)
    inbox.add(EventSample("cart", "fire", Priority("critical")), 0)

    assert [event.type for event in inbox.pending()[:2]] == ["fire", "slip"]
    assert effects.counts["faults"] == {"events_dropped": 20}


def test_repeats_that_a_decision_did_not_see_stay_pending():
    inbox = Inbox(EffectQueue("t"))
    inbox.add(EventSample("cart", "bump", Priority.CRITICAL, '{"n": 1}', repeats=180), 0)
    seen = inbox.pending()
    inbox.add(EventSample("cart", "bump", Priority.CRITICAL, '{"n": 2}'), 0)

    inbox.consume(seen)

    assert [(event.count, event.payload) for event in inbox.pending()] == [(1, {"n": 2})]


def test_json_is_read_up_to_its_stated_depth():
    def nested(depth):
        return "[" * depth + "]" * depth

    assert jsontext.load(f"[{nested(31)},[]]", "it")
    for depth in (33, 100_000):
        with pytest.raises(DataError, match=r"deep|recursion"):
            jsontext.load(nested(depth), "it")
