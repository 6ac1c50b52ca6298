"""The Body that a space file's `state`, `cameras`, `events`, `tools` and `stop` describe."""

import asyncio
import math
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from std_srvs.srv import Trigger

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.cameras.look import CameraSource, look_tool
from plexa_ros.bodies.cameras.topic import new_frame
from plexa_ros.bodies.declared import interfaces
from plexa_ros.bodies.declared.acting.action_link import ActionLink
from plexa_ros.bodies.declared.acting.brakes import Brake
from plexa_ros.bodies.declared.acting.commands import Request
from plexa_ros.bodies.declared.acting.stops import BodyStop
from plexa_ros.bodies.declared.acting.tool import DISCOVERY_S, DeclaredTool
from plexa_ros.bodies.declared.sensing.readings import Readings
from plexa_ros.bodies.declared.sensing.sensor_reports import SensorReports
from plexa_ros.bodies.declared.sensing.watch import Watch
from plexa_ros.bodies.decorators import reflex
from plexa_ros.bodies.outcomes import ToolError, Veto
from plexa_ros.bodies.toolbox import BodyTool
from plexa_ros.core.conditions.condition import Condition, Scope
from plexa_ros.core.places.site import Site
from plexa_ros.core.tools.model import model_keys
from plexa_ros.core.tools.tool import Tool
from plexa_ros.ros import names
from plexa_ros.ros.discovery import isolation_hint
from plexa_ros.spacefile.declared_body import CameraSpec, DeclaredBodySpec
from plexa_ros.system.waiting import holds_within

STATE_HZ = 20
_REACH_S = 1.0


