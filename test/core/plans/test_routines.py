"""Routines, from the space file's text to their last step, on a fake clock."""

import json
from random import Random

import pytest
import yaml

from plexa_ros.brains.rules import RulesBrain
from plexa_ros.core.deciding.task import Ending
from plexa_ros.core.effects import Dispatch, Ruled, StopCall, TaskEnded
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.intents import Decision, Result
from plexa_ros.core.plans.steps import CallStep
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.world import KnownBody
from plexa_ros.spacefile import load_space_file
from test.core.plans.test_plans import PlanRig

TOOLS = {
    "pick": {"parameters": {"what": {"type": "string", "default": "cup"}}},
    "drop": {},
    "home": {},
    "beep": {"concurrent": True},
    "lift": {"parameters": {"m": {"type": "number", "max": 2, "required": True}}},
}
BODY = KnownBody("1", "", json.dumps(TOOLS), True)


def loaded(routine, more=""):
    text = f"brain: {{provider: rules, rules: []}}\n{more}\nroutines:\n  job: {routine}\n"
    return load_space_file("space.yaml", content=text.encode())


class RoutineRig(PlanRig):
    def __init__(self, routine, more="", rules=None):
        self.now, self.effects, self._samples = 0, [], {}
        brain = rules and RulesBrain(rules).decide
        self.reactor = Reactor(
            loaded(routine, more), self, id_prefix="id", now=0, instant_brain=brain
        )
        for body in ("arm", "crane"):
            self.reactor.body_found(body, BODY, 0)

    def call(self, name="routine.job", **parameters):
        body, tool = name.split(".")
        ruling = self.reactor.submit("operator", body, tool, json.dumps(parameters), "", self.now)
        self.wait()
        return ruling

    def ending(self):
        ends = [r for r in self.all(Result) if r.intent.name == "routine.job"]
        return ends and (ends[0].status, ends[0].message)


def test_parameters_are_checked_and_reach_the_steps():
    rig = RoutineRig("""{parameters: {thing: {type: string}, m: {type: number, default: 1}},
        steps: [{tool: arm.pick, parameters: {what: $thing}}, {tool: arm.lift, parameters: {m: $m}},
        {tool: arm.pick, parameters: {what: $$5}}]}""")
    assert rig.call().reason == "invalid_parameters"
    rig.call(thing="$m")
    for _ in range(3):
        rig.end("arm")

    sent = [call.intent.parameters for call in rig.all(Dispatch)]
    assert sent == [{"what": "$m"}, {"m": 1}, {"what": "$5"}]
    assert rig.ending() == ("succeeded", "")


@pytest.mark.parametrize(
    ("more", "m", "reason"),
    [
        ("", 3, "invalid_parameters"),
        ("allowed_tools: [routine.*, arm.pick]", 1, "tool_not_allowed"),
        ("allowed_tools: [arm.*]", 1, "tool_not_allowed"),
        ("safety: [{tool: arm.lift, require: args.m < 0.5}]", 1, "safety_blocked"),
        ("safety: [{tool: routine.job, require: args.m < 0.5}]", 1, "safety_blocked"),
    ],
)
def test_nothing_moves_if_a_later_step_may_not_run(more, m, reason):
    rig = RoutineRig(
        """{parameters: {m: {type: number}}, steps: [{tool: arm.pick},
        {repeat: {tool: arm.lift, parameters: {m: $m}}}]}""",
        more,
    )
    assert rig.call(m=m).reason == reason
    assert not rig.called()


def test_a_loop_runs_until_its_condition_holds():
    rig = RoutineRig(
        "{steps: [{repeat: [{tool: arm.pick}], until: state.arm.battery < 20}, {tool: arm.home}]}"
    )
    rig.sense(battery=50)
    rig.call()
    for battery in (30, 10):
        rig.wait(0.5)
        rig.sense(battery=battery)
        rig.end("arm")

    assert rig.called() == ["arm.pick", "arm.pick", "arm.home"]


def test_a_loop_that_cannot_tell_whether_to_end_fails():
    rig = RoutineRig("{steps: [{repeat: [{tool: arm.pick}], until: state.arm.battery < 20}]}")
    rig.call()
    rig.wait(5)

    assert not rig.called()
    assert rig.ending()[0] == "failed"
    assert "state.arm.battery is missing" in rig.ending()[1]


