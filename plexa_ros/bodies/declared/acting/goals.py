"""A declared tool's action goal. Its call lasts as long as the goal does, whatever else happens."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from action_msgs.msg import GoalStatus

from plexa_ros.bodies.body import Body, internals_of
from plexa_ros.bodies.declared.acting.action_link import REJECTED, ActionLink, Ending
from plexa_ros.bodies.declared.acting.commands import Command
from plexa_ros.bodies.declared.acting.results import Judge
from plexa_ros.bodies.declared.interfaces import interface
from plexa_ros.bodies.declared.summary import summarized
from plexa_ros.bodies.outcomes import OutcomeUnknown, ToolError
from plexa_ros.core.jsontext import dump
from plexa_ros.spacefile import Location
from plexa_ros.spacefile.declared_tool import ActionCall

_FEEDBACK_EVERY_S = 0.2
_CANCEL_WAIT_S = 3.0


class ActionGoals(Command):
    def __init__(
        self, body: Body, spec: ActionCall, where: Location, links: dict[str, ActionLink]
    ) -> None:
        """Tools that use the same action share its entry in `links`."""
        self._action = interface(spec.type, (*where, "type"))
        super().__init__(body, self._action.Goal, spec.goal, (*where, "goal"))
        self.result_type = self._action.Result
        self.name = spec.name
        self._links = links

    def connect(self) -> None:
        # An action's remapping rule names the action, not its services and topics.
        name = self._body.node.resolve_topic_name(self.name)
        if name not in self._links:
            self._links[name] = ActionLink(self._body.node, self._action, name)
        self._link = self._links[name]

    @property
    def absence(self) -> str:
        self._link.tend()
        book = self._link.book
        if book.is_in_touch(time.monotonic()):
            return ""
        return f"{self.name} does not answer" if book.has_server else f"nothing serves {self.name}"

    async def send(
        self, arguments: Mapping[str, Any], judge: Judge, brake: Callable[[], object]
    ) -> Any:
        """`brake` starts the tool's own stop, which must not wait for a server that never ends."""
        status, result = await self._follow(*self._link.send(self.build(arguments)), brake)
        if status == REJECTED:
            raise ToolError(f"{self.name} rejected the goal")
        if status == GoalStatus.STATUS_SUCCEEDED:
            return judge.accept(result)
        if status == GoalStatus.STATUS_ABORTED:
            return judge.accept_abort(result)
        account = "" if result is None else f": {dump(judge.shown(result))}"
        raise ToolError(f"{self.name} cancelled the goal{account}")

    async def _follow(
        self, goal_id: bytes, ending: "asyncio.Future[Ending]", brake: Callable[[], object]
    ) -> Ending:
        cancelled: asyncio.CancelledError | None = None
        overdue_at, has_braked = math.inf, False
        while not ending.done():
            try:
                await asyncio.wait([ending], timeout=_FEEDBACK_EVERY_S)
            except asyncio.CancelledError as error:
                if cancelled:  # a call is cancelled once, so this is the process that ends
                    raise OutcomeUnknown(f"{self.name} has not ended the goal") from None
                cancelled, overdue_at = error, time.monotonic() + _CANCEL_WAIT_S
                self._link.book.cancel(goal_id)
                self._link.tend()
            if not has_braked and self._link.book.is_unwanted(goal_id):
                has_braked = True
                brake()
            if feedback := self._link.feedback_of(goal_id):
                self._report(summarized(feedback))
            if not self._link.book.has_server:
                self._doubt(f"the server of {self.name} is gone, and its goal may still run")
            elif time.monotonic() > overdue_at:
                self._doubt(f"{self.name} has not ended the goal that it was told to cancel")
        if ending.result()[0] == GoalStatus.STATUS_UNKNOWN:
            raise OutcomeUnknown(f"the server of {self.name} was replaced, or has lost the goal")
        if cancelled:
            raise cancelled
        return ending.result()

    def _doubt(self, why: str) -> None:
        internals_of(self._body).report_unknown(why)

    def _report(self, feedback: dict[str, Any]) -> None:
        # The brain reads one line, so the plain values, such as the distance left, go there.
        plain = {key: v for key, v in feedback.items() if not isinstance(v, (dict, list))}
        self._body.report_progress(dump(plain or feedback), feedback)
