"""From a CRITICAL event to its tool call, with 100 zones of 50 corners and with none.

The zones are stars that stand close together. The robot is at a new spot between them for each
event, within the box of one, so that edges must be tested. Set-ups take turns.
"""

import math
import random
from collections import defaultdict

from bench.latency import SPACE, plain_cart
from bench.support.rig import median_and_p99_ms, new_rig, returned

ROUNDS, PITCH_M = 3, 2.2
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


def between_two_rays():
    yaw = (random.randrange(25) * 2 + 1) * math.tau / 50
    x, y = around(random.randrange(100), yaw, 0.8)
    return {"pose": {"x": x, "y": y, "yaw": yaw}}


def cart():
    return [seconds for _, seconds in plain_cart(between_two_rays)]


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
