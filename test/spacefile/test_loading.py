import json
import subprocess
import sys

import pytest

from plexa_ros.bodies.from_file import build_body
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.events import Priority
from plexa_ros.core.tools.tool import read_tool
from plexa_ros.spacefile import load_space_file
from test.support.paths import ROOT

CLEAN = """\
name: yard
brain: {provider: ollama, model: small, timeout_s: 9}
tick_hz: 60.0
sanitize_injection: true
safety:
  - {name: gentle, tool: lamp.on, require: "args.level < 0.5"}
memory: {path: data/yard.db, max_error: 0.001}
bodies:
  lamp:
    state:
      near: {topic: scan, type: sensor_msgs/msg/LaserScan, reduce: min, max_age_s: 3}
    events:
      close: {when: "state.lamp.near < 1", priority: CRITICAL}
    tools:
      "on":
        parameters:
          mode: {type: string, enum: ["on", "off", "no", "007"], required: true}
        publish: {topic: mode, type: std_msgs/msg/String, message: {data: $mode}}
"""


@pytest.fixture
def load(tmp_path):
    def load(content, **overrides):
        path = tmp_path / "robot.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_space_file(path, overrides)

    return load


def changed(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new)


def meaning(file):
    body = file.bodies["lamp"]
    tools = {name: (tool.parameter_schema, tool.publish) for name, tool in body.tools.items()}
    return dict(file) | {"bodies": (body.state, body.events, tools)}


def test_a_clean_file(load, tmp_path):
    file = load(CLEAN)

    assert file.memory.path == tmp_path / "data/yard.db"
    assert file.field_max_age_s == {"lamp.near": 3}
    assert file.bodies["lamp"].events["close"].priority is Priority.CRITICAL


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n{CLEAN}---\n",
        f"%YAML 1.1\n---\n{CLEAN}".replace('"on"', "on"),
        CLEAN + "approval:\n#  - tool: lamp.on\n",
        changed("    state:", "    description:\n    state:"),
        changed("0.001", "1e-3"),
        changed("60.0", "60"),
        changed("60.0", "060"),
        changed("CRITICAL", "critical"),
        changed("sensor_msgs/msg/", "sensor_msgs/"),
        changed('"on":', "on:"),
        changed('["on", "off", "no", "007"]', "[on, off, no, 007]"),
        changed("true", "yes"),
        changed("{provider: ollama,", "{<<: {provider: ollama, model: big},"),
    ],
    ids=range(16),
)
def test_a_file_as_people_save_it_means_the_same(load, content):
    assert meaning(load(content)) == meaning(load(CLEAN))


@pytest.mark.parametrize(("word", "meant"), [("off", False), ("No", False), ("on", True)])
def test_yamls_words_for_a_boolean_count_wherever_a_schema_wants_one(load, word, meant):
    content = changed(
        "          mode:", f"          lit: {{type: boolean, default: {word}}}\n          mode:"
    )
    content += f"""\
  fan:
    http: http://127.0.0.1:1
    tools:
      spin:
        concurrent: {word}
        parameters: {{fast: {{type: boolean, enum: [{word}], required: yes}}}}
"""
    bodies = load(content).bodies
    spin = read_tool("spin", bodies["fan"].tools["spin"])

    assert bodies["lamp"].tools["on"].parameter_schema["properties"]["lit"]["default"] is meant
    assert (spin.concurrent, spin.schema["required"]) == (meant, ["fast"])
    assert spin.check({"fast": word})["fast"] is meant


def test_off_is_false_for_a_constructors_boolean_and_text_for_its_others(load, tmp_path):
    (tmp_path / "switched_fan.py").write_text(
        "from plexa_ros import Body\n"
        "class Fan(Body):\n"
        "    def __init__(self, armed: bool, mode, quiet=True):\n"
        "        self.given = armed, mode, quiet\n"
    )
    fan = "{class: 'switched_fan:Fan', arguments: {armed: off, mode: off, quiet: no}}"

    assert build_body(load(f"{CLEAN}  fan: {fan}"), "fan").given == (False, "off", False)


