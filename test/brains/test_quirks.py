"""Models that think, say nothing, or have no system role, as their servers present them."""

import pytest

from plexa_ros.brains.anthropic import AnthropicBrain
from plexa_ros.brains.bedrock import BedrockBrain
from plexa_ros.brains.ollama import OllamaBrain
from plexa_ros.brains.openai import OpenAIBrain
from plexa_ros.core.errors import BrainError, Rejection
from test.brains.asking import SPIN, Asker, ask, question
from test.brains.strict_servers import (
    CLAUDE_ON_AWS,
    KEY,
    StrictAnthropic,
    StrictBedrock,
    StrictOpenAI,
    check_turns,
)
from test.support.local_server import LocalServer, Response
from test.support.model_server import ModelServer, chat

HALT = '{"call": {"fan.halt": {}}}'


def completion(content=SPIN, finish_reason="stop", **fields):
    choice = {"message": {"content": content, **fields}, "finish_reason": finish_reason}
    return Response({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 1}})


def ask_once_answered_by(response):
    with LocalServer(lambda _: response) as server:
        return ask(OpenAIBrain("m", base_url=server.url)).decision


@pytest.mark.parametrize(
    "response",
    [
        completion(f"Perhaps {HALT}? No.\n</think>\n\n{SPIN}"),
        completion(None, reasoning=SPIN),
        completion("", reasoning_content=f"\n{SPIN}\n"),
        completion(SPIN, reasoning=HALT),
    ],
    ids=["only the closing tag", "in reasoning", "in reasoning_content", "beside a draft"],
)
def test_the_reply_is_found_wherever_the_server_puts_it(response):
    assert ask_once_answered_by(response).tool == "spin"


@pytest.mark.parametrize(
    "response",
    [completion(None, reasoning=f"Perhaps {HALT}"), completion(None, "length", reasoning=HALT)],
)
def test_a_call_that_was_only_thought_about_is_not_run(response):
    assert isinstance(ask_once_answered_by(response), Rejection)


def test_a_reply_in_ollamas_thinking_is_read():
    with ModelServer(chat("", message={"content": "", "thinking": SPIN})) as server:
        assert ask(OllamaBrain("m", base_url=server.url)).decision.tool == "spin"


@pytest.mark.parametrize(
    ("speaks", "given_up"),
    [
        (lambda asked: asked["think"] == "low", ("thinking_off",)),
        (lambda asked: "format" not in asked, ("reply_schema", "thinking_off")),
    ],
)
def test_a_model_that_keeps_saying_nothing_is_asked_another_way_from_then_on(speaks, given_up):
    with (
        LocalServer(lambda request: chat(SPIN if speaks(request.json) else "")) as server,
        Asker(OllamaBrain("m", base_url=server.url)) as asker,
    ):
        assert "empty" in asker.ask().decision.detail
        assert asker.ask().decision.tool == "spin"
        sent = len(server.requests)
        assert asker.ask().decision.tool == "spin"
        assert asker.brain.stats()["calls"] == len(server.requests) == sent + 1
    assert asker.brain.stats()["refused_features"] == given_up


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (completion(None), "only empty replies"),
        (completion(None, "length", reasoning="Hm."), "thinks until max_tokens (2048)"),
    ],
)
def test_a_model_that_never_speaks_is_an_error_and_each_try_is_paid_for(response, cause):
    with (
        LocalServer(lambda _: response) as server,
        Asker(OpenAIBrain("m", base_url=server.url)) as asker,
    ):
        asker.ask()
        error = asker.ask()
    assert isinstance(error, BrainError)
    assert cause in str(error)
    stats = asker.brain.stats()
    assert (stats["input_tokens"], stats["refused_features"]) == (100 * len(server.requests), ())


