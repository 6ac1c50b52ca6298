"""When a decision is reused, and when it must not be."""

from dataclasses import replace
from math import inf, nan

import pytest

from bench.support.teachers import WAIT, call, situation, teach
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.events import Event, Priority
from plexa_ros.core.intents import Decision, Intent, Result
from plexa_ros.core.situation import Catalog, Offer, Reading, RunningCall
from plexa_ros.core.tools.tool import read_tool
from plexa_ros.memory.memory import Memory
from test.memory.helpers import LEFT, RIGHT, at, by_side, hit, refusal, repeat, run, train

FIRE = Event("base", "fire", Priority.CRITICAL)
TURN = Intent("1", "brain", "base", "left")


def test_the_same_situation_90_times_hits_at_the_default_bound(open_memory):
    memory = open_memory(0.01)
    assert repeat(memory, at(-0.5), LEFT, 90) >= 55
    assert "this exact situation" in hit(memory, at(-0.5)).why


def test_wait_is_reused_without_its_old_rationale(memory):
    repeat(memory, at(0), Decision("wait", rationale="it is 9:00"))
    assert hit(memory, at(0)).decision == WAIT


@pytest.mark.parametrize("action", ["finish", "give_up", "cancel"])
def test_only_calls_and_waits_are_reused(memory, action):
    assert repeat(memory, at(0), Decision(action)) == 0


def test_the_brain_is_asked_where_it_would_finish(memory):
    def arriving(random, step):
        x = random.uniform(-1, 1)
        return at(x, step), Decision("finish") if x > 0.5 else RIGHT

    train(memory, arriving)
    assert hit(memory, at(0))
    assert "no steady answer" in refusal(memory, at(0.8))


def test_left_learned_on_one_side_is_a_miss_on_the_other(open_memory):
    memory = open_memory(0.5)
    train(memory, lambda random, step: (at(random.gauss(-0.5, 0.05), step), LEFT))
    assert hit(memory, at(-0.5)).decision == LEFT
    assert "state.base.x = 0.5 is unfamiliar" in refusal(memory, at(0.5))


def test_a_gap_between_what_was_seen_is_a_miss(memory):
    train(memory, lambda r, step: (at(r.choice([-1, 1]) + r.gauss(0, 0.05), step), LEFT))
    assert hit(memory, at(1))
    assert "unfamiliar" in refusal(memory, at(0))


def test_a_hit_names_the_feature_that_matters_and_the_evidence(memory):
    train(memory)
    why = hit(memory, at(0.5)).why
    assert "where state.base.x > " in why
    assert "checks agreed" in why
    assert "stamp" not in why


def test_the_edge_of_a_region_is_left_to_the_brain(memory):
    train(memory)
    edge = float(hit(memory, at(0.5)).why.split(" > ")[1].split(";")[0])
    assert refusal(memory, at(edge))


def test_nothing_unfamiliar_is_answered(memory):
    train(memory)
    usual = at(0.5)
    reading = usual.state["base"]
    assert hit(memory, usual)
    for strange in [
        *(at(x) for x in (5, nan, inf, None, "error", [0.5], 10**400)),
        at(0.5, mode="manual"),
        at(0.5, amps=40),
        at(0.5, smoke=True),
        situation(x=0.5, stamp=250.5),
        replace(usual, state={"base": Reading(reading.values, frozenset({"x"}))}),
        replace(usual, events=[Event("base", "bump", Priority.LOW)]),
        replace(usual, running=[RunningCall(TURN, 1)]),
        replace(usual, history=[Result(TURN, "failed")]),
        replace(usual, unavailable=["arm"]),
    ]:
        assert "unfamiliar" in refusal(memory, strange)


@pytest.mark.parametrize("features", [(), ("state.base.x",)])
def test_an_unfamiliar_critical_event_reaches_the_brain(open_memory, features):
    memory = open_memory(features=features)
    train(memory)
    assert hit(memory, at(0.5))
    for step in range(3):  # even after the brain has ignored it a few times
        assert "CRITICAL base.fire" in refusal(memory, at(0.5, step, FIRE))
        teach(memory, at(0.5, step, FIRE), RIGHT)


def test_a_critical_event_that_was_taught_is_answered_as_taught(memory):
    def fires(random, step):
        seen, decision = by_side(random, step)
        return (replace(seen, events=[FIRE]), WAIT) if step % 4 == 0 else (seen, decision)

    train(memory, fires)
    assert hit(memory, at(0.5, 250.5, FIRE)).decision == WAIT
    assert refusal(memory, at(0.5, 250.5, FIRE, Event("base", "flood", Priority.CRITICAL)))


def test_a_changed_goal_or_tool_schema_never_reuses(memory):
    repeat(memory, at(0), LEFT)
    tools = dict(at(0).catalog.bodies["base"].tools)
    tools["left"] = read_tool("left", {"parameters": {"rate": {"type": "number"}}})
    catalog = Catalog({"base": Offer("A robot.", tools)})
    for change in ({"goal": "Go home."}, {"is_task": True}, {"catalog": catalog}):
        assert refusal(memory, replace(at(0), **change))
    assert hit(memory, at(0))