def test_an_emoji_as_json_escapes_it_is_one_character(load):
    rule = {"tool": "lamp.say", "parameters": {"\N{ROBOT FACE}": "\N{ROBOT FACE}"}}
    file = load(json.dumps({"brain": {"provider": "rules", "rules": [rule]}}))

    assert file.brain.rules[0].parameters == rule["parameters"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
MERGES = "a: {<<: [&a0 {x: 1}, " + ", ".join(f"&a{n + 1} {{<<: [*a{n}, *a{n}]}}" for n in range(30))


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (CLEAN + "safety: []\n", ":19: safety: the key is repeated: see line 5"),
        (changed("safety:", "saftey:"), ":5: saftey: unknown key; did you mean 'safety'?"),
        (changed("require:", "requires:"), ":6: safety[0].requires: unknown key; did you mean"),
        (changed("reduce:", "reduse:"), ":11: bodies.lamp.state.near.reduse: unknown key; did"),
        (changed("level <", "level =<"), ":6: safety[0].require: bad condition"),
        (changed("lamp.near", "lamp.naer"), ":13: bodies.lamp.events.close.when: there is no"),
        (changed("lamp.near", "base.near"), "only its own state"),
        (changed("$mode", "$mood"), ":18: bodies.lamp.tools.on.publish.message.data: there is no"),
        (changed("$mode", "$mode * 2"), "no arithmetic"),
        (changed("required:", "requird:"), ":17: bodies.lamp.tools.on.parameters.mode"),
        (changed("$mode}", "$mode}, for_s: 1"), "needs a `stop`"),
        (changed("std_msgs/msg/String", "geometry_msgs/Twist"), "needs a `stop`"),
        (changed("$mode}", "$mode}, rate_hz: 5"), "needs `for_s`"),
        (
            CLEAN + "    stop: {publish: {topic: mode, type: std_msgs/Empty}}\n",
            ":19: bodies.lamp.stop.publish: mode is a std_msgs/msg/Empty here, but a std_msgs",
        ),
        (changed("  lamp:", "  Lamp:"), ":9: bodies.Lamp: 'Lamp' is not a valid body name"),
        (changed("60.0", "true"), ":3: tick_hz: must be a number"),
        (changed("60.0", "fast"), ":3: tick_hz: must be a number"),
        (CLEAN + "dry_run: maybe\n", ":19: dry_run: must be true or false"),
        (CLEAN + "token_budget: 900.5\n", ":19: token_budget: must be a whole number"),
        (changed("reduce:", "arc_deg: [30], reduce:"), "near.arc_deg: has too few entries"),
        (changed("reduce:", "arc_deg: [1, 2, 3], reduce:"), "entries; it takes at most 2"),
        (changed("reduce:", "sectors: {}, reduce:"), "entries; it needs at least 1"),
        ("brain: {provider: bedrock, region: US East}", "region: must match the pattern"),
        (changed("60.0", ".inf"), ":3: tick_hz"),
        (changed("small", "3.10"), 'write "3.10" in quotes'),
        (CLEAN + "allowed_tools:\n", ":19: allowed_tools: has no value"),
        (CLEAN + "allowed_tools: [*.on]\n", "in quotes"),
        (CLEAN + "---\ngoal: x\n", "second document"),
        (changed("name: yard", "name:\N{NO-BREAK SPACE}yard"), "no-break spaces"),
        (f"```yaml\n{CLEAN}```", "Markdown"),
        (changed("  - {", "\t- {"), ":6: not valid YAML"),
        (changed("yard\n", "!!python/name:os.system x\n"), "not supported"),
        (changed("yard\n", "é\n").encode("latin-1"), "UTF-8"),
        (changed("yard\n", '"\\ud83d"\n'), ":1: name: has a \\u escape that is only half"),
        (changed("yard\n", '"\\Uffffffff"\n'), "not YAML text"),
        (changed("60.0", f"0x{'f' * 5000}"), ":3: tick_hz: is a number longer than the limit"),
        ("", "brain: this key is required"),
        ("- a", "must be a mapping"),
        (BOMB, "aliases written out"),
        (MERGES + "]}", "aliases written out"),
        ("a: &a [*a]", "deeper"),
        ("[" * 5000, "deeper"),
        ("#" * 300_000, "256 KiB"),
    ],
    ids=range(43),
)
def test_a_fault_is_named_with_its_place(load, content, error):
    with pytest.raises(ConfigError, match=r"robot\.yaml") as caught:
        load(content)
    assert error in str(caught.value)


@pytest.mark.parametrize(
    "line", ["base_url: 'ftp://me:hunter2@h'", "api_key: hunter2", "base_url: 'hunter2"]
)
def test_an_error_shows_no_secret(load, line):
    with pytest.raises(ConfigError) as caught:
        load(changed("timeout_s: 9", line))
    assert "hunter2" not in str(caught.value)


def test_overrides_may_be_text_and_act_on_the_brain(load):
    file = load(CLEAN, tick_hz="30", dry_run="true", brain="ollama", model="big")

    assert (file.tick_hz, file.dry_run) == (30, True)
    assert (file.brain.model, file.brain.timeout_s) == ("big", 9)
    assert load(CLEAN, brain="rules").brain.given() == {}
    with pytest.raises(ConfigError, match="did you mean 'tick_hz'"):
        load(CLEAN, tickhz="1")
    with pytest.raises(ConfigError, match=r"^tick_hz:=: must be a number"):
        load(CLEAN, tick_hz="fast")


def test_loading_imports_no_ros_and_no_body():
    script = """if True:
        import glob, sys
        from plexa_ros.spacefile import load_space_file
        for path in glob.glob("config/*.yaml") + glob.glob("config/presets/*.yaml"):
            load_space_file(path)
        print([m for m in sys.modules if "_msgs" in m or "examples" in m or m == "rclpy"])
    """
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert output.strip() == "[]"
