"""From a CRITICAL event to its tool call, beside a bare rclpy relay.

One process emits the event and serves the tool, so one clock times both ends. The Space has its
journal on and 10 safety rules. Set-ups take turns, so that a slow minute falls on all of them.
"""

import json
import re
import sys
import threading
import time
from collections import defaultdict
from random import random

import rclpy

from bench.support.fleet import start_fleet
from bench.support.instant_model import free_port, serve
from bench.support.rig import median_and_p99_ms, new_rig, returned
from plexa_ros import Body, tool
from plexa_ros.bodies.host import BodyHost
from plexa_ros.bodies.host.ledger import current_call
from plexa_ros.msg import BodyEvent, BodyState
from plexa_ros.ros.context import ros_context
from plexa_ros.srv import CallTool, Discover
from test.support.waiting import wait_until

HZ, WARM_UP, SAMPLES, ROUNDS = 40, 60, 150, 4
CRITICAL, CART = "plexa/events/critical", "plexa/bodies/cart"
TOOLS = {"push": {"parameters": {"force": {"type": "number", "min": 0, "max": 1}}}}
PUSH = {"target_body": "cart", "tool": "push", "parameters": {"force": 0.5}}
RULES = {
    "provider": "rules",
    "rules": [{"when": "events.cart.bump > 0", "tool": "cart.push", "parameters": {"force": 0.5}}],
}
SPACE = {
    "brain_interval_ms": 3_600_000,
    "wake_gap_ms": 0,
    "journal": {"path": "journal.jsonl"},
    "safety": [
        {"tool": "cart.push", "require": f"abs(state.cart.angle) < {n} and args.force <= {n}"}
        for n in range(1, 11)
    ],
}


class Stopwatch:
    def __init__(self):
        self.started = None
        self.laps = []
        self.done = threading.Event()

    def start(self):
        """False while a lap is open, unless it seems lost."""
        now = time.perf_counter()
        if self.started and now - self.started < 1:
            return False
        self.started = now
        return True

    def stop(self, call_id):
        if self.started:
            self.laps.append((call_id, time.perf_counter() - self.started))
        self.started = None
        if len(self.laps) == WARM_UP + SAMPLES:
            self.done.set()


def plain_cart(more_state=dict):
    rclpy.init()
    node, watch = rclpy.create_node("cart"), Stopwatch()
    events = node.create_publisher(BodyEvent, CRITICAL, 10)
    state = node.create_publisher(BodyState, f"{CART}/state", 10)

    def tick():
        state.publish(BodyState(state_json=json.dumps({"angle": random() / 10} | more_state())))
        if watch.start():
            events.publish(BodyEvent(body="cart", type="bump", payload_json='{"side": "left"}'))

    def push(request, _):
        json.loads(request.parameters_json)
        watch.stop(request.call_id)
        return CallTool.Response(status="succeeded")

    tools = Discover.Response(tools_json=json.dumps(TOOLS))
    node.create_service(CallTool, f"{CART}/call_tool", push)
    node.create_service(Discover, f"{CART}/discover", lambda *_: tools)
    node.create_timer(1 / HZ, tick)
    while not watch.done.is_set():
        rclpy.spin_once(node)
    return watch.laps[WARM_UP:]


class Cart(Body):
    watch = Stopwatch()

    def tick(self):
        self.set_state(angle=random() / 10)
        if self.watch.start():
            self.emit("bump", {"side": "left"}, "CRITICAL")

    @tool
    def push(self, force: float):
        self.watch.stop(current_call.get().id)


def body_cart():
    with ros_context([]) as context, BodyHost(context, [Cart()], tick_hz=HZ):
        Cart.watch.done.wait()
    return Cart.watch.laps[WARM_UP:]


def relay(url):
    import httpx

    rclpy.init()
    node, http = rclpy.create_node("relay"), httpx.Client(trust_env=False)
    client = node.create_client(CallTool, f"{CART}/call_tool")

    def on_event(event):
        call = PUSH
        if url:
            asked = {"messages": [{"role": "user", "content": event.payload_json}]}
            call = json.loads(http.post(url, json=asked).json()["message"]["content"])
        parameters = json.dumps(call["parameters"])
        client.call_async(CallTool.Request(tool=call["tool"], parameters_json=parameters))

    node.create_subscription(BodyEvent, CRITICAL, on_event, 10)
    rclpy.spin(node)


def model(port):
    serve(port, lambda _: json.dumps(PUSH))


def measure(decider, cart=plain_cart, extras=0):
    with new_rig() as rig:
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        if decider not in ("relay", "rules"):
            rig.role(model, port)
            time.sleep(1.5)
        if decider.startswith("relay"):
            rig.role(relay, url if decider == "relay with httpx" else "")
        else:
            http = {"provider": "ollama", "model": "instant", "base_url": url}
            memory = (
                {"memory": {"path": "memory.db", "features": ["events.cart"]}}
                if decider == "memory"
                else {}
            )
            space = rig.space(SPACE | memory | {"brain": RULES if decider == "rules" else http})
            start_fleet(rig, extras)
            wait_until(lambda: space.output.count(" joined, ") == extras, 120)
        laps = returned(rig.role(cart))
        if decider == "memory":  # it sends a sample of its hits to the brain, as audits
            hits = set(re.findall(r"(\S+) memory: cart.push", space.output))
            laps = [lap for lap in laps if lap[0] in hits]
        return [seconds for _, seconds in laps]


# Each name gives a set-up, and the name of its baseline.
CASES = {
    "bare relay": (("relay",), None),
    "rules brain, plain node": (("rules",), "bare relay"),
    "rules brain, Body": (("rules", body_cart), "bare relay"),
    "memory hit, plain node": (("memory",), "bare relay"),
    "memory hit, Body": (("memory", body_cart), "bare relay"),
    "bare relay with httpx": (("relay with httpx",), None),
    "HTTP brain, plain node": (("http",), "bare relay with httpx"),
    "rules brain, 100 bodies": (("rules", plain_cart, 99), "rules brain, plain node"),
    "HTTP brain, 100 bodies": (("http", plain_cart, 99), "HTTP brain, plain node"),
}


def main(wanted):
    chosen = [name for name in CASES if any(word in name for word in wanted or [""])]
    names = [name for name in CASES if name in chosen or name in {CASES[c][1] for c in chosen}]
    laps = defaultdict(list)
    for _ in range(ROUNDS):
        for name in names:
            laps[name] += measure(*CASES[name][0])
    figures = {name: median_and_p99_ms(laps[name]) for name in names}
    for name, (median, p99) in figures.items():
        line = f"{name:26} median {median:5.2f} ms   p99 {p99:6.2f} ms"
        if (baseline := CASES[name][1]) in figures:
            base_median, base_p99 = figures[baseline]
            line += f"   {median / base_median:.2f}x and {p99 / base_p99:.2f}x of {baseline}"
        print(line)


if __name__ == "__main__":
    main(sys.argv[1:])
