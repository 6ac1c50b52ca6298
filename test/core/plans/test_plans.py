"""A model's plans, on a fake clock."""

import json

import pytest

from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.effects import AskBrain, Dispatch, Ruled, StopCall, TaskEnded
from plexa_ros.core.events import Priority
from plexa_ros.core.intents import Decision, Result
from plexa_ros.core.plans.steps import CallStep, Plan, Together
from plexa_ros.core.world import KnownBody
from test.core.deciding.test_deciding import Rig

PICK, DROP = CallStep("arm", "pick"), CallStep("arm", "drop")
LIFT, LOWER = CallStep("crane", "pick"), CallStep("crane", "drop")


class PlanRig(Rig):
    def __init__(self, task=True, success_when="", **settings):
        super().__init__(("arm", "crane"), **settings)
        if task:
            self.reactor.start_task("task", "Tidy up.", (0, 0), success_when, 0)
        self.wait()

    def plan(self, *steps, finishes=False):
        self.reply(Decision("plan", plan=Plan(steps, finishes, "All tidy.")))

    def end(self, body, status="succeeded", message="", value=""):
        call = [call for call in self.all(Dispatch) if call.intent.target_body == body][-1]
        self.reactor.call_reported(call.intent.id, "", status, value, message, self.now)
        self.wait()

    def called(self):
        return [call.intent.name for call in self.all(Dispatch)]

    def plan_results(self):
        return [result for result in self.all(Result) if result.intent.is_plan]

    def last_ruling(self):
        return self.all(Ruled)[-1].ruling


def test_a_plan_that_finishes_does_its_task_with_one_question():
    rig = PlanRig()
    rig.plan(PICK, DROP, finishes=True)
    for _ in range(2):
        rig.wait(5)
        rig.end("arm")

    assert rig.called() == ["arm.pick", "arm.drop"]
    assert rig.all(TaskEnded) == [TaskEnded("task", True, "All tidy.")]
    assert [asked.question.situation.is_task for asked in rig.all(AskBrain)] == [True, False]


@pytest.mark.parametrize(
    ("value", "is_finding"),
    [('{"cups": 2}', True), ("0", True), ("false", True), ("{}", False), ('""', False)],
)
def test_an_answer_written_beforehand_cannot_report_what_a_step_returned(value, is_finding):
    rig = PlanRig()
    rig.plan(PICK, DROP, finishes=True)
    rig.end("arm", value=value)
    rig.end("arm")

    assert bool(rig.all(TaskEnded)) != is_finding
    assert rig.all(AskBrain)[1].question.situation.is_task == is_finding


def test_an_answer_written_beforehand_cannot_report_a_steps_message():
    rig = PlanRig()
    rig.plan(PICK, finishes=True)
    rig.end("arm", message="It weighs 2 kg.")

    assert not rig.all(TaskEnded)


@pytest.mark.parametrize(
    ("declared", "answer", "celsius", "stands"),
    [
        ({"changes": {"state.self.at": "'oven'"}}, "It is 20 degrees.", 20, True),
        ({"changes": {"state.self.at": "'oven'"}}, "It is 20 degrees.", 80, False),
        ({"changes": {"state.self.at": "unknown"}}, "It is 20 degrees.", 20, False),
        ({}, "It is 20 degrees.", 20, False),
        ({}, "", 80, True),
    ],
)
def test_an_answer_written_beforehand_cannot_report_an_unforeseen_state(
    declared, answer, celsius, stands
):
    rig = PlanRig(task=False)
    rig.reactor.body_found("arm", KnownBody("1", "", json.dumps({"go": declared}), True), 0)
    rig.sense(at="hall", celsius=20)
    rig.reactor.start_task("task", "How hot is the oven?", (0, 0), "", 0)
    rig.wait()
    rig.reply(Decision("plan", plan=Plan((CallStep("arm", "go"),), True, answer)))
    rig.wait(0.1)
    rig.sense(after_call=rig.all(Dispatch)[-1].intent.id, at="oven", celsius=celsius)
    rig.end("arm")

    assert rig.plan_results()[0].status == "succeeded"
    assert bool(rig.all(TaskEnded)) == stands


