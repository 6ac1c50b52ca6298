"""From a driver's topic, through a YAML body and the Space, to the model's server."""

import json
import sys

from sensor_msgs.msg import CompressedImage

from plexa_ros.ros import names
from plexa_ros.spacefile import load_space_file
from plexa_ros.srv import GetPicture
from test.support.camera import BLUE, RED, CameraDriver, colour_of, opened
from test.support.docs import save_example
from test.support.model_server import ModelServer, call
from test.support.space_files import IDLE, asking
from test.support.waiting import wait_until

EYE = """
bodies:
  eye:
    cameras:
      front: {topic: image, size_px: 80}
      back: {topic: image/compressed, type: sensor_msgs/CompressedImage}
"""


def pictures_in(request):
    return request.json["messages"][-1].get("images", [])


def test_the_brain_gets_what_it_looked_at_and_no_topic_or_log_does(probe, start_space):
    front = CameraDriver(probe.node, "image", RED)
    CameraDriver(probe.node, "image/compressed", BLUE, CompressedImage)
    with ModelServer(call("eye.look", camera="front"), call("eye.look", camera="back")) as model:
        space = start_space(f"{asking(model)}goal: Look.\n{EYE}", bodies=["eye"])
        wait_until(lambda: any(len(pictures_in(each)) == 2 for each in model.questions))

    back, ahead = max(map(pictures_in, model.questions), key=len)
    assert (colour_of(back), colour_of(ahead), opened(ahead).size) == (BLUE, RED, (80, 60))
    result = space.result(tool="look", status="succeeded")
    assert json.loads(result.result_json).keys() == {"camera", "width", "height"}
    assert ahead[:40] not in space.process.output + "".join(model.prompts)
    assert probe.call(GetPicture, names.GET_PICTURE, call_id=result.call_id).jpeg
    wait_until(lambda: front.publisher.get_subscription_count() == 0)


def test_an_always_camera_goes_with_each_prompt_until_it_is_stale(probe, start_space):
    driver = CameraDriver(probe.node, "image", RED)
    eye = "bodies: {eye: {cameras: {front: {topic: image, always: true, timeout_s: 1}}}}"
    with ModelServer() as model:
        start_space(f"{asking(model)}goal: Watch.\n{eye}", bodies=["eye"])

        def last_seen():
            return [colour_of(each) for last in model.questions[-1:] for each in pictures_in(last)]

        wait_until(lambda: last_seen() == [RED])
        driver.colour = BLUE
        wait_until(lambda: last_seen() == [BLUE])
        driver.colour = None
        wait_until(lambda: "the camera is stale" in model.prompts[-1])
        assert last_seen() == []


def test_the_manuals_examples_work(start_space, spawn, tmp_path):
    file = load_space_file(save_example("docs/cameras.md", "seeing.yaml", tmp_path))
    assert list(file.bodies["robot"].cameras) == ["front", "wrist"]
    spawn(sys.executable, save_example("docs/cameras.md", "doorbell.py", tmp_path))
    space = start_space(IDLE, bodies=["doorbell"])

    look = space.result(call_id=space.submit("doorbell.look").id)
    jpeg = bytes(space.probe.call(GetPicture, names.GET_PICTURE, call_id=look.call_id).jpeg)
    assert (colour_of(jpeg), opened(jpeg).size) == (RED, (320, 240))
