import subprocess
import sys

import pytest

from plexa_ros.brains.rules import RulesBrain
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.events import Event, Priority
from plexa_ros.core.intents import Decision, Intent
from plexa_ros.core.situation import Reading, RunningCall, Situation
from test.brains.asking import FAN_TOOLS, ask, catalog

WORLD = catalog(fan={**FAN_TOOLS, "beep": {"concurrent": True}}, lamp={"on": {}})
SPIN = {"tool": "fan.spin", "parameters": {"direction": "left"}}


def decide(rules, running=(), **situation):
    calls = [RunningCall(Intent("1", "brain", "fan", tool), 1) for tool in running]
    return RulesBrain(rules).decide(Situation(catalog=WORLD, running=calls, **situation))


def test_the_first_match_wins():
    rules = [
        {"when": "state.fan.celsius > 40", "tool": "fan.halt"},
        {"when": "events.fan.hot > 0", **SPIN, "rationale": "cool it"},
        {"action": "finish"},
    ]
    state = {"fan": Reading({"celsius": 30})}
    hot = [Event("fan", "hot", Priority.HIGH)]
    assert decide(rules, state=state, events=hot) == Decision(
        "call", "fan", "spin", {"direction": "left"}, "cool it"
    )
    assert decide(rules, state=state).action == "finish"


@pytest.mark.parametrize("state", [{}, {"fan": Reading({"celsius": 50}, frozenset({"celsius"}))}])
@pytest.mark.parametrize("when", ["state.fan.celsius > 40", "not state.fan.celsius > 40"])
def test_unknown_does_not_match(state, when):
    assert decide([{"when": when, **SPIN}], state=state).action == "wait"


@pytest.mark.parametrize(
    ("first", "why"),
    [
        (SPIN, "fan is busy"),
        ({"tool": "arm.wave"}, "arm is not available"),
        ({"tool": "fan.hlat"}, "did you mean 'halt'"),
        ({"action": "cancel", "body": "lamp"}, "lamp runs nothing"),
    ],
)
def test_a_rule_that_cannot_run_gives_way_and_says_why(first, why):
    assert decide([first, {"tool": "lamp.on"}], running=["spin"]).target_body == "lamp"
    waited = decide([first], running=["spin"])
    assert waited.action == "wait"
    assert why in waited.rationale


def test_a_concurrent_tool_neither_is_nor_makes_a_body_busy():
    assert decide([{"tool": "fan.beep"}], running=["spin"]).tool == "beep"
    assert decide([SPIN], running=["beep"]).tool == "spin"


def test_cancel_names_the_body():
    decision = decide([{"action": "cancel", "body": "fan"}], running=["spin"])
    assert (decision.action, decision.target_body, decision.tool) == ("cancel", "fan", "")


def test_a_decision_cannot_change_its_rule():
    brain = RulesBrain([SPIN])
    ask(brain).decision.parameters.clear()
    assert ask(brain).decision.parameters == {"direction": "left"}
    assert brain.stats()["calls"] == 2


def test_identity_follows_what_the_rules_decide():
    identities = [
        RulesBrain([rule]).identity
        for rule in (SPIN, {**SPIN, "rationale": "why"}, {**SPIN, "when": "state.fan.x > 1"})
    ]
    assert identities[0] == identities[1] != identities[2]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({}, "needs `tool"),
        ({"tool": "spin"}, "body.tool"),
        ({"tool": "Fan.spin"}, "not a valid body name"),
        ({"action": "wait", **SPIN}, "takes no"),
        ({"action": "cancel"}, "`action: cancel` needs `body`"),
        ({"when": "args.x > 1", **SPIN}, "args"),
        ({"tool": "fan.spin", "parameters": {"speed": object()}}, "JSON"),
    ],
)
def test_a_wrong_rule_is_named(rule, cause):
    with pytest.raises(ConfigError, match=cause):
        RulesBrain([rule])


def test_rules_load_no_network_code():
    program = """
import sys
from plexa_ros.brains.build import build_brain
from plexa_ros.brains.settings import BrainSettings
build_brain(BrainSettings(provider="rules")).stats()
sys.exit(", ".join({"httpx", "asyncio"} & sys.modules.keys()) or 0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
