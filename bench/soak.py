"""A Space under load, while processes are killed and an operator stops it and reloads its file.

python -m bench.soak [--minutes 30] [--lossy]

20 bodies raise 2,000 LOW events a second and numbered CRITICAL events. A model's plans move them,
drive two wrapped actions and look through a camera. A CRITICAL event is accounted for if it was in
a prompt that the model's server received. With --lossy the robots are on a second host, a network
namespace, with 5% packet loss each way.
"""

import argparse
import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random
from types import SimpleNamespace

from bench.support import soak_cast as cast
from bench.support import soak_report as report
from bench.support.instant_model import free_port
from bench.support.rig import cpu_seconds, new_rig, resident_mb
from bench.support.soak_operator import Operator, space_file
from test.support import network
from test.support.waiting import wait_until

PROCESSES, CRITICAL_EACH_MINUTE, KILL_EVERY_S, QUIET_END_S = 4, 1000 / 30, 10, 15


class Victims:
    """The processes that are killed and started again."""

    def __init__(self, rig, port, far):
        folder, start_far = str(rig.folder), partial(rig.role, prefix=far)
        groups = [cast.BODIES[number::PROCESSES] for number in range(PROCESSES)]
        self._roles = [  # how to start each, and the bodies that die with it
            (partial(rig.role, cast.model, port, folder), ()),
            *((partial(start_far, cast.alarming_bodies, each, folder), each) for each in groups),
            *((partial(start_far, cast.action_server, each, folder), ()) for each in cast.ROVERS),
        ]
        self._processes = [start() for start, _ in self._roles]
        self._turns, self._random = [], Random(1)
        self.connected_after = dict.fromkeys(cast.BODIES, 0)
        self.killed_at = {}  # by pid

    def kill_one(self):
        self._turns = self._turns or self._random.sample(range(len(self._roles)), len(self._roles))
        victim = self._turns.pop()
        process, (start, bodies) = self._processes[victim], self._roles[victim]
        process.kill()
        process.wait()
        now = self.killed_at[process.pid] = time.monotonic()
        self._processes[victim] = start()
        self.connected_after |= dict.fromkeys(bodies, now + 5)  # the status shows the death by then


def raise_alarms_and_kill(folder, watcher, victims, measured, seconds):
    """Returns the sizes of the `measured` processes over time."""
    random, memory = Random(1), {name: [] for name in measured}
    alarms, started = round(seconds / 60 * CRITICAL_EACH_MINUTE), time.monotonic()
    for number in range(alarms):
        now = time.monotonic()
        alive = {body for body, after in victims.connected_after.items() if now > after}
        body = random.choice(sorted(alive.intersection(watcher.status.bodies)))
        (folder / f"{body}.alarm_{number}.order").touch()
        time.sleep(max(started + (number + 1) * seconds / alarms - time.monotonic(), 0))
        for name, process in measured.items():
            memory[name].append(resident_mb(process))
        if time.monotonic() - started > (len(victims.killed_at) + 1) * KILL_EVERY_S:
            victims.kill_one()
    return memory


def soak(rig, seconds, far):
    port, watcher = free_port(), rig.watch()
    file_for = partial(space_file, port, not far)
    space, victims = rig.space(file_for(0)), Victims(rig, port, far)
    rig.role(cast.chatter, prefix=far)
    rig.role(cast.camera, prefix=far)
    everyone = {*cast.BODIES, *file_for(0)["bodies"]}
    wait_until(lambda: everyone <= set(watcher.status.bodies), 120)
    bodies = SimpleNamespace(pid=re.search(r"process has the pid (\d+)", space.output)[1])
    measured = {"the Space": space, "its bodies' process": bodies}

    operator = Operator(watcher, rig.folder / "space.yaml", file_for)
    started, cpu = time.monotonic(), cpu_seconds(space)
    with ThreadPoolExecutor() as pool:
        acting = pool.submit(operator.act_until, started + seconds)
        memory = raise_alarms_and_kill(rig.folder, watcher, victims, measured, seconds)
    ended = time.monotonic()
    share = (cpu_seconds(space) - cpu) / (ended - started)
    time.sleep(QUIET_END_S)
    operator.stop()
    time.sleep(3)

    print(f"{len(victims.killed_at)} processes killed; the Space used {share:.0%} of a core")
    faults = [
        report.events(rig.folder, watcher.stats()["events"]),
        report.calls(rig.folder, watcher),
        report.goals(rig.folder, operator.stops, victims.killed_at, started, ended),
        report.reloads(operator),
    ]
    report.memory(memory)
    acting.result()  # raises if the operator got no answer
    return any(faults)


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
        return soak(rig, args.minutes * 60, far)


if __name__ == "__main__":
    sys.exit(main())
