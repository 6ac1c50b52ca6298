"""Judges a soak. Each check prints its lines, and returns whether something was wrong."""

import math
from collections import Counter
from itertools import pairwise

from bench.support.soak_cast import ROVERS, records

LONGEST_REST_S = 90  # a rover that gets no goal for so long is stuck


def events(folder, stats):
    sent = {file.name.split(".")[1] for file in folder.glob("*.sent")}
    lost = sent.difference(*records(folder, "seen"))
    print(f"CRITICAL events: {len(sent)} sent, {len(lost)} never in a prompt {sorted(lost)[:5]}")
    print(f"LOW events: {stats['received']['LOW']}, {stats['missed']['LOW']} missed")
    return bool(lost)


def calls(folder, space):
    dispatched = [intent for intent in space.intents if intent.verdict == "dispatched"]
    results = Counter(result.call_id for result in space.results)
    wrong = [(each.id, each.tool) for each in dispatched if results[each.id] != 1]
    print(f"dispatches: {len(dispatched)}, {len(wrong)} without exactly one result {wrong[:5]}")
    endings = {
        tool: Counter(result.status for result in space.results if result.tool == tool)
        for tool in ("move", "drive", "look", "plan")
    }
    for tool, statuses in endings.items():
        print(f"  {tool}: {dict(statuses.most_common())}")
    failures = Counter(result.message for result in space.results if result.status == "failed")
    for message, count in failures.most_common(3):
        print(f"  {count} failed with: {message}")
    pictures = sum("picture" in prompt for prompt in records(folder, "seen"))
    print(f"prompts with a picture: {pictures}")
    lapses = sum(log.read_text().count("stopped: no heartbeat") for log in folder.glob("*.log"))
    print(f"deadman stops with the Space alive: {lapses}")
    return bool(wrong) or not (pictures and all(each["succeeded"] for each in endings.values()))


def goals(folder, stops, killed_at, started, ended):
    """By the action servers' own records. A killed server's goals end with it."""
    lines = records(folder, "goals")
    ends = {name: float(at) for kind, name, at, *_ in lines if kind == "ended"}
    spans = [
        (float(at), ends.get(name, killed_at.get(int(more[1]), math.inf)), more[0])
        for kind, name, at, *more in lines
        if kind == "began"
    ]

    def running(start, end):
        return sum(began < end and ended > start for began, ended, _ in spans)

    def longest_rest(rover):
        times = [started, *(began for began, _, whose in spans if whose == rover), ended]
        return max(b - a for a, b in pairwise(times))

    confirmed = [stop for stop in stops if stop.is_confirmed]
    met = sum(running(stop.asked, stop.asked) for stop in confirmed)
    left = sum(running(stop.answered, stop.resumed) for stop in confirmed)
    # A stop cannot be confirmed while a killed process has no successor yet.
    delays = [
        min((stop.asked - at for at in killed_at.values() if at < stop.answered), default=math.inf)
        for stop in stops
        if not stop.is_confirmed
    ]
    latest = f"; the others came at most {max(delays):.1f} s after a kill" if delays else ""
    rest_s = max(map(longest_rest, ROVERS))
    print(f"stops: {len(stops)}, {len(confirmed)} confirmed{latest}")
    print(f"goals: {len(spans)}, {met} met by a confirmed stop, {left} running after one")
    print(f"  the longest that a rover went without a goal: {rest_s:.1f} s")
    return bool(left) or rest_s > LONGEST_REST_S or not stops[-1].is_confirmed


def reloads(operator):
    counts, wrong = operator.reloads, operator.wrong_reloads
    print(f"reloads: {counts[True]} good and {counts[False]} bad files, {len(wrong)} wrong")
    for each in wrong[:5]:
        print(f"  {each}")
    return bool(wrong)


def memory(samples):
    for name, sizes in samples.items():
        fifths = ", ".join(f"{sizes[len(sizes) * n // 5 - 1]:.1f}" for n in range(1, 6))
        print(f"MB of {name} after each fifth: {fifths}")
