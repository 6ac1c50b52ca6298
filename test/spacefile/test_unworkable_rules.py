"""A rule that cannot work is refused at load, or it blocks and `plexa check` names it."""

import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plexa_ros.cli.survey.inspection import Inspection
from plexa_ros.core.conditions.condition import Condition, Scope
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.gate.gate import Facts, Gate
from plexa_ros.core.intents import Intent
from plexa_ros.core.settings import Settings, checked
from plexa_ros.core.situation import Reading
from plexa_ros.core.world import KnownBody
from plexa_ros.spacefile import load_space_file

ROBOT = """\
brain: {provider: rules}
bodies:
  base:
    state:
      pose: {topic: odom, type: nav_msgs/Odometry, reduce: pose}
      around: {topic: scan, type: sensor_msgs/LaserScan}
      front_m: {topic: scan, type: sensor_msgs/LaserScan, reduce: min}
      battery: {topic: battery, type: sensor_msgs/BatteryState}
    events:
      near: {when: state.base.front_m < 0.3}
    tools:
      go_to:
        parameters: {place: {enum: [dock, stairs]}, speed: {type: number, default: 0.1}}
        require: args.speed < 2
        publish: {topic: go, type: std_msgs/String, message: {data: $place}}
      beep: {publish: {topic: beep, type: std_msgs/Empty}}
  arm:
    http: http://127.0.0.1:1
    tools:
      grip: {parameters: {force: {type: number}, at: {properties: {x: {type: number}}}}}
      tour: {parameters: {stops: {type: array, items: {enum: [bin, saw]}}}}
"""
STATE = {
    "base": Reading({"pose": {"x": 0, "y": 0, "yaw": 0}, "around": {"front": 2}, "front_m": 2}),
    "arm": Reading({"mode": "manual", "load": 1, "wrist": {"angle": 0}}),
}
CALLS = {
    "base.go_to": {"place": "stairs"},
    "base.beep": {},
    "arm.grip": {"force": 1, "at": {"x": 0}},
    "arm.tour": {"stops": ["saw"]},
}
BASE, ARM = {"base.go_to", "base.beep"}, {"arm.grip", "arm.tour"}


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "robot.yaml").write_text(content)
        return load_space_file(tmp_path / "robot.yaml")

    return load


def held(file, absent=()):
    """The calls that the gate does not let straight through."""
    base = file.bodies["base"].tools
    tools = {
        "base": {name: {"parameters": tool.parameter_schema} for name, tool in base.items()},
        "arm": file.bodies["arm"].tools,
    }
    bodies = {
        name: KnownBody(tools_json=json.dumps(each), stoppable=name == "base").with_tools_read()
        for name, each in tools.items()
        if name not in absent
    }
    gate, facts = Gate(file), Facts(0, bodies, {name: STATE[name] for name in bodies})
    findings = {
        name: gate.check(Intent("1", "operator", *name.split("."), parameters), facts)
        for name, parameters in CALLS.items()
        if name.split(".")[0] in bodies
    }
    return {name for name, finding in findings.items() if finding.rejection or finding.approver}


def problems(file):
    inspection = Inspection(file)
    inspection.inspect_bodies()
    inspection.fields["arm"] = STATE["arm"].values  # as the running body tells it
    inspection.inspect_names()
    return "\n".join(inspection.problems)


def safety(tool, require, more=""):
    return f"safety:\n  - tool: {tool}\n    require: {require}\n    {more}\n"


def approval(tool, when):
    return f"approval:\n  - tool: {tool}\n    when: {when}\n"


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (safety("arm.*", "! state.cell.door_open"), "write `not`"),
        (safety("arm.*", "!state.cell.door_open"), "write `not`"),
        (safety("arm.*", "!\n      state.cell.door_open"), "write `not`"),
        (safety("arm.*", "!!state.cell.locked state.cell.shut"), "write `not`"),
        (approval("arm.*", "! state.cell.empty"), "write `not`"),
        ("allowed_tools: [! arm.grip]", "write `not`"),
        (safety("arm.*", "&& state.cell.shut"), "write `and`"),
        (safety("arm.*", "#state.cell.shut", "rate_limit: {calls: 1, per_s: 1}"), "has no value"),
        (safety("arm.*", ">-\n      args.force < 5 # gently\n      and state.cell.shut"), "hide"),
    ],
)
def test_what_yaml_would_drop_from_a_rule_is_refused(load, rule, cause):
    with pytest.raises(ConfigError, match=rf"robot\.yaml:\d+: .*{cause}"):
        load(ROBOT + rule)


