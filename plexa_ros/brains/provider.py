"""What the providers share: keys, the request, and errors that say what to do."""

import asyncio
import logging
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

from plexa_ros.brains.base import Brain, Reply
from plexa_ros.brains.protocols import Json
from plexa_ros.brains.retry import is_temporary, retry_after_s, with_retries
from plexa_ros.brains.settings import ModelSettings
from plexa_ros.brains.supervisor import BusyError
from plexa_ros.core import jsontext
from plexa_ros.core.errors import BrainError, ConfigError, DataError
from plexa_ros.core.intents import Decision
from plexa_ros.core.settings import checked
from plexa_ros.core.situation import Answer, Prompt, Question
from plexa_ros.core.text import printable
from plexa_ros.system.endpoint import Endpoint, NoResponseError, Response

SCHEMA = "reply_schema"
SCHEMA_REFUSAL = r"schema|grammar|response_format|output_?config|structured output"
_CONTEXT_REFUSAL = r"context[ _](length|size|window)|(prompt|input) is too long|too many tokens"
_WARM_UP_WITHIN_S = 180  # a large model loads slowly, and hanging up would abort that
_KEEP_CONNECTIONS_S = 120


class Provider(Brain, ABC):
    """A model behind HTTP. A subclass writes the request and reads the response."""

    name: ClassVar[str]
    default_url: ClassVar[str]
    default_model: ClassVar[str] = ""
    default_max_tokens: ClassVar[int] = 4096  # room for a model that thinks first
    key_variables: ClassVar[Mapping[str, str]]  # by host pattern: these keys go to no other host
    # What a request can do without, and how a server words its refusal.
    refusals: ClassVar[Mapping[str, str]] = {SCHEMA: SCHEMA_REFUSAL}
    path: str

    def __init__(
        self,
        model: str = "",
        *,
        api_key: str | None = None,
        fallback: Brain | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(fallback=fallback)
        self.limits = self.settings = checked(ModelSettings, {"model": model, **settings})
        self.model = model or self.default_model
        if not self.model:
            raise ConfigError(f"the {self.name} brain needs a `model`")
        self.max_tokens = self.settings.max_tokens or self.default_max_tokens
        self.endpoint = Endpoint(self.base_url(), _KEEP_CONNECTIONS_S)
        self._key = self._checked_key(api_key)
        self._refused: frozenset[str] = frozenset()
        self._offered_schema: Json | None = None
        self._schema: Json | None = None

    @abstractmethod
    def request(self, prompt: Prompt, schema: Json | None, refused: frozenset[str]) -> Json: ...

    @abstractmethod
    def shorten(self, request: Json, max_tokens: int) -> None: ...

    @abstractmethod
    def read(self, response: Any) -> Reply: ...

    def base_url(self) -> str:
        return self.settings.base_url or self.default_url

    def adapt_schema(self, schema: Json) -> Json | None:
        return schema

    async def headers(self, content: bytes) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._key}"} if self._key else {}

    def without_key(self, variable: str) -> None:
        raise ConfigError(f"the {self.name} brain has no key: set {variable} in the environment")

    def advice(self, status: int | None) -> str:
        """What to do about an HTTP status, or about no connection."""
        if status is None:
            return "check base_url, and that the server is running"
        if status in (401, 403):
            return (
                "check the key, and that it may use this model"
                if self._key
                else self._how_to_send_a_key()
            )
        if status == 404 or 300 <= status < 400:
            return "check `model` and base_url"
        return (
            "the request will be sent again"
            if is_temporary(status)
            else "check `model` and `options`"
        )

    @property
    def identity(self) -> str:
        return f"{self.name} {self.model}"

    async def complete(self, prompt: Prompt, max_tokens: int | None = None) -> Reply:
        refused = self._refused_for(prompt)
        while True:
            schema = None if SCHEMA in refused else self._schema
            request = self.request(prompt, schema, refused)
            if max_tokens is not None:
                self.shorten(request, max_tokens)
            response = await self._post(jsontext.dump(request).encode())
            if response.is_ok:
                break
            refused |= {self._refused_feature(response, refused)}
        self._go_without(refused)
        try:
            reply = self.read(jsontext.load_object(response.text, "the reply"))
        except (DataError, LookupError, TypeError, AttributeError, ValueError):
            raise self._error(
                f"sent no valid {self.name} reply ({response.complaint})",
                "check base_url and provider",
            ) from None
        return reply

    async def warm_up(self, question: Question) -> Answer:
        """Connects, checks the key, loads the model, and has the prompt's prefix cached."""
        briefly = partial(self.complete, max_tokens=1)
        within_s = max(self.limits.timeout_s, _WARM_UP_WITHIN_S)
        reply, _ = await asyncio.gather(
            self._supervisor.call(briefly, question.prompt, within_s), super().warm_up(question)
        )
        return Answer(Decision("wait"), prompt_tokens=reply.tokens.input if reply.tokens else 0)

    async def aclose(self) -> None:
        await self.endpoint.aclose()
        await super().aclose()

    def flaw(self, stop_reason: Any, cut: tuple[str, ...], whole: tuple[str, ...]) -> str:
        """A reply is read only if it is known to be whole."""
        if stop_reason in cut:
            return f"the reply was cut at max_tokens ({self.max_tokens}): keep it short"
        if stop_reason is None or stop_reason in whole:
            return ""
        return f"the reply was refused or broken off ({printable(str(stop_reason), 60)})"

    async def _post(self, content: bytes) -> Response:
        async def send() -> Response:
            return await self.endpoint.send("POST", self.path, content, await self.headers(content))

        try:
            return await with_retries(send, self.usage)
        except NoResponseError as error:
            what = "closed the connection" if error.was_sent else "cannot be reached"
            raise self._error(f"{what} ({error})", self.advice(None)) from None
        except DataError as error:
            raise self._error(
                f"sent a reply that is too large ({error})", "lower max_tokens"
            ) from None

    def _refused_for(self, prompt: Prompt) -> frozenset[str]:
        if prompt.reply_schema != self._offered_schema:
            self._offered_schema = prompt.reply_schema
            self._schema = self.adapt_schema(prompt.reply_schema) if prompt.reply_schema else None
            self._refused -= {SCHEMA}
        return self._refused

    def _refused_feature(self, response: Response, refused: frozenset[str]) -> str:
        """The feature to try without. Any other failure is raised."""
        status, complaint = response.status, response.complaint
        # A 401 may quote a part of the key, which masking would miss.
        what = f"answered {status}" + ("" if status == 401 else f" ({complaint})")
        if status != 429 and re.search(_CONTEXT_REFUSAL, complaint, re.IGNORECASE):
            advice = (
                "the model's context is too small; lower token_budget, or raise the context size"
            )
            raise ContextError(str(self._error(what, advice)))
        if status in (400, 403, 422):
            for feature, refusal in self.refusals.items():
                if feature not in refused and re.search(refusal, complaint, re.IGNORECASE):
                    return feature
        error = self._error(what, self.advice(status))
        raise BusyError(str(error), retry_after_s(response.headers))

    def _go_without(self, refused: frozenset[str]) -> None:
        if SCHEMA in refused - self._refused:
            logging.getLogger("plexa_ros").warning(
                "%s does not accept a schema for its reply, so it is now asked without one",
                self.identity,
            )
        self._refused = refused
        self.usage.refused_features = tuple(sorted(refused))

    def _error(self, what: str, advice: str) -> BrainError:
        return BrainError(f"{self.identity} at {self.endpoint.url} {what}: {advice}")

    def _checked_key(self, key: str | None) -> str:
        if key is None:
            usual = self.key_variables.items()
            variable = self.settings.api_key_env or next(
                (name for host, name in usual if re.fullmatch(host, self.endpoint.host)), None
            )
            key = os.environ.get(variable, "") if variable else ""
            if variable and not key.strip():
                self.without_key(variable)
        key = key.strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise ConfigError(
                f"the {self.name} key has a space or another invalid character; copy it again"
            )
        if key:
            self.endpoint.protect(key)
        return key

    def _how_to_send_a_key(self) -> str:
        return (
            f"no key was sent to {self.endpoint.host}; put the key in an environment variable, "
            "and name that variable in api_key_env"
        )


class ContextError(BrainError):
    """The prompt does not fit the model's context."""
