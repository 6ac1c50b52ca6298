"""A 30 Hz 1080p camera: its cost while nobody looks, the time of a look, and the stop meanwhile."""

import json
import random
import sys
import threading
import time
from array import array
from functools import partial
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from queue import SimpleQueue
from statistics import median
from types import SimpleNamespace

import numpy as np
from PIL import Image as Pillow
from sensor_msgs.msg import Image
from std_msgs.msg import Empty
from std_srvs.srv import Trigger

from bench.support.cpu import cpu_s, run_role
from bench.support.rig import median_and_p99_ms, new_rig
from plexa_ros.msg import ToolResult
from plexa_ros.ros import names
from plexa_ros.srv import SubmitIntent
from test.support.waiting import wait_until

WIDTH, HEIGHT, PERIOD_S = 1920, 1080, 1 / 30
PROFILE = Path(__file__).parent / "support/large_frames.xml"
IDLE_S, LOOKS, STOPS = 10, 100, 30
BASE = {"state": {"level": {"topic": "level", "type": "std_msgs/Float64"}}}
RULES = {"brain": {"provider": "rules", "rules": []}}


def publish(node):
    noise = np.random.default_rng(0).integers(0, 256, (HEIGHT // 20, WIDTH // 20, 3), np.uint8)
    frame = Image(width=WIDTH, height=HEIGHT, step=3 * WIDTH, encoding="bgr8")
    frame.data = array("B", Pillow.fromarray(noise).resize((WIDTH, HEIGHT)).tobytes())
    frames = node.create_publisher(Image, "image", 2)

    def send():
        frame.header.stamp = node.get_clock().now().to_msg()
        frames.publish(frame)

    node.create_timer(PERIOD_S, send)


def subscribe(node):
    """It is subscribed all the time. When asked, it encodes the next frame that is taken."""
    done, asked = node.create_publisher(Empty, "done", 1), []

    def on_frame(frame):
        if asked and frame.header.stamp.sec + frame.header.stamp.nanosec / 1e9 >= asked[0]:
            image = Pillow.frombytes("RGB", (frame.width, frame.height), frame.data, "raw", "BGR")
            image.thumbnail((640, 640), reducing_gap=1.0)
            image.save(BytesIO(), "JPEG", quality=85)
            asked.clear()
            done.publish(Empty())

    node.create_subscription(Image, "image", on_frame, 1)
    node.create_service(Trigger, "ask", lambda _, reply: asked.append(time.time()) or reply)


def with_bodies(space):
    pids = Path(f"/proc/{space.pid}/task").glob("*/children")
    return [space, *(SimpleNamespace(pid=p) for each in pids for p in each.read_text().split())]


def percent_of_a_core(*groups):
    before = [sum(map(cpu_s, group)) for group in groups]
    time.sleep(IDLE_S)
    return [100 * (sum(map(cpu_s, g)) - at) / IDLE_S for g, at in zip(groups, before, strict=True)]


def seconds_of(work):
    """Without the wait for the next frame. The starts are spread evenly between two frames."""
    seconds = []
    for number in range(LOOKS):
        time.sleep(PERIOD_S + (number * PERIOD_S / LOOKS - time.monotonic()) % PERIOD_S)
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return median(seconds) - PERIOD_S / 2


class Asker:
    """Calls a service, and then waits for a message without polling."""

    def __init__(self, probe, service, kind, topic):
        self._client, self._messages = probe.node.create_client(*service), SimpleQueue()
        probe.node.create_subscription(kind, topic, lambda each: self._messages.put(each), 10)
        wait_until(lambda: self._client.service_is_ready() and probe.node.count_publishers(topic))

    def ask(self, request):
        reply = self._client.call(request)
        return getattr(reply, "verdict", "") == "rejected" or self._messages.get(timeout=20)


def stops_and_beats(space):
    """The time to confirm each stop, and the longest gap between two heartbeats before them."""
    first = len(space.statuses)
    time.sleep(5)
    gap_s = max(b.uptime_s - a.uptime_s for a, b in pairwise(space.statuses[first:]))
    estop, seconds = space.probe.node.create_client(Trigger, names.ESTOP), []
    wait_until(estop.service_is_ready)
    for _ in range(STOPS):
        time.sleep(random.uniform(0.2, 0.3))
        began = time.perf_counter()
        assert estop.call(Trigger.Request()).success
        seconds.append(time.perf_counter() - began)
        space.resume()
    return "stop {:.1f} ms at the median, {:.1f} at p99; ".format(*median_and_p99_ms(seconds)) + (
        f"longest gap between heartbeats {gap_s * 1e3:.0f} ms"
    )


def during(look, space):
    """With one look after another. Bare looks load the machine as much, but in another process."""
    is_done = threading.Event()

    def keep_looking():
        while not is_done.wait(0.005):
            look()

    (looker := threading.Thread(target=keep_looking, daemon=True)).start()
    measured = stops_and_beats(space)
    is_done.set()
    looker.join()
    return measured


def main():
    with new_rig() as rig:
        profile = [f"{each}_DEFAULT_PROFILES_FILE={PROFILE}" for each in ("FASTDDS", "FASTRTPS")]
        rig.start("-m", "bench.cameras", "publish", prefix=("env", *profile))
        bare = rig.start("-m", "bench.cameras", "subscribe")
        seeing = rig.space(
            RULES | {"bodies": {"base": BASE | {"cameras": {"a": {"topic": "image"}}}}}
        )
        (file := rig.folder / "blind.yaml").write_text(
            json.dumps(RULES | {"bodies": {"base": BASE}})
        )
        blind = rig.start("-m", "plexa_ros", "run", file, "--namespace", "blind")
        space = rig.watch()
        space.wait_for_bodies("base")
        blind.wait_for_output("base joined")
        theirs = Asker(space.probe, (Trigger, "ask"), Empty, "done")
        ours = Asker(space.probe, (SubmitIntent, names.SUBMIT_INTENT), ToolResult, names.RESULTS)
        request = SubmitIntent.Request(target_body="base", tool="look")

        def look():
            result = ours.ask(request)
            assert result.status == "succeeded", result.message

        look()  # so that whatever a look leaves behind is measured too
        time.sleep(3)
        floor, total, rest = percent_of_a_core([bare], with_bodies(seeing), with_bodies(blind))
        print(f"idle: a bare subscriber takes {floor:.2f}% of a core")
        print(f"  the Space and its bodies {total:.2f}%, and {rest:.2f}% with no camera listed")
        print(f"  the camera costs {(total - rest) / floor:.3f}x; target: under 0.1x")
        blind.end()

        ask_bare = partial(theirs.ask, Trigger.Request())
        bare_s = seconds_of(ask_bare)
        beside_bare = during(ask_bare, space)
        bare.end()  # or it would take a core at each frame
        look_s = seconds_of(look)
        print(f"a look, without the wait for the next frame: bare {bare_s * 1e3:.1f} ms")
        print(f"  ours {look_s * 1e3:.1f} ms, {look_s / bare_s:.2f}x; target: at most 2x")

        print(f"beside bare looks: {beside_bare}")
        print(f"with no look:      {stops_and_beats(space)}")
        print(f"during our looks:  {during(lambda: ours.ask(request), space)}")


if __name__ == "__main__":
    if sys.argv[1:]:
        run_role({"publish": publish, "subscribe": subscribe})
    else:
        main()
