import sys

import pytest

from test.support.space_files import IDLE

FAN = """
from plexa_ros import Body, tool

class Fan(Body):
    def __init__(self, blades):
        self.set_state(blades=blades)

    @tool
    def spin(self):
        return self.get_state()
"""


def test_a_class_beside_the_file_takes_its_arguments_and_its_key_as_name(start_space, tmp_path):
    (tmp_path / "my_fan.py").write_text(FAN)
    bodies = "bodies: {left: {class: 'my_fan:Fan', arguments: {blades: 3}}}"
    space = start_space(IDLE + bodies, bodies=["left"])

    assert space.result(call_id=space.submit("left.spin").id).result_json == '{"blades":3}'


@pytest.mark.parametrize(
    ("entry", "error"),
    [
        ("my_fan:Fann", "has no Body class 'Fann'; did you mean 'Fan'"),
        ("my_fen:Fan", "my_fen cannot be imported"),
        ("my_fan:Fan", "Fan cannot be made: TypeError"),
    ],
)
def test_a_class_that_cannot_be_built_is_named_without_a_traceback(spawn, tmp_path, entry, error):
    (tmp_path / "my_fan.py").write_text(FAN)
    (file := tmp_path / "robot.yaml").write_text(f"{IDLE}bodies: {{fan: {{class: '{entry}'}}}}")
    options = ("--ros-args", "-p", f"config:={file}")
    process = spawn(sys.executable, "-m", "plexa_ros.bodies.process.main", *options)

    assert process.wait(60) == 2
    assert "robot.yaml:2: bodies.fan.class: " in process.output
    assert error in process.output
    assert "Traceback" not in process.output


def test_a_crash_of_the_bodies_process_is_named_and_the_space_goes_on(start_space, tmp_path):
    (tmp_path / "my_fan.py").write_text("import os; os._exit(7)")
    space = start_space(IDLE + "bodies: {fan: {class: 'my_fan:Fan'}}")

    space.process.wait_for_output("the bodies' process died (exit code 7)")
    assert "Did not confirm: fan" in space.estop().message


def test_no_body_is_built_before_the_keeper_says_that_the_space_has_opened(spawn, tmp_path):
    (tmp_path / "my_fan.py").write_text("import os; os._exit(7)")
    (file := tmp_path / "robot.yaml").write_text(IDLE + "bodies: {fan: {class: 'my_fan:Fan'}}")
    options = ("--ros-args", "-p", f"config:={file}")
    process = spawn(sys.executable, "-m", "plexa_ros.bodies.process.supervised", *options)

    assert (process.wait(60), process.output) == (0, "")
