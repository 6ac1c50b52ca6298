from collections.abc import Mapping
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plexa_ros.core.events import Event, Priority
from plexa_ros.core.intents import Intent, Result, Ruling
from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.prompt.tokens import estimate
from plexa_ros.core.situation import Reading, RunningCall

from .worlds import alarms, fleet, one_body, whole_text

GRASP = Intent("1", "brain", "arm", "grasp", {"force": 2})


@pytest.mark.parametrize("distinct", [True, False])
def test_thirty_bodies_with_a_critical_event_each_are_all_shown(distinct):
    prompt = Aggregator().build(fleet(30, distinct=distinct, events=alarms(30)))
    assert len(prompt.events) == prompt.user.count("obstacle {distance=0.17}") == 30
    assert prompt.tokens <= 2000


def test_a_flood_of_one_critical_event_is_one_line_and_the_state_stays():
    events = [Event("base", "tilt", Priority.CRITICAL, {"angle": 0.9}, count=180)]
    user = Aggregator().build(one_body({"speed": 1}, events=events)).user
    assert "- base: tilt {angle=0.9} (180 times)" in user
    assert "speed=1" in user


def test_critical_events_that_do_not_fit_wait_oldest_first_and_are_counted():
    aggregator, pending, seen = Aggregator(), alarms(1000), []
    situation = fleet(1000, distinct=False)
    while pending:
        prompt = aggregator.build(replace(situation, events=pending))
        assert prompt.events
        assert not prompt.events_dropped
        assert prompt.tokens <= 2000
        seen += prompt.events
        pending = pending[len(prompt.events) :]
        assert (f"{len(pending)} more critical events wait" in prompt.user) == bool(pending)
    assert seen == alarms(1000)


def test_a_critical_event_is_shown_even_when_nothing_fits():
    events = [Event("base", "fire", Priority.CRITICAL, {"log": "9 " * 100_000, "celsius": 91})]
    prompt = Aggregator(100).build(one_body(goal="Patrol. " * 400, events=events))
    assert prompt.events == events
    assert "fire" in prompt.user
    assert "celsius=91" in prompt.user
    assert "token_budget (100)" in prompt.warning


def test_low_goes_first_then_normal_then_high():
    events = [event for priority in Priority for event in alarms(20, priority)]
    lowest_shown = []
    for budget in range(3000, 400, -100):
        prompt = Aggregator(budget).build(one_body(events=events))
        assert prompt.events == events[: len(prompt.events)]
        assert prompt.events_dropped == events[max(len(prompt.events), 20) :]
        if prompt.events_dropped:
            assert f"{len(prompt.events_dropped)} lesser events were dropped" in prompt.user
        lowest_shown.append(prompt.events[-1].priority)
    assert list(dict.fromkeys(lowest_shown)) == list(reversed(Priority))


def test_high_events_are_not_dropped_while_room_is_left():
    prompt = Aggregator().build(one_body({"x": 1}, events=alarms(500, Priority.HIGH)))
    assert prompt.tokens > 1900
    assert "x=1" in prompt.user


def test_a_flood_of_low_events_takes_nothing_from_the_state():
    prompt = Aggregator().build(fleet(5, events=alarms(4096, Priority.LOW)))
    assert prompt.user.count("battery=") == 5
    assert len(prompt.events) + len(prompt.events_dropped) == 4096


def test_state_shrinks_by_degrees_and_says_so():
    reading = Reading({f"joint_{n}": n / 7 for n in range(40)})
    situation = fleet(13, distinct=False)
    situation = replace(situation, state=dict.fromkeys(situation.state, reading))
    fields_shown = []
    for budget in (12_000, 6000, 3000, 2000, 1200):
        prompt = Aggregator(budget).build(situation)
        assert prompt.tokens <= budget
        assert prompt.user.count("joint_0=") == 13
        fields_shown.append(prompt.user.count("joint_"))
        is_whole = fields_shown[-1] == 13 * 40
        assert is_whole != ("shortened" in prompt.user and "more fields" in prompt.user)
    assert fields_shown[0] == 13 * 40
    assert fields_shown == sorted(set(fields_shown), reverse=True)


def test_of_too_many_bodies_those_in_the_goal_and_the_events_keep_their_state():
    events = [Event("robot_777", "bump", Priority.HIGH)]
    situation = replace(fleet(1000, distinct=False, events=events), goal="Park robot_555.")
    user = Aggregator().build(situation).user
    assert "- robot_777: x=" in user
    assert "- robot_555: x=" in user
    assert f"The state of {1000 - user.count(': x=')} bodies is not shown" in user


def test_bodies_that_cannot_fit_are_never_read():
    situation, read = fleet(1000, distinct=False), set()

    class Watched(Mapping):
        def __getitem__(self, body):
            read.add(body)
            return situation.state[body]

        def __iter__(self):
            return iter(situation.state)

        def __len__(self):
            return len(situation.state)

    Aggregator().build(replace(situation, state=Watched()))
    assert 0 < len(read) < 150


