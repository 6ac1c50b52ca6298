"""Ollama's own protocol, POST /api/chat."""

import asyncio
import os
import re
from contextlib import suppress
from typing import Any

from plexa_ros.brains.base import Reply
from plexa_ros.brains.protocols import Json, chat_messages, count, function_calls, merged, text_of
from plexa_ros.brains.provider import ContextError, Provider
from plexa_ros.brains.usage import Tokens
from plexa_ros.core import jsontext
from plexa_ros.core.errors import ConfigError, DataError
from plexa_ros.core.situation import Prompt
from plexa_ros.core.urls import checked_url
from plexa_ros.system.endpoint import NoResponseError

_BESIDE_OPTIONS = ("think", "keep_alive", "format")
_RELEASE_WITHIN_S = 0.5


class OllamaBrain(Provider):
    name = "ollama"
    default_url = "http://127.0.0.1:11434"
    default_model = "llama3.2"
    default_max_tokens = 512
    key_variables = {r"ollama\.com": "OLLAMA_API_KEY"}
    path = "/api/chat"

    _context = 4096  # it only grows, since each change loads the model again
    _holds_the_model = False

    def base_url(self) -> str:
        url = self.settings.base_url or _from_environment() or self.default_url
        return re.sub(r"/(api|v1)$", "", url)

    def request(self, prompt: Prompt, schema: Json | None, refused: frozenset[str]) -> Json:
        while self._context < prompt.tokens * 1.25 + self.max_tokens:
            self._context *= 2
        request = {
            "model": self.model,
            "messages": chat_messages(prompt),
            "stream": False,
            "think": False,
            "keep_alive": -1,  # a CRITICAL event after a quiet hour must not wait for a load
            "truncate": False,  # or else the prompt's start, with the rules, is dropped in silence
            "shift": False,
            "options": {"num_ctx": self._context, "num_predict": self.max_tokens, "temperature": 0},
        }
        options = dict(self.settings.options)
        beside = {key: options.pop(key) for key in _BESIDE_OPTIONS if key in options}
        return merged(request, {"format": schema, **beside, "options": options})

    def shorten(self, request: Json, max_tokens: int) -> None:
        request["options"]["num_predict"] = max_tokens

    def read(self, response: Any) -> Reply:
        message = response["message"]
        stop_reason = response.get("done_reason") if response.get("done", True) else "unfinished"
        self._holds_the_model = "keep_alive" not in self.settings.options
        return Reply(
            text_of(message.get("content")),
            Tokens(count(response, "prompt_eval_count"), count(response, "eval_count")),
            function_calls(message),
            self.flaw(stop_reason, cut=("length",), whole=("stop",)),
        )

    async def complete(self, prompt: Prompt, max_tokens: int | None = None) -> Reply:
        try:
            return await super().complete(prompt, max_tokens)
        except ContextError:
            # The estimate was short, unless it is the model's own limit that was met.
            if "num_ctx" in self.settings.options or self._context > 4 * prompt.tokens:
                raise
        self._context *= 2
        return await super().complete(prompt, max_tokens)

    def advice(self, status: int | None) -> str:
        if status is None:
            return "start it with `ollama serve`, or check base_url"
        return f"run `ollama pull {self.model}`" if status == 404 else super().advice(status)

    async def aclose(self) -> None:
        """Lets the model unload after Ollama's usual five minutes."""
        if self._holds_the_model:
            self._holds_the_model = False
            request = self.request(Prompt("", "", {}, 0), None, frozenset())
            content = jsontext.dump({**request, "messages": [], "keep_alive": 300}).encode()
            release = self.endpoint.send("POST", self.path, content, await self.headers(content))
            with suppress(NoResponseError, DataError, asyncio.TimeoutError):
                await asyncio.wait_for(release, _RELEASE_WITHIN_S)
        await super().aclose()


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
