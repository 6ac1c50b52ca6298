"""A small world, and a brain asked about it as the Space asks."""

import io
import json
from concurrent.futures import Future
from dataclasses import replace

from PIL import Image

from plexa_ros.brains.worker import BrainWorker
from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.situation import Catalog, Offer, Picture, Question, Reading, Situation
from plexa_ros.core.tools.tool import parse_tools
from test.support.waiting import PATIENCE_S

FAN_TOOLS = {
    "spin": {
        "description": "Spin the fan.",
        "parameters": {
            "direction": {"type": "string", "enum": ["left", "right"], "required": True},
            "speed": {"type": "number", "min": 0, "max": 1},
        },
    },
    "halt": {"description": "Let the fan run down."},
}
SPIN = '{"call": {"fan.spin": {"direction": "left"}}, "reason": "hot"}'


def catalog(**bodies):
    offers = {}
    for body, declared in bodies.items():
        tools, unavailable = parse_tools(json.dumps(declared))
        assert not unavailable
        offers[body] = Offer("", tools)
    return Catalog(offers)


def question(tools=FAN_TOOLS, goal="Keep the room cool.", token_budget=2000):
    situation = Situation(goal, catalog(fan=tools), {"fan": Reading({"celsius": 31})})
    return Question(situation, Aggregator(token_budget, True).build(situation))


def with_prompt(asked, **changes):
    return replace(asked, prompt=replace(asked.prompt, **changes))


def picture(colour):
    jpeg = io.BytesIO()
    Image.new("RGB", (64, 48), colour).save(jpeg, "JPEG")
    return Picture("fan.front", jpeg.getvalue(), 64, 48)


class Asker:
    """`ask()` gives an Answer or a BrainError."""

    def __init__(self, brain):
        self.brain = brain
        self.worker = BrainWorker(brain)

    def ask(self, asked=None):
        return self._wait(self.worker.ask, asked, PATIENCE_S * 3)

    def warm_up(self, asked=None):
        return self._wait(self.worker.warm_up, asked, PATIENCE_S * 3)

    def _wait(self, start, asked, within_s):
        outcome = Future()
        start(asked or question(), outcome.set_result)
        return outcome.result(within_s)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.worker.close()


def ask(brain, asked=None):
    with Asker(brain) as asker:
        return asker.ask(asked)
