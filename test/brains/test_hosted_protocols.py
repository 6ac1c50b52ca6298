"""The three hosted protocols, against servers that are as strict as the services."""

import jsonschema
import pytest

from plexa_ros.brains.anthropic import AnthropicBrain
from plexa_ros.brains.bedrock import BedrockBrain
from plexa_ros.brains.openai import OpenAIBrain
from plexa_ros.brains.schema import closed_schema
from plexa_ros.core.errors import BrainError, ConfigError, Rejection
from plexa_ros.core.intents import Decision
from test.brains import strict_servers as strict
from test.brains.asking import FAN_TOOLS, Asker, ask, question
from test.brains.strict_servers import (
    CLAUDE_ON_AWS,
    KEY,
    StrictAnthropic,
    StrictBedrock,
    StrictOpenAI,
)
from test.support.local_server import LocalServer, Response

SPUN = Decision("call", "fan", "spin", {"direction": "left"}, "hot")
NESTED = {
    "type": "object",
    "properties": {
        "joints": {"type": "array", "items": {"type": "number", "minimum": -1}, "minItems": 6},
        "pose": {"type": "object", "properties": {"x": {"type": "integer", "maximum": 9}}},
        "gear": {"enum": [1, 2, 3]},
        "label": {"type": ["string", "null"], "maxLength": 9, "pattern": "^a"},
    },
    "required": ["joints"],
}


def test_a_decision_comes_back_with_its_tokens_and_cost(hosted):
    _, asker = hosted
    answer = asker.ask()
    assert (answer.decision, answer.prompt_tokens) == (SPUN, 1000)
    stats = asker.brain.stats()
    assert (stats["input_tokens"], stats["cached_tokens"], stats["output_tokens"]) == (
        1000,
        600,
        20,
    )
    assert stats["cost"] == pytest.approx((400 * 10 + 600 * 1 + 20 * 50) / 1e6)


@pytest.mark.parametrize("tools", [FAN_TOOLS, {**FAN_TOOLS, "reach": {"parameters": NESTED}}])
def test_the_schema_is_accepted_and_one_connection_serves_all(hosted, tools):
    server, asker = hosted
    assert asker.warm_up(question(tools)).decision == Decision("wait")
    sent = len(server.requests)
    assert asker.ask(question(tools)).decision == SPUN
    assert len(server.requests) == sent + 1
    assert b"json_schema" in server.requests[-1].content
    assert not [refusal for refusal in server.refusals if "chema" in refusal]
    assert len({request.port for request in server.requests}) == 1


def test_an_optional_parameter_that_is_declared_first_is_not_skipped(hosted):
    server, asker = hosted
    number = {"type": "number"}
    pose = {"type": "object", "properties": {"yaw": number, "x": number}, "required": ["x"]}
    properties = {"speed": number | {"default": 1}, "pose": pose}
    go = {"parameters": {"type": "object", "properties": properties, "required": ["pose"]}}
    server.text = '{"call": {"go": {"speed": 0.1, "pose": {"yaw": 3, "x": 2}}}}'
    asked = question({"go": go})

    assert asker.ask(asked).decision.parameters == {"speed": 0.1, "pose": {"yaw": 3, "x": 2}}
    assert "go(pose: {x: number, yaw?: number}, speed?: " in asked.prompt.system


def test_a_tool_that_takes_any_object_stays_callable(hosted):
    server, asker = hosted
    anything = {"type": "object", "properties": {"map": {"type": "object"}}}
    server.text = '{"call": {"fan.store": {"map": {"a": 1}}}}'
    answer = asker.ask(question({"store": {"parameters": anything}}))
    assert answer.decision.parameters == {"map": {"a": 1}}
    assert b'"strict":true' not in server.requests[-1].content
    assert not [refusal for refusal in server.refusals if "chema" in refusal]


@pytest.mark.parametrize(
    "stop_reason",
    [
        "length",
        "max_tokens",
        "refusal",
        "content_filter",
        "guardrail_intervened",
        "schema_enforcement_failed",
    ],
)
def test_a_cut_or_refused_reply_is_not_run_though_it_parses(hosted, stop_reason):
    server, asker = hosted
    server.stop_reason = stop_reason
    assert asker.ask().decision.reason == "invalid_intent"
    assert asker.brain.stats()["invalid_replies"] == 1


def test_an_empty_reply_is_counted(hosted):
    server, asker = hosted
    server.text = ""
    assert "empty" in asker.ask().decision.detail
    assert asker.brain.stats()["invalid_replies"] == 1


def test_openai_itself_is_sent_nothing_that_a_reasoning_model_refuses():
    asked = OpenAIBrain("gpt", api_key=KEY).request(question().prompt, None, frozenset())
    assert not asked.keys() & {"max_tokens", "temperature", "chat_template_kwargs"}