def test_anchors_standard_tags_and_block_text_still_work(load):
    rules = safety("|\n      arm.grip", "&gentle args.force < 1") + approval("arm.tour", "*gentle")
    file = load(ROBOT + rules + "name: !!str 12\ngoal: '! & #'")

    assert (held(file), file.name, file.goal) == (ARM, "12", "! & #")


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("base.go_to, base.beep", "several patterns"),
        ("base.go_to base.beep", "several patterns"),
        ("base.go_to|base.beep", "several patterns"),
        ("base.{go_to,beep}", "names no tool"),
        ("base.go_to()", "names no tool"),
        ("base.go_to.place", "names no tool"),
        ("base.", "names no tool"),
        ("Base.go_to", "not a valid body name"),
    ],
)
def test_a_pattern_that_no_tool_can_match_is_refused(pattern, cause):
    with pytest.raises(ConfigError, match=cause):
        checked(Settings, {"approval": [{"tool": pattern}]})


@pytest.mark.parametrize(
    "text",
    [
        "true",
        "1 < 2",
        "args.speed < 1 or true",
        "args.place != 'stairs' or args.place != 'pool'",
        "args.speed > -1 or args.speed < 1",
        "not (1 < args.speed < -1)",
        "abs(args.speed) > -0.5",
        "args.speed <= args.speed",
        "args.x < args.y or args.x >= args.y",
        "state.cell.shut or not state.cell.shut",
        "args.force < 5 and (args.gear not in [1] or args.gear not in [2, 3])",
        "'Stairs' not in lower(goal)",
        "lower(args.place) != 'Stairs'",
    ],
)
def test_a_condition_with_one_answer_is_refused(text):
    with pytest.raises(ConfigError, match=r"always true|lower case"):
        checked(Settings, {"safety": [{"require": text}]})
    with pytest.raises(ConfigError, match=r"is always|lower case"):
        checked(Settings, {"approval": [{"when": f"not ({text})"}]})


TESTS = st.builds(
    "{} {}".format,
    st.sampled_from(["args.a", "args.b", "abs(args.a)", "abs(args.a) - abs(args.b)", "1"]),
    st.sampled_from(["< 1", "<= 1", "> -1", "== 0", "!= 1", ">= args.b", "in [0, 1]", "< 0 < 1"]),
)
FORMS = st.sampled_from(["({}) or ({})", "({}) and ({})", "not ({})"])
LOGIC = st.recursive(TESTS, lambda inner: st.builds(str.format, FORMS, inner, inner), max_leaves=4)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(LOGIC)
def test_a_part_is_called_constant_only_if_it_is(text):
    try:
        checked(Settings, {"safety": [{"require": text}]})
    except ConfigError as error:
        _, part, verdict = str(error).split("`")
        for a, b in itertools.product([-2, -1, -0.5, 0, 0.5, 1, 2], repeat=2):
            assert Condition(part).evaluate(Scope({"a": a, "b": b})) is ("true" in verdict)


@pytest.mark.parametrize(
    ("rule", "blocked", "said"),
    [
        (safety("base.go_to", "args.place != 'stiars'"), {"base.go_to"}, "did you mean 'stairs'"),
        (safety("base.go_to", "args.place not in ['steps']"), {"base.go_to"}, "can be dock"),
        (safety("base.go_to", "args.place not in ['dock' 'stairs']"), {"base.go_to"}, "is never"),
        (safety("base.go_to", "\"'step' not in args.place\""), {"base.go_to"}, "never holds"),
        (safety("arm.tour", "\"'swa' not in args.stops\""), {"arm.tour"}, "did you mean 'saw'"),
        (approval("base.go_to", "args.place == 'Stairs'"), {"base.go_to"}, "did you mean"),
        (approval("base.go_to", "lower(args.place) in ['step']"), {"base.go_to"}, "is never"),
        (safety("arm.grip", "args.force not in ['1', 2]"), {"arm.grip"}, "cannot be compared"),
        (safety("base.go_to", "args.speed < 1 or args.place > 1"), {"base.go_to"}, "is text"),
        (safety("base.beep", "state.base.pose.z < 1"), {"base.beep"}, "has no 'z'; it has x"),
        (safety("base.beep", "not known(state.base.pose.z)"), {"base.beep"}, "has no 'z'"),
        (safety("base.beep", "not known(state.base.around.rear)"), {"base.beep"}, "no 'rear'"),
        (safety("base.beep", "state.base.battery.level > 1"), {"base.beep"}, "no 'level'"),
        (safety("arm.grip", "not known(args.power) or args.power < 1"), {"arm.grip"}, "'power'"),
        (safety("arm.grip", "args.at.z > 0 or args.force < 2"), {"arm.grip"}, "has no 'z'"),
        (safety("arm.grip", "not known(state.arm.laod)"), {"arm.grip"}, "did you mean 'load'"),
        (safety("arm.grip", "not known(state.arm.wrist.angel)"), {"arm.grip"}, "'angle'"),
        (safety("arm.grip", "not known(state.bsae.front_m)"), {"arm.grip"}, "did you mean 'base'"),
        (safety("arm.grip", "state.arm.mode != 'Manual'"), {"arm.grip"}, "did you mean 'manual'"),
        (approval("arm.grip", "state.arm.mode == 'mnaual'"), {"arm.grip"}, "did you mean"),
        (safety("arm.grip", "state.arm.load < 5", "during: true"), {"arm.grip"}, "way to stop"),
        (safety("bsae.go_to", "args.speed < 1"), {"base.go_to"}, "did you mean 'base.go_to'"),
        ("approval: [{tool: amr.*}]", ARM, "no tool matches"),
        ("approval: [{tool: mobile_base.*}]", BASE, "no tool matches"),
        (safety("robot.go_to", "args.speed < 1"), {"base.go_to"}, "no tool matches"),
        ("approval: [{tool: base.navigate}]", BASE, "no tool matches"),
        ("approval: [{tool: '*.girp'}]", {"arm.grip"}, "did you mean"),
        ("approval: [{tool: '*.navigate'}]", BASE | ARM, "no tool matches"),
        (
            safety("arm.grip", "state.arm.load < 5") + "field_max_age_s: {arm.laod: 0.1}",
            {"arm.grip"},
            "did you mean 'load'",
        ),
        (
            safety("arm.grip", "state.arm.load < 5") + "field_max_age_s: {amr.load: 0.1}",
            {"arm.grip"},
            "did you mean 'arm'",
        ),
    ],
)
def test_a_rule_that_cannot_work_blocks_and_check_says_why(load, rule, blocked, said):
    file = load(ROBOT + rule)

    assert held(file) == blocked
    assert said in problems(file)


