"""The processes around the Space in the soak. Each keeps its own record in the run's folder."""

import json
import os
import re
import time
from pathlib import Path
from random import Random

import rclpy
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from test_msgs.action import Fibonacci

from bench.support.fleet import Extra, extra_names
from bench.support.instant_model import serve
from plexa_ros.bodies.host import run_bodies
from plexa_ros.msg import BodyEvent
from test.support.camera import CameraDriver

BODIES, ROVERS, LOW_EACH_S = extra_names(20), ("rover_0", "rover_1"), 2000
BRAKING_S = 0.15  # so that a stop which is confirmed too early shows


def record(folder, name, *words):
    with Path(folder, name).open("a") as file:
        file.write(" ".join(map(str, words)) + "\n")


def records(folder, name):
    return [line.split() for line in Path(folder, name).read_text().splitlines()]


class Alarming(Extra):
    """It raises the alarms that are left for it in its folder, while the Space can call it."""

    def __init__(self, name, folder):
        super().__init__(name)
        self.folder = Path(folder)

    def tick(self):
        super().tick()
        for order in self.folder.glob(f"{self.name}.*.order"):
            self.emit(order.name.split(".")[1], {"body": self.name}, "CRITICAL")
            order.rename(order.with_suffix(".sent"))


def alarming_bodies(names, folder):
    run_bodies([Alarming(name, folder) for name in names], tick_hz=10)


def chatter():
    rclpy.init()
    node = rclpy.create_node("chatter")
    publisher = node.create_publisher(BodyEvent, "plexa/events/low", 1000)
    started = time.monotonic()
    for number in range(1, 10**9):
        body, sequence = BODIES[number % len(BODIES)], number // len(BODIES) + 1
        payload = f'{{"n": {number}}}'
        publisher.publish(BodyEvent(body=body, type="hum", payload_json=payload, sequence=sequence))
        if number % 20 == 0:
            time.sleep(max(started + number / LOW_EACH_S - time.monotonic(), 0))


def camera():
    rclpy.init()
    CameraDriver(node := rclpy.create_node("camera"), size=(320, 240))
    rclpy.spin(node)


def action_server(rover, folder):
    """A goal runs for `order` milliseconds, or until it has braked after a cancel."""
    rclpy.init()
    node, running = rclpy.create_node(f"{rover}_driver"), {}

    async def execute(goal):
        name, now = bytes(goal.goal_id.uuid).hex(), time.monotonic()
        record(folder, "goals", "began", name, now, rover, os.getpid())
        running[name] = (
            goal,
            (done := Future(executor=node.executor)),
            goal.request.order / 1e3 + now,
        )
        await done
        record(folder, "goals", "ended", name, time.monotonic())
        goal.canceled() if goal.is_cancel_requested else goal.succeed()
        return Fibonacci.Result()

    def step():
        now = time.monotonic()
        for name, (goal, done, ends_at) in list(running.items()):
            if now >= ends_at:
                del running[name]
                done.set_result(None)
            elif goal.is_cancel_requested:
                running[name] = goal, done, min(ends_at, now + BRAKING_S)

    ActionServer(
        node,
        Fibonacci,
        f"{rover}/drive",
        execute,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        callback_group=ReentrantCallbackGroup(),
        result_timeout=10,  # each message on its status topic lists every goal that it keeps
    )
    node.create_timer(0.05, step)
    rclpy.spin(node)


def model(port, folder):
    """It answers with a single call, or with a plan that moves, drives and looks."""
    random = Random()

    def call(body, tool, **parameters):
        return {"target_body": body, "tool": tool, "parameters": parameters}

    def move():
        return call(random.choice(BODIES), "move", x=random.random(), y=0)

    def drive(rover):
        return call(rover, "drive", ms=random.choice([50, 200, 500, 2500]))

    def answer(request):
        pictures = ["picture"] if b'"images"' in request else []
        record(folder, "seen", *set(re.findall(r"alarm_\d+", request.decode())), *pictures)
        time.sleep(0.05)
        look, both = call("eye", "look"), {"together": [[drive(each)] for each in ROVERS]}
        plans = [move(), drive(random.choice(ROVERS)), look], [both, move(), look]
        return json.dumps(random.choice([move(), move(), look, *({"plan": p} for p in plans)]))

    serve(port, answer)
