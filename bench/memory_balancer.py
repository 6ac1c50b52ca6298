"""The balancer on a real Ollama, twice over one memory file: calls saved and measured error.

scripts/with-ollama scripts/env python -m bench.memory_balancer
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from plexa_ros.ros.context import ros_context
from test.support.domains import LOCAL_ONLY
from test.support.live_space import LiveSpace
from test.support.probe import Probe
from test.support.processes import Process

BALANCER = Path(__file__).parents[1] / "config" / "balancer.yaml"
PLEXA = (sys.executable, "-m", "plexa_ros")


def run_once(args, log):
    brain = ("brain:=ollama", f"model:={args.model}", f"base_url:={args.url}")
    with ros_context([]) as context:
        probe = Probe(context)
        space = LiveSpace(probe, Process([*PLEXA, "run", BALANCER, *brain, *args.overrides], log))
        try:
            space.wait_for_bodies("cartpole")
            time.sleep(args.minutes * 60)
            stats = space.stats()
        finally:
            space.process.end()
            probe.close()
    print("  decisions:", stats["decisions"])
    print("  results:", stats["results"])
    seen = Counter(
        f"{each.source} {each.tool} {each.parameters_json} {each.verdict} {each.reason}"
        for each in space.intents
    )
    for intent, times in seen.most_common(8):
        print(f"  {times:>5}  {intent}")
    print("  memory:", json.dumps(stats["memory"]), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default=os.environ.get("PLEXA_TEST_OLLAMA_URL"))
    parser.add_argument("--model", default=os.environ.get("PLEXA_TEST_OLLAMA_MODEL"))
    parser.add_argument("--minutes", type=float, default=8, help="for each run")
    parser.add_argument("overrides", nargs="*", metavar="name:=value")
    args = parser.parse_args()
    if not (args.url and args.model):
        parser.error("give --url and --model, or run under scripts/with-ollama")
    with TemporaryDirectory() as home:
        os.environ.update(LOCAL_ONLY, ROS_HOME=home)
        for number in (1, 2):
            print(f"run {number}: {args.model}, {args.minutes:g} minutes (no memory saves 0 calls)")
            run_once(args, Path(home, "space.log"))
        subprocess.run([*PLEXA, "memory", "list"], check=True, timeout=60)


if __name__ == "__main__":
    main()
