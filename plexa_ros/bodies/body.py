"""The class that a body's author extends."""

import asyncio
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from plexa_ros.bodies.cameras.look import LookTool
from plexa_ros.bodies.decorators import default_hook, marks_of, overrides
from plexa_ros.bodies.event_queue import Letter
from plexa_ros.bodies.internals import BodyInternals
from plexa_ros.bodies.outcomes import ToolError
from plexa_ros.bodies.requests import PendingRuling
from plexa_ros.bodies.scope import is_sensing, peer_hops
from plexa_ros.bodies.signature import summary
from plexa_ros.bodies.toolbox import BodyTool
from plexa_ros.core.body_wish import BodyWish
from plexa_ros.core.errors import ConfigError, DataError, Rejection
from plexa_ros.core.events import Priority
from plexa_ros.core.intents import Intent
from plexa_ros.core.jsontext import MAX_CHARS, dump, load_object
from plexa_ros.core.names import checked_body_name
from plexa_ros.core.text import printable

if TYPE_CHECKING:
    from rclpy.node import Node


class Body:
    """Tools, state and events, served over ROS. Every hook and tool may be `async`.

    They all run on this body's one thread, so they need no lock. Only `on_stop` may run beside
    another, and only while that one blocks.
    """

    name: str = ""  # by default the class's, in snake case
    description: str = ""  # by default the first paragraph of the class's docstring
    tick_hz: float | None = None  # by default the host's
    stoppable: bool = True  # False serves no stop service, and the Space lists it as unstoppable
    stopped: bool = False
    _is_named = False  # a subclass inherits the name only if the author has set it
    _internals: BodyInternals

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._is_named = cls._is_named or "name" in vars(cls)
        if not cls._is_named:
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower().lstrip("_")
        if "description" not in vars(cls) and cls.__doc__:
            cls.description = summary(cls.__doc__)
        for taken in marks_of(cls).keys() & vars(Body).keys():
            raise ConfigError(
                f"{cls.__name__}.{taken} would hide Body.{taken}: rename the method, "
                f'and use @tool(name="{taken}") if the brain should see that name'
            )

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        body = super().__new__(cls)
        body._internals = BodyInternals()  # here, so that a subclass need not call __init__
        return body

    def __init__(self, name: str | None = None) -> None:
        if name is not None:
            self.name = name

    def on_start(self) -> Any:
        """Runs once, before any tick or call. `self.node` is usable from here on."""

    @default_hook
    def tick(self) -> Any:
        """Runs at `tick_hz`, also while the body is stopped."""

    @default_hook
    def on_stop(self) -> Any:
        """Brings the hardware to rest. It may run more than once."""

    @default_hook
    def on_peer_event(
        self, sender: str, event_type: str, payload: dict[str, Any], priority: Priority
    ) -> Any:
        """Gets what a linked body emits, or a peer sends, unless this body is stopped."""

    def on_close(self) -> Any:
        """Runs once at shutdown, after `on_stop`."""

    def set_state(self, values: Mapping[str, Any] | None = None, /, **fields: Any) -> None:
        """Merges fields into the state. Those set by a subscription's callback age from now."""
        if values:
            fields = {**values, **fields}
        self.update_state(fields, ages=dict.fromkeys(fields, 0.0) if is_sensing.get() else None)

    def update_state(
        self,
        values: Mapping[str, Any],
        *,
        ages: Mapping[str, float] | None = None,
        replace: bool = False,
    ) -> None:
        """A field in `ages` was measured that many seconds ago, and ages until set again."""
        self._internals.state.update(values, ages or {}, time.monotonic(), replace)
        if server := self._internals.server:
            server.publish_state_soon()

    def get_state(self) -> dict[str, Any]:
        return load_object(self._internals.state.encoded(time.monotonic())[0], "the state")

    def get_problem_counts(self) -> dict[str, int]:
        """How often each kind of problem, such as `events_dropped`, has occurred since the start.

        Any thread may call it, also after the body has closed.
        """
        return dict(self._internals.problem_counts)

    def emit(
        self,
        event_type: str,
        payload: Mapping[str, Any] | None = None,
        priority: Priority | str = Priority.NORMAL,
    ) -> None:
        """Tells the Space, and every body that this one is linked to."""
        self._send(None, _letter(event_type, payload, priority))

    def send_to_peer(
        self,
        peer: str,
        event_type: str,
        payload: Mapping[str, Any] | None = None,
        priority: Priority | str = Priority.NORMAL,
    ) -> None:
        """Sends an event to that body only. It needs no link and no Space."""
        self._send(checked_body_name(peer), _letter(event_type, payload, priority))

    def report_progress(self, message: str = "", result: Any = None) -> None:
        """Tells the caller how far a long tool has come. Call it from within that tool."""
        if server := self._internals.server:
            server.answers.report_progress(message, result)

    def propose_call(
        self, tool: str, parameters: Mapping[str, Any] | None = None, why: str = ""
    ) -> PendingRuling:
        """Asks the Space to call one of this body's own tools. The call passes the whole gate."""
        data = _json_object(parameters, f"the parameters of {tool}")
        return _request(self, BodyWish("propose_call", self.name, why, tool, data))

    def request_decision(
        self, question: str, details: Mapping[str, Any] | None = None
    ) -> PendingRuling:
        """Has memory, or else the brain, decide now. A chosen call arrives like any other."""
        data = _json_object(details, "the details of a question")
        return _request(self, BodyWish("request_decision", self.name, question, data_json=data))

    def report_outcome(self, intent_id: str, worked: bool, message: str = "") -> PendingRuling:
        """Says how a decision for this body turned out. Memory stops trusting a bad one."""
        kind = "report_good" if worked else "report_bad"
        return _request(self, BodyWish(kind, self.name, message, id=intent_id))

    def request_stop(self, reason: str) -> None:
        """Stops this body. It resumes at the next heartbeats of a Space that is not stopped."""
        self.stopped = True
        if server := self._internals.server:
            server.request_stop(reason)

    def set_tools(self, tools: Mapping[str, BodyTool]) -> None:
        """Replaces the tools that are not `@tool` methods. A change makes a new instance."""
        self._internals.set_tools(tools)
        if server := self._internals.server:
            server.publish_state_soon()

    def set_available(self, available: bool, why: str = "") -> None:
        """An unavailable body publishes no state, answers no discover and refuses calls."""
        self._internals.set_unavailable(None if available else why or "it gave no reason")
        if server := self._internals.server:
            server.publish_state_soon()

    @property
    def node(self) -> "Node":
        """This body's own rclpy node, made at first use. Its callbacks run on the body's thread."""
        if self._internals.server is None:
            raise ConfigError(
                f"{self.name}: self.node does not exist yet. Use it in on_start or later"
            )
        return self._internals.server.own_node()

    async def wait_for(self, future: Any, timeout_s: float | None = None) -> Any:
        """Awaits an rclpy future, such as `client.call_async(...)`; ToolError if time runs out."""
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(done.set)

        future.add_done_callback(wake)
        timer = None if timeout_s is None else loop.call_later(timeout_s, done.set)
        try:
            await done.wait()
        finally:
            if timer:
                timer.cancel()
        if not future.done():
            raise ToolError(f"no answer came within {timeout_s} s")
        return future.result()

    def why_unstoppable(self) -> str:
        """Why a stop may leave something of this body moving, or "". The stop then names it."""
        tools = self._internals.toolbox.tools.values()
        has_tools = any(not isinstance(each, LookTool) for each in tools) or marks_of(type(self))
        if not self.stoppable:
            return "it is not `stoppable`"
        return "it has no on_stop" if has_tools and not overrides(self, "on_stop") else ""

    def run(self, *, tick_hz: float = 60) -> None:
        """Serves this body as a node of its own, until Ctrl-C."""
        from plexa_ros.bodies.host import run_bodies

        run_bodies([self], tick_hz=tick_hz)

    def _send(self, peer: str | None, letter: Letter) -> None:
        if server := self._internals.server:
            server.send(peer, letter)
        else:
            self._internals.keep_for_start(peer, letter)


