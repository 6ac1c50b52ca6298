"""20 bodies, 2,000 LOW events a second and numbered CRITICAL events, while processes are killed.

python -m bench.soak [--minutes 30] [--lossy]

With --lossy the bodies are on a second host, a network namespace, with 5% packet loss each way.
A CRITICAL event is accounted for if it was in a prompt that the model's server received.
"""

import argparse
import json
import os
import re
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

import rclpy

from bench.support.fleet import Extra, extra_names
from bench.support.instant_model import free_port, serve
from bench.support.rig import cpu_seconds, new_rig, resident_mb
from plexa_ros.bodies.host import run_bodies
from plexa_ros.msg import BodyEvent
from test.support import network
from test.support.waiting import wait_until

BODIES, PROCESSES, LOW_EACH_S, CRITICAL_EACH_MINUTE = extra_names(20), 4, 2000, 1000 / 30
KILL_EVERY_S, QUIET_END_S = 10, 15


class Alarming(Extra):
    """It raises the alarms that are left for it in its folder, while the Space can call it."""

    def __init__(self, name, folder):
        super().__init__(name)
        self.folder = Path(folder)

    def tick(self):
        super().tick()
        for order in self.folder.glob(f"{self.name}.*.order"):
            self.emit(order.name.split(".")[1], {"body": self.name}, "CRITICAL")
            order.rename(order.with_suffix(".sent"))


def alarming_bodies(names, folder):
    run_bodies([Alarming(name, folder) for name in names], tick_hz=10)


def chatter():
    rclpy.init()
    node = rclpy.create_node("chatter")
    publisher = node.create_publisher(BodyEvent, "plexa/events/low", 1000)
    started = time.monotonic()
    for number in range(1, 10**9):
        body, sequence = BODIES[number % len(BODIES)], number // len(BODIES) + 1
        payload = f'{{"n": {number}}}'
        publisher.publish(BodyEvent(body=body, type="hum", payload_json=payload, sequence=sequence))
        if number % 20 == 0:
            time.sleep(max(started + number / LOW_EACH_S - time.monotonic(), 0))


def model(port, folder):
    random = Random()

    def answer(request):
        with Path(folder, "seen").open("ab") as seen:
            seen.writelines(alarm + b"\n" for alarm in set(re.findall(rb"alarm_\d+", request)))
        time.sleep(0.05)
        move = {"x": random.random(), "y": 0}
        return json.dumps(
            {"target_body": random.choice(BODIES), "tool": "move", "parameters": move}
        )

    serve(port, answer)


def soak(rig, seconds, far):
    random, port, folder = Random(1), free_port(), str(rig.folder)
    starters = [lambda: rig.role(model, port, folder)] + [
        lambda names=BODIES[n::PROCESSES]: rig.role(alarming_bodies, names, folder, prefix=far)
        for n in range(PROCESSES)
    ]
    watcher = rig.watch()
    brain = {"provider": "ollama", "model": "instant", "base_url": f"http://127.0.0.1:{port}"}
    journal = {"path": "journal.jsonl", "max_mb": 5}
    space = rig.space(
        {
            "goal": "Stand by.",
            "brain": brain,
            "brain_interval_ms": 250,
            "journal": journal,
            "localhost_only": not far,
        }
    )
    processes = [start() for start in starters]
    rig.role(chatter, prefix=far)
    wait_until(lambda: len(watcher.status.bodies) == len(BODIES), 120)

    alarms, kills, memory = round(seconds / 60 * CRITICAL_EACH_MINUTE), 0, []
    connected_after = dict.fromkeys(BODIES, 0)
    started, cpu = time.monotonic(), cpu_seconds(space)
    for number in range(alarms):
        now = time.monotonic()
        connected = [body for body in watcher.status.bodies if now > connected_after[body]]
        (rig.folder / f"{random.choice(connected)}.alarm_{number}.order").touch()
        time.sleep(max(started + (number + 1) * seconds / alarms - time.monotonic(), 0))
        memory.append(resident_mb(space))
        if time.monotonic() - started > (kills + 1) * KILL_EVERY_S:
            kills, victim = kills + 1, random.randrange(len(processes))
            processes[victim].kill()
            processes[victim].wait()
            processes[victim] = starters[victim]()
            for body in BODIES[victim - 1 :: PROCESSES] if victim else ():
                connected_after[body] = time.monotonic() + 5  # the status shows the death by then
    cpu = (cpu_seconds(space) - cpu) / (time.monotonic() - started)
    time.sleep(QUIET_END_S)
    watcher.estop()
    time.sleep(3)
    return watcher, kills, memory, cpu


def report(folder, watcher, kills, memory, cpu):
    sent = {file.name.split(".")[1] for file in folder.glob("*.sent")}
    lost = sent - set((folder / "seen").read_text().split())
    dispatched = [intent.id for intent in watcher.intents if intent.verdict == "dispatched"]
    results = Counter(result.call_id for result in watcher.results)
    wrong = [call for call in dispatched if results[call] != 1]
    events, warm = watcher.stats()["events"], memory[len(memory) // 5]
    print(f"{kills} processes killed; the Space used {cpu:.0%} of a core")
    print(f"CRITICAL events: {len(sent)} sent, {len(lost)} never in a prompt {sorted(lost)[:5]}")
    print(f"dispatches: {len(dispatched)}, {len(wrong)} without exactly one result")
    lapses = sum(log.read_text().count("stopped: no heartbeat") for log in folder.glob("*.log"))
    print(f"deadman stops with the Space alive: {lapses}")
    print(f"results: {dict(Counter(result.status for result in watcher.results))}")
    print(f"LOW events: {events['received']['LOW']}, {events['missed']['LOW']} missed")
    print(f"memory: {warm:.1f} MB after the first fifth, {memory[-1]:.1f} MB at the end")
    return bool(lost or wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--lossy", action="store_true")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.lossy and not args.inside:
        again = [sys.executable, "-m", "bench.soak", *sys.argv[1:], "--inside"]
        os.execvp("unshare", [*network.OWN_NETWORK, *again])
    with new_rig() as rig:
        far = ()
        if args.lossy:
            far = network.lay_cable(rig.spawn(network.HOLDER))
            network.lose_packets(5, far)
            os.environ.update(network.ACROSS_THE_CABLE)
        return report(rig.folder, *soak(rig, args.minutes * 60, far))


if __name__ == "__main__":
    sys.exit(main())
