"""The messages and requests that a `stop` sends, and whether the robot has heard each of them."""

import asyncio
from collections.abc import Awaitable, Sequence
from contextlib import suppress

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.declared.acting.commands import Publication, Request
from plexa_ros.bodies.declared.acting.results import Judge, check_fields
from plexa_ros.bodies.outcomes import ToolError
from plexa_ros.core.errors import PlexaError
from plexa_ros.spacefile import Location
from plexa_ros.spacefile.declared_tool import StopStep
from plexa_ros.system.waiting import holds_within

HEARD_WITHIN_S = 0.7  # for one try, since the Space reports on a stop after 1 s
_REPLY_AFTER_A_CALL_S = 2.5


class Brake:
    """One `stop` in the file."""

    def __init__(self, body: Body, specs: Sequence[StopStep], where: Location) -> None:
        self.steps = [
            _step(body, spec, (*where, index) if len(specs) > 1 else where)
            for index, spec in enumerate(specs)
        ]

    async def apply(self) -> None:
        await all_of([step.send(_REPLY_AFTER_A_CALL_S) for step in self.steps])

    def begin(self) -> None:
        """Does not wait. The tasks are kept, since asyncio holds them only weakly."""
        self._beginning = asyncio.gather(*(step.try_to_send() for step in self.steps))


class BrakeStep:
    """One message or request. `send` and `confirm` raise a PlexaError unless it was heard."""

    def __init__(self, command: Publication | Request) -> None:
        self.command = command
        command.build({}, now_s=0)  # so that a bad template is refused at load
        self._is_unconfirmed = False
        self._is_waived = False  # an operator has released it, for the present stop
        self._is_gone = False  # an operator has released it, until its other end comes back

    async def send(self, reply_s: float = HEARD_WITHIN_S) -> None:
        """It waits for the reply to a request, but not for a message to be acknowledged."""
        raise NotImplementedError

    async def try_to_send(self) -> None:
        with suppress(PlexaError):
            await self.send()

    async def confirm(self) -> None:
        self._is_gone = self._is_gone and bool(self.command.absence)
        if self._is_waived or self._is_gone:
            await self.try_to_send()
        else:
            self._is_unconfirmed = True
            await self._send_and_hear()
        self._is_unconfirmed = False
        self._forget_tries()

    def release(self) -> bool:
        """Stops waiting for this step. False if nothing was waiting for it."""
        self._is_waived, self._is_gone = self._is_unconfirmed, bool(self.command.absence)
        return self._is_waived or self._is_gone

    def end_waiver(self) -> None:
        self._is_waived = False

    def _require_other_end(self) -> None:
        if absence := self.command.absence:
            raise ToolError(f"{absence}, so its stop was not heard")

    async def _send_and_hear(self) -> None:
        """An answer can take longer than one try, so the answer to an earlier try counts."""
        raise NotImplementedError

    def _forget_tries(self) -> None:
        raise NotImplementedError


class _MessageStep(BrakeStep):
    """It has been heard when every subscriber has acknowledged it."""

    command: Publication
    _is_in_flight = False

    async def send(self, reply_s: float = HEARD_WITHIN_S) -> None:
        self.command.send({})
        self._require_other_end()

    async def _send_and_hear(self) -> None:
        command = self.command
        was_heard = self._is_in_flight and command.is_acknowledged()
        self._is_in_flight = not command.absence
        await self.send()
        if not (was_heard or await holds_within(command.is_acknowledged, HEARD_WITHIN_S)):
            raise ToolError(f"a subscriber of {command.name} has not acknowledged the stop")

    def _forget_tries(self) -> None:
        self._is_in_flight = False


class _RequestStep(BrakeStep):
    """It has been heard when the service has replied with success."""

    command: Request

    def __init__(self, command: Request, judge: Judge) -> None:
        super().__init__(command)
        self._judge = judge

    async def send(self, reply_s: float = HEARD_WITHIN_S) -> None:
        self._require_other_end()
        self._judge.accept(await self.command.send({}, reply_s, follow=self._is_unconfirmed))

    async def _send_and_hear(self) -> None:
        if replies := self.command.take_late_replies():
            self._judge.accept(replies[0])
        else:
            await self.send()

    def _forget_tries(self) -> None:
        self.command.forget_requests()


def _step(body: Body, spec: StopStep, where: Location) -> BrakeStep:
    if spec.publish:
        return _MessageStep(Publication(body, spec.publish, (*where, "publish")))
    assert spec.service
    request = Request(body, spec.service, (*where, "service"))
    if spec.success_when:
        check_fields(spec.success_when, request.result_type, (*where, "success_when"))
    return _RequestStep(request, Judge(request.name, {}, spec.success_when))


async def all_of(steps: Sequence[Awaitable[None]]) -> None:
    """Every step is tried, even if another fails or the caller is cancelled."""
    if steps:
        ends = await asyncio.shield(asyncio.gather(*steps, return_exceptions=True))
        if failures := dict.fromkeys(str(end) for end in ends if end is not None):
            raise ToolError("; ".join(failures))