@pytest.mark.parametrize("door", ["state.self.ovens.big.door", "state.self.ovens[args.oven].door"])
@pytest.mark.parametrize("celsius", [20, 80])
def test_a_declared_change_hides_no_other_in_the_same_field(door, celsius):
    rig = PlanRig(task=False)
    tool = {"parameters": {"oven": {"type": "string"}}, "changes": {door: "'open'"}}
    rig.reactor.body_found("arm", KnownBody("1", "", json.dumps({"open": tool}), True), 0)
    rig.sense(ovens={"big": {"door": "shut", "celsius": 20}})
    rig.reactor.start_task("task", "How hot is the oven?", (0, 0), "", 0)
    rig.wait()
    rig.plan(CallStep("arm", "open", {"oven": "big"}), finishes=True)
    rig.wait(0.1)
    after = {"big": {"door": "open", "celsius": celsius}}
    rig.sense(after_call=rig.all(Dispatch)[-1].intent.id, ovens=after)
    rig.end("arm")

    assert rig.plan_results()[0].status == "succeeded"
    assert bool(rig.all(TaskEnded)) == (celsius == 20)


def test_an_answer_written_beforehand_cannot_report_an_urgent_event():
    rig = PlanRig()
    rig.plan(PICK, finishes=True)
    rig.alarm("crane", "spill", Priority.HIGH)
    rig.wait(3)
    rig.reply(Decision("wait"))
    rig.end("arm")

    assert rig.plan_results()[0].status == "succeeded"
    assert not rig.all(TaskEnded)


@pytest.mark.parametrize("celsius", [20, 80])
def test_an_answer_written_beforehand_cannot_report_what_changed_before_the_yes(celsius):
    rig = PlanRig(task=False)
    rig.sense(celsius=20)
    rig.reactor.start_task("task", "How hot is it?", (0, 0), "", 0, Manner("confirm"))
    rig.wait()
    rig.plan(PICK, finishes=True)
    rig.wait(0.1)
    rig.sense(celsius=celsius)
    rig.reactor.operator_answered(rig.last_ruling().intent.id, True, None, rig.now)
    rig.wait(0.1)
    rig.sense(after_call=rig.all(Dispatch)[-1].intent.id, celsius=celsius)
    rig.end("arm")

    assert rig.plan_results()[0].status == "succeeded"
    assert bool(rig.all(TaskEnded)) == (celsius == 20)


@pytest.mark.parametrize("edit", [None, {"m": 1}])
def test_an_answer_written_beforehand_does_not_hold_for_an_edited_step(edit):
    rig = PlanRig(approval=[{"tool": "arm.*"}])
    tools = '{"lift": {"parameters": {"m": {"type": "number"}}}}'
    rig.reactor.body_found("arm", KnownBody("1", "", tools, True), 0)
    rig.reactor.start_task("lift", "Lift it by 2 m.", (0, 0), "", 0)
    rig.wait()
    rig.plan(CallStep("arm", "lift", {"m": 2}), finishes=True)
    rig.reactor.operator_answered(rig.last_ruling().intent.id, True, edit, 0)
    rig.wait()
    rig.end("arm")

    assert rig.plan_results()[0].status == "succeeded"
    assert (TaskEnded("lift", True, "All tidy.") in rig.all(TaskEnded)) == (edit is None)


def test_each_step_names_its_plan():
    rig = PlanRig()
    rig.plan(PICK, DROP)
    rig.end("arm")

    plan, *steps = (ruled.ruling.intent for ruled in rig.all(Ruled))
    assert [step.id for step in steps] == [f"{plan.id}.1", f"{plan.id}.2"]
    assert [step["tool"] for step in plan.parameters["steps"]] == ["pick", "drop"]


def test_after_a_plan_that_does_not_finish_the_brain_hears_what_ran_and_what_is_left():
    rig = PlanRig()
    rig.plan(PICK, DROP)
    rig.wait(4)
    rig.end("arm")
    rig.end("arm")

    situation = rig.all(AskBrain)[1].question.situation
    assert [each.intent.name for each in situation.history] == ["arm.pick", "arm.drop", "plan"]
    assert (situation.remainder.steps, situation.remainder.seconds) == (28, 296)


def test_a_plan_cannot_finish_a_task_whose_condition_does_not_hold():
    rig = PlanRig(success_when="state.arm.is_tidy")
    rig.plan(PICK, finishes=True)
    rig.end("arm")

    assert not rig.all(TaskEnded)
    assert "the task is not done" in rig.all(AskBrain)[1].question.situation.history[-1].detail


