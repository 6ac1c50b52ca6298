"""Brains in a running Space, seen over DDS."""

import json
import time

import pytest

from test.brains.strict_servers import KEY, StrictAnthropic
from test.cli.command import PATIENT, PLEXA
from test.support.docs import save_examples
from test.support.model_server import FINISH, HANG, ModelServer, Response, call
from test.support.paths import ROOT
from test.support.waiting import PATIENCE_S, wait_until

LIGHT = """
goal: Keep the room lit.
brain_interval_ms: 200
brain: {{provider: ollama, base_url: "{url}", {more}}}
journal: {{path: journal.jsonl}}
bodies:
  light: {{class: "plexa_ros.examples.light:Light"}}
"""


def test_a_hang_and_an_empty_reply_each_cost_one_decision(start_space):
    with ModelServer(HANG, "", default=call("light.toggle")) as server:
        space = start_space(LIGHT.format(url=server.url, more="timeout_s: 2"), bodies=["light"])
        assert space.result(tool="toggle").status == "succeeded"
        stats = space.stats()
    assert (stats["brain"]["errors"], stats["brain"]["invalid_replies"]) == (1, 1)
    assert stats["translator"]["by_reason"]["invalid_intent"] == 1
    assert "no reply within 2 s" in space.process.output
    assert "empty" in server.prompts[2]


def test_a_fallback_is_announced_and_the_key_is_nowhere(start_space, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", KEY)
    more = "api_key_env: MY_KEY, fallback: {provider: rules, rules: [{tool: light.toggle}]}"
    with ModelServer(default=Response({"error": f"{KEY} is revoked"}, 403)) as server:
        space = start_space(LIGHT.format(url=server.url, more=more), bodies=["light"])
        assert space.result(tool="toggle").status == "succeeded"
        space.process.wait_for_output("[hidden] is revoked")
        seen = [space.stats(), space.world(), space.intents, space.statuses]
        space.process.end()
    assert KEY not in repr([seen, space.process.output, (tmp_path / "journal.jsonl").read_text()])


def test_the_documented_class_is_found_beside_its_file(start_space, tmp_path):
    save_examples("docs/brains.md", tmp_path)
    light = LIGHT[LIGHT.index("bodies:") :].format()
    space = start_space((tmp_path / "own.yaml").read_text() + light)
    space.process.wait_for_output("Nothing to do.")
    assert space.stats()["brain"]["calls"] >= 1


@pytest.mark.timeout(300)
def test_the_balancer_takes_valid_decisions_from_a_real_model(start_space, ollama):
    space = start_space(
        ROOT / "config" / "balancer.yaml",
        "brain:=ollama",
        f"model:={ollama.model}",
        f"base_url:={ollama.url}",
        "max_decision_age_s:=30",
        bodies=["cartpole"],
    )

    def accepted():
        verdicts = ("dispatched", "wait", "cancelling")
        return [
            each for each in space.intents if each.source == "brain" and each.verdict in verdicts
        ]

    wait_until(lambda: len(accepted()) >= 2, timeout=240, what="two decisions")
    brain = space.stats()["brain"]
    assert brain["invalid_replies"] == 0
    assert brain["output_tokens"] > 0
    assert "Traceback" not in space.process.output


def test_a_hosted_model_is_warmed_up_once_with_all_the_tools_and_keeps_that_schema(
    start_space, spawn, monkeypatch
):
    monkeypatch.setenv("MY_KEY", KEY)
    with StrictAnthropic('{"reason": "Lit.", "call": {"finish": {}}}') as server:
        space = start_space(
            f"""
            brain:
              {{provider: anthropic, model: claude, base_url: "{server.url}", api_key_env: MY_KEY}}
            bodies:
              hall: {{class: "plexa_ros.examples.light:Light"}}
              porch: {{class: "plexa_ros.examples.light:Light"}}
            """,
            bodies=["hall", "porch"],
        )
        wait_until(lambda: server.cached_chars, what="the warm-up")
        assert spawn(*PLEXA, "do", "Light the hall.", *PATIENT).wait(PATIENCE_S) == 0
        assert space.stats()["brain"]["calls"] == 2
    warm_up, asked = (request.json for request in server.requests)
    assert warm_up["system"] == asked["system"]
    assert len(server.schemas) == 1
    assert server.cached_chars[1] > 0


@pytest.mark.waits_long
def test_a_whole_plan_that_takes_the_model_ten_seconds_runs_with_default_settings(
    start_space, spawn
):
    def slowly(_):
        time.sleep(10)
        return json.dumps({"plan": [{"toggle": {}}] * 3 + [{"finish": {}}]})

    with ModelServer(slowly, FINISH) as server:  # it sees what the steps gave
        space = start_space(
            f"""
            brain: {{provider: ollama, base_url: "{server.url}", fallback: {{provider: rules}}}}
            bodies: {{light: {{class: "plexa_ros.examples.light:Light"}}}}
            """,
            bodies=["light"],
        )
        assert spawn(*PLEXA, "do", "Blink.", *PATIENT).wait(10 + PATIENCE_S) == 0
        assert (len(server.questions), space.stats()["brain"]["fallback_answers"]) == (2, 0)
