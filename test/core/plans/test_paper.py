import copy

import pytest

from plexa_ros.core.errors import Rejection
from plexa_ros.core.plans.steps import CallStep
from test.core.plans.kitchen import ONE_HAND, PLACE, PLACES, STATE, THING, TOOLS, Scene, kitchen


def refusal(scene, *written, **options):
    with pytest.raises(Rejection) as raised:
        scene.check(*written, **options)
    return raised.value


@pytest.mark.parametrize(
    "plan",
    [
        "go table, pick apple, go desk, put apple",
        "go fridge, open fridge, pick milk, close fridge, go table, put milk",
        "go cupboard, open cupboard, detect, pick cup, go desk, put cup",
        "wander, pick apple",
        "dance, put apple",
    ],
)
def test_a_plan_that_may_work_is_unchanged(plan):
    checked = kitchen().check(plan)

    assert (checked.plan.steps, checked.notes) == (kitchen().steps(plan), ())


@pytest.mark.parametrize(
    ("plan", "repaired"),
    [
        ("pick apple", "+go table, pick apple"),
        ("beep, pick apple", "beep, +go table, pick apple"),
        ("go desk, pick apple", "go desk, +go table, pick apple"),
        ("open fridge", "+go fridge, open fridge"),
        ("pick milk", "+go fridge, +open fridge, pick milk"),
        ("go desk, pick cup", "go desk, +detect, pick cup"),
        ("go cupboard, pick cup", "go cupboard, +open cupboard, +detect, pick cup"),
        ("go desk, detect, pick apple", "go desk, detect, +go table, pick apple"),
        ("pick apple, pick apple", "+go table, pick apple"),
        ("go fridge, open fridge, go hall, open fridge", "go fridge, open fridge, go hall"),
        ("go desk, put apple", "go desk, +go table, +pick apple, +go desk, put apple"),
        ("go desk, pick apple, put apple", "go desk, +go table, pick apple, +go desk, put apple"),
        (
            "pick apple, go fridge, put apple",
            "+go table, pick apple, go fridge, +open fridge, put apple",
        ),
    ],
)
def test_a_typical_fault_is_repaired(plan, repaired):
    assert kitchen().checked(plan) == repaired


def test_each_edit_has_a_note_and_an_added_step_says_why():
    checked = kitchen().check("pick apple, pick apple")

    why = 'bot.pick(thing="apple") needs bot.at == bot.things["apple"]'
    assert checked.plan.steps[0] == CallStep("bot", "go", {"place": "table"}, repair=why)
    assert checked.notes == (
        f'bot.go(place="table") is added, because {why}',
        'step 2, bot.pick(thing="apple") is left out, because it is already done',
    )


def test_a_refusal_names_the_step_the_need_the_value_and_a_tool_that_helps():
    rejection = refusal(kitchen(), "go table, pick apple, go desk, pick pen")

    assert rejection.reason == "invalid_intent"
    assert rejection.detail == (
        'step 4, bot.pick(thing="pen"): it needs not known(bot.holding), but at that step '
        'bot.holding is "apple". A step with bot.put before it can change that.'
    )


def test_a_repair_does_not_choose_where_to_put_down_what_the_robot_holds():
    put_at = {
        "parameters": PLACE,
        "changes": {"state.self.holding": None, "state.self.x": "args.place"},
    }
    put_here = TOOLS["put"] | {
        "parameters": {"thing": {"enum": ["apple", "pen"], "required": True}}
    }

    for put in (put_at, put_here):
        scene = kitchen({"put": put}, holding="apple", at="desk")
        assert "not known(bot.holding)" in refusal(scene, "pick pen").detail


def test_a_repair_undoes_an_earlier_step_only_once_that_has_been_of_use():
    drop = {"changes": {"state.self.holding": None, "state.self.things.apple": None}}
    polish = {"needs": ["known(state.self.holding)"], "changes": {}}
    scene = kitchen({"put": drop, "polish": polish}, things={"apple": "hall", "pen": "hall"})

    assert "step 2" in refusal(scene, "pick apple, pick pen").detail
    assert scene.checked("pick apple, polish, pick pen") == "pick apple, polish, +put, pick pen"


def test_a_repair_does_not_choose_among_the_values_that_meet_a_need():
    scene = kitchen({"spin": {"needs": ["state.self.at != 'hall'"]}})

    assert "A step with bot.go" in refusal(scene, "spin").detail


def test_a_repair_does_not_move_a_step_to_another_subject():
    scene = kitchen({"open": {}}, closed=["hall", "table", "fridge", "cupboard"])

    assert 'bot.closed has "hall"' in refusal(scene, "detect").detail


def test_a_step_whose_effect_a_repair_would_alter_goes_back():
    assert refusal(kitchen(), "pick apple, put apple").detail == (
        'step 2, bot.put(thing="apple"): after what the earlier steps need, bot.at is "table". '
        "Put a step before it that sets bot.at."
    )


