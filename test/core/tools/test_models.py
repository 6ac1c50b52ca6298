"""What a tool may declare that it needs, changes and reveals."""

import json

import pytest

from plexa_ros import Body, tool
from plexa_ros.bodies.toolbox import marked_tools
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.gate.model_faults import model_faults
from plexa_ros.core.gate.vetting import Vetting
from plexa_ros.core.tools.tool import parse_tools
from test.core.plans.kitchen import PLACE, TOOLS, kitchen


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"needs": ["state.self.at = 1"]}, "in needs, `state.self.at = 1`: invalid syntax"),
        ({"needs": ["args.plcae == 'desk'"]}, "no argument 'plcae'; did you mean 'place'"),
        ({"needs": ["args.place != 'dsek'"]}, "is never 'dsek'"),
        ({"needs": ["events.a.b > 0"]}, "unknown name 'events'"),
        ({"needs": {"a": 1}}, "needs must be a list"),
        ({"needs": [True]}, "each entry must be text"),
        ({"needs": ["state.self.a"] * 17}, "the limit is 16"),
        ({"changes": ["state.self.at"]}, "changes must map each path"),
        ({"changes": {"args.place": 1}}, "must be a path in the state"),
        ({"changes": {"state.self": 1}}, "state.BODY.FIELD"),
        ({"changes": {"state.self.at": "home"}}, "unknown name 'home'.* quote it as text"),
        ({"changes": {"state.self.at": "args.to"}}, "no argument 'to'"),
        ({"changes": {"state.self.at[args.to]": 1}}, "no argument 'to'"),
        ({"changes": {"state.self.at": ""}}, "For empty text"),
        ({"changes": {"state.self.at": {"x": 1}}}, "must be an expression"),
        ({"changes": {"state.self.at": "1) or known(2"}}, "brackets do not match"),
        ({"reveals": ["len(state.self.things)"]}, "in reveals, .* must be a path"),
    ],
)
def test_a_bad_declaration_makes_only_its_tool_unavailable(keys, cause):
    tools, unavailable = parse_tools(json.dumps({"bad": {"parameters": PLACE} | keys} | TOOLS))

    assert list(tools) == list(TOOLS)
    with pytest.raises(ConfigError, match=cause):
        raise ConfigError(unavailable["bad"])


def test_one_body_can_declare_only_so_much():
    tools, unavailable = parse_tools(json.dumps({f"t{n}": TOOLS["pick"] for n in range(100)}))

    assert len(tools) > 50
    assert "limit of 16000 characters" in unavailable["t99"]


def test_a_python_tool_sends_only_the_keys_that_it_uses():
    class Lamp(Body):
        @tool
        def blink(self): ...

        @tool(changes={})
        def beep(self): ...

    sent = json.loads(marked_tools(Lamp.__new__(Lamp)).json)

    assert not sent["blink"].keys() & {"needs", "changes", "reveals"}
    assert sent["beep"] == sent["blink"] | {"changes": {}}


def test_a_python_tool_with_a_bad_declaration_is_refused():
    class Lamp(Body):
        @tool(needs=["args.level > 0"])
        def dim(self): ...

    with pytest.raises(ConfigError, match=r"Lamp\.dim cannot be a tool: in needs, .*'level'"):
        marked_tools(Lamp.__new__(Lamp))


def test_a_name_that_seems_misspelt_is_reported():
    needs = ["state.self.holdnig == ''", "state.slef.at == ''", "places.moon.x > 0"]
    scene = kitchen({"probe": {"needs": [*needs, "state.self.battery > 0", "state.drone.is_up"]}})
    settings = scene.gate.settings

    faults = model_faults(Vetting(settings, scene.facts.bodies), scene.facts.state, settings.site)

    field, body, place = faults
    assert field == "needs of bot.probe: bot has no state 'holdnig'; did you mean 'holding'?"
    assert "there is no body 'slef'; did you mean 'self'?" in body
    assert "moon" in place
