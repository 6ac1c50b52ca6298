"""What `name:=value` may hold, and what it keeps of the file."""

import pytest

from plexa_ros.core.errors import ConfigError
from plexa_ros.spacefile import load_space_file
from test.cli.command import plexa
from test.support.waiting import PATIENCE_S

URL = "http://me:hunter2@127.0.0.1:9"
CAPPED = """
brain:
  provider: anthropic
  model: big
  api_key_env: MY_KEY
  base_url: http://127.0.0.1:9
  max_cost: 2
  max_calls: 50
  max_tokens: 300
  timeout_s: 5
  prices: {input: 3, output: 15}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **overrides):
        (file := tmp_path / "space.yaml").write_text(text)
        return load_space_file(file, overrides)

    return load


def test_another_provider_keeps_the_limits_but_not_the_key_or_the_server(load):
    brain = load(CAPPED, brain="OpenAI", model="small").brain

    assert (brain.max_cost, brain.max_calls, brain.max_tokens, brain.timeout_s) == (2, 50, 300, 5)
    assert brain.prices.output == 15
    assert (brain.api_key_env, brain.base_url) == (None, None)
    assert load(CAPPED, brain="mine:Brain").brain.max_cost == 2
    assert load(CAPPED, brain="rules").brain.given() == {}


@pytest.mark.parametrize("way", ["plexa run", "space"])
def test_a_password_on_a_command_line_is_refused(way, robot, spawn):
    words = ["brain:=ollama", f"base_url:={URL}"]
    if way == "space":
        words = [part for word in words for part in ("-p", word)]

    process = spawn(*robot.command(way), *words)

    assert process.wait(PATIENCE_S) == 2
    assert "cannot hold a password" in process.output
    assert "hunter2" not in process.output


def test_eval_refuses_a_password_too():
    done = plexa("eval", "brain:=ollama", f"base_url:={URL}", code=2, patient=False)

    assert "cannot hold a password" in done.stderr


@pytest.mark.parametrize(
    "word", [f"base_url:{URL}", f"base_url={URL}", "base_url:http://me:hunter2=@127.0.0.1"]
)
def test_a_mistyped_override_is_quoted_without_its_password(word, tmp_path):
    done = plexa("run", tmp_path / "robot.yaml", word, code=2, patient=False)

    assert "name:=value" in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        f"brain: {{provider: ollama, base_url:{URL}}}",
        f"brain: {{provider: ollama, base_url:http://me:hunter2{'x' * 300}@127.0.0.1}}",
        "brain: {provider: ollama, base_url:http://me:12/a@hunter2@127.0.0.1}",
        f"brain: {{provider: '{URL}'}}",
        f"brain: {{provider: rules}}\nbodies: {{cart: {{http:{URL}}}}}",
    ],
)
def test_an_error_in_a_file_hides_a_password(text, load):
    with pytest.raises(ConfigError, match=r"http://\*\*\*") as raised:
        load(text)

    assert "hunter2" not in str(raised.value)


def test_an_address_with_no_password_is_quoted_whole(load):
    with pytest.raises(ConfigError, match=r"base_url:http://localhost:11434/v1: unknown key"):
        load("brain: {provider: ollama, base_url:http://localhost:11434/v1}")
