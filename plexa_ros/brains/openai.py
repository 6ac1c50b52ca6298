"""OpenAI's chat completions, as llama.cpp, vLLM, Together and others serve them too."""

import re
from typing import Any
from urllib.parse import urlsplit

from plexa_ros.brains.base import Reply
from plexa_ros.brains.features import (
    ANY_WORDING,
    PROMPT_CACHE,
    SCHEMA,
    SCHEMA_REFUSAL,
    SYSTEM_ROLE_REFUSAL,
    THINKING_LOW,
    THINKING_OFF,
)
from plexa_ros.brains.protocols import (
    Json,
    count,
    function_calls,
    merged,
    said_or_misplaced,
    text_of,
)
from plexa_ros.brains.provider import Provider
from plexa_ros.brains.schema import closed_schema
from plexa_ros.brains.turns import ChatTurn, as_base64
from plexa_ros.brains.usage import Tokens
from plexa_ros.core.situation import Prompt
from plexa_ros.core.text import printable

_OPENAI = r"([a-z]+\.)?api\.openai\.com"
_OPENAIS_MODELS = r"(openai/)?(gpt-|o)\d"  # as Azure and gateways serve them
_TEMPLATE_SWITCH = "chat_template_kwargs"  # where llama.cpp and vLLM turn thinking off
_THINKING_KEYS = {"reasoning_effort", "reasoning", "thinking", _TEMPLATE_SWITCH}


class OpenAIBrain(Provider):
    name = "openai"
    default_url = "https://api.openai.com/v1"
    default_max_tokens = 2048
    key_variables = {_OPENAI: "OPENAI_API_KEY", r"api\.together\.(ai|xyz)": "TOGETHER_API_KEY"}
    refusals = (
        ("max_tokens", r"max_completion_tokens"),
        ("temperature", r"temperature"),
        (PROMPT_CACHE, r"prompt_cache"),
        (_TEMPLATE_SWITCH, _TEMPLATE_SWITCH),
        (THINKING_OFF, r"reasoning|thinking"),
        (THINKING_LOW, r"reasoning|thinking"),
        SCHEMA_REFUSAL,
        SYSTEM_ROLE_REFUSAL,
        (THINKING_LOW, ANY_WORDING),
    )
    silencers = (THINKING_OFF, SCHEMA)
    path = "/chat/completions"

    _is_strict = False

    def base_url(self) -> str:
        url = super().base_url().removesuffix(self.path)
        return url if urlsplit(url).path else f"{url}/v1"

    @property
    def serves_open_models(self) -> bool:
        return not (
            re.fullmatch(_OPENAI, self.endpoint.host) or re.match(_OPENAIS_MODELS, self.model)
        )

    def adapt_schema(self, schema: Json) -> Json | None:
        closed = closed_schema(schema, strict=True)
        self._is_strict = closed is not None
        return closed or schema

    def request(self, prompt: Prompt, schema: Json | None, refused: frozenset[str]) -> Json:
        if re.fullmatch(_OPENAI, self.endpoint.host):  # its reasoning models take neither
            refused |= {"max_tokens", "temperature"}
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        messages = [{"role": t.role, "content": _content(t)} for t in self.turns(prompt, refused)]
        request = {"model": self.model, "messages": messages, limit: self.max_tokens}
        request |= self._least_thinking(refused)
        if not self.serves_open_models and PROMPT_CACHE not in refused:
            # Or else it pays to cache the whole prompt, whose end is never sent again.
            request["prompt_cache_options"] = {"mode": "explicit"}
        if "temperature" not in refused:
            request["temperature"] = 0
        if schema is not None:
            described = {"name": "decision", "strict": self._is_strict, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": described}
        return merged(request, self.settings.options)

    def shorten(self, request: Json, max_tokens: int) -> None:
        # Not max_completion_tokens: a reasoning model refuses a limit that leaves it no room.
        if "max_tokens" in request:
            request["max_tokens"] = max_tokens

    def read(self, response: Any) -> Reply:
        choice = response["choices"][0]
        message, usage = choice["message"], response.get("usage")
        whole = ("stop", "eos", "tool_calls")
        flaw = self.flaw(choice.get("finish_reason"), cut=("length",), whole=whole)
        if message.get("refusal"):
            flaw = f"the model refused: {printable(str(message['refusal']), 200)}"
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        text = said_or_misplaced(text_of(content), message, "reasoning", "reasoning_content")
        return Reply(text, _tokens(usage) if usage else None, function_calls(message), flaw)

    def _least_thinking(self, refused: frozenset[str]) -> Json:
        if THINKING_LOW in refused or _THINKING_KEYS & self.settings.options.keys():
            return {}
        if THINKING_OFF in refused:
            return {"reasoning_effort": "low"}
        if self.serves_open_models and _TEMPLATE_SWITCH not in refused:
            return {"reasoning_effort": "none", _TEMPLATE_SWITCH: {"enable_thinking": False}}
        return {"reasoning_effort": "none"}


def _content(turn: ChatTurn) -> str | list[Json]:
    """Plain text where that will do, since not every server takes parts."""
    if not turn.pictures and not any(block.is_breakpoint for block in turn.blocks):
        return turn.text
    content: list[Json] = []
    for block in turn.blocks:
        content.append({"type": "text", "text": block.text})
        if block.is_breakpoint:
            content[-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
    for picture in turn.pictures:
        url = f"data:image/jpeg;base64,{as_base64(picture)}"
        content.append({"type": "image_url", "image_url": {"url": url}})
    return content


def _tokens(usage: Any) -> Tokens:
    details = usage.get("prompt_tokens_details")
    return Tokens(
        count(usage, "prompt_tokens"),
        count(usage, "completion_tokens"),
        count(details, "cached_tokens"),
        count(details, "cache_write_tokens"),
    )
