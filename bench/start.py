"""From the start of `plexa run` to its first decision, beside the start of a bare node.

Each time runs from the start of the process to a line of its output. The bare node prints that
line in its first callback. The Space prints it when the call that it decided on has succeeded.
"""

import os
import subprocess
import sys
import time

from bench.support.rig import new_rig
from bench.support.rounds import interleaved, report

BARE_NODE = """
import rclpy
from rclpy.executors import SingleThreadedExecutor
rclpy.init()
executor = SingleThreadedExecutor()
executor.add_node(rclpy.create_node("bare"))
executor.create_task(lambda: print("succeeded", flush=True))
executor.spin()
"""
CART_CLASS = """
from plexa_ros import Body, tool
class Cart(Body):
    @tool
    def push(self):
        pass
"""
SPACE = """
goal: Push.
brain: {provider: rules, rules: [{tool: cart.push}]}
safety: [{tool: cart.push, rate_limit: {calls: 10, per_s: 1}}]
"""


def to_first_success(*arguments):
    command = [sys.executable, *map(str, arguments)]
    began_at = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        has_succeeded = any(b"succeeded" in line for line in process.stdout)
        seconds = time.perf_counter() - began_at
        process.terminate()
        output = process.stdout.read()
    assert has_succeeded, output
    return [seconds]


def main():
    # An installed package has its bytecode. The first round writes it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with new_rig() as rig:
        alone, listing = rig.folder / "alone.yaml", rig.folder / "listing.yaml"
        alone.write_text(SPACE)
        listing.write_text(SPACE + "bodies: {cart: {class: 'cart:Cart'}}")
        (rig.folder / "cart.py").write_text(CART_CLASS)
        serve = "from plexa_ros.bodies.host import run_bodies; run_bodies([Cart('cart')])"
        rig.start("-c", CART_CLASS + serve, "--ros-args", "-r", "__ns:=/running")
        run = ("-m", "plexa_ros", "run")
        rounds = interleaved(
            {
                "bare node": lambda: to_first_success("-c", BARE_NODE),
                "plexa run, its body is running": lambda: to_first_success(
                    *run, alone, "namespace:=running"
                ),
                "plexa run, which starts its body": lambda: to_first_success(*run, listing),
            }
        )
    for name in rounds:
        report(name, rounds, None if name == "bare node" else "bare node")


if __name__ == "__main__":
    main()