@pytest.mark.parametrize("is_open", [True, False])
def test_a_wait_ends_with_its_condition_or_fails_at_its_timeout(is_open):
    rig = RoutineRig("{steps: [{wait_until: state.arm.is_open, timeout_s: 3}, {tool: arm.pick}]}")
    rig.call()
    rig.wait(2.5)
    assert "waits until" in rig.reactor.view.situation(rig.now).running[0].progress
    rig.sense(is_open=is_open)
    rig.wait(0.5)

    failure = "state.arm.is_open did not hold within 3 s; not run: arm.pick()"
    assert rig.called() if is_open else rig.ending() == ("failed", failure)


def test_a_counted_loop_with_a_pause():
    rig = RoutineRig("{steps: [{repeat: [{wait_s: 2}], times: 3}]}")
    rig.call()
    rig.wait(5.9)
    assert not rig.ending()
    rig.wait(0.2)
    assert rig.ending() == ("succeeded", "")


def test_an_endless_loop_of_instant_steps_leaves_time_for_the_stop():
    rig = RoutineRig(
        "{steps: {repeat: {repeat: {tool: routine.none}, times: 1}}}\n"
        "  none: {steps: {wait_until: 'true'}}"
    )
    rig.call()
    rig.wait(1.05)
    assert len(rig.all(Result)) == 11
    rig.reactor.stop("halt", rig.now)
    rig.wait()

    assert rig.ending() == ("cancelled", "halt")


REMEDIED = """{steps: [{tool: arm.pick, retries: 1, on_failure: {tool: arm.drop}},
    {tool: arm.beep}], on_failure: [{tool: arm.home}]}"""


def test_a_step_is_tried_again_and_then_the_remedies_run_from_the_inside_out():
    rig = RoutineRig(REMEDIED)
    rig.call()
    for status in ("failed", "vetoed", "succeeded", "succeeded"):
        rig.end("arm", status, "slipped")
        rig.wait(1)

    assert rig.called() == ["arm.pick", "arm.pick", "arm.drop", "arm.home"]
    assert rig.ending() == ("failed", 'arm.pick(what="cup") vetoed: slipped; not run: arm.beep()')


def test_a_retry_that_succeeds_goes_on():
    rig = RoutineRig(REMEDIED)
    rig.call()
    for status in ("failed", "succeeded", "succeeded"):
        rig.end("arm", status)
        rig.wait(1)

    assert rig.called() == ["arm.pick", "arm.pick", "arm.beep"]
    assert rig.ending()[0] == "succeeded"


@pytest.mark.parametrize("cause", ["stop", "cancel", "alarm", "cancelled", "unknown"])
def test_no_retry_and_no_remedy_follows_a_stop(cause):
    rig = RoutineRig(REMEDIED)
    ruling = rig.call()
    if cause == "stop":
        rig.reactor.stop("halt", 0)
        rig.reactor.resume()
    elif cause == "cancel":
        rig.reactor.cancel_call(ruling.intent.id, "enough", 0)
    elif cause == "alarm":
        rig.alarm("crane")
    rig.end("arm", cause if cause in ("cancelled", "unknown") else "failed")
    rig.wait(5)

    assert rig.called() == ["arm.pick"]
    assert rig.ending()[0] == ("unknown" if cause == "unknown" else "cancelled")


def test_a_denied_step_is_not_asked_about_again():
    rig = RoutineRig(REMEDIED, "approval: [{tool: arm.pick}]")
    rig.call()
    rig.reactor.operator_answered(rig.last_ruling().intent.id, False, None, 0)
    rig.wait(5)

    assert not rig.called()
    assert rig.ending()[0] == "failed"


def test_a_failed_branch_ends_an_endless_routine_beside_it_before_the_remedy():
    rig = RoutineRig("""{steps: {together: [[{tool: routine.spin}], [{tool: arm.pick}]]},
        on_failure: {tool: crane.home}}\n  spin: {steps: {repeat: {tool: crane.drop}}}""")
    rig.call()
    rig.end("arm", "failed")
    assert "crane.home" not in rig.called()
    rig.end("crane")
    rig.wait(1)

    assert rig.called() == ["arm.pick", "crane.drop", "crane.home"]