def internals_of(body: Body) -> BodyInternals:
    """For the package's own code. A method would take a name that a body's tool may need."""
    return body._internals


def _request(body: Body, wish: BodyWish) -> PendingRuling:
    for field, value in wish._asdict().items():
        if not isinstance(value, str):
            raise DataError(f"{wish.kind}: its {field} must be text, not {type(value).__name__}")
    # ROS cannot send a lone surrogate, and the error would be on the thread that all bodies share.
    wish = wish._replace(
        **{key: printable(getattr(wish, key), 1000) for key in ("text", "tool", "id")}
    )
    pending = PendingRuling(Intent("", "body", wish.body, wish.tool))
    if server := internals_of(body).server:
        return server.requests.send(wish, pending)
    pending.settle(Rejection("body_unavailable", f"{body.name} is not running"))
    return pending


def _json_object(data: Mapping[str, Any] | None, what: str) -> str:
    if data is not None and not isinstance(data, Mapping):
        raise DataError(f"{what} must be a dict, not {type(data).__name__}")
    text = dump(dict(data)) if data else ""
    if len(text) > MAX_CHARS:
        raise DataError(f"{what} is over {MAX_CHARS} characters")
    return text


def _letter(event_type: str, payload: Mapping[str, Any] | None, priority: Priority | str) -> Letter:
    if not isinstance(event_type, str) or not event_type:
        raise DataError(f"an event's type must be text that is not empty, not {event_type!r}")
    try:
        priority = Priority(priority)
    except ValueError:
        raise DataError(
            f"{priority!r} is not a priority: use CRITICAL, HIGH, NORMAL or LOW"
        ) from None
    text = _json_object(payload, f"the payload of {event_type}")
    return Letter(event_type, priority, text, peer_hops.get())
