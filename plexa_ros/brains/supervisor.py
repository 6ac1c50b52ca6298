"""What surrounds every call to a model: deadline, caps, back-off, fallback and reading."""

import asyncio
import inspect
import math
import threading
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from plexa_ros.brains.base import Brain, Reply
from plexa_ros.brains.usage import Tokens
from plexa_ros.core.deciding.reply import read_reply
from plexa_ros.core.errors import BrainError, Rejection
from plexa_ros.core.intents import Decision
from plexa_ros.core.situation import Answer, Catalog, Prompt, Question
from plexa_ros.core.text import printable
from plexa_ros.system.threads import in_daemon_thread

_PAUSES_S = (0, 1, 2, 4, 8, 15)  # after one failure, two in a row, and so on
_MAX_BLOCKED_THREADS = 32

Complete = Callable[[Prompt], Awaitable[object]]


class BusyError(BrainError):
    """The server asked not to be called for a while."""

    def __init__(self, message: str, retry_after_s: float) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class Supervisor:
    def __init__(self, brain: Brain) -> None:
        self._brain = brain
        self._usage = brain.usage
        self._failures = 0  # in a row
        self._paused_until = 0.0
        self._probe: asyncio.Task[Answer | None] | None = None
        self._threads = threading.Semaphore(_MAX_BLOCKED_THREADS)

    async def answer(self, question: Question) -> Answer:
        fallback = self._brain.fallback
        if fallback is None:
            return await self._ask(question)
        if self._probe is None or self._probe.done():
            if self._failures:
                # In the background, since a server that hangs would make every answer stale.
                self._probe = asyncio.ensure_future(self._try(question))
            elif first := await self._try_in_time(question):
                return first
        try:
            answer = await fallback.answer(question)
        except BrainError as error:
            raise BrainError(
                f"{self._usage.last_error}; its fallback failed too: {error}"
            ) from None
        self._usage.fallback_answers += 1
        return replace(answer, prompt_tokens=0, from_fallback=True)

    async def call(
        self, complete: Complete, prompt: Prompt, within_s: float, max_age_s: float = math.inf
    ) -> Reply:
        """One counted call. Every way in which it can fail is a BrainError."""
        started = time.monotonic()
        if started < self._paused_until:
            raise BrainError(self._usage.last_error)
        try:
            self._check_caps()
            reply = await self._call_within(complete, prompt, within_s)
            self.account_for(prompt, reply)
            if time.monotonic() - started > max_age_s:
                raise BrainError(self._too_slow(max_age_s))
        except BrainError as error:
            pause_s = _PAUSES_S[min(self._failures, len(_PAUSES_S) - 1)]
            asked_s = error.retry_after_s if isinstance(error, BusyError) else 0
            self._paused_until = time.monotonic() + max(pause_s, asked_s)
            self._failures += 1
            self._usage.errors += 1
            self._usage.last_error = str(error)
            raise
        self._failures = 0
        return reply

    def account_for(self, prompt: Prompt, reply: Reply) -> None:
        counted = reply.tokens or Tokens(0, 0)
        self._usage.count(counted)
        self._charge(counted if counted.input else Tokens(prompt.tokens, len(reply.text) // 2))

    def begin_another_call(self) -> None:
        """For a brain that asks twice for one answer. Raises BrainError at a cap."""
        self._check_caps()
        self._usage.calls += 1

    async def _ask(self, question: Question, max_age_s: float = math.inf) -> Answer:
        started, timeout_s = time.monotonic(), self._brain.limits.timeout_s
        reply = await self.call(self._complete, question.prompt, timeout_s, max_age_s)
        self._usage.took(time.monotonic() - started)
        decision: Decision | Rejection
        try:
            decision = _read(reply, question.situation.catalog)
        except Rejection as rejection:
            self._usage.invalid_replies += 1
            decision = rejection
        return Answer(decision, reply.text, reply.tokens.input if reply.tokens else 0)

    async def _try(self, question: Question) -> Answer | None:
        """Where there is a fallback, a reply that is too late to run is a failure."""
        try:
            return await self._ask(question, question.max_age_s)
        except BrainError:
            return None  # counted, and the fallback answers

    async def _try_in_time(self, question: Question) -> Answer | None:
        attempt = asyncio.ensure_future(self._try(question))
        try:
            await asyncio.wait([attempt], timeout=question.max_age_s)
        except asyncio.CancelledError:
            attempt.cancel()
            raise
        if attempt.done():
            return attempt.result()
        self._probe = attempt  # it goes on, since it may be loading the model or filling its cache
        self._usage.last_error = self._too_slow(question.max_age_s)
        raise BrainError(self._usage.last_error)  # this question is too old for the fallback too

    def _too_slow(self, max_age_s: float) -> str:
        return (
            f"{self._brain.identity} takes longer than a reply may ({max_age_s:g} s): check its "
            "server, use a faster model, or raise max_decision_age_s or max_decision_age_at_rest_s"
        )

    def _check_caps(self) -> None:
        limits = self._brain.limits
        if limits.max_calls is not None and self._usage.calls >= limits.max_calls:
            raise BrainError(
                f"max_calls ({limits.max_calls}) has been reached; raise it, or restart the Space"
            )
        if limits.max_cost is not None and self._usage.cost >= limits.max_cost:
            raise BrainError(
                f"max_cost ({limits.max_cost:g}) has been reached; raise it, or restart the Space"
            )

    def _charge(self, tokens: Tokens) -> None:
        self._usage.cost += tokens.cost(self._brain.limits.prices)

    async def _call_within(self, complete: Complete, prompt: Prompt, within_s: float) -> Reply:
        self._usage.calls += 1
        task = asyncio.ensure_future(_as_reply(complete, prompt))
        try:
            # Unlike wait_for, this does not wait for a task that ignores its cancellation.
            await asyncio.wait([task], timeout=within_s)
        except asyncio.CancelledError:
            self._usage.cancelled += 1
            raise
        finally:
            is_late = task.cancel()
            if is_late:
                self._charge(Tokens(prompt.tokens, 0))  # a provider bills what it has read
        if is_late or task.cancelled():
            raise BrainError(
                f"{self._brain.identity} gave no reply within {within_s:g} s: check its server, "
                "use a smaller model, or raise timeout_s"
            )
        outcome = task.result()
        if isinstance(outcome, BrainError):
            raise outcome
        return outcome

    async def _complete(self, prompt: Prompt) -> object:
        if prompt.pictures and not self._brain.takes_pictures:
            raise BrainError(
                f"{self._brain.identity} takes no images: hand prompt.pictures to your model "
                "and set `takes_pictures = True` in its class, or remove the camera"
            )
        complete = self._brain.complete
        if inspect.iscoroutinefunction(complete):
            return await complete(prompt)
        outcome = await self._in_thread(lambda: complete(prompt))
        return await outcome if inspect.isawaitable(outcome) else outcome

    def _in_thread(self, work: Callable[[], object]) -> Awaitable[object]:
        """A daemon thread for each call: a pool's threads would be waited for at exit."""
        if not self._threads.acquire(blocking=False):
            raise BrainError(f"{_MAX_BLOCKED_THREADS} calls of complete() have never returned")
        return off_the_loop(work, self._threads.release)


def off_the_loop(
    work: Callable[[], object], afterwards: Callable[[], object] = lambda: None
) -> Awaitable[object]:
    """Runs code that may block. Whatever it raises becomes a BrainError."""

    def run() -> object:
        try:
            return work()
        except BrainError:
            raise
        except BaseException as error:
            raise brain_raised(error) from None
        finally:
            afterwards()

    return asyncio.wrap_future(in_daemon_thread(run, "brain call"))


async def _as_reply(complete: Complete, prompt: Prompt) -> Reply | BrainError:
    try:
        reply = await complete(prompt)
    except BrainError as error:
        return error
    except (Exception, SystemExit) as error:
        return brain_raised(error)
    if isinstance(reply, str):
        return Reply(reply)
    if isinstance(reply, Reply):
        return reply
    return BrainError(f"complete() must return text, not {type(reply).__name__}")


def brain_raised(error: BaseException) -> BrainError:
    return BrainError(f"the brain raised {type(error).__name__}: {printable(str(error))}")


def _read(reply: Reply, catalog: Catalog) -> Decision:
    if reply.flaw:
        raise Rejection("invalid_intent", reply.flaw)
    if not reply.text.strip() and not reply.tool_calls:
        raise Rejection("invalid_intent", "the reply was empty")
    return read_reply(reply.text, catalog, reply.tool_calls)
