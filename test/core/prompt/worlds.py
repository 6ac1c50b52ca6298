"""Situations for the tests and the benchmarks of the prompt."""

from random import Random

from plexa_ros.core.events import Event, Priority
from plexa_ros.core.intents import Intent, Ruling
from plexa_ros.core.situation import Catalog, Offer, Reading, Situation
from plexa_ros.core.tools.tool import read_tool

VERBS = ("move", "turn", "lift", "scan", "grip", "spray", "weld", "pour", "stack", "sweep")
NOUNS = ("wheel", "joint", "table", "valve", "panel", "crate", "blade", "hatch", "cable", "drill")


def offer(description="", **tools):
    return Offer(description, {name: read_tool(name, tool) for name, tool in tools.items()})


def one_body(state=None, stale=(), **rest):
    catalog = Catalog({"base": offer(halt={"description": "Stop."})})
    return Situation(
        catalog=catalog, state={"base": Reading(state or {}, frozenset(stale))}, **rest
    )


def fleet(bodies, *, distinct=True, seed=0, **rest):
    """Each body has 4 state fields and 4 tools, with 0 to 2 parameters and 30-character texts."""
    random = Random(seed)
    offers, state = {}, {}
    for number in range(bodies):
        tools = dict(_tool(4 * number * distinct + index) for index in range(4))
        offers[f"robot_{number}"] = offer(**tools)
        state[f"robot_{number}"] = Reading(
            {
                "x": random.uniform(-10, 10),
                "heading": random.uniform(-3, 3),
                "battery": random.randrange(100),
                "mode": random.choice(["idle", "moving"]),
            }
        )
    return Situation("Keep the floor tidy.", Catalog(offers), state, **rest)


def _tool(number):
    verb, noun = VERBS[number % 10], NOUNS[number // 10 % 10]
    parameters = {
        "speed": {"type": "number", "min": 0, "max": 1.5, "required": True},
        "angle": {"type": "integer", "min": -90, "max": 90},
    }
    description = f"{verb.title()} the {noun} by a given amount now"[:29] + "."
    chosen = dict(list(parameters.items())[: number % 3])
    return f"{verb}_{noun}{number // 100 or ''}", {"description": description, "parameters": chosen}


def alarms(count, priority=Priority.CRITICAL, kind="obstacle"):
    return [Event(f"robot_{n}", kind, priority, {"distance": 0.17}) for n in range(count)]


def look_up(**parameters):
    return Ruling(Intent("1", "brain", "", "look_up", parameters), "wait")


def whole_text(prompt):
    return "\n".join(
        [prompt.system, *(text for pair in prompt.examples for text in pair), prompt.user]
    )
