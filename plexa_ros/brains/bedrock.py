"""Amazon Bedrock's Converse API, with a bearer key, or with SigV4 through botocore."""

import os
import re
from importlib.util import find_spec
from typing import Any
from urllib.parse import quote

from plexa_ros.brains.base import Reply
from plexa_ros.brains.features import (
    ANY_WORDING,
    PROMPT_CACHE,
    SCHEMA_REFUSAL,
    SYSTEM_ROLE_REFUSAL,
    THINKING_LOW,
)
from plexa_ros.brains.protocols import Json, count, merged
from plexa_ros.brains.provider import Provider
from plexa_ros.brains.schema import closed_schema
from plexa_ros.brains.supervisor import off_the_loop
from plexa_ros.brains.turns import ChatTurn, as_base64
from plexa_ros.brains.usage import Tokens
from plexa_ros.core import jsontext
from plexa_ros.core.errors import BrainError, ConfigError
from plexa_ros.core.situation import Prompt

_KEY_VARIABLE = "AWS_BEARER_TOKEN_BEDROCK"
_MODELS_OWN = "additionalModelRequestFields"  # where a user sets thinking
_HOSTS = r"([a-z0-9-]+\.)?bedrock-runtime(-fips)?\.[a-z0-9-]+\.(vpce\.)?amazonaws\.com"


class BedrockBrain(Provider):
    name = "bedrock"
    key_variables = {_HOSTS: _KEY_VARIABLE}
    refusals = (
        (PROMPT_CACHE, r"prompt caching|cachePoint"),
        (THINKING_LOW, r"effort"),
        SYSTEM_ROLE_REFUSAL,
        SCHEMA_REFUSAL,
        (THINKING_LOW, ANY_WORDING),
    )
    may_be_ollama = False

    _credentials: Any = None

    def __init__(self, model: str = "", **settings: Any) -> None:
        super().__init__(model, **settings)
        self.path = f"/model/{quote(self.model, safe='')}/converse"
        self._is_signed = not self._key and self.wants_signature()
        if self._is_signed:
            self.endpoint.protect()
            if find_spec("botocore") is None:
                raise ConfigError(
                    f"the bedrock brain has no key: set {_KEY_VARIABLE}, or "
                    "`pip install botocore` to use your AWS credentials"
                )

    def wants_signature(self) -> bool:
        """A signature carries the session's token, so another host gets one only by `region`."""
        return bool(re.fullmatch(_HOSTS, self.endpoint.host) or self.settings.region)

    @property
    def region(self) -> str:
        variables = (os.environ.get(name, "") for name in ("AWS_REGION", "AWS_DEFAULT_REGION"))
        region = self.settings.region or next(filter(None, variables), "")
        if not re.fullmatch(r"[a-z0-9-]+", region):
            raise ConfigError("the bedrock brain needs a `region` (or AWS_REGION), as in us-east-1")
        return region

    def base_url(self) -> str:
        return self.settings.base_url or f"https://bedrock-runtime.{self.region}.amazonaws.com"

    def without_key(self, variable: str) -> None:
        if self.settings.api_key_env:
            super().without_key(variable)

    def advice(self, status: int | None) -> str:
        if status in (401, 403) and self._is_signed:
            return "check the AWS credentials, and that they may use this model"
        return super().advice(status)

    def adapt_schema(self, schema: Json) -> Json | None:
        return closed_schema(schema, strict=False)

    async def headers(self, content: bytes) -> dict[str, str]:
        if not self._is_signed:
            return await super().headers(content)
        # Finding or refreshing credentials may block on a file, a process or the network.
        credentials = await off_the_loop(self._current_credentials)
        return self._signature(credentials, content)

    def request(self, prompt: Prompt, schema: Json | None, refused: frozenset[str]) -> Json:
        turns = self.turns(prompt, refused)
        request: Json = {"inferenceConfig": {"maxTokens": self.max_tokens}}
        if turns[0].role == "system":
            request["system"] = _content(turns.pop(0))
        request["messages"] = [{"role": turn.role, "content": _content(turn)} for turn in turns]
        output: Json = {}
        if THINKING_LOW not in refused and _MODELS_OWN not in self.settings.options:
            output["effort"] = "low"
        if schema is not None:
            structure = {"jsonSchema": {"name": "decision", "schema": jsontext.dump(schema)}}
            output["textFormat"] = {"type": "json_schema", "structure": structure}
        if output:
            request["outputConfig"] = output
        return merged(request, self.settings.options)

    def shorten(self, request: Json, max_tokens: int) -> None:
        """Left whole: the least that a model accepts differs from one to the next."""

    def read(self, response: Any) -> Reply:
        blocks = response["output"].get("message", {}).get("content", [])
        usage = response.get("usage")
        read, written = count(usage, "cacheReadInputTokens"), count(usage, "cacheWriteInputTokens")
        prompt_tokens = count(usage, "inputTokens") + read + written
        uses = [block["toolUse"] for block in blocks if "toolUse" in block]
        return Reply(
            "".join(block["text"] for block in blocks if "text" in block),
            Tokens(prompt_tokens, count(usage, "outputTokens"), read, written) if usage else None,
            [(use["name"], use["input"]) for use in uses],
            self.flaw(response["stopReason"], ("max_tokens",), ("end_turn", "tool_use")),
        )

    def _current_credentials(self) -> Any:
        from botocore.exceptions import BotoCoreError
        from botocore.session import Session

        try:
            self._credentials = self._credentials or Session().get_credentials()
            if self._credentials is not None:
                return self._credentials.get_frozen_credentials()
            cause = "none were found"
        except BotoCoreError as error:
            cause = type(error).__name__  # its text may quote a credential process's output
        raise BrainError(
            f"the bedrock brain has no AWS credentials ({cause}): "
            f"set {_KEY_VARIABLE}, or run `aws configure`"
        )

    def _signature(self, credentials: Any, content: bytes) -> dict[str, str]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        self.endpoint.protect(*filter(None, credentials[:3]))  # key id, secret and token
        request = AWSRequest("POST", self.endpoint.url + self.path, data=content)
        SigV4Auth(credentials, "bedrock", self.region).add_auth(request)
        return dict(request.headers.items())


def _content(turn: ChatTurn) -> list[Json]:
    content: list[Json] = []
    for block in turn.blocks:
        content.append({"text": block.text})
        if block.is_breakpoint:
            content.append({"cachePoint": {"type": "default"}})
    for picture in turn.pictures:
        content.append({"image": {"format": "jpeg", "source": {"bytes": as_base64(picture)}}})
    return content