def test_failures_vetoes_and_unreadable_replies_are_in_the_next_prompt():
    history = [
        Result(GRASP, "failed", {"width": 0.01}, "the block slipped"),
        Result(GRASP, "vetoed", None, "too close"),
        Ruling(GRASP, "rejected", "safety_blocked", "gentle is false"),
        Ruling(Intent("2", "brain"), "rejected", "invalid_intent", "the reply is prose"),
    ]
    assert (
        '- arm.grasp(force=2) failed "the block slipped" {width=0.01}\n'
        '- arm.grasp(force=2) vetoed "too close"\n'
        '- arm.grasp(force=2) rejected (safety_blocked) "gentle is false"\n'
        '- your reply was rejected (invalid_intent) "the reply is prose"'
    ) in Aggregator().build(one_body(history=history)).user


@pytest.mark.parametrize(("value", "shown"), [(False, "false"), (0, "0"), ([], "[]")])
def test_a_result_that_is_false_or_empty_is_shown(value, shown):
    user = Aggregator().build(one_body(history=[Result(GRASP, "succeeded", value)])).user
    assert f"succeeded {shown}" in user


def test_a_long_history_keeps_the_newest_call_and_the_failure():
    history = [Result(GRASP, "succeeded", {"n": n}) for n in range(64)]
    history[3] = Result(GRASP, "failed", None, "jammed")
    user = Aggregator(1200).build(one_body(history=history)).user
    assert "jammed" in user
    assert "{n=63}" in user
    assert f"({64 - user.count('arm.grasp')} not shown)" in user


def test_the_prefix_is_the_same_bytes_whatever_else_changes():
    aggregator, situation = Aggregator(), fleet(5)
    first = aggregator.build(situation)
    aggregator.calibrate(first, first.tokens * 2)
    busy = fleet(5, seed=1, events=alarms(5), running=[RunningCall(GRASP, 3)])
    later = aggregator.build(busy)
    assert aggregator.build(replace(busy, is_task=True)).system == first.system
    assert (later.system, later.examples) == (first.system, first.examples)
    assert later.user != first.user


def test_new_state_and_a_new_budget_take_effect():
    aggregator = Aggregator()
    situation = one_body({"x": 1})
    aggregator.build(situation)
    assert "x=2" in aggregator.build(replace(situation, state={"base": Reading({"x": 2})})).user
    large = fleet(30)
    assert aggregator.build(large).warning
    aggregator.token_budget = 20_000
    assert not aggregator.build(large).warning


def test_a_server_that_counts_more_tokens_tightens_the_prompt_and_one_that_counts_fewer_does_not():
    aggregator, situation = Aggregator(), fleet(100, distinct=False)
    first = aggregator.build(situation)
    aggregator.calibrate(first, first.tokens // 3)
    assert aggregator.build(situation) == first
    aggregator.calibrate(first, int(first.tokens * 1.3))
    assert aggregator.build(situation).tokens * 1.3 <= 2001


def test_ten_bodies_take_at_most_4000_characters_with_nothing_dropped():
    situation = fleet(10)
    prompt = Aggregator().build(situation)
    text = whole_text(prompt)
    assert len(text) <= 4000
    tools = [tool for offer in situation.catalog.bodies.values() for tool in offer.tools.values()]
    assert all(len(tool.description) == 30 and tool.description in text for tool in tools)
    parameters = [name for tool in tools for name in tool.schema["properties"]]
    assert text.count("0..1.5") == parameters.count("speed")
    assert text.count("-90..90") == parameters.count("angle")
    assert prompt.user.count("=") == 40
    assert not prompt.warning


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=300),
    lambda inner: st.lists(inner, max_size=40) | st.dictionaries(st.text(), inner, max_size=10),
    max_leaves=60,
)


@settings(max_examples=60, deadline=None)
@given(st.dictionaries(st.text(), JSON, max_size=6), st.integers(1, 40), st.integers(1500, 3000))
def test_any_data_stays_on_its_line_and_within_the_budget(data, bodies, budget):
    situation = fleet(bodies, distinct=False)
    events = [Event("robot_0", f"e{n}", p, data) for p in Priority for n in range(bodies)]
    situation = replace(
        situation,
        state=dict.fromkeys(situation.state, Reading(data)),
        events=events,
        history=[Result(replace(GRASP, parameters=data), "failed", data, str(data))] * 3,
        running=[RunningCall(replace(GRASP, parameters=data), 1, str(data))] * 3,
    )
    prompt = Aggregator(budget).build(situation)
    assert estimate(whole_text(prompt)) <= prompt.tokens <= budget
    assert all(line.isprintable() for line in prompt.user.split("\n"))
    assert all(event.priority is not Priority.CRITICAL for event in prompt.events_dropped)