def test_a_cancel_stops_what_an_earlier_step_set_moving():
    rig = RoutineRig(
        "{steps: [{tool: arm.lift, parameters: {m: 1}}, {wait_s: 9}, {tool: arm.home}]}"
    )
    ruling = rig.call()
    rig.end("arm")
    rig.reactor.cancel_call(ruling.intent.id, "enough", 0)
    rig.wait()

    assert rig.all(StopCall) == [StopCall("arm", "", "enough")]
    assert rig.ending() == ("cancelled", "enough; not run: arm.home()")


def test_a_cancel_stops_what_is_moving_beside_a_concurrent_call():
    rig = RoutineRig("{steps: [{tool: arm.pick}, {tool: arm.beep}, {tool: arm.home}]}")
    ruling = rig.call()
    rig.end("arm")
    rig.reactor.cancel_call(ruling.intent.id, "enough", 0)
    rig.wait()

    assert StopCall("arm", "", "enough") in rig.all(StopCall)


def test_the_end_of_its_task_stops_what_an_earlier_step_set_moving():
    rig = RoutineRig(
        "{steps: [{tool: arm.pick}, {wait_s: 9}, {tool: arm.home}]}",
        rules=[{"when": "goal == 'Work.'", "tool": "routine.job"}],
    )
    rig.reactor.start_task("task", "Work.", (0, 0), "", 0)
    rig.wait()
    rig.end("arm")
    rig.reactor.end_task(Ending(False, "enough"), 0)
    rig.wait()

    assert rig.all(StopCall) == [StopCall("arm", "", "its task ended: enough")]


def test_a_rule_starts_again_the_routine_that_its_alarm_has_ended():
    rig = RoutineRig(
        "{steps: [{tool: arm.drop}, {tool: arm.home}]}",
        rules=[{"when": "events.arm.alarm > 0", "tool": "routine.job"}],
    )
    rig.call()
    rig.alarm()
    for _ in range(3):
        rig.wait(1)
        rig.end("arm")

    assert rig.called() == ["arm.drop", "arm.drop", "arm.home"]


@pytest.mark.parametrize("tool", ["routine.job", "arm.pick"])
def test_a_during_rule_ends_it(tool):
    rig = RoutineRig(
        "{steps: [{tool: arm.pick}, {wait_s: 9}], on_failure: {tool: crane.home}}",
        f"safety: [{{tool: {tool}, require: state.arm.is_clear, during: true}}]",
    )
    rig.sense(is_clear=True)
    rig.call()
    rig.end("arm")
    rig.wait(2)

    assert rig.ending()[0] == "cancelled"
    assert rig.all(StopCall)
    assert rig.called() == ["arm.pick"]


@pytest.mark.parametrize(("tool", "ends"), [("arm.beep", False), ("arm.home", True)])
def test_only_another_callers_exclusive_call_ends_it(tool, ends):
    rig = RoutineRig("{steps: [{wait_s: 9}, {tool: arm.pick}]}")
    rig.call()
    assert rig.call().reason == "body_busy"
    rig.call(tool)
    rig.end("arm")

    assert bool(rig.ending()) == ends


def test_the_rules_brain_starts_it_once_and_an_alarms_routine_gets_its_turn():
    rig = RoutineRig(
        "{steps: {repeat: {tool: arm.pick}}}\n"
        "  flee: {steps: [{tool: arm.drop}, {tool: arm.home}]}",
        rules=[{"when": "events.arm.alarm > 0", "tool": "routine.flee"}, {"tool": "routine.job"}],
    )
    rig.wait(5)
    assert not any(ruled.ruling.reason for ruled in rig.all(Ruled))
    rig.alarm()
    rig.wait(3)
    rig.end("arm")
    rig.wait(0.5)
    rig.alarm()
    rig.end("arm")

    assert rig.called() == ["arm.pick", "arm.drop", "arm.home"]