def test_null_for_an_optional_parameter_means_not_given():
    asked = question()
    with StrictOpenAI('{"call": {"fan.spin": {"direction": "left", "speed": null}}}') as server:
        answer = ask(OpenAIBrain("gpt-6", base_url=server.url, api_key=KEY), asked)
    tool = asked.situation.catalog.bodies["fan"].tools["spin"]
    assert tool.check(answer.decision.parameters) == {"direction": "left"}


@pytest.mark.parametrize("is_strict", [True, False])
def test_a_closed_schema_still_admits_valid_calls(is_strict):
    schema = question({"reach": {"parameters": NESTED}}).prompt.reply_schema
    parameters = {"joints": [0.5] * 6, "pose": {"x": 3}, "gear": 2, "label": None}
    reply = {"plan": [{"reach": parameters}], "reason": "why"}
    validator = jsonschema.Draft202012Validator(closed_schema(schema, strict=is_strict))
    assert validator.is_valid(reply)
    assert not validator.is_valid({"plan": [{"fly": {}}], "reason": "why"})


@pytest.mark.parametrize(
    ("message", "outcome"),
    [
        ({"content": None, "refusal": "no"}, Rejection),
        ({"content": [{"type": "text", "text": '{"tool": "wait"}'}]}, Decision),
        ({"tool_calls": [{"function": {"name": "fan.halt", "arguments": "{}"}}]}, Decision),
    ],
)
def test_other_shapes_of_an_openai_reply(message, outcome):
    reply = Response({"choices": [{"message": message, "finish_reason": "eos"}]})
    with LocalServer(lambda _: reply) as server:
        assert isinstance(ask(OpenAIBrain("m", base_url=server.url)).decision, outcome)
    assert server.requests[0].json["max_tokens"] > 0


def test_anthropic_gets_the_whole_prompt_in_order():
    asked = question()
    with StrictAnthropic() as server:
        ask(AnthropicBrain("claude", base_url=f"{server.url}/v1/", api_key=KEY), asked)
    sent = server.requests[0].json
    contents = [sent["system"], *(message["content"] for message in sent["messages"])]
    examples = [text for pair in asked.prompt.examples for text in pair]
    texts = ["".join(block["text"] for block in content) for content in contents]
    assert texts == [asked.prompt.system, *examples, asked.prompt.user]


def test_a_schema_that_is_too_complex_is_dropped_until_the_tools_change(caplog):
    many = {f"t{n}": {"parameters": {"x": {"type": "number"}}} for n in range(30)}
    with (
        StrictAnthropic() as server,
        Asker(AnthropicBrain("claude", base_url=server.url, api_key=KEY)) as asker,
    ):
        assert [asker.ask(question(many)).decision for _ in range(2)] == [SPUN, SPUN]
        assert len(server.refusals) == 1
        assert asker.brain.stats()["refused_features"] == ("reply_schema",)
        assert caplog.text.count("does not accept a schema for its reply") == 1
        asker.ask()
    assert "format" in server.requests[-1].json["output_config"]


class TestBedrock:
    @pytest.fixture
    def server(self, monkeypatch):
        pytest.importorskip("botocore")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", strict.AWS_KEY_ID)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", strict.AWS_SECRET)
        monkeypatch.setenv("AWS_SESSION_TOKEN", strict.AWS_TOKEN)
        with StrictBedrock() as server:
            yield server

    def test_sigv4_signs_what_is_sent(self, server):
        brain = BedrockBrain(CLAUDE_ON_AWS, base_url=server.url, region="eu-west-1")
        assert ask(brain).decision == SPUN
        assert not server.refusals

    def test_a_refused_signature_does_not_show_the_session_token(self, server, monkeypatch):
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
        error = ask(BedrockBrain(CLAUDE_ON_AWS, base_url=server.url, region="eu-west-1"))
        assert "x-amz-security-token:[hidden]" in str(error)
        assert "check the AWS credentials" in str(error)

    def test_another_host_gets_no_signature_by_default(self, server, monkeypatch):
        monkeypatch.setenv("AWS_REGION", "eu-west-1")
        assert isinstance(ask(BedrockBrain(CLAUDE_ON_AWS, base_url=server.url)), BrainError)
        assert "authorization" not in server.requests[0].headers

    def test_missing_credentials_name_the_mend(self, server, monkeypatch):
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        error = ask(BedrockBrain(CLAUDE_ON_AWS, base_url=server.url, region="eu-west-1"))
        assert "AWS_BEARER_TOKEN_BEDROCK" in str(error)

    def test_a_model_with_no_cache_or_schema_still_decides(self, server):
        with Asker(BedrockBrain("meta.llama", base_url=server.url, api_key=KEY)) as asker:
            assert [asker.ask().decision for _ in range(2)] == [SPUN, SPUN]
        assert len(server.refusals) == 3

    def test_the_region_picks_the_host(self, monkeypatch):
        monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
        with pytest.raises(ConfigError, match="region"):
            BedrockBrain("m")
        monkeypatch.setenv("AWS_REGION", "eu-west-1")
        assert BedrockBrain("m").endpoint.url == "https://bedrock-runtime.eu-west-1.amazonaws.com"
