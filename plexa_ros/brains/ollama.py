"""Ollama's own protocol, POST /api/chat."""

import asyncio
import logging
import os
import re
from contextlib import suppress
from typing import Any

from plexa_ros.brains.base import Reply
from plexa_ros.brains.features import (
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
from plexa_ros.brains.provider import ContextError, Provider
from plexa_ros.brains.turns import ChatTurn, as_base64
from plexa_ros.brains.usage import Tokens
from plexa_ros.brains.warm_up import WARM_UP_WITHIN_S
from plexa_ros.core import jsontext
from plexa_ros.core.errors import ConfigError, DataError
from plexa_ros.core.situation import Prompt
from plexa_ros.core.urls import checked_url
from plexa_ros.system.endpoint import NoResponseError, Response

_BESIDE_OPTIONS = ("think", "keep_alive", "format")
_RELEASE_WITHIN_S = 0.5
_NO_PROMPT = Prompt("", "", {}, 0)  # a request with no messages only loads the model
_DEFAULT_MODEL = "default_model"
_FORMER_DEFAULT_MODEL = "llama3.2"  # for a file that names no model, on a machine that has this one


class OllamaBrain(Provider):
    name = "ollama"
    default_url = "http://127.0.0.1:11434"
    default_model = "qwen3:4b-instruct"
    default_max_tokens = 1536  # a long plan, which still fits the first context beside the prompt
    key_variables = {r"ollama\.com": "OLLAMA_API_KEY"}
    refusals = ((THINKING_LOW, r"think"), SCHEMA_REFUSAL, SYSTEM_ROLE_REFUSAL)
    silencers = (THINKING_OFF, SCHEMA)
    serves_open_models = may_be_ollama = True
    path = "/api/chat"

    _context = 4096  # it only grows, since each change loads the model again
    _holds_the_model = False

    def base_url(self) -> str:
        url = self.settings.base_url or _from_environment() or self.default_url
        return re.sub(r"/(api|v1)$", "", url)

    def request(self, prompt: Prompt, schema: Json | None, refused: frozenset[str]) -> Json:
        while self._context < prompt.tokens * 1.25 + self.max_tokens:
            self._context *= 2
        turns = [] if prompt is _NO_PROMPT else self.turns(prompt, refused)
        request = {
            "model": _FORMER_DEFAULT_MODEL if _DEFAULT_MODEL in refused else self.model,
            "messages": [_message(turn) for turn in turns],
            "stream": False,
            "keep_alive": -1,  # a CRITICAL event after a quiet hour must not wait for a load
            "truncate": False,  # or else the prompt's start, with the rules, is dropped in silence
            "shift": False,
            "options": {"num_ctx": self._context, "num_predict": self.max_tokens, "temperature": 0},
        }
        options = dict(self.settings.options)
        beside = {key: options.pop(key) for key in _BESIDE_OPTIONS if key in options}
        ours = {"think": self._least_thinking(refused), "format": schema}
        return merged(request, {**ours, **beside, "options": options})

    def shorten(self, request: Json, max_tokens: int) -> None:
        request["options"]["num_predict"] = max_tokens

    def read(self, response: Any) -> Reply:
        message = response["message"]
        stop_reason = response.get("done_reason") if response.get("done", True) else "unfinished"
        self._holds_the_model = "keep_alive" not in self.settings.options
        return Reply(
            said_or_misplaced(text_of(message.get("content")), message, "thinking"),
            Tokens(count(response, "prompt_eval_count"), count(response, "eval_count")),
            function_calls(message),
            self.flaw(stop_reason, cut=("length",), whole=("stop",)),
        )

    async def exchange(
        self, prompt: Prompt, without: frozenset[str] = frozenset(), max_tokens: int | None = None
    ) -> Reply:
        try:
            return await super().exchange(prompt, without, max_tokens)
        except ContextError:
            # The estimate was short, unless it is the model's own limit that was met.
            if "num_ctx" in self.settings.options or self._context > 4 * prompt.tokens:
                raise
        self._context *= 2
        return await super().exchange(prompt, without, max_tokens)

    async def load(self) -> None:
        with suppress(asyncio.TimeoutError):  # the first question will say so
            await asyncio.wait_for(self.exchange(_NO_PROMPT), WARM_UP_WITHIN_S)

    def refused_feature(self, response: Response, refused: frozenset[str]) -> str:
        if response.status == 404 and not self.settings.model and _DEFAULT_MODEL not in refused:
            return _DEFAULT_MODEL
        return super().refused_feature(response, refused)

    def go_without(self, refused: frozenset[str]) -> None:
        if _DEFAULT_MODEL in refused and self.model != _FORMER_DEFAULT_MODEL:
            logging.getLogger("plexa_ros").warning(
                "%s is not pulled, so %s is used. Run `ollama pull %s`, or set `model`.",
                self.model,
                _FORMER_DEFAULT_MODEL,
                self.model,
            )
            self.model = _FORMER_DEFAULT_MODEL
        super().go_without(refused)

    def advice(self, status: int | None) -> str:
        if status is None:
            return "start it with `ollama serve`, or check base_url"
        return f"run `ollama pull {self.model}`" if status == 404 else super().advice(status)

    async def aclose(self) -> None:
        """Lets the model unload after Ollama's usual five minutes."""
        if self._holds_the_model:
            self._holds_the_model = False
            request = self.request(_NO_PROMPT, None, frozenset())
            content = jsontext.dump({**request, "messages": [], "keep_alive": 300}).encode()
            release = self.endpoint.send("POST", self.path, content, await self.headers(content))
            with suppress(NoResponseError, DataError, asyncio.TimeoutError):
                await asyncio.wait_for(release, _RELEASE_WITHIN_S)
        await super().aclose()

    def _least_thinking(self, refused: frozenset[str]) -> bool | str:
        cannot_stop = THINKING_OFF in refused or "gpt-oss" in self.model
        return "low" if cannot_stop and THINKING_LOW not in refused else False


def _message(turn: ChatTurn) -> Json:
    message: Json = {"role": turn.role, "content": turn.text}
    if turn.pictures:
        message["images"] = [as_base64(picture) for picture in turn.pictures]
    return message


def _from_environment() -> str:
    """OLLAMA_HOST, which is also where the server listens, so it may be 0.0.0.0 or a bare port."""
    host = os.environ.get("OLLAMA_HOST", "").strip()
    if host and "://" not in host:
        host = re.sub(r"^(0\.0\.0\.0|\[::\]|)(?=:|$)", "127.0.0.1", host, count=1)
        host = f"http://{host}" if re.search(r":\d+(/|$)", host) else f"http://{host}:11434"
    try:
        return host and checked_url(host)
    except ConfigError as error:
        raise ConfigError(f"OLLAMA_HOST: {error}") from None
