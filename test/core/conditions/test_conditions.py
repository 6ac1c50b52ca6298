import math
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plexa_ros.core.conditions.condition import Condition, ResultCondition, Scope, Unknown
from plexa_ros.core.conditions.flaws import find_flaws
from plexa_ros.core.conditions.foregone import refuse_foregone
from plexa_ros.core.conditions.shapes import observed
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.events import Event, Priority
from plexa_ros.core.situation import Reading

BASE = {
    "front": 0.5,
    "far": math.inf,
    "nan": math.nan,
    "none": None,
    "old": 9,
    "mode": "auto",
    "on": True,
    "rays": [1.0, math.nan, 0.1],
    "joints": {"elbow": 1.5, "items": 2},
    "path": [{"x": 3}, {"x": 4}],
}
SCOPE = Scope(
    args={"rate": -0.5, "joint": "elbow", "from": 1},
    state={"base": Reading(BASE, frozenset({"old"}))},
    events=[Event("base", "bump", Priority.HIGH, count=3)],
    goal="Patrol the aisle",
)


@pytest.mark.parametrize(
    "text",
    [
        "abs(args.rate) <= 0.8",
        "0 < state.base.front < 1",
        "state.base.far > 1e9",
        "state.base.on and state.base.on == true and not false",
        "state.base.mode in ['auto', 'manual'] and state.base.mode not in ('off',)",
        "hypot(state.base.path[0].x, state.base.path[-1].x) == 5",
        "state.base.joints[args.joint] == 1.5 and state.base.joints.items == 2",
        "max(state.base.joints) == 2 and min(1, args.rate) < 0",
        "state.base.path[len(state.base.path) - 1].x == 4",
        "args['from'] == 1",
        "events.base.bump == 3 and events.base.other == 0",
        "'patrol' in lower(goal)",
        "state.base.old > 0 or args.rate < 0",
        "not (state.base.old > 0 and args.rate > 0)",
        "known(state.base.front) and not known(state.base.old)",
        "args.rate < 0 if state.base.on else state.base.old > 0",
        "args.rate < 0\n  and state.base.on\n",
    ],
)
def test_a_true_condition_and_its_negation(text):
    assert Condition(text).evaluate(SCOPE) is True
    assert Condition(f"not ({text})").evaluate(SCOPE) is False


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("state.base.old > 0", "state.base.old is stale"),
        ("state.base.nan != 1", "state.base.nan is NaN"),
        ("state.base.none != 1", "state.base.none is null"),
        ("state.base.gone > 0", "state.base.gone is missing"),
        ("state.arm.x > 0", "state.arm.x is missing"),
        ("args.speed < 1", "args.speed is missing"),
        ("state.base.path[2].x > 0", "is missing"),
        ("state.base.mode.__class__ == 1", "is missing"),
        ("min(state.base.rays) > 0", "min(state.base.rays)"),
        ("max(state.base.rays) > 0", "nan"),
        ("7 in state.base.rays", "cannot tell"),
        ("state.base.mode in [1, 2]", "cannot tell"),
        ("state.base.mode != 1", "cannot compare 'auto' with 1"),
        ("state.base.on > 0", "True is not a number"),
        ("state.base.front", "0.5 is not true or false"),
        ("state.base.old > 0 or args.rate > 0", "stale"),
        ("args.rate < 0 and state.base.old > 0", "stale"),
        ("true if state.base.front else false", "not true or false"),
        ("state.base.far - state.base.far < 1", "nan"),
        ("1 / 0 > 0", "zero"),
        ("9 ** 9 ** 9 ** 9 > 0", "9 ** 9"),
        ("'a' * 999999999 == 'a'", "not a number"),
    ],
)
def test_an_unknown_value_is_named_and_stays_unknown_when_negated(text, why):
    for form in text, f"not ({text})":
        verdict = Condition(form).evaluate(SCOPE)
        assert isinstance(verdict, Unknown)
        assert why in verdict.why
        assert not verdict


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "syntax"),
        ("args.x = 1", "=="),
        ("arg.x > 1", "did you mean 'args'"),
        ("args.side == left", "quote it"),
        ("state.front > 1", "state.BODY.FIELD"),
        ("events.base.bump", "not true or false"),
        ("args.x + 1 and args.y", "not true or false"),
        ("abz(args.x) > 1", "did you mean 'abs'"),
        ("abs(1, 2) > 1", "2 arguments"),
        ("args.x == None", "known"),
        ("args.x is true", "not part of"),
        ("goal.upper() == 'A'", "not part of"),
        ("__import__('os') == 1", "no function"),
        ("all([x for x in args.x])", "not part of"),
        ("args.x > 0  # slow\nand args.y > 0", "hide"),
        ("args.x > 0  # slow and args.y > 0", "hide"),
        ("result.code == 0", "unknown name 'result'"),
        ("not " * 100 + "true", "deeper"),
        ("(" * 900 + ")" * 900, "bad condition"),
        ("true or " * 300 + "true", "limit is 2000"),
    ],
)
def test_a_bad_condition_is_refused_at_load(text, cause):
    with pytest.raises(ConfigError, match=cause):
        Condition(text)