def test_branches_run_at_once_and_the_next_step_waits_for_both():
    rig = PlanRig()
    rig.plan(Together(((PICK, DROP), (LIFT,))), LOWER)
    assert rig.called() == ["arm.pick", "crane.pick"]
    rig.end("crane")
    rig.end("arm")
    assert rig.called()[2:] == ["arm.drop"]
    rig.end("arm")
    assert rig.called()[3:] == ["crane.drop"]


@pytest.mark.parametrize("status", ["failed", "vetoed", "cancelled", "unknown"])
def test_a_step_that_does_not_succeed_ends_every_branch(status):
    rig = PlanRig()
    rig.plan(Together(((PICK, DROP), (LIFT, LOWER))), finishes=True)
    rig.end("crane", status, "too heavy")
    assert not rig.plan_results()
    rig.end("arm")

    [result] = rig.plan_results()
    assert rig.called() == ["arm.pick", "crane.pick"]
    assert result.message == f"crane.pick() {status}: too heavy; not run: arm.drop(), crane.drop()"
    assert rig.all(AskBrain)[1].question.situation.history[-1] == result


def test_a_failure_and_a_success_that_come_together_start_no_step():
    rig = PlanRig()
    rig.plan(Together(((PICK, DROP), (LIFT,))))
    for call, status in zip(rig.all(Dispatch), ["succeeded", "failed"], strict=True):
        rig.reactor.call_reported(call.intent.id, "", status, "", "", 0)
    rig.wait(1)

    assert "arm.drop" not in rig.called()


ENDINGS = {
    "came": lambda rig: rig.alarm("crane"),
    "halt": lambda rig: (rig.reactor.stop("halt", 0), rig.reactor.resume()),
    "the goal changed": lambda rig: rig.reactor.set_goal("Rest."),
    "restarted": lambda rig: rig.reactor.body_found("crane", KnownBody("2", "", "{}"), 0),
    "frozen": lambda rig: rig.reactor.host_was_frozen(),
    "enough": lambda rig: rig.reactor.cancel_call(rig.all(Dispatch)[0].intent.id, "enough", 0),
    "another call": lambda rig: (
        rig.reactor.submit("operator", "crane", "drop", "{}", "", 0),
        rig.wait(),
        rig.end("crane"),
    ),
}


@pytest.mark.parametrize("cause", ENDINGS)
def test_what_voids_a_reply_ends_a_plan(cause):
    rig = PlanRig(task=False)
    rig.plan(PICK, LIFT)
    ENDINGS[cause](rig)
    rig.end("arm")

    [result] = rig.plan_results()
    assert "crane.pick" not in rig.called()
    assert result.status == "cancelled"
    assert cause in result.message


def test_the_alarm_that_a_plan_answers_does_not_end_it():
    rig = PlanRig(task=False, goal="")
    rig.alarm()
    rig.wait()
    rig.plan(PICK, DROP)
    rig.alarm()
    rig.end("arm")

    assert rig.called() == ["arm.pick", "arm.drop"]


def test_an_alarm_stays_pending_while_its_plan_waits_for_a_busy_body():
    rig = PlanRig(task=False, goal="")
    rig.reactor.submit("operator", "arm", "pick", "{}", "", 0)
    rig.reactor.call_reported(rig.reactor.take_effects(0)[0].intent.id, "", "running", "", "", 0)
    rig.alarm()
    for _ in range(4):
        rig.wait(2)
        rig.plan(DROP, LIFT)

    assert rig.last_ruling().reason == "body_busy"
    assert [event.type for event in rig.reactor.view.situation(rig.now).events] == ["alarm"]


def test_an_alarms_plan_is_not_taken_for_the_same_one_that_the_alarm_has_ended():
    rig = PlanRig(task=False)
    rig.plan(PICK, DROP)
    rig.alarm()
    rig.wait()
    rig.plan(PICK, DROP)

    assert rig.last_ruling().reason == "body_busy"
    assert [event.type for event in rig.reactor.view.situation(rig.now).events] == ["alarm"]


def test_cancelling_a_plan_stops_its_running_steps():
    rig = PlanRig()
    rig.plan(Together(((PICK,), (LIFT,))))
    rig.reactor.cancel_call(rig.all(Dispatch)[0].intent.plan_id, "enough", 0)
    rig.wait()

    assert [stop.body for stop in rig.all(StopCall)] == ["arm", "crane"]


