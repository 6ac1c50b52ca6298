"""What every brain is."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from plexa_ros.brains.settings import Limits
from plexa_ros.brains.usage import Tokens, Usage
from plexa_ros.core.errors import BrainError, ConfigError
from plexa_ros.core.intents import Decision
from plexa_ros.core.settings import checked
from plexa_ros.core.situation import Answer, Prompt, Question
from plexa_ros.core.spending import Spending

if TYPE_CHECKING:
    from plexa_ros.brains.supervisor import Supervisor


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model said, where text alone does not tell it all."""

    text: str = ""
    tokens: Tokens | None = None
    tool_calls: Sequence[tuple[str, Any]] = ()
    flaw: str = ""  # why it must not be read, such as a cut or a refusal


class Brain:
    """Subclass it and write `complete`. The deadline, caps, fallback and reading come with it."""

    # Class-level, so that a subclass's `__init__` need not call this one's.
    limits = Limits.model_construct()
    fallback: "Brain | None" = None
    model: Any = ""  # a name; a subclass may well keep the model itself here
    takes_pictures = False  # whether `complete` hands `prompt.pictures` to its model

    def __init__(self, *, fallback: "Brain | None" = None, **limits: Any) -> None:
        if fallback is not None and not isinstance(fallback, Brain):
            raise ConfigError("`fallback` must be a brain, such as RulesBrain([...])")
        self.limits = checked(Limits, limits)
        self.fallback = fallback

    def complete(self, prompt: Prompt) -> str | Reply | Awaitable[str | Reply]:
        """The reply to `prompt.system` and `prompt.user`. It may block, or be `async`."""
        raise BrainError(f"{type(self).__name__} needs a method complete(self, prompt)")

    async def answer(self, question: Question) -> Answer:
        """Raises BrainError if neither this brain nor its fallback replies."""
        return await self._supervisor.answer(question)

    async def warm_up(self, question: Question) -> Answer:
        """Makes the first answer as quick as the rest. Its decision is always to wait.

        A Space calls it at its start, with no body in the catalog, and once the bodies have joined.
        """
        if self.fallback is not None:
            await self.fallback.warm_up(question)
        return Answer(Decision("wait"))

    async def aclose(self) -> None:
        if self.fallback is not None:
            await self.fallback.aclose()

    @property
    def identity(self) -> str:
        """Changes when the brain would decide differently, so that memory starts afresh."""
        model = self.model if isinstance(self.model, str) else ""
        return f"{type(self).__module__}:{type(self).__qualname__} {model}".rstrip()

    def stats(self) -> dict[str, Any]:
        """May be called from any thread."""
        stats = self.usage.snapshot()
        if self.fallback is not None:
            stats["fallback"] = self.fallback.stats()
        return stats

    def spending(self) -> Spending:
        """So far, with that of its fallback."""
        usage = self.usage
        own = Spending(usage.input_tokens, usage.cached_tokens, usage.output_tokens, usage.cost)
        return own if self.fallback is None else own.plus(self.fallback.spending())

    @property
    def usage(self) -> Usage:
        # setdefault is atomic, and two threads may be the first to ask.
        usage: Usage = vars(self).get("_usage") or vars(self).setdefault("_usage", Usage())
        return usage

    def take_over(self, usage: Usage) -> None:
        """Before its first call. Its caps then count what the brain before it has spent."""
        usage.last_error, usage.refused_features = "", ()
        vars(self)["_usage"] = usage

    @cached_property
    def _supervisor(self) -> "Supervisor":
        from plexa_ros.brains.supervisor import Supervisor  # the rules brain needs no asyncio

        return Supervisor(self)
