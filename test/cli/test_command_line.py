"""What needs no Space."""

import subprocess
import sys

import pytest

from plexa_ros.cli.main import VERBS, main
from plexa_ros.cli.values import read_parameters
from plexa_ros.core.errors import DataError
from test.cli.command import plexa
from test.support.paths import ROOT
from test.support.space_files import IDLE

_PROPERTIES = {
    "text": {"type": "string"},
    "maybe": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    "speed": {"type": "number"},
}
_WORLD = {"bodies": {"cart": {"tools": {"go": {"parameters": {"properties": _PROPERTIES}}}}}}


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.parametrize("verb", VERBS)
def test_each_verb_has_help_with_an_example_and_is_documented(verb, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([verb, "--help"])
    assert f"\n  plexa {verb}" in capsys.readouterr().out
    assert f"| `plexa {verb}" in (ROOT / "docs/cli.md").read_text()


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("main", {"rclpy", "pydantic", "asyncio"}), ("estop", {"plexa_ros.srv", "pydantic_core"})],
)
def test_what_must_start_fast_imports_nothing_heavy(module, heavy):
    loaded = python(f"import sys, plexa_ros.cli.{module}; print(*sys.modules)").stdout.split()
    assert f"plexa_ros.cli.{module}" in loaded
    assert not heavy.intersection(loaded)


@pytest.mark.parametrize(("verb", "package"), [("watch", "textual"), ("mcp", "mcp")])
def test_a_missing_extra_gives_one_line_that_installs_it(verb, package, ros_domain):
    done = python(
        f"import sys; sys.modules['{package}'] = None\n"
        f"from plexa_ros.cli.main import main; sys.exit(main(['{verb}']))"
    )
    line, *more = done.stderr.splitlines()
    assert more == []
    assert f"pip install '{package}>=" in line
    assert done.returncode == 2


@pytest.mark.parametrize("verb", ["run", "check", "scan"])
def test_ros_that_cannot_start_gives_its_cause(verb, tmp_path, ros_domain, monkeypatch):
    (file := tmp_path / "robot.yaml").write_text(IDLE)
    monkeypatch.setenv("ROS_DOMAIN_ID", "twelve")
    done = plexa(verb, str(file), code=2, patient=False)
    assert "ROS cannot start" in done.stderr
    assert "ROS_DOMAIN_ID" in done.stderr


def test_text_that_the_terminal_cannot_show_is_escaped(tmp_path, monkeypatch):
    (file := tmp_path / "倉庫.yaml").write_text(IDLE)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert r"\u5009\u5eab.yaml: ok" in plexa("check", "--offline", str(file)).stdout


def test_a_misspelt_verb_is_named(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["stop"])
    assert "did you mean 'estop'" in capsys.readouterr().err


def test_an_override_may_follow_an_option(tmp_path, capsys):
    assert main(["run", str(tmp_path / "a.yaml"), "-n", "robot1", "use_sim_time:=maybe"]) == 2
    assert "use_sim_time must be true or false" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["status", "-n", "a b"], "'a b'"),
        (["call", "hold"], "body.tool"),
        (["why", "a-1", "--journal", "."], "Is a directory"),
        (["do", " "], "the task is empty"),
        (["do", "Go.", "--until", "state.cart.x => 1"], "bad condition"),
        (["watch"], "needs a terminal"),
        (["goal", "x" * 4001], "the limit is 4000"),
        (["goal", "caf\udce9"], "not valid UTF-8"),
    ],
)
def test_bad_input_is_named(words, cause, ros_domain, capsys):
    assert main(words) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "parameters"),
    [
        (["speed=-0.5", "text=1.10"], {"speed": -0.5, "text": "1.10"}),
        (["speed:=1", "text=a=b"], {"speed": 1, "text": "a=b"}),
        (["text=[draft", "maybe=true"], {"text": "[draft", "maybe": "true"}),
        (["text=null", "maybe=null"], {"text": "null", "maybe": None}),
        (['pose={"x": 1}', "side=left"], {"pose": {"x": 1}, "side": "left"}),
        (['{"speed":', "1}"], {"speed": 1}),
    ],
)
def test_a_value_is_read_as_its_parameter_s_type(words, parameters):
    assert read_parameters(words, _WORLD, "cart", "go") == parameters


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["0.5"], "name=value"), (["speed=1", "speed=2"], "twice"), (["at=[1,"], "not valid JSON")],
)
def test_an_unclear_value_is_refused(words, cause):
    with pytest.raises(DataError, match=cause):
        read_parameters(words, _WORLD, "cart", "go")
