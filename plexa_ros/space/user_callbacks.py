"""Users' rules, hooks and listeners, kept off the reactor's thread so that none can hang it."""

import asyncio
import inspect
import logging
import queue
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from copy import deepcopy
from dataclasses import replace
from typing import Any

from plexa_ros.core import jsontext
from plexa_ros.core.effects import Effect, Notice, Ruled
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.events import Event
from plexa_ros.core.intents import Intent, Result
from plexa_ros.core.situation import Reading
from plexa_ros.core.text import did_you_mean
from plexa_ros.system.threads import in_daemon_thread

RULE_TIMEOUT_S = 0.2
MAX_HOOKS_AT_ONCE = 64
MAX_QUEUED_FOR_LISTENERS = 10_000
TOPICS = (
    "body_event",
    "intent",
    "intent_error",
    "result",
    "notice",
    "brain_error",
    "body_available",
    "body_unavailable",
)

SafetyFunction = Callable[[Intent, dict[str, dict[str, Any]]], object]
Hook = Callable[[Intent], object]


def _call(function: Callable[..., object], *arguments: object) -> object:
    async def awaited(pending: Awaitable[object]) -> object:
        return await pending

    value = function(*arguments)
    return asyncio.run(awaited(value)) if inspect.isawaitable(value) else value


class TimedRule:
    """A safety function as the gate calls it. It sees copies, and only state that is fresh."""

    def __init__(self, function: SafetyFunction) -> None:
        self._function = function
        self._last: Future[object] | None = None

    def __call__(self, intent: Intent, state: Mapping[str, Reading]) -> object:
        if self._last and not self._last.done():
            return "it is still busy with an earlier intent"
        fresh = {
            body: {
                name: value for name, value in reading.values.items() if name not in reading.stale
            }
            for body, reading in state.items()
        }
        self._last = in_daemon_thread(
            lambda: _call(self._function, deepcopy(intent), deepcopy(fresh)), "safety rule"
        )
        if not wait([self._last], RULE_TIMEOUT_S).done:
            return f"it gave no answer in {RULE_TIMEOUT_S} s"
        error = self._last.exception()
        return f"it raised {error!r}" if error else self._last.result()


class ApprovalHooks:
    """All must approve the same intent, so an edit by one is shown again to those before it."""

    def __init__(self, hooks: Sequence[Hook], timeout_s: float) -> None:
        self._hooks = hooks
        self._places = threading.BoundedSemaphore(MAX_HOOKS_AT_ONCE)
        self.timeout_s = timeout_s

    def ask(self, intent: Intent, on_answer: Callable[[Intent | str], object]) -> None:
        """`on_answer` gets the intent as approved, or why it is denied."""

        def run() -> None:
            try:
                answer = self._consult(intent)
            except BaseException as error:
                answer = f"the approval hook raised {error!r}"
            self._places.release()
            on_answer(answer)

        if self._places.acquire(blocking=False):
            in_daemon_thread(run, "approval hook")
        else:
            on_answer(f"{MAX_HOOKS_AT_ONCE} calls of the approval hook have not returned")

    def _consult(self, intent: Intent) -> Intent | str:
        approved: dict[int, Intent] = {}
        for _ in range(2):
            for index, hook in enumerate(self._hooks):
                if approved.get(index) != intent:
                    shown = deepcopy(intent)
                    answer = _call(hook, shown)
                    edited = _as_approved(intent, shown if answer is True else answer)
                    if edited is None:
                        return f"the approval hook returned {answer!r:.200}, not True or an edit"
                    intent = approved[index] = edited
        if any(other != intent for other in approved.values()):
            return "the approval hooks keep editing each other's intent"
        return intent


def _as_approved(intent: Intent, answer: object) -> Intent | None:
    editable = ("target_body", "tool", "parameters")
    if isinstance(answer, Intent):
        answer = {key: getattr(answer, key) for key in editable}
    if not isinstance(answer, Mapping) or not answer or not set(answer) <= set(editable):
        return None
    edited = replace(intent, **jsontext.load_object(jsontext.dump(answer), "the edit"))
    types = (type(edited.target_body), type(edited.tool), type(edited.parameters))
    return edited if types == (str, str, dict) else None


class Listeners:
    def __init__(self) -> None:
        self._by_topic: defaultdict[str, list[Callable[[Any], object]]] = defaultdict(list)
        self._queue: queue.Queue[tuple[str, object] | None] = queue.Queue(MAX_QUEUED_FOR_LISTENERS)
        self._thread = threading.Thread(target=self._deliver, name="listeners", daemon=True)
        self.dropped = 0

    def add(self, topic: str, listener: Callable[[Any], object]) -> None:
        if topic not in TOPICS:
            hint = did_you_mean(topic, TOPICS) or f"; there are {', '.join(TOPICS)}"
            raise ConfigError(f"there is no topic {topic!r} to listen to{hint}")
        self._by_topic[topic].append(listener)

    def start(self) -> None:
        self._thread.start()

    def record(self, effect: Effect) -> None:
        match effect:
            case Event():
                self._post("body_event", effect)
            case Result():
                self._post("result", effect)
            case Ruled(ruling):
                self._post("intent", ruling)
                if ruling.verdict == "rejected":
                    self._post("intent_error", ruling)
            case Notice(kind=kind):
                self._post("notice", effect)
                self._post(kind, effect)

    def close(self) -> None:
        self._put(None)
        if self._thread.is_alive() and threading.current_thread() is not self._thread:
            self._thread.join(1)

    def _post(self, topic: str, value: object) -> None:
        if self._by_topic.get(topic):
            self._put((topic, value))

    def _put(self, item: tuple[str, object] | None) -> None:
        try:
            self._queue.put_nowait(item)
        except queue.Full:
            self.dropped += 1

    def _deliver(self) -> None:
        for topic, value in iter(self._queue.get, None):
            for listener in self._by_topic[topic]:
                try:
                    _call(listener, deepcopy(value))
                except Exception:
                    logging.getLogger("plexa_ros").exception("a listener for %s failed", topic)
