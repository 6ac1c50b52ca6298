"""From a CRITICAL event to its tool call, with 100 zones of 50 corners and with none.

The zones are stars that stand close together. The robot is at a new spot between them for each
event, within the box of one, so that edges must be tested. Set-ups take turns.
"""

import math
import random
from contextlib import ExitStack

from bench.latency import SPACE, plain_cart
from bench.support.rig import new_rig
from bench.support.rounds import contestant, interleaved, report

PITCH_M = 2.2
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


def cart(address):
    plain_cart(address, between_two_rays)


def set_up(rig, conditions):
    rules = [*SPACE["safety"], *({"tool": "cart.push", "require": each} for each in conditions)]
    brain = {"provider": "rules", "rules": [PUSH]}
    rig.space(SPACE | {"brain": brain, "safety": rules, "zones": ZONES if conditions else {}})
    laps = contestant(rig, cart)
    return lambda: [seconds for _, seconds in laps()]


def main():
    with ExitStack() as rigs:
        rounds = interleaved({n: set_up(rigs.enter_context(new_rig()), CASES[n]) for n in CASES})
    for name, conditions in CASES.items():
        report(name, rounds, "no zones" if conditions else None)


if __name__ == "__main__":
    main()
