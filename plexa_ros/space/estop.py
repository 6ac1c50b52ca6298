"""plexa/estop, plexa/resume and plexa/release. Each body confirms a stop in stop_order.py."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from plexa_ros.core.effects import Notice
from plexa_ros.core.errors import DataError
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.stop_words import EMERGENCY_STOP, stop_summary
from plexa_ros.ros import names
from plexa_ros.ros.latch import StopLatch
from plexa_ros.ros.loop import SERVICE_QOS, Loop, Reply
from plexa_ros.space.heartbeat import HeartbeatSender
from plexa_ros.space.roster import Roster
from plexa_ros.srv import Release

CONFIRM_WITHIN_S = 1.0
_LOOK_FIRST_S, _LOOK_AGAIN_S = 0.005, 0.001
_CROSSED_A_STOP = "a stop came at the same time, so the Space stays stopped; resume it again"

SuccessAndMessage = tuple[bool, str]
_Answer = Callable[[SuccessAndMessage], None]


class EmergencyStop:
    def __init__(
        self,
        loop: Loop,
        reactor: Reactor,
        roster: Roster,
        heartbeat: HeartbeatSender,
        latch: StopLatch,
    ) -> None:
        self._loop = loop
        self._reactor = reactor
        self._roster = roster
        self._heartbeat = heartbeat
        self._latch = latch
        self._disk = ThreadPoolExecutor(1, "stop latch")  # one thread keeps the writes in order
        self._resume_refusal = ""
        self._estop_count = self._unreported_estops = 0
        heartbeat.on_thaw = self._heed_latch
        if reason := latch.read():
            self.stop(reason)
            self._warn(f"stopped until plexa/resume: {reason}")

    def serve(self, node: Node) -> None:
        self._loop.serve(node, Trigger, names.ESTOP, partial(_trigger, self._estop))
        on_resume = partial(_trigger, self._resume)
        self._take_resume = self._loop.serve(node, Trigger, names.RESUME, on_resume)
        self._loop.serve(node, Release, names.RELEASE, self._on_release)

    def request_estop(self) -> "Future[SuccessAndMessage]":
        """From any thread."""
        return self._post(self._estop)

    def request_resume(self) -> "Future[SuccessAndMessage]":
        """From any thread. It never lifts a stop that came while it waited for its turn."""
        estop_count = self._estop_count

        def resume(answer: _Answer) -> None:
            if self._estop_count == estop_count:
                self._resume(answer)
            else:
                answer((False, _CROSSED_A_STOP))

        return self._post(resume)

    def stop(self, reason: str, final: bool = False) -> None:
        if final:
            self._resume_refusal = "the Space is shutting down"
        self._roster.halt(reason)
        self._reactor.stop(reason, time.monotonic())
        self._heartbeat.publish()

    def close(self) -> None:
        self._disk.shutdown(wait=False)

    def _post(self, request: Callable[[_Answer], None]) -> "Future[SuccessAndMessage]":
        future: Future[SuccessAndMessage] = Future()
        future.set_running_or_notify_cancel()  # a caller that gives up cannot cancel it
        self._loop.post(partial(request, future.set_result))
        return future

    def _estop(self, answer: _Answer) -> None:
        self._estop_count += 1
        self._unreported_estops += 1
        self.stop(EMERGENCY_STOP)
        stored = self._disk.submit(self._latch.set, EMERGENCY_STOP)
        self._refuse_waiting_resumes()

        def report() -> None:
            self._unreported_estops -= 1
            roster, trouble = self._roster, _trouble(stored)
            unconfirmed = roster.causes(roster.unconfirmed())
            caveats = stop_summary(unconfirmed, roster.causes(roster.unstoppable()))
            if unconfirmed:
                verdict = "The stop is NOT confirmed"
            else:
                verdict = "Stopped what can be stopped" if caveats else "Stopped"
            message = ". ".join(filter(None, [verdict, *caveats, trouble]))
            self._warn(f"{EMERGENCY_STOP}: {message}. The gate stays closed until plexa/resume.")
            answer((not (unconfirmed or trouble), f"{message}."))

        self._when(lambda: stored.done() and not self._roster.unconfirmed(), report)

    def _resume(self, answer: _Answer) -> None:
        # A resume ends the wait for confirmations, so the stop would be reported as confirmed.
        crossed = _CROSSED_A_STOP if self._unreported_estops else ""
        if refusal := self._resume_refusal or crossed or self._heartbeat.backlog:
            answer((False, refusal))
            return
        waiting = ", ".join(self._roster.unconfirmed())
        waiting = waiting and f"These have still not confirmed the stop: {waiting}"
        self._roster.resume()
        self._reactor.resume()
        self._heartbeat.publish()
        self._reactor.notify(Notice("info", "resumed", "resumed"))
        cleared = self._disk.submit(self._latch.clear)

        def report() -> None:
            message = ". ".join(filter(None, ["Resumed", waiting, _trouble(cleared)]))
            answer((True, f"{message}."))

        self._when(cleared.done, report)

    def _on_release(self, request: Any, reply: Reply) -> None:
        try:
            self._roster.release(request.body)
        except DataError as error:
            reply(Release.Response(ok=False, message=str(error)))
            return
        message = f"The Space no longer waits for {request.body}."
        self._warn(f"An operator released {request.body}. {message}")
        reply(Release.Response(ok=True, message=message))

    def _refuse_waiting_resumes(self) -> None:
        """Two services keep no common order, so one that waits may be older than this stop."""
        before, self._resume_refusal = self._resume_refusal, _CROSSED_A_STOP
        for _ in range(SERVICE_QOS.depth):
            if not self._take_resume():
                break
        self._resume_refusal = before

    def _heed_latch(self) -> None:
        """`plexa estop` leaves the latch when the Space does not answer."""
        if not self._reactor.view.stop_reason and self._latch.read():
            self.stop(reason := f"{EMERGENCY_STOP}, while the Space was frozen")
            self._warn(f"stopped until plexa/resume: {reason}")

    def _when(self, is_done: Callable[[], bool], then: Callable[[], None]) -> None:
        deadline = time.monotonic() + CONFIRM_WITHIN_S

        def look() -> None:
            if is_done() or time.monotonic() >= deadline:
                then()
            else:
                self._loop.after(_LOOK_AGAIN_S, look)

        self._loop.after(_LOOK_FIRST_S, look)

    def _warn(self, text: str) -> None:
        self._reactor.notify(Notice("warning", "stopped", text))


def _trigger(request: Callable[[_Answer], None], _: Any, reply: Reply) -> None:
    request(lambda answer: reply(Trigger.Response(success=answer[0], message=answer[1])))


def _trouble(write: "Future[None]") -> str:
    if not write.done():
        return "The file that records the stop has not been updated yet"
    return f"Note that {error}" if (error := write.exception()) else ""
