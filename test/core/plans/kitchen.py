"""Small worlds for the check on paper, and plans written as text."""

import json

from plexa_ros.core.gate.gate import Facts, Gate
from plexa_ros.core.plans.paper import check_on_paper
from plexa_ros.core.plans.steps import CallStep, Plan, Together
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import Reading
from plexa_ros.core.world import KnownBody

PLACES = ["hall", "table", "desk", "fridge", "cupboard"]
PLACE = {"place": {"type": "string", "enum": PLACES, "required": True}}
THING = {"thing": {"type": "string", "required": True}}
TOOLS = {
    "go": {"parameters": PLACE, "changes": {"state.self.at": "args.place"}},
    "open": {
        "parameters": PLACE,
        "needs": ["state.self.at == args.place", "args.place in state.self.closed"],
        "changes": {"state.self.closed[args.place]": False},
    },
    "close": {
        "parameters": PLACE,
        "needs": ["state.self.at == args.place and args.place not in state.self.closed"],
        "changes": {"state.self.closed[args.place]": True},
    },
    "detect": {"needs": ["state.self.at not in state.self.closed"], "reveals": "state.self.things"},
    "pick": {
        "parameters": THING,
        "needs": [
            "state.self.things[args.thing] not in state.self.closed",
            "not known(state.self.holding)",
            "args.thing in state.self.things",
            "state.self.at == state.self.things[args.thing]",
        ],
        "changes": {"state.self.holding": "args.thing", "state.self.things[args.thing]": "'hand'"},
    },
    "put": {
        "parameters": THING,
        "needs": [
            "known(state.self.holding) and state.self.holding == args.thing",
            "state.self.at not in state.self.closed",
        ],
        "changes": {"state.self.holding": None, "state.self.things[args.thing]": "state.self.at"},
    },
    "wander": {"changes": {"state.self.at": "unknown"}},
    "beep": {"changes": {}},
    "dance": {},
}
ONE_HAND = {
    "open": TOOLS["open"] | {"needs": [*TOOLS["open"]["needs"], "not known(state.self.holding)"]}
}
STATE = {
    "at": "hall",
    "holding": None,
    "closed": ["fridge", "cupboard"],
    "things": {"apple": "table", "pen": "desk", "milk": "fridge"},
}


class Scene:
    """Each body is a pair of its tools and its state."""

    def __init__(self, bodies, stale=(), **settings):
        known = {
            name: KnownBody(tools_json=json.dumps(tools), stoppable=True).with_tools_read()
            for name, (tools, _) in bodies.items()
        }
        assert [body.unavailable_tools for body in known.values() if body.unavailable_tools] == []
        state = {name: Reading(values, frozenset(stale)) for name, (_, values) in bodies.items()}
        self.gate, self.facts = Gate(Settings(**settings)), Facts(0, known, state)

    def steps(self, *written):
        """From text such as "go table, arm.pick apple". A list holds branches."""
        steps = []
        for part in written:
            if isinstance(part, list):
                steps.append(Together(tuple(map(self.steps, part))))
            else:
                steps += map(self._step, part.split(", "))
        return tuple(steps)

    def check(self, *written, finishes=False, **options):
        plan = Plan(self.steps(*written), finishes)
        return check_on_paper(plan, self.gate, self.facts, **options)

    def checked(self, *written, **options):
        return as_text(self.check(*written, **options).plan.steps)

    def _step(self, text):
        name, *values = text.split()
        body, _, tool = name.rpartition(".")
        known = self.facts.bodies.get(body or "bot")
        names = known.tools[tool].schema["properties"] if known and tool in known.tools else ()
        return CallStep(body or "bot", tool, dict(zip(names, values, strict=False)))


def kitchen(tools=None, stale=(), settings=None, **state):
    return Scene({"bot": (TOOLS | (tools or {}), STATE | state)}, stale, **(settings or {}))


def as_text(steps):
    """A step that was added begins with +."""

    def text(step):
        if isinstance(step, Together):
            return f"({' | '.join(map(as_text, step.branches))})"
        name = f"{step.target_body}.{step.tool}".removeprefix("bot.")
        return " ".join(["+" * bool(step.repair) + name, *map(str, step.parameters.values())])

    return ", ".join(map(text, steps))
