"""Parameters, diagnostics and the `space` executable."""

import sys

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter

from test.support.live_space import LiveSpace
from test.support.space_files import IDLE, asking
from test.support.waiting import wait_until


def set_parameter(space, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return space.probe.call(SetParameters, "space/set_parameters", parameters=parameters).results[0]


def test_parameters_are_described_checked_and_live_unless_they_bear_on_safety(start_space, cart):
    space = start_space(IDLE + "brain_interval_ms: 600000", bodies=["cart"])

    assert set_parameter(space, "brain_interval_ms", 20).successful
    wait_until(lambda: len(space.intents) > 5)
    assert set_parameter(space, "goal", "Sweep.").successful
    wait_until(lambda: space.status.goal == "Sweep.")
    assert "greater than 0" in set_parameter(space, "brain_interval_ms", -1.0).reason
    for name, value in [("dry_run", True), ("sanitize_injection", False), ("state_max_age_s", 9.0)]:
        assert "read-only" in set_parameter(space, name, value).reason
    described = space.probe.call(DescribeParameters, "space/describe_parameters", names=["goal"])
    assert described.descriptors[0].description


def test_a_malformed_parameter_request_is_reported_and_later_ones_are_served(start_space):
    space = start_space(IDLE)
    malformed = Parameter("goal", value="Sweep.").to_parameter_msg()
    malformed.value.type = 40

    space.probe.call_async(SetParameters, "space/set_parameters", parameters=[malformed])

    wait_until(lambda: space.stats()["faults"].get("bad_request"))
    assert set_parameter(space, "goal", "Sweep.").successful


def test_diagnostics_cover_the_brain_each_body_and_memory(start_space, cart, model):
    model.close()
    cart.ages = {"angle": 9}
    space = start_space(asking(model) + "memory: {path: m.db}", bodies=["cart"])
    reports = space.probe.collect(DiagnosticArray, "/diagnostics")
    expected = {
        "/space: gate": DiagnosticStatus.OK,
        "/space: brain": DiagnosticStatus.ERROR,
        "/space: memory": DiagnosticStatus.OK,
        "/space: body cart": DiagnosticStatus.WARN,
    }

    wait_until(lambda: reports and {s.name: s.level for s in reports[-1].status} == expected)


@pytest.fixture
def start_executable(spawn, tmp_path):
    def start(text, *parameters):
        file = tmp_path / "robot.yaml"
        file.write_text(text)
        words = [word for given in (f"config:={file}", *parameters) for word in ("-p", given)]
        return spawn(sys.executable, "-m", "plexa_ros.space.main", "--ros-args", *words)

    return start


def test_ros_parameters_override_the_file(start_executable, probe):
    start_executable(IDLE + "goal: Old.", "goal:=New.", "max_decision_age_s:=60")

    assert LiveSpace(probe).status.goal == "New."


@pytest.mark.parametrize(
    ("text", "parameters", "told"),
    [
        (IDLE + "token_budget: lots", [], ["robot.yaml", "token_budget", "whole number"]),
        (IDLE, ["dry_rum:=true"], ["did you mean 'dry_run'"]),
    ],
)
def test_bad_settings_are_named_with_no_traceback(start_executable, text, parameters, told):
    process = start_executable(text, *parameters)

    assert process.wait(30) == 2
    assert all(words in process.output for words in told)
    assert "Traceback" not in process.output