@pytest.mark.parametrize(
    "scene",
    [
        kitchen({"go": {"parameters": PLACE}}),
        kitchen(
            {
                "go": TOOLS["go"]
                | {"parameters": PLACE | {"speed": {"type": "number", "required": True}}}
            }
        ),
        kitchen(settings={"allowed_tools": ["bot.pick", "bot.wander"]}),
        kitchen(settings={"safety": [{"tool": "bot.go", "require": "args.place != 'table'"}]}),
    ],
    ids=["undeclared", "a number to invent", "not allowed", "forbidden argument"],
)
def test_a_repair_uses_no_call_that_is(scene):
    assert 'bot.at is "hall"' in refusal(scene, "pick apple").detail


def test_the_brain_is_told_of_the_rule_that_forbids_a_repair():
    rule = {"name": "wet", "tool": "bot.go", "require": "args.place != 'table'"}

    detail = refusal(kitchen(settings={"safety": [rule]}), "pick apple").detail

    assert 'And bot.go(place="table") is forbidden (rule wet: ' in detail


def test_what_a_person_wrote_is_never_edited():
    assert "step 1" in refusal(kitchen(), "pick apple", may_repair=False).detail
    assert (
        "step 3" in refusal(kitchen(), "go table, pick apple, pick apple", may_repair=False).detail
    )


def test_a_repair_keeps_a_plan_within_its_size():
    assert kitchen().checked("pick milk", max_steps=3) == "+go fridge, +open fridge, pick milk"
    assert "step 1" in refusal(kitchen(), "pick milk", max_steps=2).detail


def test_a_plan_that_is_all_done_finishes_or_goes_back():
    scene = kitchen(closed=[])

    assert scene.check("open fridge", finishes=True).plan.steps == ()
    assert "already done" in refusal(scene, "open fridge").detail


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        ("beep, go moon", "invalid_parameters"),
        ("beep, fly", "unknown_tool"),
        ("beep, arm.beep", "unknown_body"),
        ("beep, dance", "tool_not_allowed"),
        ("beep, go desk", "safety_blocked"),
    ],
)
def test_every_step_passes_the_gates_checks_on_arguments(plan, reason):
    rule = {"tool": "bot.go", "require": "args.place != 'desk'"}
    scene = kitchen(settings={"allowed_tools": ["bot.go", "bot.beep"], "safety": [rule]})

    rejection = refusal(scene, plan)

    assert (rejection.reason, rejection.detail[:7]) == (reason, "step 2,")


def test_a_rule_on_the_state_waits_for_the_steps_own_turn():
    rule = {"tool": "bot.beep", "require": "state.bot.at == 'desk'"}

    assert kitchen(settings={"safety": [rule]}).checked("go desk, beep") == "go desk, beep"


def test_what_is_stale_or_in_motion_is_unknown_until_a_step_sets_it():
    assert kitchen(stale=["at"]).checked("pick apple") == "pick apple"
    assert kitchen(stale=["holding"]).checked("put apple") == "put apple"
    assert kitchen().checked("pick apple", in_motion=["bot"]) == "pick apple"
    assert (
        kitchen(stale=["at"]).checked("go desk, open fridge") == "go desk, +go fridge, open fridge"
    )


def test_a_removal_after_a_look_is_known():
    eat = {"parameters": THING, "changes": {"state.self.things[args.thing]": None}}
    scene = kitchen({"eat": eat})

    assert 'has no "cup"' in refusal(scene, "detect, eat cup, pick cup", may_repair=False).detail


def test_changes_read_the_state_from_before_the_step_and_leave_the_real_one_alone():
    swap = {"changes": {"state.self.a[0]": "state.self.b + 1", "state.self.b": "state.self.a[0]"}}
    probe = {"needs": "state.self.a[0] < 0 or state.self.b < 0"}
    scene = kitchen({"swap": swap, "probe": probe}, a=[1], b=5)
    before = copy.deepcopy(scene.facts.state)

    detail = refusal(scene, "go fridge, open fridge, swap, probe").detail

    assert "bot.a.0 is 6.0 and bot.b is 1" in detail
    assert scene.facts.state == before


def pair():
    lift = {"needs": ["state.bot.at == 'desk'"], "changes": {"state.self.is_up": True}}
    return Scene({"bot": (TOOLS, STATE), "twin": (TOOLS, STATE), "arm": ({"lift": lift}, {})})


def test_each_branch_is_repaired_on_its_own_body_and_the_plan_goes_on_from_both():
    assert pair().checked(["pick apple", "twin.pick pen"], "pick apple, twin.open fridge") == (
        "(+go table, pick apple | +twin.go desk, twin.pick pen), +twin.go fridge, twin.open fridge"
    )


