"""Random plans, judged by a kitchen that is written in Python and not in declarations."""

import copy
import json
import random

from plexa_ros.core.errors import Rejection
from plexa_ros.core.plans.paper import check_on_paper
from plexa_ros.core.situation import Reading
from plexa_ros.core.tools.tool import parse_tools
from test.core.plans.kitchen import ONE_HAND, PLACES, Scene, as_text, kitchen

THINGS = ["apple", "pen", "milk"]
CALLS = [f"{tool} {place}" for tool in ("go", "open", "close") for place in PLACES]
CALLS += [f"{tool} {thing}" for tool in ("pick", "put") for thing in THINGS] * 2


SCENE = kitchen(ONE_HAND)


def scene_at(state):
    SCENE.facts.state = {"bot": Reading(copy.deepcopy(state))}
    return SCENE


def performed(state, call):
    """The next state, or None if the call fails."""
    tool, name = call.lstrip("+").split()
    at, holding, closed, things = (state[key] for key in ("at", "holding", "closed", "things"))
    if tool == "go":
        return state | {"at": name}
    if tool == "open" and at == name and name in closed and not holding:
        return state | {"closed": [place for place in closed if place != name]}
    if tool == "close" and at == name and name not in closed:
        return state | {"closed": [*closed, name]}
    if tool == "pick" and not holding and things[name] == at and at not in closed:
        return state | {"holding": name, "things": things | {name: "hand"}}
    if tool == "put" and holding == name and at not in closed:
        return state | {"holding": None, "things": things | {name: at}}
    return None


def sound_plan(rng):
    state = start = {
        "at": rng.choice(PLACES),
        "holding": None,
        "closed": rng.sample(PLACES, 2),
        "things": {thing: rng.choice(PLACES) for thing in THINGS},
    }
    calls = []
    for _ in range(rng.randint(1, 10)):
        possible = [call for call in CALLS if performed(state, call)]
        calls.append(rng.choices(possible, [1 if "go" in c else 4 for c in possible])[0])
        state = performed(state, calls[-1])
    return start, calls


def spoilt(calls, rng):
    calls = list(calls)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(calls))
        faults = [[calls[at]] * 2, [rng.choice(CALLS)], *([[]] if len(calls) > 1 else [])]
        calls[at : at + 1] = rng.choice(faults)
    return calls


def test_a_sound_plan_is_unchanged():
    rng = random.Random(1)
    for _ in range(150):
        start, calls = sound_plan(rng)
        plan = ", ".join(calls)

        assert scene_at(start).checked(plan) == plan


def test_a_repaired_plan_works_keeps_the_written_order_and_needs_no_second_repair():
    rng, repaired = random.Random(2), 0
    for _ in range(300):
        start, calls = sound_plan(rng)
        scene, written = scene_at(start), spoilt(calls, rng)
        try:
            checked = scene.check(", ".join(written), finishes=True)
        except Rejection:
            continue
        steps = as_text(checked.plan.steps).split(", ") if checked.plan.steps else []
        state, unread = start, iter(written)
        for step in steps:
            state = performed(state, step)
            assert state, (start, written, steps)
            assert step.startswith("+") or step in unread
        assert not any(step.startswith("+put") for step in steps), (start, written, steps)
        assert not check_on_paper(checked.plan, scene.gate, scene.facts).notes
        assert scene.facts.state["bot"].values == start
        repaired += bool(checked.notes)

    assert repaired > 100


PATHS = ["state.self.a", "state.other.b", "state.self.b[args.x]", "state.self.a[state.self.b]"]
PATHS += ["state.self.a[0]", "state.self.b.k.k", "state.nobody.a[args.x]"]
TERMS = [*PATHS, "args.x", "'k'", "1", "true", "[1, 'k']", "inf"]
FORMS = ["{} == {}", "{} != {}", "{} in {}", "not known({})", "len({}) > {}", "{} < 1 or {} in {}"]
FORMS += ["state.self.a == args.x"] * 2
VALUES = [None, "k", "", 0, float("nan"), True, [], ["k"], [[0], None], {}, {"k": {"k": "k"}}]


def odd_tool(rng):
    def need():
        return rng.choice(FORMS).format(*rng.choices(TERMS, k=3))

    def is_usable(keys):
        return parse_tools(json.dumps({"tool": tool | keys}))[0]

    tool = {"parameters": {"x": rng.choice([{"enum": ["k", "j"]}, {"required": True}])}}
    values = [*TERMS, *["args.x"] * 6, None, "unknown", f"1 if {need()} else {rng.choice(TERMS)}"]
    for keys in (
        {"needs": [need() for _ in range(rng.randrange(3))]},
        {"changes": {rng.choice(PATHS): rng.choice(values) for _ in range(rng.randrange(3))}},
        {"reveals": rng.sample(PATHS, rng.randrange(2))},
    ):
        tool |= keys if is_usable(keys) else {}
    return tool


def test_any_declarations_on_any_state_give_a_plan_or_a_reason():
    rng, endings = random.Random(3), set()
    for _ in range(40):
        tools = {name: odd_tool(rng) for name in "pqr"}
        scene = Scene({"bot": (tools, {}), "other": (tools, {})})
        for _ in range(15):
            values = {body: {key: rng.choice(VALUES) for key in "ab"} for body in ("bot", "other")}
            scene.facts.state = {body: Reading(each) for body, each in values.items()}
            before = repr(values)
            calls = [f"{rng.choice(['bot', 'other'])}.{rng.choice('pqr')} k" for _ in range(5)]
            plan = rng.choice([calls[:1], calls[:2], [calls[0], calls[1:3], *calls[3:]]])
            try:
                endings.add(bool(scene.check(*plan).notes))
            except Rejection as rejection:
                endings.add(rejection.reason)
            assert repr(values) == before

    assert endings == {True, False, "invalid_intent"}
