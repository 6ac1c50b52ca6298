"""Places and zones from a file, through the gate."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plexa_ros.cli.survey.inspection import Inspection
from plexa_ros.core.conditions.condition import Condition, Scope, Unknown
from plexa_ros.core.conditions.flaws import find_flaws
from plexa_ros.core.conditions.foregone import refuse_foregone
from plexa_ros.core.conditions.point_flaws import unused_zones
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.gate.gate import Facts, Gate
from plexa_ros.core.intents import Intent
from plexa_ros.core.settings import Settings, checked
from plexa_ros.core.situation import Reading
from plexa_ros.core.world import KnownBody
from plexa_ros.spacefile import load_space_file
from test.support.docs import examples
from test.support.paths import ROOT

ROBOT = """\
brain: {provider: rules}
places: {dock: {x: 0, y: 0, yaw: 1}, step: {x: 5, y: 1}, far side: {x: 8, y: 1}}
zones:
  stairs: {polygon: [[4, 0], [6, 0], [6, 2], [4, 2]]}
  pond: {circle: {x: 0, y: 5, radius: 1}}
  both: {group: [stairs, pond]}
bodies:
  nav:
    state:
      pose: {tf: {from: map, to: base_link}}
      odom: {topic: odom, type: nav_msgs/Odometry, reduce: pose, source: odom}
      vague: {topic: odom, type: nav_msgs/Odometry, reduce: pose}
      part: {topic: odom, type: nav_msgs/Odometry, field: pose.pose.position}
      whole: {topic: odom, type: nav_msgs/Odometry}
      room: {topic: room, type: std_msgs/String, field: data}
    tools:
      go_to:
        parameters: {place: {values: places}}
        publish: &point
          topic: goal
          type: geometry_msgs/PointStamped
          message: {header: {frame_id: map}, point: {x: $place.x, y: $place.y}}
      own:
        parameters: {place: {values: {dock: {x: 5, y: 1}}}}
        publish: *point
      go_to_pose:
        parameters: &xy {x: {type: number}, y: {type: number}}
        publish: {<<: *point, message: {header: {frame_id: map}, point: {x: $x, y: $y}}}
      nudge:
        parameters: *xy
        publish: {<<: *point, message: {header: {frame_id: base_link}, point: {x: $x, y: $y}}}
      anywhere:
        parameters: {<<: *xy, within: {type: string}}
        publish: {<<: *point, message: {header: {frame_id: $within}, point: {x: $x, y: $y}}}
      say:
        parameters: {text: {type: string}, mood: {enum: [glad, sad], default: glad}}
        publish: {topic: say, type: std_msgs/String, message: {data: $text}}