def test_a_decision_is_not_learned_until_it_works(memory):
    for _ in range(20):
        memory.look_up(at(0)).answered(LEFT)
    assert refusal(memory, at(0))


def test_a_failure_withdraws_that_decision_at_once_and_no_other(memory):
    train(memory)
    lookup = hit(memory, at(0.5))
    lookup.worked()
    lookup.failed()  # reported afterwards
    assert "must work 10 more times" in refusal(memory, at(0.7))
    assert hit(memory, at(-0.5))
    run(memory, [(at(0.7 + n / 100), RIGHT) for n in range(10)])
    assert hit(memory, at(0.65))
    assert refusal(memory, at(0.5))


def test_where_a_decision_keeps_failing_stays_with_the_brain(memory):
    for step in range(100):
        lookup = memory.look_up(at(0.5 + step / 200, step * 3))
        lookup.answered(RIGHT)
        lookup.failed()
    train(memory, lambda random, step: (at(random.uniform(-1, 0.5), step), RIGHT))
    assert hit(memory, at(0))
    assert "no steady answer" in refusal(memory, at(0.55))


def test_changing_a_reused_decision_does_not_change_memory(memory):
    repeat(memory, at(0), call("left", rate=1))
    hit(memory, at(0)).decision.parameters["rate"] = 9
    assert hit(memory, at(0)).decision == call("left", rate=1)


def test_continuous_arguments_must_be_equal_unless_given_a_step(open_memory):
    def wobbly(random, step):
        return at(0), call("left", rate=random.uniform(0.48, 0.52))

    assert train(open_memory(), wobbly, 60)[0] == 0
    memory = open_memory(argument_steps={"base.left.rate": 0.1})
    assert train(memory, wobbly, 60)[0] > 30
    assert 0.48 <= hit(memory, at(0)).decision.parameters["rate"] <= 0.52


def test_a_long_scan_is_learned_by_its_minimum(memory):
    def scanning(random, step):
        ranges = [random.uniform(2, 3) for _ in range(360)]
        ranges[random.randrange(360)] = nearest = random.uniform(0, 2)
        ranges[random.randrange(360)] *= 1 if nearest < 1 else inf
        return situation(ranges=ranges), LEFT if min(ranges) < 1 else RIGHT

    reused, wrong = train(memory, scanning)
    assert reused > 100
    assert wrong <= 2


def test_an_id_that_always_changes_is_ignored_but_new_words_are_not(memory):
    train(memory, lambda r, step: (situation(note=f"scan {r.getrandbits(64):x} ok"), LEFT))
    assert hit(memory, situation(note="scan 77aa ok"))
    assert "unfamiliar" in refusal(memory, situation(note="scan 77aa jammed"))


def test_values_of_any_shape_and_size_are_fitted(memory):
    odd = [0, -0.0, 1e99, -1e99, 1e-300, 2**70, nan, inf, None, "", "é" * 999, [], {}, [[1], "a"]]

    def messy(random, step):
        x = random.uniform(-1, 1)
        junk = {name: random.choice(odd) for name in "abc"}
        return situation(x=x, twin=x, tiny=x * 1e-200, **junk), LEFT if x < 0 else RIGHT

    reused, wrong = train(memory, messy)
    assert memory.stats()["problem"] == ""
    assert reused > 100
    assert wrong == 0


def test_named_features_make_situations_recur(open_memory):
    reused, wrong = train(open_memory(0.01, features=["state.base.x < 0"]), count=90)
    assert reused > 50
    assert wrong == 0


@pytest.mark.parametrize(
    ("feature", "why"),
    [("state.base.stmp", "did you mean 'stamp'"), ("state.base.y > 0", "is unknown")],
)
def test_a_missing_feature_does_not_make_all_situations_alike(open_memory, feature, why):
    memory = open_memory(features=[feature])
    assert repeat(memory, at(0), LEFT) == 0
    assert why in refusal(memory, at(0))


def test_too_many_values_are_a_miss_that_says_what_to_do(memory):
    seen = situation(**{f"v{n}": n for n in range(600)})
    assert repeat(memory, seen, LEFT) == 0
    assert "list those that matter in `features`" in refusal(memory, seen)


def test_a_bodys_text_cannot_break_the_line_of_a_reason(memory):
    train(memory)
    assert refusal(memory, at(0.5, mode="a\nb\x1b[2J")).isprintable()


@pytest.mark.parametrize(
    "settings",
    [
        {"max_error": 0},
        {"max_error": 5},
        {"audit_rate": 0},
        {"max_eror": 0.1},
        {"features": ["args.x > 0"]},
        {"features": ["front_m"]},
        {"argument_steps": {"rate": 0.1}},
    ],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(ConfigError, match=next(iter(settings))):
        Memory(**settings)
