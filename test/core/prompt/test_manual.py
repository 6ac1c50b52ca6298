import re

from plexa_ros.core.deciding.reply import read_reply
from plexa_ros.core.events import Event, Priority
from plexa_ros.core.intents import Intent, Ruling
from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.situation import Catalog, Reading, Situation
from test.support.paths import ROOT

from .worlds import offer

PAGE = (ROOT / "docs/prompt.md").read_text()
SYSTEM, USER, REPLIES = re.findall(r"```text\n(.*?)\n```", PAGE, re.DOTALL)
PARAMETERS = {"rate": {"min": -1, "max": 1, "required": True}, "mode": {"enum": ["fast", "slow"]}}
TURN = {"description": "Turn on the spot.", "parameters": PARAMETERS}
CATALOG = Catalog({"base": offer("Wheeled base.", turn=TURN)})


def test_the_manual_shows_the_real_prompt():
    state = {"speed": 0.0004, "bumper": False, "ranges": [5] * 180 + [0.17] + [5] * 179}
    turn = Intent("1", "brain", "base", "turn", {"rate": 1})
    why = "gentle: abs(args.rate) <= 0.8 is false"
    situation = Situation(
        "Patrol the aisle.",
        CATALOG,
        {"base": Reading(state, frozenset(["bumper"]))},
        [Event("base", "obstacle", Priority.CRITICAL, {"distance": 0.17}, 12)],
        history=[Ruling(turn, "rejected", "safety_blocked", why)],
    )
    prompt = Aggregator().build(situation)
    assert prompt.system.startswith(SYSTEM)
    assert prompt.user == USER
    assert len(prompt.examples) == 5


def test_the_manuals_replies_are_one_call():
    for reply in REPLIES.split("\n"):
        decision = read_reply(reply, CATALOG)
        tool = CATALOG.bodies[decision.target_body].tools[decision.tool]
        assert tool.check(decision.parameters) == {"rate": 0.5}