"""
HERE = {"x": 0, "y": 1, "yaw": 0}
STATE = {
    "nav": Reading(
        dict.fromkeys(("pose", "odom", "vague", "part"), HERE)
        | {
            "room": "step",
            "whole": {"header": {"frame_id": "odom"}, "pose": {"pose": {"position": HERE}}},
        }
    ),
    "cart": Reading({"x": 5, "y": 1, "tool": {"x": 5, "y": 1, "frame": "wrist"}}),
    "lost": Reading({"x": 5, "y": 1, "pose": HERE}, frozenset({"y", "pose"})),
}


def load(text):
    return load_space_file("robot.yaml", content=text.encode())


def with_rule(tool, require):
    return load(ROBOT + "safety: " + json.dumps([{"tool": f"nav.{tool}", "require": require}]))


def objection(file, name, state=STATE, **parameters):
    body, tool = name.split(".")
    tools = {key: {"parameters": t.parameter_schema} for key, t in file.bodies[body].tools.items()}
    bodies = {body: KnownBody(tools_json=json.dumps(tools), stoppable=True).with_tools_read()}
    intent = Intent("1", "operator", body, tool, parameters)
    rejection = Gate(file).check(intent, Facts(0, bodies, state)).rejection
    return rejection.detail if rejection else ""


SITE = load(ROBOT).site


def answer(text, **args):
    return Condition(text).evaluate(Scope(args, STATE, site=SITE))


@pytest.mark.parametrize(
    "text",
    [
        "inside(state.cart, zones.stairs) and not inside(state.nav.pose, zones)",
        "inside(state.nav.room, zones.both) and state.nav.room == 'step'",
        "inside('step', [zones.pond, zones['stairs']]) and inside([0, 6], zones.pond)",
        "distance(state.nav.pose, zones.both) == distance(zones.pond, state.nav.pose) == 3",
        "distance(places.step, 'far side') == 3 and places.dock.yaw == 1",
        "crosses(state.nav.pose, places['far side'], zones.stairs)",
        "inside(ahead(state.nav.pose, 4), zones.stairs)",
        "not inside(ahead(state.nav.pose, -4), zones.stairs)",
        "inside(args.path[-1], zones.stairs) and inside(args.path[0], zones.pond)",
        "inside(args.path[0] if state.cart.x < 0 else args.path[1], zones.stairs)",
        "leaves(state.cart, places.dock, zones.stairs)",
        "not leaves(places.dock, places.step, zones.stairs)",
        "distance([state.nav.vague.x, state.nav.vague.y], places.dock) == 1",
    ],
)
def test_anything_with_x_and_y_or_the_name_of_a_place_is_a_point(text):
    assert answer(text, path=[[0, 5, 9], {"x": 5, "y": 1}]) is True


@pytest.mark.parametrize(
    ("point", "why"),
    [
        ("state.nav.odom", "the frames 'odom' and 'map' differ"),
        ("[state.nav.odom.x + 1, state.nav.odom.y]", "the frames 'odom' and 'map' differ"),
        ("ahead(state.nav.odom, 1)", "the frames 'odom' and 'map' differ"),
        ("state.nav.whole.pose.pose.position", "the frames 'odom' and 'map' differ"),
        ("state.cart.tool", "the frames 'wrist' and 'map' differ"),
        ("state.nav.part", "give the state field a `source`"),
        ("state.lost", "state.lost is stale"),
        ("state.lost.pose", "state.lost.pose is stale"),
        ("ahead(state.cart, 1)", "has no yaw"),
        ("args", "has no x and y"),
        ("args.name", "there is no place 'attic'"),
        ("args.nan", "nan is not a number"),
        ("args.huge", "is not a number within"),
    ],
)
def test_a_point_that_is_in_doubt_is_neither_inside_nor_outside(point, why):
    args = {"name": "attic", "nan": [float("nan"), 0], "huge": [1e300, 0]}
    unknown = answer(f"not inside({point}, zones.stairs)", **args)

    assert isinstance(unknown, Unknown)
    assert why in unknown.why


def test_a_keep_out_rule_guards_coordinates_and_named_places():
    pose = with_rule("go_to_pose", "not inside(args, zones.stairs)")
    place = with_rule("go_to", "distance(args.place, zones.stairs) > 0.5 and args.place.x < 7")

    assert objection(pose, "nav.go_to_pose", x=3.9, y=1) == ""
    assert "is false" in objection(pose, "nav.go_to_pose", x=4, y=1)
    assert objection(place, "nav.go_to", place="dock") == ""
    assert "is false" in objection(place, "nav.go_to", place="step")
    assert "is false" in objection(place, "nav.go_to", place="far side")


def test_a_tools_own_value_counts_and_not_a_place_of_the_same_name():
    file = with_rule("*", "not inside(args.place, zones.stairs)")

    assert objection(file, "nav.go_to", place="dock") == ""
    assert "is false" in objection(file, "nav.own", place="dock")


def test_a_change_of_settings_keeps_what_the_bodies_declare():
    site = load(ROBOT).changed(goal="Go.").site

    assert (site.tools, site.state_frames) == (SITE.tools, SITE.state_frames)


def test_arguments_are_in_the_frame_that_their_tool_sends():
    file = with_rule("*", "not inside(args, zones.stairs)")

    assert objection(file, "nav.anywhere", x=0, y=0, within="map") == ""
    assert "'odom' and 'map' differ" in objection(file, "nav.anywhere", x=0, y=0, within="odom")
    assert "'base_link' and 'map' differ" in objection(file, "nav.nudge", x=0, y=0)


@pytest.mark.parametrize(
    ("tool", "require", "problem"),
    [
        ("nudge", "not inside(args, zones.stairs)", "`args` is in the frame 'base_link'"),
        ("say", "not known(inside(args, zones.stairs))", "`args` has no x and y"),
        ("say", "not inside(args.mood, zones.stairs)", "`args.mood` never names a place"),
        ("go_to", "not known(args.place.z) or args.place.z < 1", "`args.place` has no 'z'"),
    ],
)
def test_a_rule_that_does_not_fit_its_tool_blocks_and_the_check_names_it(tool, require, problem):
    file = with_rule(tool, require)
    parameters = {"nudge": {"x": 0, "y": 0}, "say": {"text": "a"}, "go_to": {"place": "dock"}}
    inspection = Inspection(file)
    inspection.inspect_bodies()
    inspection.inspect_names()

    assert problem in objection(file, f"nav.{tool}", **parameters[tool])
    assert [problem in each for each in inspection.problems] == [True]


@pytest.mark.parametrize(
    ("require", "cause"),
    [
        ("not inside(args, zones.stiars)", "no zone 'stiars'; did you mean 'stairs'"),
        ("not known(inside(args, [zones.pond, zones.stiars]))", "no zone 'stiars'"),
        ("distance(args, places.dokc) > 1", "no place 'dokc'; did you mean 'dock'"),
        ("distance(args, 'dokc') > 1", "never names a place; did you mean 'dock'"),
        ("not inside(state.nav.odom, zones.pond)", "`state.nav.odom` is in the frame 'odom'"),
        ("not inside(ahead(state.nav.odom, 1), zones.pond)", "is in the frame 'odom'"),
        ("not inside(state.nav.vague, zones.pond)", "as in `source: odom`"),
        ("not inside(zones.pond, args)", "can stand only where a function takes a zone"),
        ("not inside(args, 'stairs')", "is not a zone such as zones.NAME"),
        ("not inside(args.x, args.y, zones.pond)", r"write inside\(point, zone\)"),
        ("not inside(args.x + 1, zones.pond)", "has no x and y"),
        ("not inside([1], zones.pond)", r"write \[x, y\]"),
        ("not inside(places.dock, zones.pond)", "its answer never changes"),
        ("not enters(args, args, zones.pond)", "its start is its goal"),
        ("distance(args, zones.pond)", "is not true or false"),
        ("distance(args, zones.pond) >= 0", "is always true"),
        ("distance(zones.stairs, zones.pond) > 1", "not two zones"),
        ("ahead(args, 1).x > 1", "is a point"),
        ("args not in zones.stairs", "must have the form|can stand only"),
    ],
)
def test_a_rule_that_can_never_work_is_refused_at_load(require, cause):
    with pytest.raises(ConfigError, match=rf"robot.yaml:\d+: safety\[0\].require: .*({cause})"):
        with_rule("go_to_pose", require)


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("[6, 0], [6, 2]", "[6, 2], [6, 0]", ":4: zones.stairs: the polygon crosses"),
        (", [6, 2], [4, 2]]", "]", "at least 3 different corners"),
        ("[6, 2],", "[6, 2, 1],", r"polygon\[2\]: has too many entries"),
        ("[6, 2],", "[6, .nan],", r"polygon\[2\]\[1\]"),
        ("[6, 2],", "[6, true],", "must be a number"),
        ("[6, 2],", "[6, 2], " * 1000, "it takes at most 1000"),
        ("radius: 1", "radius: 0", "circle.radius"),
        (
            "radius: 1}",
            "radius: 1}, mask: a.yaml",
            r":5: zones.pond.mask: .*a.yaml: cannot be read",
        ),
        ("{circle: {x: 0, y: 5, radius: 1}}", "{}", "exactly one of"),
        ("{polygon:", "{poligon:", "did you mean 'polygon'"),
        ("[stairs, pond]", "[stairs, pnod]", ":6: zones.both.group: .*did you mean 'pond'"),
        ("[stairs, pond]", "[stairs, both]", "is a group too"),
        ("yaw: 1}", "yaw: 90}", "must be in radians"),
        ("yaw: 1}", "frame: odom}", r"'dock' is in the frame 'odom', but the tool sends points"),
        ("values: places}", "values: places, enum: [dokc]}", "did you mean 'dock'"),
        (
            "rules}",
            'rules, rules: [{when: "inside(state.nav.pose, zones.a)", action: wait}]}',
            "no zone",
        ),
        (
            "    tools:",
            '    events: {e: {when: "inside(state.nav.pose, zones.a)"}}\n    tools:',
            "no zone",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_in_a_place_or_a_zone_is_named(right, wrong, cause):
    with pytest.raises(ConfigError, match=cause):
        load(ROBOT.replace(right, wrong, 1))


def test_a_tool_may_offer_only_some_of_the_places():
    file = load(ROBOT.replace("values: places}", "values: places, enum: [step]}"))

    offered = {"step": {"x": 5, "y": 1, "yaw": 0, "frame": "map"}}
    assert file.bodies["nav"].tools["go_to"].named_values == {"place": offered}


def test_places_in_several_frames_need_a_tool_that_sends_the_frame():
    mixed = ROBOT.replace("yaw: 1}", "frame: odom}").replace(
        "values: {dock: {x: 5, y: 1}}", "values: places"
    )

    assert load(mixed.replace("frame_id: map", "frame_id: $place.frame", 1)).places
    with pytest.raises(ConfigError, match="'step' is in the frame 'map'"):
        load(mixed.replace("header: {frame_id: map}, ", "", 1))


def test_a_routine_takes_the_places_and_is_checked_against_the_zones():
    routine = """routines:
      visit:
        parameters: {place: {values: places}}
        steps: [{wait_until: "not inside(args.place, zones.pond)"}]"""

    schema = load(ROBOT + routine).routines["visit"].parameter_schema
    assert schema["properties"]["place"]["enum"] == ["dock", "step", "far side"]
    with pytest.raises(ConfigError, match="wait_until: there is no zone 'pnod'"):
        load(ROBOT + routine.replace("pond", "pnod"))


def test_a_zone_that_no_condition_reads_is_found():
    def unused(zones):
        return unused_zones([Condition(f"inside(args, {zones})")], SITE)

    assert (unused("zones.pond"), unused("zones.both"), unused("zones")) == (["stairs"], [], [])


def test_a_running_call_is_objected_to_once_its_way_enters_a_zone():
    rule = {"require": "not enters(state.nav.pose, args.place, zones.stairs)", "during": True}
    gate = Gate(load(f"{ROBOT}safety: [{json.dumps(rule)}]"))
    intent = Intent("1", "operator", "nav", "go_to", {"place": "dock"})
    bodies = {"nav": KnownBody(stoppable=True)}

    def is_objected_to(x):
        state = {"nav": Reading({"pose": {"x": x, "y": 1}})}
        return bool(gate.objection_while_running(intent, Facts(0, bodies, state)))

    assert list(map(is_objected_to, (3, 4.2, 5.9, 7))) == [False, False, True, True]


def test_settings_from_python_are_checked_in_the_same_way():
    with pytest.raises(ConfigError, match=r"safety\.0\.require: there are no zones"):
        checked(Settings, {"safety": [{"require": "not inside(args, zones)"}]})


@pytest.mark.parametrize(
    ("x", "speed", "rule"),
    [
        (0, 0.2, ""),
        (1.5, 0.2, "speed_limit"),
        (1.5, 0.1, ""),
        (4.8, 0.1, "geofence"),
        (7, -0.1, ""),
        (7, 0.1, "geofence"),
    ],
)
@pytest.mark.parametrize("preset", ["diff_drive", "diff_drive_stamped"])
def test_the_base_presets_keep_a_fence_and_a_speed_limit(preset, x, speed, rule):
    file = load_space_file(ROOT / f"config/presets/{preset}.yaml")
    state = {"base": Reading({"pose": {"x": x, "y": 0, "yaw": 0}})}

    said = objection(file, "base.drive", state, speed=speed, seconds=5)
    assert said.partition(":")[0].removeprefix("rule ") == rule


def test_the_nav2_preset_keeps_goals_out_of_its_zone():
    file = load_space_file(ROOT / "config/presets/nav2.yaml")

    assert objection(file, "nav.go_to", {}, place="door") == ""
    assert "rule keep_out" in objection(file, "nav.go_to_pose", {}, x=3.6, y=1)


def test_the_manuals_example_guards_its_robot():
    file = load(examples("docs/places-and-zones.md")["yard.yaml"])
    state = {"base": Reading({"pose": {"x": 0, "y": 0, "yaw": 0}})}

    assert objection(file, "base.go_to", state, place="gate") == ""
    assert "keep_out" in objection(file, "base.go_to", state, place="bench")


ATOMS = [
    "args",
    "args.a",
    "args.a.x",
    "state.cart",
    "state.nav.pose",
    "state.nav.room",
    "state.nav",
]
ATOMS += ["zones", "zones.pond", "zones.x", "places", "places.dock", "'dock'", "1", "goal", "[]"]
FORMS = [f"{name}({{}}, {{}})" for name in ("inside", "distance", "ahead")]
FORMS += [f"{name}({{}}, {{}}, zones.both)" for name in ("crosses", "enters", "leaves")]
FORMS += ["inside({}, zones)", "[{}, {}]", "({})[{}]", "({}).x", "known({})", "({}) + ({})"]
FORMS += ["({}) if known(args.a) else ({})", "inside(*{})", "ahead({})"]
TEXTS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=4,
)
KEYS = st.sampled_from(["x", "y", "yaw", "frame", "header", "frame_id"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from(["dock", "", 1, 10**400]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=5,
)
USES = ["{}", "({}) > 0", "inside({}, zones)", "enters(ahead({}, 1), args, zones)"]


@settings(max_examples=600, derandomize=True, database=None, deadline=None)
@given(st.sampled_from(USES), TEXTS, VALUES, VALUES)
def test_any_condition_on_any_value_is_refused_or_answered(use, text, a, x):
    with suppress(ConfigError):
        condition = Condition(use.format(text))
        scope = Scope({"a": a, "x": x, "y": 0}, STATE, site=SITE.for_tool("nav.go_to"))
        assert isinstance(condition.evaluate(scope), (bool, Unknown))
        assert all(flaw.text for flaw in find_flaws(condition, site=scope.site))
        refuse_foregone(condition, harmless=True)
