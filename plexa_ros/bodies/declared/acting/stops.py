"""A declared body's stop: it is confirmed when each brake was heard and each goal has ended."""

import time
from collections.abc import Mapping, Sequence

from plexa_ros.bodies.declared.acting.action_link import ActionLink
from plexa_ros.bodies.declared.acting.brakes import HEARD_WITHIN_S, Brake, all_of
from plexa_ros.bodies.declared.acting.commands import Request
from plexa_ros.bodies.outcomes import ToolError
from plexa_ros.system.waiting import holds_within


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
        self._cancel_goals(of_others_too=is_emergency)
        # A robot that was left at rest may be switched off before we are.
        must_hear = self.has_commanded or not is_shutdown
        waits = [step.confirm() if must_hear else step.try_to_send() for step in self.steps]
        waits += [_await_reply(request) for request in self._requests if request.is_outstanding]
        if not were_goals_ended:
            waits.append(self._await_goals())
        await all_of(waits)
        if had_goals:  # a server may have sent one more command after the brakes
            await all_of([step.try_to_send() for step in self.steps])
        self.has_commanded = self._is_cancelling_all = False
        for step in self.steps:
            step.end_waiver()

    def release(self) -> list[str]:
        """Stops waiting for all that keeps the stop unconfirmed, and gives their names."""
        names = {step.command.name for step in self.steps if step.release()}
        for request in self._requests:
            if request.is_outstanding:
                request.forget_requests()
                names.add(request.name)
        for link in filter(_unrest, self._links.values()):
            link.release()
            names.add(link.name)
        return sorted(names)

    def _cancel_goals(self, *, of_others_too: bool) -> None:
        for link in self._links.values():
            if of_others_too:
                link.book.cancel_all()
            else:
                link.book.cancel_own()
            link.tend()

    async def _await_goals(self) -> None:
        if not await holds_within(lambda: not self.unrest, HEARD_WITHIN_S):
            raise ToolError(self.unrest)


def _unrest(link: ActionLink) -> str:
    why = link.book.unrest(time.monotonic())
    return why and f"the server of {link.name} {why}"


async def _await_reply(request: Request) -> None:
    if not await holds_within(lambda: not request.is_outstanding, HEARD_WITHIN_S):
        raise ToolError(f"{request.name} has not answered a call, and may still act on it")
