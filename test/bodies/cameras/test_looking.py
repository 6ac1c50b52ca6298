"""A body's side of a look, over real DDS."""

import json
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image as Pillow
from rclpy.qos import qos_profile_sensor_data

from plexa_ros import Body, camera, tool
from plexa_ros.core.errors import ConfigError
from test.bodies.declared.conftest import declare as declare
from test.bodies.remote import reply_of
from test.support.camera import BLUE, GREEN, RED, CameraDriver, colour_of
from test.support.waiting import PATIENCE_S, wait_until


@pytest.fixture
def eye(declare, host):
    def start(timeout_s=PATIENCE_S):
        return host(declare(f"cameras: {{front: {{topic: image, timeout_s: {timeout_s}}}}}"))

    return start


def colour_in(reply):
    assert reply.status == "succeeded", reply.message
    return colour_of(json.loads(reply.result_json)["jpeg"])


@pytest.mark.parametrize("qos", [10, qos_profile_sensor_data], ids=["reliable", "best effort"])
def test_a_look_gets_a_new_frame_and_leaves_no_subscriber_behind(eye, probe, qos):
    driver, remote = CameraDriver(probe.node, qos=qos), eye()
    remote.discover()
    assert driver.publisher.get_subscription_count() == 0
    for driver.colour in RED, BLUE, GREEN:
        assert colour_in(remote.call("look")) == driver.colour
    wait_until(lambda: driver.publisher.get_subscription_count() == 0)


@pytest.mark.parametrize(
    "stamp",
    [lambda _: 0, lambda now: now % 100_000, lambda now: now + 3600, lambda now: now - 0.3],
    ids=["no stamp", "simulated time", "a clock far ahead", "a little late"],
)
def test_a_live_camera_works_whatever_its_clock(eye, probe, stamp):
    CameraDriver(probe.node).stamp = stamp
    assert colour_in(eye().call("look")) == RED


@pytest.mark.parametrize(
    ("stamp", "cause"),
    [
        (lambda _: 1234.5, "repeats one frame"),
        (lambda now: now - 20, "stamped 20"),
        (None, "sent no Image within 1 s"),
    ],
    ids=["frozen", "late", "silent"],
)
def test_a_stale_camera_says_so_and_gives_no_picture(eye, probe, stamp, cause):
    driver, remote = CameraDriver(probe.node), eye(timeout_s=1)
    driver.stamp, driver.colour = stamp, RED if stamp else None
    reply = remote.call("look")

    assert (reply.status, reply.result_json) == ("failed", "")
    assert "the camera is stale" in reply.message and cause in reply.message


def test_a_camera_with_no_driver_names_its_topic(eye):
    assert "nothing publishes /image" in eye(timeout_s=0.1).call("look").message


def test_a_stop_is_confirmed_while_a_look_waits_for_its_frame(eye, probe):
    driver, remote = CameraDriver(probe.node, colour=None), eye()
    look = remote.send("look")
    wait_until(driver.publisher.get_subscription_count)

    assert remote.stop().stopped
    assert reply_of(look).status != "succeeded"
    wait_until(lambda: driver.publisher.get_subscription_count() == 0)


def test_a_stop_is_confirmed_while_a_frame_is_being_encoded(host):
    is_encoding, may_end = threading.Event(), threading.Event()

    class Endless(Pillow.Image):
        mode = property(lambda _: is_encoding.set() or may_end.wait(60))
        __copy__ = lambda self: self  # noqa: E731

    class Eye(Body):
        @camera
        def front(self):
            return Endless()

    remote = host(Eye())
    remote.send("look")
    wait_until(is_encoding.is_set)
    stop = remote.stop()
    assert (stop.stopped, stop.message) == (True, "")


def test_a_python_body_offers_its_marked_methods_as_one_tool(host):
    class Eyes(Body):
        @camera(always=True)
        def left(self):
            """Looks left."""
            return np.full((8, 8, 3), RED, np.uint8)

        @camera
        async def right(self):
            return None

    remote = host(Eyes())
    look = json.loads(remote.discover().tools_json)["look"]
    assert look["cameras"] == {"left": {"always": True}, "right": {"always": False}}
    assert "left: Looks left." in look["description"]
    assert colour_in(remote.call("look", {"camera": "left"})) == RED
    assert "has no frame" in remote.call("look", {"camera": "right"}).message
    assert remote.call("look", {"camera": "/secret/image"}).status == "vetoed"


def test_mistakes_in_a_python_bodys_cameras_are_refused(host):
    class Twice(Body):
        @camera
        def front(self): ...

        @tool
        def look(self): ...

    with pytest.raises(ConfigError, match="rename its own tool"):
        host(Twice())
    with pytest.raises(ConfigError, match="size_px"):
        camera(size_px=5000)
    with pytest.raises(ConfigError, match="alway"):
        camera(alway=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cameras: {a: {topic: scan, type: sensor_msgs/LaserScan}}", "a camera's type is"),
        ("cameras: {a: {topic: image, alway: true}}", "did you mean 'always'"),
        (
            "cameras: {a: {topic: i}}\ntools: {look: {publish: {topic: a, type: std_msgs/Empty}}}",
            "rename the tool",
        ),
    ],
)
def test_mistakes_in_a_yaml_bodys_cameras_are_refused(declare, text, cause):
    with pytest.raises(ConfigError, match=cause):
        declare(text)


def test_no_process_imports_pillow_unless_it_has_a_camera():
    modules = "space.main", "bodies.process.main", "bodies.declared.body", "cli.look", "cli.why"
    code = "".join(f"import plexa_ros.{each};" for each in modules)
    subprocess.run(
        [sys.executable, "-c", f"{code} import sys; assert 'PIL' not in sys.modules"], check=True
    )
