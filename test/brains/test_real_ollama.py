"""A real server and a small model. They prove the wire and the schema, not judgement."""

import pytest

from plexa_ros.brains.anthropic import AnthropicBrain
from plexa_ros.brains.ollama import OllamaBrain
from plexa_ros.brains.openai import OpenAIBrain
from plexa_ros.core.intents import Decision
from test.brains.asking import Asker, ask, picture, question, with_prompt

pytestmark = pytest.mark.timeout(300)


@pytest.fixture
def server(ollama):
    return {"model": ollama.model, "base_url": ollama.url, "timeout_s": 80}


@pytest.mark.parametrize("kind", [OllamaBrain, OpenAIBrain])
def test_a_constrained_reply_is_a_valid_decision(kind, server):
    with Asker(kind(**server)) as asker:
        assert asker.warm_up().prompt_tokens > 0
        answer = asker.ask()
    assert isinstance(answer.decision, Decision), answer
    assert answer.decision.tool in ("spin", "halt", "")
    assert asker.brain.stats()["output_tokens"] > 1
    assert asker.brain.stats()["refused_features"] == ()


def test_the_anthropic_protocol_is_answered_and_counted(server):
    """Ollama ignores this protocol's schema, so a small model may well reply in prose."""
    brain = AnthropicBrain(**server, max_tokens=40)
    answer = ask(brain)
    assert answer.text
    assert answer.prompt_tokens > 0
    assert brain.stats()["output_tokens"] > 0
    assert brain.stats()["refused_features"] == ()


@pytest.mark.parametrize("kind", [OllamaBrain, OpenAIBrain, AnthropicBrain])
def test_a_cut_reply_is_a_rejection(kind, server):
    assert "cut at max_tokens (2)" in ask(kind(**server, max_tokens=2)).decision.detail


def test_a_model_that_is_not_pulled_is_named(server):
    assert "ollama pull absent" in str(ask(OllamaBrain(**{**server, "model": "absent"})))


def test_a_prompt_past_the_context_is_an_error_and_never_cut_in_silence(server):
    tools = {f"t{n}": {"description": " ".join(map(str, range(n, n + 20)))} for n in range(90)}
    brain = OllamaBrain(**server, options={"num_ctx": 4096})
    assert "context is too small" in str(ask(brain, question(tools, token_budget=20_000)))


@pytest.mark.parametrize("kind", [OllamaBrain, OpenAIBrain, AnthropicBrain])
def test_a_text_model_is_not_left_to_make_up_a_picture(kind, server):
    error = ask(kind(**server), with_prompt(question(), pictures=[picture("red")]))
    assert "takes no images: a camera needs" in str(error)
