"""What bench/latency.py measures, with 100 bodies beside one.

A fleet would slow its baseline too, so here the set-ups run one after the other.
"""

from bench.latency import set_up
from bench.support.rig import new_rig
from bench.support.rounds import interleaved, report


def rounds_of(name, decider, **options):
    with new_rig() as rig:
        return interleaved({name: set_up(rig, decider, **options)})


def main():
    for decider in "rules", "http":
        alone, fleet = f"{decider}, one body", f"{decider}, 100 bodies"
        rounds = rounds_of(alone, decider) | rounds_of(fleet, decider, extras=99)
        report(alone, rounds)
        report(fleet, rounds, alone)
        if decider == "rules":
            watched = f"{fleet}, while watched"
            rounds |= rounds_of(watched, decider, extras=99, is_watched=True)
            report(watched, rounds, fleet)


if __name__ == "__main__":
    main()
