"""From a CRITICAL event to its tool call, with 100 zones of 50 corners and with none.

The zones are stars that stand close together. The robot is at a new spot between them for each
event, within the box of one, so that edges must be tested. Set-ups take turns.
"""

import json
import math
import random
from collections import defaultdict

import rclpy

from bench.latency import CART, CRITICAL, HZ, SPACE, WARM_UP, Stopwatch
from bench.support.rig import median_and_p99_ms, new_rig, returned
from plexa_ros.msg import BodyEvent, BodyState
from plexa_ros.srv import CallTool, Discover

ROUNDS, PITCH_M = 3, 2.2
TOOLS = {"push": {"parameters": {"force": {"type": "number"}}}}
PUSH = {"when": "events.cart.bump > 0", "tool": "cart.push", "parameters": {"force": 0.2}}
WAY = "state.cart.pose, ahead(state.cart.pose, args.force)"


def around(zone, angle, radius):
    row, column = divmod(zone, 10)
    x, y = column * PITCH_M + radius * math.cos(angle), row * PITCH_M + radius * math.sin(angle)
    return [round(x, 3), round(y, 3)]


ZONES = {
    f"z{n}": {"polygon": [around(n, i * math.tau / 50, 0.6 if i % 2 else 1) for i in range(50)]}
    for n in range(100)
}
# The rules that each set-up adds to the 10 of the latency benchmark.
CASES = {
    "no zones": [],
    "inside": ["not inside(state.cart.pose, zones)"],
    "distance": ["distance(state.cart.pose, zones) > 0.001"],
    "enters": [f"not enters({WAY}, zones)"],
    "a rule for each zone": [f"not inside(state.cart.pose, zones.{name})" for name in ZONES],
}


def cart():
    rclpy.init()
    node, watch = rclpy.create_node("cart"), Stopwatch()
    events = node.create_publisher(BodyEvent, CRITICAL, 10)
    state = node.create_publisher(BodyState, f"{CART}/state", 10)

    def tick():
        yaw = (random.randrange(25) * 2 + 1) * math.tau / 50  # between two rays of a star
        x, y = around(random.randrange(100), yaw, 0.8)
        pose = {"x": x, "y": y, "yaw": yaw}
        state.publish(BodyState(state_json=json.dumps({"angle": 0.1, "pose": pose})))
        if watch.start():
            events.publish(BodyEvent(body="cart", type="bump"))

    def push(request, _):
        watch.stop(request.call_id)
        return CallTool.Response(status="succeeded")

    tools = Discover.Response(tools_json=json.dumps(TOOLS))
    node.create_service(CallTool, f"{CART}/call_tool", push)
    node.create_service(Discover, f"{CART}/discover", lambda *_: tools)
    node.create_timer(1 / HZ, tick)
    while not watch.done.is_set():
        rclpy.spin_once(node)
    return [seconds for _, seconds in watch.laps[WARM_UP:]]


def measure(conditions):
    rules = [*SPACE["safety"], *({"tool": "cart.push", "require": each} for each in conditions)]
    brain = {"provider": "rules", "rules": [PUSH]}
    with new_rig() as rig:
        rig.space(SPACE | {"brain": brain, "safety": rules, "zones": ZONES if conditions else {}})
        return returned(rig.role(cart))


def main():
    laps = defaultdict(list)
    for _ in range(ROUNDS):
        for name, conditions in CASES.items():
            laps[name] += measure(conditions)
    base_median, base_p99 = median_and_p99_ms(laps["no zones"])
    for name in CASES:
        median, p99 = median_and_p99_ms(laps[name])
        ratios = f"{median / base_median:.2f}x and {p99 / base_p99:.2f}x of no zones"
        print(f"{name:21} median {median:5.2f} ms   p99 {p99:6.2f} ms   {ratios}")


if __name__ == "__main__":
    main()
