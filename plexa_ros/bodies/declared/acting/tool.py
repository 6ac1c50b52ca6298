"""One declared tool, from checked parameters to the robot."""

from contextlib import suppress
from typing import Any

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.declared.acting.action_link import ActionLink
from plexa_ros.bodies.declared.acting.brakes import Brake
from plexa_ros.bodies.declared.acting.commands import Publication, Request
from plexa_ros.bodies.declared.acting.goals import ActionGoals
from plexa_ros.bodies.declared.acting.picking import Picks, read_picks
from plexa_ros.bodies.declared.acting.results import Judge, check_fields
from plexa_ros.bodies.declared.acting.templates import looked_up, trial_arguments
from plexa_ros.bodies.outcomes import OutcomeUnknown, ToolError
from plexa_ros.core.places.site import Site
from plexa_ros.spacefile import MisplacedError
from plexa_ros.spacefile.declared_tool import MAX_PUBLISH_S, ToolSpec

DISCOVERY_S = 4.0  # a robot with Fast DDS's defaults announces itself every 3 s
_SERVICE_TIMEOUT_S = 8.0
_MARGIN_S = DISCOVERY_S + 3  # for finding the other end, and for the stop


class DeclaredTool:
    """Its constructor tries the template with each parameter's extremes."""

    def __init__(
        self, body: Body, name: str, spec: ToolSpec, body_brake: Brake, links: dict[str, ActionLink]
    ) -> None:
        self.name = name
        self.spec = spec
        self._where = where = ("tools", name)
        self.brake = Brake(body, spec.stop, (*where, "stop"))
        self._end_brake = self.brake if spec.stop else body_brake
        self.command: Publication | Request | ActionGoals
        if spec.publish:
            self.command = Publication(body, spec.publish, (*where, "publish"))
        elif spec.service:
            self.command = Request(body, spec.service, (*where, "service"))
        elif spec.action:
            self.command = ActionGoals(body, spec.action, (*where, "action"), links)
        self._picks: Picks = {}
        if not isinstance(self.command, Publication):
            kind = self.command.result_type
            self._picks = read_picks(spec.result_fields, kind, (*where, "result_fields"))
            for key, condition in spec.result_conditions.items():
                check_fields(condition, kind, (*where, key))
        self._for_s = spec.publish.for_s if spec.publish else None
        longest_s = max(map(self._tried, trial_arguments(spec.parameter_schema)))
        self._reply_s = spec.timeout_s or _SERVICE_TIMEOUT_S
        self.timeout_s = spec.timeout_s
        if spec.service:
            self.timeout_s = self._reply_s + _MARGIN_S
        elif self._for_s is not None:
            self.timeout_s = spec.timeout_s or longest_s + _MARGIN_S

    def misfit(self, parameters: dict[str, Any]) -> str | None:
        """A parameter without bounds may pass its schema, and still not fit its ROS field."""
        try:
            self._tried(parameters)
        except MisplacedError as error:
            return f"the parameters do not fit at {error.location[-1]}: {error}"
        return None

    @property
    def absence(self) -> str:
        """A command that keeps the robot moving is not sent while its stop would reach nobody."""
        stops = [step.command for step in self._end_brake.steps] if self.spec.needs_stop else ()
        unheard = (f"{stop.absence}, which is its stop" for stop in stops if stop.absence)
        return self.command.absence or next(unheard, "")

    async def run(self, parameters: dict[str, Any], site: Site) -> Any:
        arguments, command = self._arguments(parameters), self.command
        conditions = self.spec.result_conditions
        judge = Judge(command.name, parameters, picks=self._picks, site=site, **conditions)
        if isinstance(command, ActionGoals):
            try:
                return await command.send(arguments, judge, self.brake.begin)
            finally:
                await self.brake.apply()
        if isinstance(command, Request):
            try:
                reply = await command.send(arguments, self._reply_s, follow=self.spec.may_move)
            except OutcomeUnknown:
                with suppress(ToolError):  # the outcome stays unknown
                    await self._end_brake.apply()
                raise
            return judge.accept(reply)
        assert self.spec.publish
        if self._for_s is None:
            command.send(arguments)
            return None
        seconds = self._tried(parameters)
        try:
            return {
                "published": await command.repeat(arguments, self.spec.publish.rate_hz, seconds)
            }
        finally:
            await self._end_brake.apply()

    def _arguments(self, parameters: dict[str, Any]) -> dict[str, Any]:
        named = self.spec.named_values
        return {key: named[key][v] if key in named else v for key, v in parameters.items()}

    def _tried(self, parameters: dict[str, Any]) -> float:
        """Builds the message without sending it, and gives the seconds to publish for."""
        arguments = self._arguments(parameters)
        self.command.build(arguments, now_s=0)
        where = (*self._where, "publish", "for_s")
        seconds = looked_up(self._for_s or 0, arguments, where)
        if type(seconds) not in (int, float) or not 0 <= seconds <= MAX_PUBLISH_S:
            raise MisplacedError(
                where, f"can be {seconds!r}, but it must be from 0 to {MAX_PUBLISH_S} s"
            )
        return float(seconds)
