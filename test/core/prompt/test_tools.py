import json
import re
from dataclasses import replace

import pytest
from jsonschema import Draft202012Validator

from plexa_ros.core.events import Event, Priority
from plexa_ros.core.intents import Intent, Ruling
from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.situation import Catalog, RunningCall, Situation

from .worlds import fleet, look_up, offer, one_body

POSE = {
    "type": "object",
    "required": ["pose", "joints"],
    "properties": {
        "pose": {"$ref": "#/$defs/Pose"},
        "joints": {"type": "array", "items": {"type": "integer", "maximum": 90}, "maxItems": 6},
        "mode": {"enum": ["fast", "slow"], "default": "slow", "description": "How to go."},
    },
    "$defs": {
        "Pose": {
            "type": "object",
            "required": ["x"],
            "properties": {"x": {"type": "number", "minimum": -0.123456, "maximum": 1.0}},
        }
    },
}
ARM = Situation(catalog=Catalog({"arm": offer(go={"description": "Go.", "parameters": POSE})}))


def allows(prompt, name, **parameters):
    return allows_plan(prompt, {name: parameters})


def allows_plan(prompt, *steps):
    reply = {"plan": list(steps), "reason": "why"}
    return Draft202012Validator(prompt.reply_schema).is_valid(reply)


def test_a_signature_holds_every_bound_exactly():
    assert (
        "Body arm:\ngo(pose: {x: number -0.123456..1}, joints: [integer <=90, ...] maxItems=6, "
        'mode?: "fast"|"slow" default="slow" (How to go.)) Go.'
    ) in Aggregator().build(ARM).system


def test_the_reply_schema_fixes_the_shape_and_leaves_bounds_to_the_gate():
    prompt = Aggregator().build(ARM)
    assert allows(prompt, "go", pose={"x": 5}, joints=[170])
    assert not allows(prompt, "go", pose={"x": "far"}, joints=[])
    assert not allows(prompt, "go", joints=[])
    assert not allows(prompt, "fly")


def test_only_the_actions_that_make_sense_are_offered():
    aggregator = Aggregator()
    idle = aggregator.build(one_body())
    assert allows(idle, "wait")
    assert not any(allows(idle, name) for name in ("finish", "give_up"))
    assert not allows(idle, "cancel", body="base")
    assert not allows(idle, "look_up", query="")

    running = [RunningCall(Intent("1", "operator", "base", "halt"), 2.2, "halfway")]
    busy = aggregator.build(one_body(is_task=True, running=running))
    assert all(allows(busy, name) for name in ("finish", "give_up"))
    assert allows(busy, "cancel", body="base")
    assert '- base.halt() by operator for 2 s "halfway"' in busy.user


@pytest.mark.parametrize("name", ["halt", "wait"])
def test_a_name_that_two_could_mean_is_written_with_its_body(name):
    catalog = Catalog({"base": offer(halt={}), "arm": offer(**{name: {}})})
    prompt = Aggregator().build(Situation(catalog=catalog))
    assert f"\narm.{name}()" in prompt.system
    assert allows(prompt, f"arm.{name}")
    assert allows(prompt, "base.halt")
    assert not allows(prompt, "halt")


def test_unavailable_bodies_are_named():
    assert '["arm"]' in Aggregator().build(one_body(unavailable=["arm"])).user


def test_a_thousand_equal_bodies_lose_no_detail():
    prompt = Aggregator().build(fleet(1000, distinct=False))
    assert "robot_0 to robot_999" in prompt.system
    assert "turn_wheel(speed: number 0..1.5) Turn the wheel" in prompt.system
    assert not prompt.warning
    assert allows(prompt, "robot_731.turn_wheel", speed=1)


def test_a_range_of_names_includes_no_body_that_is_missing():
    situation = fleet(200, distinct=False)
    bodies = {name: each for name, each in situation.catalog.bodies.items() if name != "robot_50"}
    system = Aggregator().build(Situation(catalog=Catalog(bodies))).system
    assert "robot_0 to robot_49, robot_51 to robot_199" in system


@pytest.mark.parametrize(
    ("bodies", "kept"), [(13, "their signatures"), (30, "their names"), (1000, "some of their")]
)
def test_tools_beyond_the_budget_shrink_by_degrees_with_a_warning(bodies, kept):
    prompt = Aggregator().build(fleet(bodies))
    assert kept in prompt.warning
    assert f"{4 * bodies} tools do not fit token_budget (2000)" in prompt.warning
    assert prompt.tokens <= 2000
    assert len(json.dumps(prompt.reply_schema)) < 60_000
    assert allows(prompt, "look_up", query="weld")


