"""From a driver's frame, through a YAML body and the Space, to a real model that sees it."""

import re
import shutil

import pytest
from sensor_msgs.msg import CompressedImage, Image

from test.brains import plain_speaker
from test.cli.command import PATIENT, PLEXA
from test.support.camera import BLUE, RED, CameraDriver

PATIENCE_FOR_THE_MODEL_S = 130


@pytest.mark.timeout(300)
@pytest.mark.parametrize("kind", [Image, CompressedImage], ids=["bgr8", "compressed"])
def test_the_model_tells_a_red_frame_from_a_blue_one(
    probe, start_space, spawn, ollama, tmp_path, kind
):
    shutil.copy(plain_speaker.__file__, tmp_path)
    driver = CameraDriver(probe.node, "image", kind=kind)
    start_space(
        f"""
        brain:
          provider: "plain_speaker:PlainSpeaker"
          model: {ollama.vision_model}
          base_url: {ollama.url}
        past_tasks: 0  # or it repeats its last answer
        bodies:
          eye:
            cameras:
              front: {{topic: image, type: sensor_msgs/msg/{kind.__name__}, always: true}}
        """,
        bodies=["eye"],
    )
    for colour, name in [(RED, "red"), (BLUE, "blue")]:
        driver.colour = colour
        task = spawn(*PLEXA, "do", "What colour is the picture?", *PATIENT)
        assert task.wait(PATIENCE_FOR_THE_MODEL_S) == 0
        assert set(re.findall(r"\b(red|blue)\b", task.output.lower())) == {name}
