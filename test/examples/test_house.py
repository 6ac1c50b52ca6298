import pytest
from PIL import Image

from test.support.paths import ROOT
from test.support.waiting import wait_until

pytest.importorskip("pyrobosim")


def test_the_robot_is_pictured_halts_at_a_stop_and_can_go_on_from_there(start_space, ros_home):
    space = start_space(ROOT / "config/house.yaml", "brain:=rules", bodies=["robot"])
    picture = ros_home / "plexa/house.png"

    def state():
        return space.world()["bodies"]["robot"]["state"]

    wait_until(picture.exists)
    at_the_start = Image.open(picture).tobytes()
    first = space.submit("robot.navigate", {"location": "table"})
    wait_until(lambda: Image.open(picture).tobytes() != at_the_start)

    assert space.estop().success
    assert space.result(call_id=first.id).status == "cancelled"
    assert state()["at"] == "on_the_way"

    assert space.resume().success
    wait_until(lambda: not space.status.stopped)
    second = space.submit("robot.navigate", {"location": "table"})
    assert space.result(call_id=second.id).status == "succeeded"
    assert state()["at"] == "table"