def test_a_step_in_a_branch_sets_again_what_a_repair_had_changed():
    checked = kitchen().checked("pick apple", ["go desk", "beep"], "put apple")
    assert checked == "+go table, pick apple, (go desk | beep), put apple"


def test_a_repair_uses_another_body_only_outside_branches():
    assert pair().checked("arm.lift") == "+go desk, arm.lift"
    assert "step 1, arm.lift" in refusal(pair(), ["arm.lift", "twin.beep"]).detail


def test_what_another_branch_writes_is_unknown():
    assert pair().checked(["arm.lift", "go table"]) == "(arm.lift | go table)"


def test_a_routine_is_played_and_prepared_for_but_not_edited():
    scene = Scene({"bot": (TOOLS, STATE), "routine": ({"fetch": {}, "bad": {}, "loop": {}}, {})})
    routines = {"fetch": scene.steps("pick apple, go desk"), "bad": scene.steps("beep, pick apple")}
    options = {"steps_of": lambda step: routines.get(step.tool)}

    assert (
        scene.checked("routine.fetch, put apple", **options)
        == "+go table, routine.fetch, put apple"
    )
    assert scene.checked("routine.loop, put apple", **options) == "routine.loop, put apple"
    detail = refusal(scene, "routine.bad", **options).detail
    assert detail.startswith("step 1, routine.bad(): its step 2, bot.pick")


def test_a_search_past_the_bound_on_work_gives_the_plain_reason():
    digits = {name: {"enum": list(range(100)), "required": True} for name in "abcd"}
    dial = {"parameters": digits, "changes": {"state.self.n": "args.a + args.b + args.c + args.d"}}
    scene = kitchen({"dial": dial, "probe": {"needs": "state.self.n < 0"}}, n=0)

    assert refusal(scene, "probe").detail.endswith("bot.n is 0.")


def test_the_steps_past_the_bound_on_work_stay_as_written():
    scan = {"needs": "min(state.self.ranges) > 0", "changes": {}}
    scene = kitchen({"scan": scan}, ranges=[1] * 15_000)

    assert scene.checked("pick apple", *["scan"] * 3, "pick pen") == (
        "+go table, pick apple, scan, scan, scan, pick pen"
    )


@pytest.mark.parametrize("opening", ["", "open fridge, "])
def test_a_call_that_cannot_come_just_before_a_step_is_made_earlier(opening):
    plan = f"go table, pick apple, go fridge, {opening}put apple"

    assert kitchen(ONE_HAND).checked(plan) == (
        "+go fridge, +open fridge, go table, pick apple, go fridge, put apple"
    )


def test_a_refusal_says_what_keeps_the_obvious_repair_from_working():
    assert refusal(kitchen(ONE_HAND, holding="cup", at="fridge"), "put cup").detail.endswith(
        'And bot.open(place="fridge") needs not known(bot.holding), but at that step bot.holding '
        'is "cup".'
    )


def test_a_repair_looks_only_where_the_robot_is_and_only_once():
    detect = {
        "parameters": PLACE,
        "needs": ["state.self.at == args.place", "args.place not in state.self.closed"],
        "changes": {"state.self.unseen[args.place]": False},
        "reveals": ["state.self.things"],
    }
    scene = kitchen({"detect": detect}, unseen=["desk", "cupboard"])

    assert scene.checked("go cupboard, pick cup") == (
        "go cupboard, +open cupboard, +detect cupboard, pick cup"
    )
    assert refusal(scene, "go table, pick aple").detail.endswith(
        'has no "aple". A step with bot.detect before it can change that.'
    )


def test_a_step_is_not_done_if_its_changes_leave_out_an_argument():
    give = {
        "parameters": THING | {"to": {"type": "string", "required": True}},
        "needs": ["state.self.hand == args.thing"],
        "changes": {"state.self.hand": "''"},
    }
    take = {"parameters": THING, "changes": {"state.self.hand": "args.thing"}}
    scene = kitchen({"give": give, "take": take}, hand="")

    assert scene.checked("give pen ann, give pen ann") == "+take pen, give pen ann"


def test_a_repeated_step_that_counts_is_not_dropped():
    climb = {
        "needs": "state.self.floor < 1",
        "changes": {"state.self.floor": "state.self.floor + 1"},
    }

    assert "step 2" in refusal(kitchen({"climb": climb}, floor=0), "climb, climb").detail


def test_needs_and_changes_can_use_places():
    moves = {f"state.self.pose.{axis}": f"args.place.{axis}" for axis in "xy"}
    tools = {
        "go": {"parameters": PLACE, "changes": moves},
        "eat": {"needs": "distance(state.self.pose, places.table) < 1"},
    }
    places = {name: {"x": 5 * index, "y": 0} for index, name in enumerate(PLACES)}

    assert (
        kitchen(tools, settings={"places": places}, pose={"x": 0, "y": 0}).checked("eat")
        == "+go table, eat"
    )