class DeclaredBody(Body):
    def __init__(
        self, name: str, spec: DeclaredBodySpec, max_ages: Mapping[str, float], site: Site
    ) -> None:
        """Checks types, field paths and templates, with no ROS context. Raises ConfigError."""
        self.name = name
        self.description = spec.description
        self._spec = spec
        self._site = site
        self._watched = {field for _, each in spec.conditions() for _, field in each.state}
        self._readings = Readings(spec.state, max_ages, self._watched, spec.frame, spec.tf_topic)
        self._reports = SensorReports(self, spec, self._readings, self._watched)
        self._watches = [Watch(*event) for event in spec.events.items()]
        brake = Brake(self, spec.stop, ("stop",))
        self._links: dict[str, ActionLink] = {}
        self._tools = {
            key: DeclaredTool(self, key, each, brake, self._links)
            for key, each in spec.tools.items()
        }
        brakes = [brake, *(tool.brake for tool in self._tools.values())]
        requests = [t.command for t in self._tools.values() if isinstance(t.command, Request)]
        self._stop = BodyStop(brakes, requests, self._links)
        self._required: dict[asyncio.Task[Any], tuple[Condition, Scope]] = {}
        self._broken: dict[asyncio.Task[Any], str] = {}
        self._shared_at = -math.inf
        if not self._watched:
            self.tick_hz = STATE_HZ
        look = look_tool({key: self._camera(each) for key, each in spec.cameras.items()})
        self.set_tools({key: self._offer(tool) for key, tool in self._tools.items()} | look)

    def on_start(self) -> None:
        self._started_at = time.monotonic()
        self._links.clear()
        for step in self._stop.steps:
            step.command.connect()
        for tool in self._tools.values():
            tool.command.connect()
        self.node.create_service(Trigger, names.of_body(self.name, "release"), self._on_release)

    def tick(self) -> None:
        now = time.monotonic()
        is_time_to_share = now - self._shared_at >= 0.9 / STATE_HZ
        self._readings.refresh(self.node, now, watched_only=not is_time_to_share)
        if self._watched or self._watches or self._required:
            self._watch(now)
        if is_time_to_share:
            self._share(now)
            self._reports.report_faults()
            for link in self._links.values():
                link.tend()

    async def on_stop(self) -> None:
        cause = self._internals
        await self._stop.run(is_emergency=cause.is_emergency, is_shutdown=cause.is_shutdown)

    def usable_tools(self) -> dict[str, Tool]:
        """The tools as a Space will read them."""
        return self._internals.toolbox.usable

    def why_unstoppable(self) -> str:
        lacking = [name for name, tool in self._spec.tools.items() if not self._spec.can_stop(tool)]
        return f"there is no `stop` for {', '.join(lacking)}" if lacking else ""

    def _on_release(self, _: Any, reply: Any) -> Any:
        gone = ", ".join(self._stop.release())
        reply.success = bool(gone)
        waits = f"no longer waits for {gone}" if gone else "is not waiting for anything"
        reply.message = f"{self.name} {waits}."
        return reply

    def _share(self, now: float) -> None:
        self._shared_at = now
        values, ages = self._readings.take_news(now)
        if values:
            self.update_state(values, ages=ages)

    def _scope(self, now: float) -> Scope:
        return Scope(state={self.name: self._readings.reading(now)}, site=self._site)

    def _site_for(self, tool: str) -> Site:
        return self._site.for_tool(f"{self.name}.{tool}")

    def _call_scope(self, tool: str, parameters: Mapping[str, Any]) -> Scope:
        return Scope(parameters, self._scope(time.monotonic()).state, site=self._site_for(tool))

    def _watch(self, now: float) -> None:
        scope = self._scope(now)
        for watch in self._watches:
            rises = watch.rises(scope, now)
            if (rises or watch.is_guarding) and (objection := watch.objection):
                watch.is_guarding = False
                self.request_stop(objection)
            if rises:
                self._share(now)  # so that the decision that this brings on sees the cause
                payload = {field: self._readings.values.get(field) for field in watch.spec.fields}
                self.emit(watch.name, payload, watch.spec.priority)
        for task, (condition, call) in list(self._required.items()):
            if why := _unmet(condition, Scope(call.args, scope.state, site=call.site)):
                del self._required[task]
                self._broken[task] = why
                task.cancel()
        self._reports.report_silence(scope.state[self.name].stale, now - self._started_at)

    def _offer(self, tool: DeclaredTool) -> BodyTool:
        spec, run = tool.spec, partial(self._run, tool)
        return BodyTool(
            run,
            spec.description,
            spec.parameter_schema,
            spec.is_long,
            tool.timeout_s,
            halts_itself=True,
            stoppable=self._spec.can_stop(spec),
            **model_keys(spec),
        )

    def _camera(self, spec: CameraSpec) -> CameraSource:
        kind = interfaces.interface(spec.type)
        return CameraSource(lambda: new_frame(self.node, kind, spec.topic, spec.timeout_s), spec)

    def _guards(self, tool: DeclaredTool) -> list[Watch]:
        events = self._spec.events_against(tool.spec)
        return [watch for watch in self._watches if watch.name in events]

    @reflex
    def _objection(self, name: str, parameters: dict[str, Any]) -> str | None:
        tool = self._tools.get(name)
        if tool is None:  # a look moves nothing
            return None
        objections = [watch.objection for watch in self._guards(tool)]
        if require := tool.spec.require:
            objections.append(_unmet(require, self._call_scope(name, parameters)))
        if objection := next(filter(None, objections), None):
            faults = self._readings.faults.items()
            causes = {why: None for field, why in faults if f".{self.name}.{field}" in objection}
            return "; ".join([objection, *causes])
        return tool.misfit(parameters)

    async def _reach(self, tool: DeclaredTool, parameters: dict[str, Any]) -> None:
        """Waits a moment for the other end, and for the end of goals that are left over."""
        if not (tool.absence or (tool.spec.moves and self._stop.unrest)):
            return
        wait_s = max(self._started_at + DISCOVERY_S - time.monotonic(), _REACH_S)
        if not await holds_within(lambda: not tool.absence, wait_s):
            raise ToolError(f"{tool.absence}, so nothing was sent. {isolation_hint()}".strip())
        if tool.spec.moves and not await holds_within(lambda: not self._stop.unrest, _REACH_S):
            raise Veto(f"the body is busy: {self._stop.unrest}")
        if objection := self._objection(tool.name, parameters):  # time has passed
            raise Veto(objection)

    async def _run(self, tool: DeclaredTool, parameters: dict[str, Any]) -> Any:
        await self._reach(tool, parameters)
        self._stop.has_commanded = True
        require = tool.spec.require
        for watch in self._guards(tool):
            watch.is_guarding = True
        task = asyncio.current_task()
        assert task
        if require and tool.spec.is_long:
            self._required[task] = require, self._call_scope(tool.name, parameters)
        try:
            return await tool.run(parameters, self._site_for(tool.name))
        except asyncio.CancelledError:
            if task in self._broken:
                raise ToolError(f"broken off: {self._broken[task]}") from None
            raise
        finally:
            self._required.pop(task, None)
            self._broken.pop(task, None)


def _unmet(condition: Condition, scope: Scope) -> str:
    why = condition.why_unmet(scope)
    return why and f"its requirement {why}"
