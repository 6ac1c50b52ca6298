"""Our own time for a task of 10 single steps, beside a LangGraph tool loop as RAI runs it.

Both ask a server in OpenAI's protocol that answers at once, 11 times, and both call the same
service of the same body. Our time runs from a client's goal to its result, over ROS. The Space has
its journal on and 10 safety rules. LangGraph's runs from the graph's start to its end.

It needs requirements/bench.txt, which `scripts/bench task_loop` installs.
"""

import json
import sys
import time
from contextlib import ExitStack

import rclpy
from rclpy.action import ActionClient

from bench.support.instant_model import free_port, serve_text
from bench.support.rig import new_rig
from bench.support.rounds import contestant, interleaved, play_when_asked, report
from plexa_ros import Body, tool
from plexa_ros.action import RunGoal
from plexa_ros.bodies.host import run_bodies
from plexa_ros.ros import names
from test.support.waiting import wait_until

STEPS, TASKS = 10, 6
OURS, AS_IN_RAI, LEAN = "Space", "LangGraph as in RAI", "lean LangGraph"
TASK = "Push the cart ten times, with the numbers 0 to 9."
SPACE = {
    "journal": {"path": "journal.jsonl"},
    "safety": [
        {"tool": "cart.push", "require": f"state.cart.last < {n} and args.number < {n}"}
        for n in range(100, 110)
    ],
}


class Cart(Body):
    """Its tool sets its state, so that state is whole when the call ends."""

    def on_start(self):
        self.set_state(last=-1)

    @tool
    def push(self, number: int):
        """Push the cart once."""
        self.set_state(last=number)


class TickingCart(Cart):
    """After each step, the Space waits for state that is newer. LangGraph reads no state."""

    def tick(self):
        self.set_state(clock=time.monotonic())


def cart(kind):
    run_bodies([globals()[kind]("cart")])


def model(port):
    asked = 0

    def respond(request):
        nonlocal asked
        step, asked_for = asked % (STEPS + 1), json.loads(request)
        asked += asked_for.get("max_tokens") != 1  # the Space's warm-up
        message = {"role": "assistant", "content": "Done."}
        if "tools" not in asked_for:
            push = {"target_body": "cart", "tool": "push", "parameters": {"number": step}}
            message["content"] = json.dumps(push if step < STEPS else {"tool": "finish"})
        elif step < STEPS:
            push = {"name": "push", "arguments": json.dumps({"number": step})}
            call = {"index": 0, "id": f"call_{step}", "type": "function", "function": push}
            message |= {"content": None, "tool_calls": [call]}
        key = "delta" if asked_for.get("stream") else "message"  # a stream has only one chunk
        reply = json.dumps({"choices": [{"index": 0, key: message, "finish_reason": "stop"}]})
        return f"data: {reply}\n\ndata: [DONE]\n\n" if key == "delta" else reply

    serve_text(port, respond)


def timed_tasks(address, do_task):
    def seconds():
        time.sleep(0.02)
        began_at = time.perf_counter()
        do_task()
        return time.perf_counter() - began_at

    play_when_asked(address, lambda: [seconds() for _ in range(TASKS)])


def our_client(address):
    rclpy.init()
    node = rclpy.create_node("client")
    executor = rclpy.get_global_executor()
    executor.add_node(node)
    client = ActionClient(node, RunGoal, names.RUN_GOAL)
    client.wait_for_server()

    def awaited(future):
        executor.spin_until_future_complete(future)
        return future.result()

    def do_task():
        handle = awaited(client.send_goal_async(RunGoal.Goal(goal=TASK)))
        result = awaited(handle.get_result_async()).result
        assert result.succeeded, result.summary

    timed_tasks(address, do_task)


def langgraph_client(address, url, is_lean):
    from bench.support.tool_loop import tool_loop

    run = tool_loop(url, is_lean)

    def do_task():
        statuses = run(TASK)
        assert statuses == ["succeeded"] * STEPS, statuses

    timed_tasks(address, do_task)


def set_up(rig, name, kind):
    port = free_port()
    url = f"http://127.0.0.1:{port}/v1"
    rig.role(model, port)
    rig.role(cart, kind.__name__)
    if name != OURS:
        return contestant(rig, langgraph_client, url, name == LEAN)
    space = rig.space(
        SPACE | {"brain": {"provider": "openai", "model": "instant", "base_url": url}}
    )
    space.wait_for_output("cart joined")
    tasks = contestant(rig, our_client)

    def play():
        before, seconds = space.output.count("-> succeeded"), tasks()
        wait_until(lambda: space.output.count("-> succeeded") - before == TASKS * STEPS)
        return seconds

    return play


def main(wanted):
    for kind in (Cart, TickingCart):
        if wanted and kind.__name__ not in wanted:
            continue
        with ExitStack() as rigs:
            all_three = (AS_IN_RAI, LEAN, OURS)
            rounds = interleaved(
                {n: set_up(rigs.enter_context(new_rig()), n, kind) for n in all_three}
            )
        print(f"With a Body that {'ticks at 60 Hz' if kind is TickingCart else 'has no tick'}:")
        for baseline in AS_IN_RAI, LEAN:
            report(baseline, rounds)
            report(OURS, rounds, baseline)


if __name__ == "__main__":
    main(sys.argv[1:])
