"""How many tasks learned routines do with no model call, and whether a wrong plan is reused.

Each run is 200 tasks through the real reactor. The code was tuned on seeds 0 to 9, so the figures
come from seeds 1000 and up.
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from bench.support.chores import NEAR_MISSES, stream
from bench.support.household import Household
from plexa_ros.memory.memory import Memory

FIRST_SEED = 1000
HOUSES = {
    "no declarations": {},
    "needs declared, with a clock and a battery": {"declares": True, "drifts": True},
    "no declarations, and a teacher that skips a needless drive": {"skips": True},
    "no declarations, with a clock and a battery": {"drifts": True},
}


class TimedMemory(Memory):
    def __init__(self, *args, **settings):
        super().__init__(*args, **settings)
        self.seconds = []

    def look_up(self, situation):
        started = time.perf_counter()
        lookup = super().look_up(situation)
        self.seconds.append(time.perf_counter() - started)
        return lookup


def run(seed, **house):
    """Counts over the last 100 tasks, but `wrong` over all. Also the time of each lookup."""
    counts = Counter()
    with TemporaryDirectory() as folder:
        memory = TimedMemory(Path(folder, "memory.db"), seed=seed)
        memory.open("house", "teacher")
        household = Household(memory, **house)
        for number, (make, chore) in enumerate(stream(seed)):
            done = household.do(chore)
            counts["wrong"] += done.is_wrong
            if number >= 100:
                counts.update(unasked=not done.questions, near_misses=make in NEAR_MISSES)
        memory.close()
    return counts, memory.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    print("Of the last 100 tasks, those with no call to the teacher. With no memory, there are 0.")
    for name, house in HOUSES.items():
        counts, seconds = zip(*(run(seed, **house) for seed in seeds), strict=True)
        unasked = [each["unasked"] for each in counts]
        print(
            f"{name}: mean {mean(unasked):.1f}, by seed {unasked}\n"
            f"  near misses among them: {mean(each['near_misses'] for each in counts):g}; "
            f"wrong reuses in all {200 * len(seeds)} tasks: {sum(c['wrong'] for c in counts)}; "
            f"median lookup {1000 * median(s for each in seconds for s in each):.2f} ms, "
            f"slowest {1000 * max(map(max, seconds)):.1f} ms"
        )


if __name__ == "__main__":
    main()