@pytest.mark.parametrize(
    "rule",
    [
        safety("base.go_to", "args.place in ['dock', 'stairs'] and true"),
        safety("'*'", "not known(args.place) or args.place != 'dock'"),
        safety("base.beep", "state.base.around.front > 1 and -1 < state.base.pose.x < 1"),
        safety("arm.grip", "state.arm.mode not in ['manuals', 'auto']"),
        safety("arm.grip", "not known(state.arm.wrist.error)"),
        safety("arm.grip", "not known(state.drone.flying)"),
        safety("drone.fly", "args.speed < 1"),
        safety("'drone.*'", "args.speed < 1"),
        safety("base.go_to", "args.place != 'lift'", "if_present: true"),
        "approval: [{tool: arm.weld, if_present: true}, {tool: arm2.grip, if_present: true}]",
        "approval: [{tool: other_hand.grip}]\n" + safety("arm.grip", "args.force < 2"),
    ],
)
def test_a_sound_rule_or_one_for_a_body_yet_to_join_blocks_nothing(load, rule):
    file = load(ROBOT + rule)

    assert (held(file), problems(file)) == (set(), "")


@pytest.mark.parametrize(
    "rule",
    [
        "approval: [{tool: '*.grip'}, {tool: arm.beep}]",
        safety("'*'", "not known(args.force) or args.force < 1"),
    ],
)
def test_a_rule_that_may_be_for_a_listed_body_waits_for_it(load, rule):
    assert held(load(ROBOT + rule), absent=["arm"]) == set()


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("state.base.front_m < 0.3", "state.base.pose.z < 0.3", "near.when: .* has no 'z'"),
        (
            "    events:",
            "      spot: {tf: {from: map, to: base}}\n    events:\n"
            "      up: {when: state.base.spot.z > 1}",
            "up.when: .* has no 'z'",
        ),
        ("state.base.front_m < 0.3", "state.base.around < 0.3", "near.when: .* is a mapping"),
        ("state.base.front_m < 0.3", "state.base.front_m == 'near'", "cannot be compared"),
        ("state.base.front_m < 0.3", "0.3 < state.base.front_m < 0", "always false"),
        ("args.speed < 2", "args.place != 'stiars'", "require: .* did you mean 'stairs'"),
        ("args.speed < 2", "args.speed < 2 or args.speed > -2", "always true"),
        ("bodies:", "field_max_age_s: {base.front: 0.1}\nbodies:", "did you mean 'front_m'"),
        ("bodies:", "field_max_age_s: {bsae.front_m: 0.1}\nbodies:", "did you mean 'base'"),
        ("bodies:", "field_max_age_s: {front_m: 0.1}\nbodies:", "write body.field"),
    ],
)
def test_a_yaml_bodys_own_safeguard_that_cannot_work_is_refused(load, right, wrong, cause):
    with pytest.raises(ConfigError, match=rf"robot\.yaml:\d+: .*{cause}"):
        load(ROBOT.replace(right, wrong))


def test_a_yaml_body_is_not_built_if_its_event_reads_what_the_message_lacks(load):
    file = load(ROBOT.replace("front_m < 0.3", "battery.percentge < 0.3"))

    assert problems(file).endswith("has no 'percentge'; did you mean 'percentage'?")
