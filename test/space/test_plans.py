"""Plans and routines in a real Space."""

import json
import signal
import time

import pytest

from plexa_ros import RulesBrain, Space
from plexa_ros.core.errors import ConfigError
from test.cli.command import plexa
from test.support.docs import save_example
from test.support.space_files import IDLE, asking
from test.support.waiting import wait_until

NAV = {"go_to": {"parameters": {"place": {"type": "string"}}}, "dock": {}, "beep": {}}
SPINNING = """
brain: {provider: rules, rules: []}
routines:
  instant: {steps: {wait_until: "true"}}
  spin: {steps: {repeat: {repeat: {tool: routine.instant}}}}
"""


@pytest.fixture
def nav(make_body):
    return make_body("nav", NAV, {"battery": 50, "person_near": False})


def test_the_manuals_patrol_runs_from_the_command_line(start_space, nav, tmp_path):
    def go_to(_):
        nav.state = nav.state | {"battery": nav.state["battery"] - 10}
        return {"status": "succeeded"}

    nav.answers["go_to"] = go_to
    start_space(save_example("docs/plans.md", "patrol.yaml", tmp_path), bodies=["nav"])
    plexa("call", "routine.patrol", "place=window")

    a_round = [("go_to", {"place": "window"}), ("go_to", {"place": "hall"})]
    assert nav.called == [*a_round, *a_round, ("dock", {})]


def test_check_names_a_step_that_cannot_run(nav, tmp_path):
    file = save_example("docs/plans.md", "patrol.yaml", tmp_path)
    file.write_text(file.read_text().replace("nav.dock", "nav.dokc"))
    checked = plexa("check", file, code=1, patient=False)

    assert "routine patrol: nav has no tool 'dokc'; did you mean 'dock'?" in checked.stdout


def test_an_endless_loop_of_instant_steps_delays_no_heartbeat_and_no_stop(start_space, nav):
    space = start_space(SPINNING, bodies=["nav"])
    call_id, beat = space.submit("routine.spin").id, space.status.beat
    wait_until(lambda: space.status.beat > beat + 3 and len(space.results) > 3)

    assert space.estop().success
    assert space.result(call_id=call_id).status == "cancelled"


def test_a_result_that_came_while_the_space_was_frozen_starts_no_step(start_space, nav):
    nav.answers["go_to"] = "running"
    routines = "routines: {park: {steps: [{tool: nav.go_to}, {tool: nav.dock}]}}"
    space = start_space(IDLE + routines, bodies=["nav"])
    call_id = space.submit("routine.park").id
    wait_until(lambda: nav.calls)
    space.process.send_signal(signal.SIGSTOP)
    try:
        nav.report(f"{call_id}.1", "succeeded")
        time.sleep(1)  # how long it is frozen
    finally:
        space.process.send_signal(signal.SIGCONT)

    assert space.result(call_id=call_id).message == "the Space was frozen; not run: nav.dock()"
    assert len(nav.calls) == 1


def test_a_python_space_takes_routines(nav):
    with pytest.raises(ConfigError, match=r"routines\.park.*cannot call itself"):
        Space(routines={"park": {"steps": [{"tool": "routine.park"}]}})
    steps = [{"tool": "nav.beep"}, {"tool": "nav.dock"}]
    space = Space(routines={"park": {"steps": steps}}, brain_interval_ms=200)
    space.set_goal("Park.")
    space.set_brain(RulesBrain([{"tool": "routine.park"}]))
    space.start()
    try:
        wait_until(lambda: nav.called[:2] == [("beep", {}), ("dock", {})])
    finally:
        space.stop()


def test_one_reply_does_a_task_on_two_bodies(start_space, model, nav, cart):
    branches = [[{"target_body": "nav", "tool": "dock"}], [{"target_body": "cart", "tool": "hold"}]]
    steps = [{"together": branches}, {"target_body": "nav", "tool": "beep"}, {"tool": "finish"}]
    model.say(json.dumps({"plan": steps}))
    space = start_space(asking(model) + "goal: ''", bodies=["nav", "cart"])
    plexa("do", "Park.")

    assert (nav.called, cart.called) == ([("dock", {}), ("beep", {})], [("hold", {})])
    assert len(model.questions) == 1
    plan = space.intent(tool="plan")
    assert space.result(call_id=f"{plan.id}.3").tool == "beep"
    assert space.result(call_id=plan.id).status == "succeeded"