def test_it_names_what_it_reads():
    condition = Condition("state.a.pose.x > args.to[0] or state.b.j[args.k] > events.c.hit")

    assert condition.args == {"to", "k"}
    assert condition.state == {("a", "pose"), ("b", "j")}
    assert condition.events == {("c", "hit")}


def test_a_result_condition_reads_the_result_and_the_arguments_alone():
    condition = ResultCondition("result.reached.x == args.x")

    assert condition.why_unmet(Scope({"x": 1}, result={"reached": {"x": 1}})) == ""
    assert condition.why_unmet(Scope({"x": 2}, result={"reached": {"x": 1}})).endswith("is false")
    assert condition.why_unmet(Scope({"x": 1})).endswith("unknown: result.reached.x is missing")
    with pytest.raises(ConfigError, match="unknown name 'state'"):
        ResultCondition("state.base.x > 0")


ATOMS = st.sampled_from(["args.a", "args.b", "state.s.v", "1", "0.5", "'x'", "true", "inf", "goal"])
BINARY = ["({}) " + op + " ({})" for op in "+ * / ** % < >= == != in and or".split(" ")]  # noqa: SIM905
FORMS = [*BINARY, "not ({})", "-({})", "min({})", "max({}, {})", "[{}, {}]", "({})[{}]", "len({})"]
FORMS += ["round({})", "any({})", "mean({})", "lower({})", "sqrt({})"]
TEXTS = st.recursive(
    ATOMS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=6
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["x", 10**400]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("x"), inner),
    max_leaves=4,
)


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(TEXTS, st.sampled_from(["", " > 0", " == args.b"]), VALUES, VALUES, VALUES)
def test_an_answer_given_without_a_value_holds_for_any_value(text, ending, a, b, hidden):
    try:
        condition = Condition(f"({text}){ending}")
    except ConfigError:
        return
    blind, seeing = (
        condition.evaluate(Scope({"a": a, "b": b}, {"s": Reading({"v": hidden}, stale)}))
        for stale in (frozenset({"v"}), frozenset())
    )

    assert isinstance(seeing, (bool, Unknown))
    assert isinstance(blind, Unknown) or blind is seeing


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(TEXTS, st.sampled_from(["", " > 0", " == args.b", f" < {10**400}", ".x == 'x'"]), VALUES)
def test_vetting_any_condition_ends_in_a_verdict_and_never_in_a_crash(text, ending, seen):
    with suppress(ConfigError):
        condition = Condition(f"({text}){ending}")
        flaws = find_flaws(condition, observed({"a": seen}), lambda _: observed({"v": seen}))
        assert all(flaw.text for flaw in flaws)
        refuse_foregone(condition, harmless=True)
