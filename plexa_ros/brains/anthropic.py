"""Anthropic's Messages API."""

from typing import Any

from plexa_ros.brains.base import Reply
from plexa_ros.brains.features import ANY_WORDING, PROMPT_CACHE, SCHEMA_REFUSAL, THINKING_LOW
from plexa_ros.brains.protocols import Json, count, merged
from plexa_ros.brains.provider import Provider
from plexa_ros.brains.schema import closed_schema
from plexa_ros.brains.turns import ChatTurn, as_base64
from plexa_ros.brains.usage import Tokens
from plexa_ros.core.situation import Prompt


class AnthropicBrain(Provider):
    name = "anthropic"
    default_url = "https://api.anthropic.com"
    key_variables = {r"api\.anthropic\.com": "ANTHROPIC_API_KEY"}
    refusals = (
        (PROMPT_CACHE, r"cache_control"),
        (THINKING_LOW, r"effort"),
        SCHEMA_REFUSAL,
        (THINKING_LOW, ANY_WORDING),
    )
    path = "/v1/messages"

    def base_url(self) -> str:
        return super().base_url().removesuffix("/messages").removesuffix("/v1")

    def adapt_schema(self, schema: Json) -> Json | None:
        return closed_schema(schema, strict=False)

    async def headers(self, content: bytes) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": self._key} if self._key else {})

    def request(self, prompt: Prompt, schema: Json | None, refused: frozenset[str]) -> Json:
        system, *turns = self.turns(prompt, refused)
        output: Json = {}
        # Not `thinking: disabled`, which several models refuse.
        if THINKING_LOW not in refused and "thinking" not in self.settings.options:
            output["effort"] = "low"
        if schema is not None:
            output["format"] = {"type": "json_schema", "schema": schema}
        request = {
            "model": self.model,
            "max_tokens": self.max_tokens,
            "system": _content(system),
            "messages": [{"role": turn.role, "content": _content(turn)} for turn in turns],
        }
        if output:
            request["output_config"] = output
        return merged(request, self.settings.options)

    def shorten(self, request: Json, max_tokens: int) -> None:
        if "thinking" not in request:  # its budget must stay below max_tokens
            request["max_tokens"] = max_tokens

    def read(self, response: Any) -> Reply:
        blocks, usage = response["content"] or [], response.get("usage")
        read = count(usage, "cache_read_input_tokens")
        written = count(usage, "cache_creation_input_tokens")
        prompt_tokens = count(usage, "input_tokens") + read + written
        return Reply(
            "".join(block.get("text", "") for block in blocks if block["type"] == "text"),
            Tokens(prompt_tokens, count(usage, "output_tokens"), read, written) if usage else None,
            [(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"],
            self.flaw(response.get("stop_reason"), ("max_tokens",), ("end_turn", "tool_use")),
        )


def _content(turn: ChatTurn) -> list[Json]:
    content: list[Json] = []
    for block in turn.blocks:
        content.append({"type": "text", "text": block.text})
        if block.is_breakpoint:
            content[-1]["cache_control"] = {"type": "ephemeral"}
    for picture in turn.pictures:
        source = {"type": "base64", "media_type": "image/jpeg", "data": as_base64(picture)}
        content.append({"type": "image", "source": source})
    return content
