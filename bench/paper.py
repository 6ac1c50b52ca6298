"""The time of the check on paper, which runs on the thread that sends the heartbeat.

scripts/env python -m bench.paper
"""

import json
from contextlib import suppress

from bench.aggregation import milliseconds
from plexa_ros.core.errors import Rejection
from plexa_ros.core.plans.paper import check_on_paper
from plexa_ros.core.plans.steps import Plan
from plexa_ros.core.tools.tool import MAX_TOOLS, parse_tools
from test.core.plans.kitchen import ONE_HAND, STATE, TOOLS, Scene, kitchen

ROUNDS = 7
SOUND = "go table, pick apple, go desk, put apple"


def with_probe(need, **state):
    return kitchen({"probe": {"needs": need, "changes": {}}}, **state)


def cases():
    yield "a sound plan of 4 steps", kitchen(), [SOUND]
    yield "4 steps are added to 2", kitchen(), ["pick milk, go cupboard, put milk"]
    yield "a door is opened earlier", kitchen(ONE_HAND), ["pick apple, go fridge, put apple"]
    yield "a refusal", kitchen(), ["pick apple, pick pen"]
    yield "a sound plan of 64 steps", kitchen(), [SOUND.replace("desk", "table")] * 16
    fleet = Scene({f"bot{index}": (TOOLS, STATE) for index in range(32)})
    branches = [f"bot{index}.go desk, bot{index}.pick pen" for index in range(32)]
    yield "32 branches", fleet, [branches]

    digits = {name: {"enum": list(range(100)), "required": True} for name in "abcd"}
    dial = {"parameters": digits, "changes": {"state.self.n": "args.a + args.b + args.c + args.d"}}
    endless = kitchen({"dial": dial, "probe": {"needs": "state.self.n < 0"}}, n=0)
    yield "at the bound: 10^8 choices", endless, ["probe"]
    scans = with_probe("min(state.self.ranges) > 0", ranges=[1.0] * 10_000)
    yield "at the bound: long lists", scans, ["probe"] * 64
    long_need = " or ".join(f"state.self.n == {number}" for number in range(1, 80))
    yield "at the bound: long needs", with_probe([long_need] * 4, n=79), ["probe"] * 64
    things = {f"thing{number}": "hall" for number in range(10_000)}
    many = kitchen(things=things)
    yield "at the bound: many objects", many, ["pick thing1, put thing1"] * 32


def main():
    print("CPU time of one check (a body stops when the heartbeat is 700 ms late)")
    for name, scene, written in cases():

        def check(plan, scene=scene):
            with suppress(Rejection):
                check_on_paper(plan, scene.gate, scene.facts)

        print(f"{name:>30} {milliseconds(check, [Plan(scene.steps(*written))] * ROUNDS):7.2f} ms")
    most = json.dumps({f"tool{number}": TOOLS["pick"] for number in range(MAX_TOOLS)})
    for name, tools in (("9 tools", json.dumps(TOOLS)), ("the most of one body", most)):
        print(f"{'reading ' + name:>30} {milliseconds(parse_tools, [tools] * ROUNDS):7.2f} ms")


if __name__ == "__main__":
    main()
