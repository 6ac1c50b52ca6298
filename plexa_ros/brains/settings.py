"""The `brain` section of a space file."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, field_validator, model_validator

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.jsontext import dump
from plexa_ros.core.names import checked_body_name
from plexa_ros.core.settings import BodyName, Positive, Section
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.urls import checked_url

PROVIDERS = {
    "rules": "plexa_ros.brains.rules:RulesBrain",
    "ollama": "plexa_ros.brains.ollama:OllamaBrain",
    "openai": "plexa_ros.brains.openai:OpenAIBrain",
    "anthropic": "plexa_ros.brains.anthropic:AnthropicBrain",
    "bedrock": "plexa_ros.brains.bedrock:BedrockBrain",
}

Price = Annotated[float, Field(ge=0)]


class Rule(Section):
    when: Condition | None = None
    action: Literal["call", "cancel", "wait", "finish", "give_up"] = "call"
    tool: str = ""
    parameters: dict[str, Any] = Field(default_factory=dict)
    body: BodyName | None = None  # whose running call to cancel
    rationale: str = ""

    @model_validator(mode="after")
    def _does_one_thing(self) -> "Rule":
        if self.when is not None and self.when.args:
            raise ConfigError("`when` cannot use `args`: no tool has been chosen yet")
        if (self.action == "cancel") != (self.body is not None):
            raise ConfigError("`action: cancel` needs `body`, and no other action takes `body`")
        if self.action == "call":
            body, _, tool = self.tool.partition(".")
            if not tool:
                raise ConfigError("a rule needs `tool: body.tool`, or an `action`")
            checked_body_name(body)
            dump(self.parameters)  # here, and not on the Space's thread when the rule first fires
        elif self.tool or self.parameters:
            raise ConfigError(f"`action: {self.action}` takes no `tool` or `parameters`")
        return self


class Prices(Section):
    """For a million tokens, in any one currency. Cached tokens default to the input price."""

    input: Price
    output: Price
    cache_read: Price | None = None
    cache_write: Price | None = None


class Limits(Section):
    """The limits of every brain that asks a model."""

    model_config = ConfigDict(hide_input_in_errors=True)

    timeout_s: Positive = 120  # a small model on a CPU needs over a minute for its first prompt
    prices: Prices | None = None
    max_calls: int | None = Field(None, ge=1)
    max_cost: Positive | None = None

    @model_validator(mode="after")
    def _cost_is_known(self) -> "Limits":
        if self.max_cost is not None and self.prices is None:
            raise ConfigError("`max_cost` needs `prices: {input: ..., output: ...}`")
        return self


class ModelSettings(Limits):
    """What a provider's class takes."""

    model: str = ""
    base_url: Annotated[str, AfterValidator(checked_url)] | None = Field(None, repr=False)
    api_key_env: str | None = None
    region: str | None = Field(None, pattern=r"^[a-z0-9-]+$")
    max_tokens: int | None = Field(None, ge=1)
    options: dict[str, Any] = Field(default_factory=dict, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _holds_no_key(cls, given: Any) -> Any:
        if isinstance(given, dict) and "api_key" in given:
            raise ConfigError(
                "`api_key` does not belong in a file: put the key in an environment variable, "
                "and name that variable in `api_key_env`"
            )
        return given

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", name):
            raise ConfigError("give the name of an environment variable, such as MY_API_KEY")
        return name


class BrainSettings(ModelSettings):
    provider: str
    rules: tuple[Rule, ...] = ()
    fallback: "BrainSettings | None" = None

    @field_validator("provider")
    @classmethod
    def _is_known(cls, provider: str) -> str:
        if re.fullmatch(r"\w[\w.]*:\w+", provider):
            return provider
        if provider.lower() not in PROVIDERS:
            raise ConfigError(
                f"{provider!r} is not one of {', '.join(PROVIDERS)}, or package.module:Class"
                + did_you_mean(provider.lower(), PROVIDERS)
            )
        return provider.lower()

    @model_validator(mode="after")
    def _fits_the_provider(self) -> "BrainSettings":
        for key in sorted(self.given().keys() - _keys_of(self.provider)):
            raise ConfigError(
                f"the {self.provider} brain has no setting `{key}`; remove it, or change `provider`"
            )
        if not self.model and self.provider in ("openai", "anthropic", "bedrock"):
            raise ConfigError(f"the {self.provider} brain needs a `model`")
        return self

    def given(self) -> dict[str, Any]:
        """The settings, besides the provider, that differ from their defaults."""
        return {
            key: getattr(self, key)
            for key, field in BrainSettings.model_fields.items()
            if key != "provider"
            and getattr(self, key) != field.get_default(call_default_factory=True)
        }


def limits_for(provider: str, section: dict[str, Any]) -> dict[str, Any]:
    """The part of a `brain` section that still holds when another provider takes its place."""
    limits = {*Limits.model_fields, "max_tokens"} & _keys_of(provider.lower())
    return {key: value for key, value in section.items() if key in limits}


def _keys_of(provider: str) -> set[str]:
    if provider == "rules":
        return {"rules"}
    if provider not in PROVIDERS:
        return {*Limits.model_fields, "fallback", "model", "base_url", "options"}
    keys = {*ModelSettings.model_fields, "fallback"}
    return keys if provider == "bedrock" else keys - {"region"}