def test_every_one_of_4000_tools_can_be_reached_by_paging():
    aggregator, situation = Aggregator(), fleet(1000)
    seen, page, pages = set(), 0, 1
    while page < pages:
        page += 1
        prompt = aggregator.build(replace(situation, history=[look_up(query="", page=page)]))
        pages = int(re.search(rf"page {page} of (\d+)", prompt.user)[1])
        seen.update(re.findall(r"^(\w+\.\w+)\(.*\) \w", prompt.user, re.MULTILINE))
        assert prompt.tokens <= 2000
    bodies = situation.catalog.bodies
    assert seen == {f"{body}.{tool}" for body in bodies for tool in bodies[body].tools}
    assert allows(prompt, "robot_999.sweep_drill39")


def with_oven(**rest):
    situation = fleet(1000)
    heat = {"description": "Bakes the loaves.", "parameters": {"celsius": {"min": 50, "max": 250}}}
    bodies = {**situation.catalog.bodies, "zz_oven": offer(heat=heat)}
    return Aggregator().build(replace(situation, catalog=Catalog(bodies), **rest)).user


@pytest.mark.parametrize(
    "cue",
    [
        {"goal": "Bake something."},
        {"history": [look_up(query="bake")]},
        {"history": [look_up(query="oven", page="1")]},
        {"events": [Event("zz_oven", "cold", Priority.CRITICAL)]},
        {"history": [Ruling(Intent("1", "brain", "zz_oven", "heat"), "rejected")]},
    ],
)
def test_a_hidden_tool_is_shown_in_full_when_it_matters(cue):
    assert "zz_oven.heat" not in with_oven()
    assert "zz_oven.heat(celsius?: number 50..250) Bakes the loaves." in with_oven(**cue)


def test_a_long_tool_is_shown_whole_when_asked_for_by_name():
    places = {"place": {"enum": [f"shelf_{n}" for n in range(50)]}}
    situation = fleet(100, history=[look_up(query="cart.go")])
    catalog = Catalog({**situation.catalog.bodies, "cart": offer(go={"parameters": places})})
    prompt = Aggregator().build(replace(situation, catalog=catalog))
    assert '"shelf_49")' in prompt.user
    assert prompt.tokens <= 2000


def test_looking_up_a_body_shows_its_state():
    situation = fleet(1000, distinct=False)
    assert allows(Aggregator().build(situation), "look_up", query="robot_900")
    user = Aggregator().build(replace(situation, history=[look_up(query="robot_900")])).user
    assert "- robot_900: x=" in user


@pytest.mark.parametrize("parameters", [{}, {"query": [1], "page": -3}, {"page": 10**30}])
def test_a_malformed_look_up_gives_the_first_page(parameters):
    assert "page 1 of" in Aggregator().build(fleet(30, history=[look_up(**parameters)])).user


def test_several_calls_and_branches_are_offered_only_in_a_task():
    catalog = Catalog({"left": offer(grasp={}), "right": offer(grasp={})})
    steps = [{"left.grasp": {}}, {"together": [[{"left.grasp": {}}], [{"right.grasp": {}}]]}]
    task, goal = (Situation("Hold it.", catalog, is_task=is_task) for is_task in (True, False))
    assert allows_plan(Aggregator().build(task), *steps, {"finish": {"answer": "Held."}})
    assert not allows_plan(Aggregator().build(goal), steps[0], steps[0])
    assert "together" not in Aggregator().build(replace(ARM, is_task=True)).user


def test_with_plans_off_the_model_is_asked_for_one_call():
    prompt = Aggregator(plans=False).build(replace(ARM, is_task=True))
    assert Draft202012Validator(prompt.reply_schema).is_valid({"reason": "", "call": {"wait": {}}})
    assert not allows(prompt, "wait")
    assert "plan" not in prompt.system.lower()


def test_a_long_type_is_listed_once_for_a_body():
    place = {"parameters": {"place": {"enum": ["kitchen", "workshop", "loading_bay"]}}}
    prompt = Aggregator().build(Situation(catalog=Catalog({"a": offer(go=place, clean=place)})))
    assert prompt.system.count("loading_bay") == 1
    assert "clean(place?: as above)" in prompt.system
