"""From a CRITICAL event to its tool call, beside a bare rclpy relay.

One process emits the event and serves the tool, so one clock times both ends. The Space has its
journal on and 10 safety rules. Words on the command line pick the rows that hold them.
"""

import asyncio
import json
import re
import sys
import threading
import time
from contextlib import ExitStack
from functools import partial
from random import random

import rclpy

from bench.support.fleet import start_fleet
from bench.support.instant_model import free_port, serve
from bench.support.rig import new_rig
from bench.support.rounds import contestant, interleaved, play_when_asked, report
from plexa_ros import Body, tool
from plexa_ros.bodies.host import BodyHost
from plexa_ros.bodies.host.ledger import current_call
from plexa_ros.msg import BodyEvent, BodyState
from plexa_ros.ros.context import ros_context
from plexa_ros.srv import CallTool, Discover
from plexa_ros.system.threads import in_daemon_thread
from test.support.waiting import wait_until

HZ, SAMPLES = 40, 40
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
        self._started = None
        self._laps = []
        self._is_idle = threading.Event()
        self._is_idle.set()

    @property
    def is_in_a_round(self):
        return not self._is_idle.is_set()

    def play_round(self):
        self._laps = []
        self._is_idle.clear()
        self._is_idle.wait()
        return self._laps

    def start(self):
        """False between rounds, and while a lap is open unless it seems lost."""
        now = time.perf_counter()
        if not self.is_in_a_round or (self._started and now - self._started < 1):
            return False
        self._started = now
        return True

    def stop(self, call_id):
        if self._started:
            self._laps.append((call_id, time.perf_counter() - self._started))
        self._started = None
        if len(self._laps) == SAMPLES:
            self._is_idle.set()


def plain_cart(address="", more_state=dict):
    """With no address, it plays no round."""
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
    if address:
        in_daemon_thread(partial(play_when_asked, address, watch.play_round), "rounds")
    rclpy.spin(node)


class Cart(Body):
    watch = Stopwatch()

    def tick(self):
        self.set_state(angle=random() / 10)
        if self.watch.start():
            self.emit("bump", {"side": "left"}, "CRITICAL")

    @tool
    def push(self, force: float):
        self.watch.stop(current_call.get().id)


def body_cart(address):
    with ros_context([]) as context, BodyHost(context, [Cart()], tick_hz=HZ):
        play_when_asked(address, Cart.watch.play_round)


def watcher():
    """All that `plexa watch` asks of the Space. It draws nothing."""
    from plexa_ros.cli.console.board import Board
    from plexa_ros.client.node import open_client_node
    from plexa_ros.client.space import SpaceClient

    async def follow():
        with open_client_node("") as node:
            board = Board(SpaceClient(node, 2))
            following = asyncio.ensure_future(board.follow())
            while board.absence:
                await asyncio.sleep(0.1)
            print("watching", flush=True)
            await following

    asyncio.run(follow())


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


def set_up(rig, decider, cart=plain_cart, *, is_watched=False, extras=0):
    """Gives a function that plays one round."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    if decider not in ("relay", "rules"):
        rig.role(model, port).wait_for_output("serving")
    if decider.startswith("relay"):
        rig.role(relay, url if decider == "relay with httpx" else "")
    else:
        http = {"provider": "ollama", "model": "instant", "base_url": url}
        settings = SPACE | {"brain": RULES if decider == "rules" else http}
        if decider == "memory":
            settings["memory"] = {"path": "memory.db", "features": ["events.cart"]}
        space = rig.space(settings)
        start_fleet(rig, extras)
        wait_until(lambda: space.output.count(" joined, ") == extras, 120)
    laps = contestant(rig, cart)
    if is_watched:
        rig.role(watcher).wait_for_output("watching")

    def play():
        if decider != "memory":
            return [seconds for _, seconds in laps()]
        played = laps()  # it sends a sample of its hits to the brain, as audits
        hits = set(re.findall(r"(\S+) memory: cart.push", space.output))
        return [seconds for call_id, seconds in played if call_id in hits]

    return play


RELAY, HTTP_RELAY = "bare relay", "bare relay with httpx"
# Each name gives a set-up, and the name of its baseline.
CASES = {
    RELAY: (partial(set_up, decider="relay"), None),
    "rules brain, plain node": (partial(set_up, decider="rules"), RELAY),
    "the same, while watched": (partial(set_up, decider="rules", is_watched=True), RELAY),
    "rules brain, Body": (partial(set_up, decider="rules", cart=body_cart), RELAY),
    "memory hit, plain node": (partial(set_up, decider="memory"), RELAY),
    "memory hit, Body": (partial(set_up, decider="memory", cart=body_cart), RELAY),
    HTTP_RELAY: (partial(set_up, decider="relay with httpx"), None),
    "HTTP brain, plain node": (partial(set_up, decider="http"), HTTP_RELAY),
}


def main(wanted):
    chosen = [name for name in CASES if any(word in name for word in wanted or [""])]
    names = [name for name in CASES if name in chosen or name in {CASES[c][1] for c in chosen}]
    with ExitStack() as rigs:
        rounds = interleaved({n: CASES[n][0](rigs.enter_context(new_rig())) for n in names})
    for name in names:
        report(name, rounds, CASES[name][1])


if __name__ == "__main__":
    main(sys.argv[1:])
