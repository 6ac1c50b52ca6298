"""A declared body's stops, and whether the robot has heard them."""

import asyncio
import time
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.declared.acting.action_link import ActionLink
from plexa_ros.bodies.declared.acting.commands import Publication, Request
from plexa_ros.bodies.declared.acting.results import Judge, check_fields
from plexa_ros.bodies.outcomes import ToolError
from plexa_ros.core.errors import PlexaError
from plexa_ros.spacefile.declared_tool import StopStep
from plexa_ros.spacefile.fields import Location
from plexa_ros.system.waiting import holds_within

_HEARD_WITHIN_S = 0.7  # for one try, since the Space reports on a stop after 1 s
_REPLY_AFTER_A_CALL_S = 2.5


class BrakeStep:
    """One message or request of a `stop`. Its methods raise a PlexaError unless it was heard."""

    def __init__(self, body: Body, spec: StopStep, where: Location) -> None:
        self.command: Publication | Request
        if spec.publish:
            self.command = Publication(body, spec.publish, (*where, "publish"))
        elif spec.service:
            self.command = Request(body, spec.service, (*where, "service"))
            if spec.success_when:
                check_fields(spec.success_when, self.command.result_type, (*where, "success_when"))
        self.command.build({}, now_s=0)
        self._judge = Judge(self.command.name, {}, spec.success_when)
        self._is_unconfirmed = self._is_in_flight = False
        self._is_waived = self._is_gone = False

    async def send(self, reply_s: float = _HEARD_WITHIN_S) -> None:
        """It does not wait for a message to be acknowledged."""
        command = self.command
        if isinstance(command, Publication):
            command.send({})
        if absence := command.absence:
            raise ToolError(f"{absence}, so its stop was not heard")
        if isinstance(command, Request):
            self._judge.accept(await command.send({}, reply_s, follow=self._is_unconfirmed))

    async def try_to_send(self) -> None:
        with suppress(PlexaError):
            await self.send()

    async def confirm(self) -> None:
        """An answer can take longer than one try, so the answer to an earlier try counts."""
        command = self.command
        self._is_gone = self._is_gone and bool(command.absence)
        if self._is_waived or self._is_gone:
            await self.try_to_send()
        elif isinstance(command, Request):
            self._is_unconfirmed = True
            if replies := command.take_late_replies():
                self._judge.accept(replies[0])
            else:
                await self.send()
        else:
            was_heard = self._is_in_flight and command.is_acknowledged()
            self._is_unconfirmed, self._is_in_flight = True, not command.absence
            await self.send()
            if not (was_heard or await holds_within(command.is_acknowledged, _HEARD_WITHIN_S)):
                raise ToolError(f"a subscriber of {command.name} has not acknowledged the stop")
        self._is_unconfirmed = self._is_in_flight = False
        if isinstance(command, Request):
            command.forget_requests()

    def release(self) -> bool:
        """For this stop if it fails, and for as long as its other end is gone. False if neither."""
        self._is_waived, self._is_gone = self._is_unconfirmed, bool(self.command.absence)
        return self._is_waived or self._is_gone

    def end_waiver(self) -> None:
        self._is_waived = False


class Brake:
    """One `stop` in the file."""

    def __init__(self, body: Body, specs: Sequence[StopStep], where: Location) -> None:
        self.steps = [
            BrakeStep(body, spec, (*where, index) if len(specs) > 1 else where)
            for index, spec in enumerate(specs)
        ]

    async def apply(self) -> None:
        await _all_of([step.send(_REPLY_AFTER_A_CALL_S) for step in self.steps])

    def begin(self) -> None:
        self._beginning = asyncio.gather(*(step.try_to_send() for step in self.steps))


class BodyStop:
    """Every brake and every cancel of one body. A try that is not confirmed raises ToolError."""

    def __init__(
        self, brakes: Sequence[Brake], requests: Sequence[Request], links: Mapping[str, ActionLink]
    ) -> None:
        self.steps = [step for brake in brakes for step in brake.steps]
        self.has_commanded = False  # since the last stop that was confirmed
        self._requests = requests
        self._links = links
        self._is_cancelling_all = False

    @property
    def unrest(self) -> str:
        """Why a goal that should have ended may still be running, or ""."""
        return next(filter(None, map(_unrest, self._links.values())), "")

    async def run(self, *, is_emergency: bool, is_shutdown: bool) -> None:
        # A server can take longer than one try to answer, so its answer to the last one counts.
        were_goals_ended = self._is_cancelling_all and not self.unrest
        self._is_cancelling_all = is_emergency
        had_goals = any(link.book.open_goals for link in self._links.values())
        for link in self._links.values():
            (link.book.cancel_all if is_emergency else link.book.cancel_own)()
            link.tend()
        # A robot that was left at rest may be switched off before we are.
        must_hear = self.has_commanded or not is_shutdown
        waits = [step.confirm() if must_hear else step.try_to_send() for step in self.steps]
        waits += [_await_reply(request) for request in self._requests if request.is_outstanding]
        await _all_of(waits if were_goals_ended else [*waits, self._await_goals()])
        if had_goals:  # the server may have had the last word
            await _all_of([step.try_to_send() for step in self.steps])
        self.has_commanded = self._is_cancelling_all = False
        for step in self.steps:
            step.end_waiver()

    def release(self) -> list[str]:
        """Waits no more for what keeps the stop unconfirmed. Gives the names of those."""
        names = {step.command.name for step in self.steps if step.release()}
        for request in self._requests:
            if request.is_outstanding:
                request.forget_requests()
                names.add(request.name)
        for link in filter(_unrest, self._links.values()):
            link.release()
            names.add(link.name)
        return sorted(names)

    async def _await_goals(self) -> None:
        if not await holds_within(lambda: not self.unrest, _HEARD_WITHIN_S):
            raise ToolError(self.unrest)


def _unrest(link: ActionLink) -> str:
    why = link.book.unrest(time.monotonic())
    return why and f"the server of {link.name} {why}"


async def _await_reply(request: Request) -> None:
    if not await holds_within(lambda: not request.is_outstanding, _HEARD_WITHIN_S):
        raise ToolError(f"{request.name} has not answered a call, and may still act on it")


async def _all_of(steps: Sequence[Awaitable[None]]) -> None:
    """Every step is tried, whatever becomes of the others, or of the caller."""
    if steps:
        ends = await asyncio.shield(asyncio.gather(*steps, return_exceptions=True))
        if failures := dict.fromkeys(str(end) for end in ends if end is not None):
            raise ToolError("; ".join(failures))
