"""The time to build a prompt, beside writing the same state as JSON.

scripts/env python -m bench.aggregation
"""

import json
import time
from dataclasses import replace
from statistics import median

from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.situation import Catalog, Reading
from test.core.prompt.worlds import alarms, fleet

ROUNDS = 60
SIZES = (2, 100, 1000)


def milliseconds(work, inputs):
    spent = []
    for each in inputs:
        started = time.thread_time()
        work(each)
        spent.append(time.thread_time() - started)
    return 1000 * median(spent)


def changed(situation):
    """New objects throughout, so that no line of state or event comes from a cache."""
    return replace(
        situation,
        state={body: Reading(dict(each.values)) for body, each in situation.state.items()},
        events=[replace(event) for event in situation.events],
    )


def as_json(situation):
    state = {body: reading.values for body, reading in situation.state.items()}
    return json.dumps([state, [(e.body, e.type, e.payload) for e in situation.events]])


def critical_lost(situation):
    aggregator, pending, shown = Aggregator(), list(situation.events), set()
    while pending:
        prompt = aggregator.build(replace(situation, events=pending))
        shown.update(e.body for e in prompt.events if f"- {e.body}: {e.type}" in prompt.user)
        pending = pending[len(prompt.events) + len(prompt.events_dropped) :]
    return len(situation.events) - len(shown)


def measure(bodies, distinct, budget):
    situation = fleet(bodies, distinct=distinct, events=alarms(max(bodies // 10, 1)))
    first = milliseconds(lambda each: Aggregator(budget).build(each), [situation] * 3)
    aggregator = Aggregator(budget)
    fresh = [changed(situation) for _ in range(ROUNDS)]
    joined = [replace(each, catalog=Catalog(each.catalog.bodies)) for each in fresh[:5]]
    return {
        "all changed": milliseconds(aggregator.build, fresh),
        "unchanged": milliseconds(aggregator.build, [situation] * ROUNDS),
        "a body joins": milliseconds(aggregator.build, joined),
        "first prompt": first,
        "json.dumps": milliseconds(as_json, fresh),
    }


def main():
    for title, distinct, budget in (
        ("equal bodies, default budget", False, 2000),
        ("distinct tools, default budget", True, 2000),
        ("distinct tools, a budget that holds everything", True, 1_000_000),
    ):
        rows = {bodies: measure(bodies, distinct, budget) for bodies in SIZES}
        print(f"\n{title} (median ms of CPU)")
        print(f"{'bodies':>14}", *(f"{bodies:>9}" for bodies in SIZES), "  1000/100 (target: 12)")
        for name in rows[100]:
            times = (f"{rows[bodies][name]:9.3f}" for bodies in SIZES)
            print(f"{name:>14}", *times, f"{rows[1000][name] / rows[100][name]:9.1f}x")
    lost = critical_lost(fleet(1000, events=alarms(1000)))
    print(f"\nCRITICAL events lost, of one from each of 1000 bodies: {lost} (target: 0)")


if __name__ == "__main__":
    main()