def test_each_step_has_its_own_approval_which_ends_with_the_plan():
    rig = PlanRig(approval=[{"tool": "arm.*"}])
    rig.plan(PICK, DROP)
    rig.reactor.operator_answered(rig.last_ruling().intent.id, True, None, 0)
    rig.wait()
    rig.end("arm")
    assert rig.last_ruling().verdict == "awaiting_approval"
    rig.alarm("crane")
    rig.wait()

    assert rig.called() == ["arm.pick"]
    assert not rig.reactor.view.approvals
    assert rig.plan_results()[0].message.endswith("not run: arm.drop()")


@pytest.mark.parametrize(("tool", "waits"), [("arm.drop", True), ("crane.drop", False)])
def test_a_step_waits_for_newer_state_only_if_its_rules_read_it(tool, waits):
    rig = PlanRig(safety=[{"tool": tool, "require": "state.arm.holds"}])
    rig.sense(holds=False)
    rig.plan(PICK, DROP)
    rig.wait(0.1)
    rig.end("arm")
    assert ("arm.drop" not in rig.called()) == waits
    rig.sense(holds=True)
    rig.wait(0.01)

    assert rig.called() == ["arm.pick", "arm.drop"]


@pytest.mark.parametrize("steps", [1, 31, 65])
def test_plans_that_keep_failing_end_the_task(steps):
    rig = PlanRig()
    for number in range(31):
        if not rig.all(TaskEnded):
            rig.plan(*steps * [CallStep("arm", f"fly{number}")])

    assert [ended.summary for ended in rig.all(TaskEnded)] == ["not done within 30 steps"]
    assert not rig.called()


@pytest.mark.parametrize("decision", [Decision("call", "arm", "pick"), None])
def test_only_an_urgent_event_wakes_the_model_while_its_work_runs(decision):
    rig = PlanRig(task=bool(decision))
    rig.reply(decision or Decision("plan", plan=Plan((PICK,))))
    rig.alarm(priority=Priority.NORMAL)
    rig.wait(5)
    assert len(rig.all(AskBrain)) == 1
    rig.alarm(priority=Priority.HIGH)
    rig.wait(2)
    assert len(rig.all(AskBrain)) == 2


def test_short_steps_keep_no_urgent_event_waiting():
    rig = PlanRig()
    rig.plan(*10 * [PICK])
    rig.alarm(priority=Priority.HIGH)
    for _ in range(3):
        rig.wait(1)
        rig.end("arm")

    assert len(rig.all(AskBrain)) == 2


def test_a_branch_that_is_refused_keeps_the_others_from_starting():
    rig = PlanRig(safety=[{"tool": "arm.pick", "require": "state.arm.is_ready"}])
    rig.plan(Together(((PICK,), (LIFT,))))

    assert not rig.called()


def test_branches_that_need_one_body_are_sent_back():
    rig = PlanRig()
    rig.plan(Together(((LIFT, PICK), (DROP,))))

    assert "two branches of `together` need arm" in rig.all(Ruled)[0].ruling.detail
    assert not rig.called()


@pytest.mark.parametrize("is_open", [True, False])
def test_a_plan_is_checked_on_paper_again_at_its_yes(is_open):
    rig = PlanRig(task=False)
    tools = '{"pick": {"needs": ["state.self.is_open"]}}'
    rig.reactor.body_found("arm", KnownBody("1", "", tools, True), 0)
    rig.sense(is_open=True)
    rig.reactor.start_task("task", "Tidy up.", (0, 0), "", 0, Manner("confirm"))
    rig.wait()
    rig.plan(Together(((PICK,), (LIFT,))))
    rig.wait(9)
    rig.sense(is_open=is_open)
    ruling = rig.reactor.operator_answered(rig.last_ruling().intent.id, True, None, rig.now)
    rig.wait(3)

    assert (ruling.reason, len(rig.called())) == (("", 2) if is_open else ("stale", 0))
    assert (len(rig.all(AskBrain)) == 2) == is_open


def test_a_dry_run_starts_no_step():
    rig = PlanRig(dry_run=True)
    rig.plan(PICK, DROP)

    assert [ruled.ruling.verdict for ruled in rig.all(Ruled)] == ["dry_run"]
