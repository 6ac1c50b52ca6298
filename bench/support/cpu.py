"""Compares the CPU time of YAML bodies with that of a bare subscriber to the same topics."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import rclpy

from plexa_ros.msg import BodyState
from plexa_ros.ros import names
from plexa_ros.ros.context import ros_context
from plexa_ros.ros.loop import Mailbox
from test.support.domains import LOCAL_ONLY, free_domain
from test.support.waiting import wait_until

SETTLE_S = 6
SECONDS = 15


def compare(module, state, watched, target):
    """`module` plays the roles `publish` and `subscribe`. The two texts are space files."""
    bodies = {"body": state, "body, with an event": watched}
    with free_domain() as domain, TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ.update(LOCAL_ONLY, ROS_DOMAIN_ID=str(domain))
        start(stack, module, "publish")
        processes = {"bare rclpy subscriber": start(stack, module, "subscribe")}
        for index, (label, text) in enumerate(bodies.items()):
            file = Path(folder) / f"{index}.yaml"
            file.write_text(
                text.replace("base:", f"base{index}:").replace(".base.", f".base{index}.")
            )
            options = ("--ros-args", "-p", f"config:={file}")
            processes[label] = start(stack, "plexa_ros.bodies.process.main", *options)
        time.sleep(SETTLE_S)
        before = [cpu_s(process) for process in processes.values()]
        time.sleep(SECONDS)
        used = [cpu_s(p) - at for p, at in zip(processes.values(), before, strict=True)]
        assert all(process.poll() is None for process in processes.values())
        require_fresh_state([f"base{index}" for index in range(len(bodies))])
    for label, seconds in zip(processes, used, strict=True):
        print(f"{label:24} {100 * seconds / SECONDS:5.2f}% of a core, {seconds / used[0]:.2f}x")
    print(f"target: at most {target:.2f}x")


def run_role(roles):
    rclpy.init()
    node = rclpy.create_node(sys.argv[1])
    with suppress(KeyboardInterrupt):
        roles[sys.argv[1]](node)
        rclpy.spin(node)


def require_fresh_state(bodies):
    """A body that hears nothing would be cheap too."""
    with ros_context([]) as context:
        node = rclpy.create_node("witness", context=context)
        for body in bodies:
            states = Mailbox(node, BodyState, names.of_body(body, "state"), names.NEWEST_QOS)
            message = wait_until(states.take).message
            values, ages = json.loads(message.state_json), json.loads(message.ages_json)
            assert values and all(values[name] and ages[name] < 1 for name in values), message
        node.destroy_node()


def cpu_s(process):
    """Of all its threads, DDS's included."""
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def start(stack, *arguments):
    process = subprocess.Popen([sys.executable, "-m", *arguments], stderr=subprocess.DEVNULL)
    stack.callback(process.wait)
    stack.callback(process.send_signal, signal.SIGINT)
    return process
