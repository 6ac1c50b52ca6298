"""How fast a plan goes from step to step, and what two robots gain by working together.

One process serves the tool, so one clock times a step's result and the next step's call. The Space
has its journal on and 10 safety rules on the arguments. Set-ups take turns.
"""

import json
import time

import rclpy

from bench.support.instant_model import free_port, serve
from bench.support.rig import new_rig, returned
from bench.support.rounds import report
from plexa_ros import Body, tool
from plexa_ros.action import RunGoal
from plexa_ros.bodies.host import BodyHost
from plexa_ros.ros import names
from plexa_ros.ros.context import ros_context
from plexa_ros.srv import CallTool, Discover
from test.support.waiting import wait_until

STEPS, WARM_UP, SAMPLES, ROUNDS = 60, 60, 180, 3
CART, ROBOTS = "plexa/bodies/cart", ("left", "right")
TOOLS = {"push": {"parameters": {"number": {"type": "integer", "min": 0}}}}
SPACE = {
    "goal": "Push.",
    "brain_interval_ms": 200,
    "journal": {"path": "journal.jsonl"},
    "safety": [{"tool": "cart.push", "require": f"args.number < {100 + n}"} for n in range(10)],
}


def step(body, tool, **parameters):
    return {"target_body": body, "tool": tool, "parameters": parameters}


def cart(step_s):
    rclpy.init()
    node, laps, answered_at = rclpy.create_node("cart"), [], [0]

    def push(request, _):
        called_at = time.perf_counter()
        if json.loads(request.parameters_json)["number"]:  # a first step follows no other
            laps.append(called_at - answered_at[0])
        time.sleep(step_s)
        answered_at[0] = time.perf_counter()
        return CallTool.Response(status="succeeded")

    tools = Discover.Response(tools_json=json.dumps(TOOLS))
    node.create_service(CallTool, f"{CART}/call_tool", push)
    node.create_service(Discover, f"{CART}/discover", lambda *_: tools)
    while len(laps) < WARM_UP + SAMPLES:
        rclpy.spin_once(node)
    return laps[WARM_UP:]


def chain():
    rclpy.init()
    node = rclpy.create_node("chain")
    client = node.create_client(CallTool, f"{CART}/call_tool")

    def call(number):
        request = CallTool.Request(tool="push", parameters_json=json.dumps({"number": number}))
        client.call_async(request).add_done_callback(lambda _: call((number + 1) % STEPS))

    client.wait_for_service()
    call(0)
    rclpy.spin(node)


def model(port, reply):
    serve(port, lambda _: json.dumps(reply))


def brain_that_replies(rig, reply):
    port = free_port()
    rig.role(model, port, reply)
    return {"provider": "ollama", "model": "instant", "base_url": f"http://127.0.0.1:{port}"}


def step_to_step(kind, step_s):
    with new_rig() as rig:
        if kind == "bare client":
            rig.role(chain)
        elif kind == "plan":
            steps = [step("cart", "push", number=n) for n in range(STEPS)]
            rig.space(SPACE | {"brain": brain_that_replies(rig, {"plan": steps})})
        else:
            steps = [{"tool": "cart.push", "parameters": {"number": n}} for n in range(STEPS)]
            brain = {"provider": "rules", "rules": [{"tool": "routine.pushes"}]}
            rig.space(SPACE | {"brain": brain, "routines": {"pushes": {"steps": steps}}})
        return returned(rig.role(cart, step_s))


class Courier(Body):
    @tool
    def go_to(self, place: str):
        time.sleep(1)

    @tool
    def pick(self):
        time.sleep(0.5)

    @tool
    def put_down(self):
        time.sleep(0.5)


def couriers():
    with ros_context([]) as context, BodyHost(context, [Courier(name) for name in ROBOTS]):
        time.sleep(600)


def delivery(body):
    there, back = (step(body, "go_to", place=place) for place in ("shelf", "desk"))
    return [there, step(body, "pick"), back, step(body, "put_down")]


def seconds_for_task(steps):
    """From the client's goal to its result."""
    with new_rig() as rig:
        rig.role(couriers)
        rig.space({"brain": brain_that_replies(rig, {"plan": [*steps, {"tool": "finish"}]})})
        space = rig.watch()
        space.wait_for_bodies(*ROBOTS)
        on_its_thread = space.probe.on_its_thread
        client = space.probe.action_client(RunGoal, names.RUN_GOAL)
        began_at = time.perf_counter()
        sent = on_its_thread(client.send_goal_async, RunGoal.Goal(goal="Deliver both."))
        wait_until(sent.done)
        ended = on_its_thread(sent.result().get_result_async)
        wait_until(ended.done, 60)
        seconds = time.perf_counter() - began_at
        assert ended.result().result.succeeded, ended.result().result.summary
        return seconds


def compare_steps(step_s):
    rounds = {"bare client": [], "plan": [], "routine": []}
    for _ in range(ROUNDS):
        for kind, played in rounds.items():
            played.append(step_to_step(kind, step_s))
    print(f"From a step's result to the next call, with steps of {step_s * 1e3:g} ms:")
    for kind in rounds:
        report(kind, rounds, None if kind == "bare client" else "bare client")


def main():
    compare_steps(0.005)
    compare_steps(0)  # the Space is then still reporting one step when the next has ended
    deliveries = [delivery(body) for body in ROBOTS]
    in_turn = seconds_for_task([each for steps in deliveries for each in steps])
    together = seconds_for_task([{"together": deliveries}])
    print(f"Two deliveries: {in_turn:.2f} s one after the other, {together:.2f} s together", end="")
    print(f"   {together / in_turn:.2f}x")


if __name__ == "__main__":
    main()
