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
from plexa_ros.brains.features import PROMPT_CACHE, SCHEMA, SCHEMA_REFUSAL, SYSTEM_ROLE, Refusals
from plexa_ros.brains.protocols import Json
from plexa_ros.brains.retry import is_temporary, retry_after_s, with_retries
from plexa_ros.brains.settings import ModelSettings
from plexa_ros.brains.sight import NEEDS_SIGHT, ollama_says_it_is_blind, refuses_pictures
from plexa_ros.brains.supervisor import BusyError
from plexa_ros.brains.turns import Breakpoints, ChatTurn, chat_turns
from plexa_ros.brains.warm_up import WARM_UP_WITHIN_S, WarmUp
from plexa_ros.core import jsontext
from plexa_ros.core.errors import BrainError, ConfigError, DataError
from plexa_ros.core.intents import Decision
from plexa_ros.core.settings import checked
from plexa_ros.core.situation import Answer, Prompt, Question
from plexa_ros.core.text import printable
from plexa_ros.system.endpoint import Endpoint, NoResponseError, Response

_CONTEXT_REFUSAL = r"context[ _](length|size|window)|(prompt|input) is too long|too many tokens"
_KEEP_CONNECTIONS_S = 120


class Provider(Brain, ABC):
    """A model behind HTTP. A subclass writes the request and reads the response."""

    name: ClassVar[str]
    default_url: ClassVar[str]
    default_model: ClassVar[str] = ""
    default_max_tokens: ClassVar[int] = 4096  # room for a model that thinks first
    key_variables: ClassVar[Mapping[str, str]]  # by host pattern: these keys go to no other host
    refusals: ClassVar[Refusals] = (SCHEMA_REFUSAL,)
    # What to do without, in this order, when a model keeps saying nothing.
    silencers: ClassVar[tuple[str, ...]] = (SCHEMA,)
    takes_pictures = True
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
        self._offered_system = ""
        self._breakpoints = Breakpoints()
        self._warm_up = WarmUp()
        self._was_silent = self._has_seen = False

    @abstractmethod
    def request(self, prompt: Prompt, schema: Json | None, refused: frozenset[str]) -> Json: ...

    @abstractmethod
    def shorten(self, request: Json, max_tokens: int) -> None: ...

    @abstractmethod
    def read(self, response: Any) -> Reply: ...

    def base_url(self) -> str:
        return self.settings.base_url or self.default_url

    @property
    def serves_open_models(self) -> bool:
        """Whether the server is like Ollama or llama.cpp.

        Those take a new schema at no cost. The others compile each one, and key their cache on it.
        """
        return False

    @property
    def may_be_ollama(self) -> bool:
        return not any(re.fullmatch(host, self.endpoint.host) for host in self.key_variables)

    def turns(self, prompt: Prompt, refused: frozenset[str]) -> list[ChatTurn]:
        turns = chat_turns(prompt, has_system_role=SYSTEM_ROLE not in refused)
        if self.serves_open_models or PROMPT_CACHE in refused:
            return turns
        return self._breakpoints.mark(turns, prompt)

    async def load(self) -> None:
        """Readies the model without asking it anything."""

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

    async def complete(self, prompt: Prompt) -> Reply:
        is_local = self.serves_open_models and not self.endpoint.is_https
        async with self._warm_up.giving_way_to(prompt, is_local=is_local):
            if prompt.pictures and not self._has_seen:
                await self._require_sight()
            reply = await self.exchange(prompt)
            self._has_seen |= bool(prompt.pictures)
            if self._was_silent and self._is_silent(reply):
                reply = await self._ask_another_way(prompt, reply)
        self._was_silent = self._is_silent(reply)
        return reply

    async def exchange(
        self, prompt: Prompt, without: frozenset[str] = frozenset(), max_tokens: int | None = None
    ) -> Reply:
        """Gives up one feature after another, until the server takes the request."""
        refused = self._refused_for(prompt) | without
        adapted = self._schema
        while True:
            request = self.request(prompt, None if SCHEMA in refused else adapted, refused)
            if max_tokens is not None:
                self.shorten(request, max_tokens)
            response = await self._post(self.path, request)
            if response.is_ok:
                break
            if prompt.pictures and refuses_pictures(response):
                raise self._error(f"refused the picture ({response.complaint})", NEEDS_SIGHT)
            refused |= {self.refused_feature(response, refused)}
        try:
            reply = self.read(jsontext.load_object(response.text, "the reply"))
        except (DataError, LookupError, TypeError, AttributeError, ValueError):
            raise self._error(
                f"sent no valid {self.name} reply ({response.complaint})",
                "check base_url and provider",
            ) from None
        if not (without and self._is_silent(reply)):  # a way that did not help is not kept
            self.go_without(refused)
        return reply

    async def warm_up(self, question: Question) -> Answer:
        """Checks the key, has the schema compiled, and has the prompt's fixed part cached."""
        tokens, _ = await asyncio.gather(self._warm_up_alone(question), super().warm_up(question))
        return Answer(Decision("wait"), prompt_tokens=tokens)

    async def aclose(self) -> None:
        await self.endpoint.aclose()
        await super().aclose()

    def flaw(self, stop_reason: Any, cut: tuple[str, ...], whole: tuple[str, ...]) -> str:
        """A reply is read only if it is known to be whole."""
        if stop_reason in cut:
            return self._cut
        if stop_reason is None or stop_reason in whole:
            return ""
        return f"the reply was refused or broken off ({printable(str(stop_reason), 60)})"

    def refused_feature(self, response: Response, refused: frozenset[str]) -> str:
        """The feature to try without. Any other failure is raised."""
        status, complaint = response.status, response.complaint
        # A 401 may quote a part of the key, which masking would miss.
        what = f"answered {status}" + ("" if status == 401 else f" ({complaint})")
        if status != 429 and re.search(_CONTEXT_REFUSAL, complaint, re.IGNORECASE):
            advice = (
                "the model's context is too small; lower token_budget, or raise the context size"
            )
            raise ContextError(str(self._error(what, advice)))
        for feature, wording in self.refusals:
            statuses = (400, 403, 422) if wording else (400, 422)  # Bedrock's may be a 403
            is_named = status in statuses and re.search(wording, complaint, re.IGNORECASE)
            if is_named and feature not in refused:
                return feature
        error = self._error(what, self.advice(status))
        raise BusyError(str(error), retry_after_s(response.headers))

    def go_without(self, refused: frozenset[str]) -> None:
        if SCHEMA in refused - self._refused:
            logging.getLogger("plexa_ros").warning(
                "%s does not accept a schema for its reply, so it is now asked without one",
                self.identity,
            )
        self._refused = refused
        self.usage.refused_features = tuple(sorted(refused))

    async def _warm_up_alone(self, question: Question) -> int:
        if not question.situation.catalog.bodies:
            await self.load()
            return 0
        briefly = partial(self.exchange, max_tokens=1)
        within_s = max(self.limits.timeout_s, WARM_UP_WITHIN_S)
        call = partial(self._supervisor.call, briefly, question.prompt, within_s)
        return await self._warm_up.run(question.prompt, call)

    async def _require_sight(self) -> None:
        """In each of its protocols, Ollama drops a text model's pictures without a word."""
        if self.may_be_ollama:
            root = "/.." if self.endpoint.url.endswith("/v1") else ""
            response = await self._post(f"{root}/api/show", {"model": self.model})
            if ollama_says_it_is_blind(response):
                raise self._error("takes no images", NEEDS_SIGHT)

    def _is_silent(self, reply: Reply) -> bool:
        """It said nothing, and not because it refused."""
        return not (reply.text.strip() or reply.tool_calls) and reply.flaw in ("", self._cut)

    async def _ask_another_way(self, prompt: Prompt, reply: Reply) -> Reply:
        without: frozenset[str] = frozenset()
        for feature in [each for each in self.silencers if each not in self._refused]:
            self._supervisor.account_for(prompt, reply)
            self._supervisor.begin_another_call()
            without |= {feature}
            reply = await self.exchange(prompt, without)
            if not self._is_silent(reply):
                return reply
        self._supervisor.account_for(prompt, reply)
        if reply.flaw:
            what = f"thinks until max_tokens ({self.max_tokens}), and never replies"
            raise self._error(what, "raise max_tokens, or use a model that does not think")
        raise self._error(
            "sends only empty replies, with and without a schema",
            "check the server's chat template and reasoning parser, or use another model",
        )

    @property
    def _cut(self) -> str:
        return f"the reply was cut at max_tokens ({self.max_tokens}): keep it short"

    async def _post(self, path: str, request: Json) -> Response:
        content = jsontext.dump(request).encode()

        async def send() -> Response:
            return await self.endpoint.send("POST", path, content, await self.headers(content))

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
        schema = prompt.reply_schema
        if not self.serves_open_models:
            schema = prompt.stable_schema or schema
        if schema != self._offered_schema:
            self._offered_schema = schema
            self._schema = self.adapt_schema(schema) if schema else None
        if prompt.system != self._offered_system:  # other tools may have a schema that fits
            self._offered_system = prompt.system
            self._refused -= {SCHEMA}
        return self._refused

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
