"""A declared body's stops, and whether the robot has heard them."""

import asyncio
import time
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.declared.action_link import ActionLink
from plexa_ros.bodies.declared.commands import Publication, Request, holds_within
from plexa_ros.bodies.declared.results import Judge
from plexa_ros.bodies.declared.spec_parts import Location
from plexa_ros.bodies.declared.tool_spec import StopStep
from plexa_ros.bodies.outcomes import OutcomeUnknown, ToolError

Step = Publication | Request
_HEARD_WITHIN_S = 0.7


class Brake:
    """One `stop` in the file."""

    def __init__(self, body: Body, steps: Sequence[StopStep], where: Location) -> None:
        self.commands: list[Step] = []
        for index, step in enumerate(steps):
            place = (*where, index) if len(steps) > 1 else where
            if step.publish:
                self.commands.append(Publication(body, step.publish, (*place, "publish")))
            if step.service:
                self.commands.append(Request(body, step.service, (*place, "service")))
        for command in self.commands:
            command.build({}, now_s=0)

    async def apply(self) -> None:
        """At the end of a call, which does not wait for a message to be acknowledged."""
        await _all_of([_send(step) for step in self.commands])


class BodyStop:
    """Every brake and every cancel of one body. A try that is not confirmed raises ToolError.

    An answer can take longer than one try, so one that has come for the try before also counts.
    """

    def __init__(self, brakes: Sequence[Brake], links: Mapping[str, ActionLink]) -> None:
        self.steps = [step for brake in brakes for step in brake.commands]
        self.has_commanded = False  # since the last stop that was confirmed
        self._links = links
        self._unacknowledged: set[Publication] = set()
        self._released: set[Step] = set()
        self._is_cancelling_all = False

    @property
    def unrest(self) -> str:
        """Why a goal that should have ended may still be running, or ""."""
        return next(filter(None, map(_unrest, self._links.values())), "")

    async def run(self, *, is_emergency: bool, is_shutdown: bool) -> None:
        were_goals_ended = self._is_cancelling_all and not self.unrest
        self._is_cancelling_all = is_emergency
        had_goals = any(link.book.open_goals for link in self._links.values())
        for link in self._links.values():
            (link.book.cancel_all if is_emergency else link.book.cancel_own)()
            link.tend()
        # A robot that was left at rest may be switched off before we are.
        send = _try_to_send if is_shutdown and not self.has_commanded else self._send_until_heard
        goals = [] if were_goals_ended else [self._await_goals()]
        await _all_of([*map(send, self.steps), *goals])
        if had_goals:  # the server may have had the last word
            await _all_of([_try_to_send(step) for step in self.steps])
        self.has_commanded = self._is_cancelling_all = False

    def release(self) -> list[str]:
        """Waits no more for what is gone. Gives the names of those."""
        self._unacknowledged.clear()
        self._released = {step for step in self.steps if step.absence}
        links = [link for link in self._links.values() if _unrest(link)]
        for link in links:
            link.release()
        return sorted({each.name for each in self._released} | {link.name for link in links})

    async def _await_goals(self) -> None:
        if not await holds_within(_HEARD_WITHIN_S, lambda: not self.unrest):
            raise ToolError(self.unrest)

    async def _send_until_heard(self, step: Step) -> None:
        if step in self._released and step.absence:
            return
        self._released.discard(step)
        if isinstance(step, Request):
            await _send(step)
            return
        was_heard = step in self._unacknowledged and step.is_acknowledged()
        await _send(step)
        self._unacknowledged.add(step)
        if not (was_heard or await holds_within(_HEARD_WITHIN_S, step.is_acknowledged)):
            raise ToolError(f"a subscriber of {step.name} has not acknowledged the stop")
        self._unacknowledged.discard(step)


def _unrest(link: ActionLink) -> str:
    why = link.book.unrest(time.monotonic())
    return why and f"the server of {link.name} {why}"


async def _send(step: Step) -> None:
    if isinstance(step, Publication):
        step.send({})
    if absence := step.absence:
        raise ToolError(f"{absence}, so its stop was not heard")
    if isinstance(step, Request):
        Judge(step.name, {}).accept(await step.send({}, _HEARD_WITHIN_S))


async def _try_to_send(step: Step) -> None:
    with suppress(ToolError, OutcomeUnknown):
        await _send(step)


async def _all_of(steps: Sequence[Awaitable[None]]) -> None:
    """Every step is tried, whatever becomes of the others, or of the caller."""
    if steps:
        ends = await asyncio.shield(asyncio.gather(*steps, return_exceptions=True))
        if failures := dict.fromkeys(str(end) for end in ends if end is not None):
            raise ToolError("; ".join(failures))