def test_asking_another_way_stops_at_a_cap():
    with (
        LocalServer(lambda _: completion(None)) as server,
        Asker(OpenAIBrain("m", base_url=server.url, max_calls=2)) as asker,
    ):
        asker.ask()
        assert "max_calls" in str(asker.ask())
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "said",
    [
        "System role not supported",
        "Conversation roles must alternate user/assistant/user/assistant/...",
        "Unsupported value: 'messages[0].role' does not support 'system' with this model.",
    ],
)
def test_the_instructions_are_folded_into_the_first_turn_where_there_is_no_system_role(said):
    def respond(request):
        has_system = request.json["messages"][0]["role"] == "system"
        return Response({"error": {"message": said}}, 400) if has_system else completion()

    asked = question()
    with LocalServer(respond) as server, Asker(OpenAIBrain("m", base_url=server.url)) as asker:
        assert [asker.ask(asked).decision.tool for _ in range(2)] == ["spin", "spin"]
    _, folded, _ = (request.json["messages"] for request in server.requests)
    check_turns(folded)
    assert folded[0]["content"].startswith(asked.prompt.system)
    assert folded[-1]["content"].endswith(asked.prompt.user)


def test_a_model_on_bedrock_with_no_system_role_decides():
    pytest.importorskip("botocore")
    with StrictBedrock() as server:
        brain = BedrockBrain("mistral.7b", base_url=server.url, api_key=KEY)
        assert ask(brain).decision.tool == "spin"
    assert "system_role" in brain.stats()["refused_features"]


@pytest.mark.parametrize(
    ("make_server", "kind", "model", "path", "effort"),
    [
        (StrictOpenAI, OpenAIBrain, "gpt-6", ["reasoning_effort"], "none"),
        (StrictOpenAI, OpenAIBrain, "gpt-5", ["reasoning_effort"], "low"),
        (StrictOpenAI, OpenAIBrain, "gpt-4", ["reasoning_effort"], None),
        (StrictAnthropic, AnthropicBrain, "claude", ["output_config", "effort"], "low"),
        (StrictAnthropic, AnthropicBrain, "claude-haiku-4-5", ["output_config", "effort"], None),
        (StrictBedrock, BedrockBrain, CLAUDE_ON_AWS, ["outputConfig", "effort"], "low"),
        (StrictBedrock, BedrockBrain, "anthropic.haiku-4-5", ["outputConfig", "effort"], None),
    ],
)
def test_a_hosted_model_thinks_as_little_as_it_can_and_keeps_its_schema(
    make_server, kind, model, path, effort
):
    if kind is BedrockBrain:
        pytest.importorskip("botocore")
    with make_server() as server:
        assert ask(kind(model, base_url=server.url, api_key=KEY)).decision.tool == "spin"
    sent = server.requests[-1].json
    assert (sent[path[0]] if path[1:] else sent).get(path[-1]) == effort
    assert b"json_schema" in server.requests[-1].content


@pytest.mark.parametrize(("model", "think"), [("qwen3", False), ("gpt-oss:20b", "low")])
def test_ollama_thinks_as_little_as_it_can(model, think):
    with ModelServer() as server:
        ask(OllamaBrain(model, base_url=server.url))
    assert server.questions[0].json["think"] == think


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ({}, {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}),
        ({"reasoning_effort": "high"}, {"reasoning_effort": "high"}),
        ({"reasoning_effort": None}, {}),
    ],
)
def test_an_open_model_does_not_think_unless_the_user_has_said_how(options, sent):
    with LocalServer(lambda _: completion()) as server:
        ask(OpenAIBrain("qwen3", base_url=server.url, options=options))
    keys = ("reasoning_effort", "chat_template_kwargs")
    assert {key: value for key, value in server.requests[0].json.items() if key in keys} == sent


def test_a_server_that_refuses_the_thinking_settings_in_its_own_words_still_answers():
    def respond(request):
        is_plain = not request.json.keys() & {"reasoning_effort", "chat_template_kwargs"}
        return completion() if is_plain else Response({"error": "Bad request"}, 400)

    with LocalServer(respond) as server:
        assert ask(OpenAIBrain("m", base_url=server.url)).decision.tool == "spin"
    assert "response_format" in server.requests[-1].json


def test_a_machine_that_has_only_the_former_default_model_uses_it_and_says_so(caplog):
    def respond(request):
        return chat(SPIN) if request.json["model"] == "llama3.2" else Response({}, 404)

    with LocalServer(respond) as server:
        assert ask(OllamaBrain(base_url=server.url)).decision.tool == "spin"
        assert "ollama pull qwen3" in str(ask(OllamaBrain("qwen3", base_url=server.url)))
    assert caplog.text.count("qwen3:4b-instruct is not pulled, so llama3.2 is used") == 1
