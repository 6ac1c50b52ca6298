import numpy as np
import pytest

from plexa_ros.action import RunGoal
from plexa_ros.ros import names
from test.support.camera import opened
from test.support.model_server import FINISH, ModelServer, call
from test.support.paths import ROOT
from test.support.waiting import wait_until

pytest.importorskip("mujoco")


def places_of_colours(request):
    """Where red, green and blue are in a question's picture, or None for one that is gone."""
    (picture,) = request.json["messages"][-1]["images"]
    pixels = np.asarray(opened(picture), int)
    for channel in range(3):
        _, columns = np.nonzero(3 * pixels[..., channel] - pixels.sum(axis=2) > 150)
        third = int(columns.mean() * 3 / pixels.shape[1]) if len(columns) > 1000 else None
        yield None if third is None else ("left", "middle", "right")[third]


def test_a_brain_that_looks_pushes_the_red_block_and_no_other(start_space, monkeypatch, tmp_path):
    def push_the_red_one(_):
        return call("table.push", place=next(places_of_colours(model.questions[-1])))

    monkeypatch.setenv("HOME", str(tmp_path))
    look = call("table.look")
    with ModelServer(look, push_the_red_one, look, FINISH) as model:
        file = ROOT / "config/mujoco_blocks.yaml"
        space = start_space(file, f"base_url:={model.url}", bodies=["table"])
        client = space.probe.action_client(RunGoal, names.RUN_GOAL)
        space.probe.on_its_thread(client.send_goal_async, RunGoal.Goal(goal="Push the red one."))
        space.intent(verdict="finished")

    _, green, blue = places_of_colours(model.questions[1])
    assert list(places_of_colours(model.questions[3])) == [None, green, blue]
    wait_until(lambda: set(space.world()["bodies"]["table"]["state"]["on_table"]) == {green, blue})
    assert "red" not in str(space.world()["bodies"]["table"]["state"])
