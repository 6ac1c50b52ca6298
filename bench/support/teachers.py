"""Scripted stand-ins for a brain, each with the situations that it is asked about."""

from collections.abc import Callable, Iterator
from random import Random

from plexa_ros.core.events import Event, Priority
from plexa_ros.core.intents import Decision
from plexa_ros.core.situation import Catalog, Offer, Reading, Situation
from plexa_ros.core.tools.tool import Tool

TOOLS = ("forward", "left", "right", "dock", "lift", "shelve")
CATALOG = Catalog({"base": Offer("A robot.", {name: Tool(name) for name in TOOLS})})
WAIT = Decision("wait")
CHANGE_AT = 1500

Family = Callable[[Random, int], tuple[Situation, Decision]]


def call(tool: str, **parameters: object) -> Decision:
    return Decision("call", "base", tool, parameters)


def situation(*events: Event, goal: str = "Do the rounds.", **state: object) -> Situation:
    return Situation(goal, CATALOG, {"base": Reading(state)}, events)


def _clutter(random: Random, step: int) -> dict[str, float]:
    """A clock, a counter and a noisy sensor, none of which matters."""
    return {
        "stamp": 1.8e9 + 2 * step + random.random(),
        "ticks": step,
        "amps": random.gauss(2, 0.3),
    }


def thresholds(random: Random, step: int) -> tuple[Situation, Decision]:
    front, battery, offset = random.uniform(0, 3), random.uniform(0, 100), random.gauss(0, 0.2)
    if battery < 15:
        tool = "dock"
    elif front < 0.8:
        tool = "left" if offset > 0 else "right"
    else:
        tool = "forward"
    state = {"front_m": front, "battery": battery, "offset_m": offset}
    return situation(**state, **_clutter(random, step)), call(tool)


def slanted(random: Random, step: int) -> tuple[Situation, Decision]:
    """Two features matter, and ten do not."""
    angle, spin = random.gauss(0, 0.05), random.gauss(0, 0.4)
    noise = {f"sensor_{n}": random.uniform(-1, 1) * 10 ** (n % 4) for n in range(7)}
    seen = situation(angle=angle, spin=spin, **noise, **_clutter(random, step))
    return seen, call("right" if angle + 0.15 * spin > 0.01 else "left")


def categories(random: Random, step: int) -> tuple[Situation, Decision]:
    item = random.choice(["box", "bottle", "tray", "none"])
    zone = random.choice(["inbound", "aisle", "outbound"])
    holding = random.random() < 0.5
    events = []
    if random.random() < 0.1:
        events.append(Event("base", "person", Priority.CRITICAL, {"m": random.uniform(0.2, 1)}))
        decision = WAIT
    elif holding:
        decision = call("shelve", zone=zone) if zone != "inbound" else call("forward")
    else:
        decision = call("left") if item == "none" else call("lift", gently=item == "bottle")
    state = {"item": item, "zone": zone, "holding": holding, "scan_id": f"{random.random():.12f}"}
    return situation(*events, **state, **_clutter(random, step)), decision


def changing(random: Random, step: int) -> tuple[Situation, Decision]:
    """`slanted`, until the boundary tilts the other way."""
    seen, decision = slanted(random, step)
    state = seen.state["base"].values
    if step >= CHANGE_AT:
        decision = call("right" if state["angle"] - 0.15 * state["spin"] > 0.01 else "left")
    return seen, decision


def curved(random: Random, step: int) -> tuple[Situation, Decision]:
    """A circle, which straight cuts can only approximate."""
    x, y = random.uniform(-1, 1), random.uniform(-1, 1)
    return situation(x=x, y=y, **_clutter(random, step)), call(
        "dock" if x**2 + y**2 < 0.4 else "left"
    )


def recurring(random: Random, step: int) -> tuple[Situation, Decision]:
    """Twelve situations, which recur exactly."""
    shelf, holding = random.randrange(6), random.random() < 0.5
    return situation(shelf=shelf, holding=holding), call(TOOLS[(shelf + holding) % len(TOOLS)])


def lessons(family: Family, seed: int, noise: float = 0) -> Iterator[tuple[Situation, Decision]]:
    """Endless. A share `noise` of the answers is swapped for a different one, at random."""
    random = Random(seed)
    for step in range(2**62):
        seen, decision = family(random, step)
        if random.random() < noise:
            decision = random.choice([call(tool) for tool in TOOLS if tool != decision.tool])
        yield seen, decision


def coin(family: Family) -> Family:
    """The same situations, answered by a coin."""
    return lambda random, step: (family(random, step)[0], call(random.choice(["left", "right"])))


def teach(memory, seen: Situation, decision: Decision) -> Decision | None:
    """One cycle, as the reactor runs it, in which all goes well. Returns what was reused."""
    lookup = memory.look_up(seen)
    if lookup.decision is None:
        lookup.answered(decision)
    lookup.worked()
    memory.settle()
    return lookup.decision
