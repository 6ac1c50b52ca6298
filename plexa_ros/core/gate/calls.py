"""Dispatched calls, from their sending to their one result, and the stops that end them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast, get_args

from plexa_ros.core import jsontext
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.effects import Dispatch, StopCall
from plexa_ros.core.errors import DataError
from plexa_ros.core.gate.busy import call_in_the_way
from plexa_ros.core.intents import Intent, Result, Status
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import RunningCall
from plexa_ros.core.world import KnownBody

MAX_CALLS_FOR_EACH_BODY = 16  # of concurrent tools
STOP_PATIENCE_S = 2.0
_STOP_AGAIN_S = 1.0
_RESULT_AFTER_STOP_S = 0.5  # a body's own report may trail its confirmation
_MAX_MESSAGE_CHARS = 4000
_MAX_LASTING = 1000
_STATUSES = get_args(Status)


@dataclass(slots=True)
class SentCall:
    intent: Intent
    body: KnownBody
    sent_at: float
    deadline: float
    is_running: bool = False
    progress: str = ""
    stop_reason: str = ""
    stop_sent_at: float = 0
    stop_confirmed: bool = False
    is_unknown: bool = False  # its result is out, but it may still run: the body stays busy

    def is_exclusive(self) -> bool:
        return not self.body.tools[self.intent.tool].concurrent


class SentCalls:
    def __init__(self, settings: Settings, effects: EffectQueue) -> None:
        self._settings = settings
        self._effects = effects
        self._calls: dict[str, SentCall] = {}
        self._body_stops: dict[str, tuple[str, float]] = {}  # why, and when it was last sent
        # The last call of each kind, if it succeeded at once. What it set may still be moving.
        self.lasting: dict[tuple[str, ...], Intent] = {}

    def __iter__(self) -> Iterator[SentCall]:
        """Those that have no result yet."""
        return iter([call for call in self._calls.values() if not call.is_unknown])

    def running(self, now: float) -> tuple[RunningCall, ...]:
        return tuple(
            RunningCall(call.intent, now - call.sent_at, call.progress)
            for call in self._calls.values()
        )

    def open_on(self, body: str) -> list[Intent]:
        return [call.intent for call in self._of(body)]

    def obstacle(self, intent: Intent, body: KnownBody | None) -> str:
        """Why the body cannot take this call now, or ""."""
        calls = self._of(intent.target_body)
        if not calls:
            return ""
        if lost := next((call.intent for call in calls if call.is_unknown), None):
            return f"{lost.name} ({lost.id}) never answered, and may still be running"
        tool = body.tools.get(intent.tool) if body else None
        if call := call_in_the_way(not (tool and tool.concurrent), calls, SentCall.is_exclusive):
            return f"{call.intent.name} ({call.intent.id}) is running; wait for it or cancel it"
        if len(calls) >= MAX_CALLS_FOR_EACH_BODY:
            return f"{intent.target_body} is running {len(calls)} calls, which is the limit"
        return ""

    def send(self, intent: Intent, body: KnownBody, now: float) -> None:
        timeout_s = body.tools[intent.tool].timeout_s or self._settings.call_timeout_s
        self._calls[intent.id] = SentCall(intent, body, now, now + timeout_s)
        self._effects.add(Dispatch(intent, body.instance_id, timeout_s))

    def report(
        self, call_id: str, body: str, status: str, result_json: str, message: str, now: float
    ) -> None:
        """A service reply or a progress message. The two may overtake each other."""
        call = self._calls.get(call_id)
        if call is None or body not in ("", call.intent.target_body):
            return
        name = call.intent.name
        if len(message) > _MAX_MESSAGE_CHARS:
            message = f"{message[:_MAX_MESSAGE_CHARS]}...(cut from {len(message)} characters)"
        if status == "unknown":
            self._lose(call, message, now)
        elif status not in _STATUSES:
            text = f"{name} answered with {status[:40]!r}, which is not a valid status: {message}"
            self._effects.fault("bad_result", name, text, now)
            self._lose(call, text, now)
        elif status == "running":
            self._note_progress(call, message or result_json[:200])
        else:
            try:
                value = jsontext.load(result_json, "result_json")
            except DataError as error:
                self._effects.fault("bad_result", name, f"{name}: {error}", now)
                value, message = None, f"{message} ({error})".lstrip()
            if status == "cancelled":
                message = call.stop_reason or message
            self._end(call, cast(Status, status), message, value)

    def cancel(self, call: SentCall, reason: str, now: float) -> bool:
        """False if the body has no stop service."""
        if call.body.stoppable and not call.stop_reason:
            call.stop_reason = reason
            call.deadline = now + STOP_PATIENCE_S
            self._send_stop(call, now)
        return call.body.stoppable

    def stop_confirmed(self, call_id: str, now: float) -> None:
        call = self._calls.get(call_id)
        if call and call.is_unknown:
            del self._calls[call_id]
        elif call and call.stop_reason:
            call.stop_confirmed = True
            call.deadline = min(call.deadline, now + _RESULT_AFTER_STOP_S)

    def stop_body(self, body: str, reason: str, now: float) -> None:
        """Stops all of one body, with no latch. It is repeated until the body confirms it."""
        self._body_stops[body] = reason, now
        self._forget_lasting(body)
        self._effects.add(StopCall(body, "", reason))

    def body_stop_confirmed(self, body: str) -> None:
        self._body_stops.pop(body, None)

    def body_answered(self, body: str, asked_at: float) -> None:
        """An answer to a probe is all that a body with no stop service can give."""
        for call in self._of(body):
            if call.is_unknown and not call.body.stoppable and asked_at >= call.deadline:
                del self._calls[call.intent.id]

    def body_lost(self, body: str, why: str, now: float) -> None:
        """A call with no answer yet keeps its deadline: it may be what keeps the body silent."""
        for call in self._of(body):
            if call.is_running:
                self._lose(call, f"{body} became unavailable: {why}", now)

    def body_restarted(self, body: str, now: float) -> None:
        """A process that died in a call sent no stop, so its successor is told to."""
        was_under_way = any(call.is_running and call.body.stoppable for call in self._of(body))
        self._drop(body, f"{body} restarted", now)
        if was_under_way:
            self.stop_body(body, "it restarted while a call was running", now)

    def body_replaced(self, body: str, why: str, now: float) -> None:
        self._drop(body, why, now)
        self._forget_lasting(body)
        self._body_stops.pop(body, None)

    def _drop(self, body: str, why: str, now: float) -> None:
        for call in self._of(body):
            self._lose(call, why, now)
            del self._calls[call.intent.id]

    def repeat_body_stops(self, now: float) -> dict[str, str]:
        """The reason of each that was sent again, by body."""
        repeated = {}
        for body, (reason, sent_at) in list(self._body_stops.items()):
            if now - sent_at >= _STOP_AGAIN_S:
                self.stop_body(body, reason, now)
                repeated[body] = reason
        return repeated

    def check_deadlines(self, now: float) -> None:
        for call in list(self._calls.values()):
            waited = f"{now - call.sent_at:.1f} s"
            if call.is_unknown:
                if call.body.stoppable and now - call.stop_sent_at >= _STOP_AGAIN_S:
                    self._send_stop(call, now)
            elif now < call.deadline:
                continue
            elif call.stop_confirmed:
                self._end(call, "cancelled", call.stop_reason)
            elif call.stop_reason:
                self._lose(call, f"{call.stop_reason}; the body did not confirm its stop", now)
            elif not call.is_running:
                self._lose(call, f"no answer within {waited}", now)
            elif not self.cancel(call, f"past its deadline, after {waited}", now):
                self._lose(call, f"still running after {waited}, and it cannot be stopped", now)

    def _of(self, body: str) -> list[SentCall]:
        return [call for call in self._calls.values() if call.intent.target_body == body]

    def _forget_lasting(self, body: str) -> None:
        self.lasting = {k: v for k, v in self.lasting.items() if v.target_body != body}

    def _note_progress(self, call: SentCall, progress: str) -> None:
        if not (call.is_running or call.stop_reason or call.is_unknown):
            declared = call.body.tools[call.intent.tool].timeout_s
            call.deadline = call.sent_at + (declared or self._settings.long_call_timeout_s)
        call.is_running = True
        call.progress = progress or call.progress

    def _send_stop(self, call: SentCall, now: float) -> None:
        call.stop_sent_at = now
        intent = call.intent
        self._effects.add(StopCall(intent.target_body, intent.id, call.stop_reason))

    def _lose(self, call: SentCall, why: str, now: float) -> None:
        if not call.is_unknown:
            call.is_unknown, call.stop_reason, call.deadline = True, why, now
            if call.body.stoppable:
                self._send_stop(call, now)
            self._effects.conclude(Result(call.intent, "unknown", message=why))

    def _end(self, call: SentCall, status: Status, message: str, value: Any = None) -> None:
        del self._calls[call.intent.id]
        is_look = call.body.tools[call.intent.tool].cameras  # it leaves nothing moving
        if status == "succeeded" and not (call.is_running or is_look):
            self.lasting[_kind_of(call.intent)] = call.intent
            if len(self.lasting) > _MAX_LASTING:
                del self.lasting[next(iter(self.lasting))]
        elif status != "vetoed" and call.is_running:
            self.lasting.pop(_kind_of(call.intent), None)
        if not call.is_unknown:
            self._effects.conclude(Result(call.intent, status, value, message))


def _kind_of(intent: Intent) -> tuple[str, ...]:
    """Text may pick a part, so `set_speed(joint="b")` does not undo a call for the joint "a"."""
    return intent.name, *sorted(v for v in intent.parameters.values() if isinstance(v, str))
