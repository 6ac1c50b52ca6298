"""The `robot` fixture: one Motor in a real process, started in each way that a user can."""

import json
import sys

import pytest

from test.faults.watching import get_through
from test.support.live_space import LiveSpace
from test.support.space_files import IDLE
from test.support.waiting import wait_until

_IN_PYTHON = """
import json, sys
from plexa_ros import RulesBrain, Space
from test.support.motor import Motor

space = Space()
space.add_body(Motor(**json.loads(sys.argv[1])))
space.set_brain(RulesBrain([]))
space.run()
"""


class MotorRobot:
    """One Motor, and each way to run it."""

    def __init__(self, folder):
        self.file = folder / "robot.yaml"
        self._deeds = folder / "deeds"
        self._deeds.touch()

    def command(self, way="plexa run", more="", **arguments):
        arguments = json.dumps({"deeds": str(self._deeds), **arguments})
        motor = f"{{class: 'test.support.motor:Motor', arguments: {arguments}}}"
        self.file.write_text(f"{IDLE}bodies: {{motor: {motor}}}\n{more}")
        config = f"config:={self.file}"
        return {
            "plexa run": [sys.executable, "-m", "plexa_ros", "run", str(self.file)],
            "python": [sys.executable, "-c", _IN_PYTHON, arguments],
            "bodies": [sys.executable, "libexec/bodies", "--ros-args", "-p", config],
            "space": [sys.executable, "libexec/space", "--ros-args", "-p", config],
            "launch": ["ros2", "launch", "plexa_ros", "space.launch.py", config],
        }[way]

    @property
    def deeds(self):
        return self._deeds.read_text().splitlines()

    def pids(self, at_least=1):
        """Of each process in which it has started."""

        def find():
            pids = [int(deed.split()[1]) for deed in self.deeds if deed.startswith("started")]
            return len(pids) >= at_least and pids

        return wait_until(find, what=f"start number {at_least}")

    def set_moving(self, probe):
        space = LiveSpace(probe)
        space.wait_for_bodies("motor")
        get_through(space, "motor.go")
        return space


@pytest.fixture
def robot(tmp_path):
    return MotorRobot(tmp_path)