@pytest.mark.parametrize("is_in_a_plan", [False, True])
def test_for_a_model_it_is_one_tool_and_one_step_of_the_task(is_in_a_plan):
    rig = RoutineRig("{description: Work., steps: {repeat: {tool: arm.pick}, times: 3}}")
    rig.reactor.start_task("task", "Work.", (2, 0), "", 0)
    rig.wait()
    catalog = rig.reactor.view.situation(0).catalog
    assert catalog.bodies["routine"].tools["job"].description == "Work."
    assert rig.reactor.view.available == ("arm", "crane")
    if is_in_a_plan:
        rig.plan(CallStep("routine", "job"))
    else:
        rig.reply(Decision("call", "routine", "job"))
    for _ in range(3):
        rig.wait(0.2)
        rig.end("arm")
    assert rig.reactor.view.situation(rig.now).remainder.steps == 1
    rig.reply(Decision("finish"))

    assert rig.all(TaskEnded)[0].succeeded


@pytest.mark.parametrize(
    ("routine", "fault"),
    [
        ("{steps: []}", "needs at least one step"),
        ("{steps: [{tool: pick}]}", "write body.tool"),
        ("{steps: [{}]}", "exactly one of"),
        ("{steps: [{tool: a.b, wait_s: 1}]}", "exactly one of"),
        ("{steps: [{tool: a.b, until: state.a.c}]}", "belongs to a step with `repeat`"),
        ("{steps: [{tool: a.b, retrys: 1}]}", "did you mean 'retries'"),
        ("{steps: [{repeat: [{tool: a.b}], until: }]}", "has no value"),
        ("{steps: [{tool: a.b, parameters: {c: $d}}]}", "there is no parameter 'd'"),
        ("{steps: [{wait_until: args.d > 1}]}", "no argument 'd'"),
        ("{steps: [{wait_until: events.a.b > 0}]}", "cannot use `events`"),
        ("{steps: [{wait_until: 'inside(state.a.pose, zones.hall)'}]}", "no zones"),
        ("{steps: [{tool: routine.jbo}]}", "did you mean 'job'"),
        ("{steps: {tool: routine.b}}\n  b: {steps: {tool: routine.job}}", "job -> b -> job"),
        ("{steps: " + 8 * "{repeat: " + "{wait_s: 1}" + 9 * "}", "only 8 deep"),
        (
            f"{{steps: [{15 * '{tool: routine.b},'}]}}\n  b: {{steps: [{15 * '{wait_s: 1},'}]}}",
            "more than 200 steps",
        ),
    ],
)
def test_a_wrong_routine_is_refused_at_its_line(routine, fault):
    with pytest.raises(ConfigError, match=r"space\.yaml:\d+: routines\.") as refusal:
        loaded(routine)
    assert fault in str(refusal.value)


def test_any_jumble_of_steps_is_refused_plainly_or_runs_until_its_stop():
    random = Random(1)
    junk = [None, "", -1, 0, 1e99, True, "$x", "a.b.c", "$", [], {}, [[]], {"x": {1: "$x.y"}}]
    good = {
        "tool": ["arm.beep", "routine.job"],
        "parameters": [{}],
        "retries": [2],
        "until": ["state.arm.x > 1"],
        "times": [2],
        "wait_until": ["true"],
        "timeout_s": [1],
        "wait_s": [0.01],
    }
    kinds = [("tool", "parameters", "retries"), ("repeat", "until", "times"), ("together",)]
    kinds += [("wait_until", "timeout_s"), ("wait_s",)]

    def value(key, depth):
        if random.random() < 0.05 or depth > 3:
            return random.choice(junk)
        if key == "together":
            return [value("steps", depth) for _ in range(2)]
        return random.choice(good[key]) if key in good else [step(depth + 1), step(depth + 1)]

    def step(depth):
        first, *others = random.choice(kinds[:: 1 if depth < 2 else 3])
        keys = [first, *(key for key in (*others, "on_failure") if random.random() < 0.2)]
        return {key: value(key, depth) for key in keys}

    ran = 0
    for _ in range(150):
        text = yaml.safe_dump({"steps": value("steps", 0)}, default_flow_style=True, width=1e9)
        try:
            rig = RoutineRig(text)
        except ConfigError:
            continue
        assert rig.call().verdict == "dispatched"
        rig.wait(0.5)
        rig.reactor.stop("halt", rig.now)
        rig.wait(3)
        assert rig.ending()
        ran += 1
    assert 15 < ran < 135
