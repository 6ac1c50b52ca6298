"""A body that stands for a process behind HTTP."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.http import replies
from plexa_ros.bodies.outcomes import OutcomeUnknown, ToolError
from plexa_ros.bodies.toolbox import BodyTool
from plexa_ros.core.errors import DataError, PlexaError
from plexa_ros.core.jsontext import dump
from plexa_ros.core.settings import checked
from plexa_ros.core.tools.tool import Tool, parse_tools
from plexa_ros.spacefile.http_body import HttpBodySpec
from plexa_ros.system.endpoint import Endpoint, NoResponseError, Response

_REVIEW_EVERY_S = 1.0  # health, tools, and the paths that were absent
_RECONNECT_EVERY_S = 0.25
_ABSENT = (404, 405, 501)


@dataclass(frozen=True)
class _RemoteTool(BodyTool):
    declared: Any = None

    def declaration(self) -> Any:
        return self.declared  # untouched, so that the Space can say why it is unusable


class HttpBody(Body):
    """Polls /state and /events, and posts each call to /tool exactly once."""

    def __init__(self, name: str, url: str, **settings: Any) -> None:
        super().__init__(name)
        self._spec = spec = checked(HttpBodySpec, {"http": url, **settings})
        self.description = spec.description
        self.tick_hz = spec.poll_hz
        self.stoppable = spec.stop is not None
        # A plain server may serve one connection at a time, and a kept one would shut out a stop.
        self._endpoint = Endpoint(spec.http, 1 if spec.http.lower().startswith("https") else 0)
        self._tools: dict[str, Tool] = {}
        self._declared: Mapping[str, Any] | None = None
        self._absent: set[str] = set()
        self._review_at = 0.0
        self._trouble = "it has not answered yet"
        self._calls_in_flight = 0
        self._owes_stop = False
        self._offer(spec.tools or {})
        self.set_available(False, self._trouble)

    @classmethod
    def from_spec(cls, name: str, spec: HttpBodySpec) -> "HttpBody":
        settings = dict(spec)
        return cls(name, settings.pop("http"), **settings)

    async def tick(self) -> None:
        is_review = time.monotonic() >= self._review_at
        if self._trouble and not is_review:
            return
        try:
            if is_review:
                await self._review()
            await self._poll()
        except PlexaError as error:
            self._lose(str(error))
        else:
            if self._trouble and not self._owes_stop:
                self._trouble = ""
                self.set_available(True)

    async def on_stop(self) -> None:
        await self._halt()

    async def on_close(self) -> None:
        await self._endpoint.aclose()

    async def _review(self) -> None:
        self._review_at = time.monotonic() + _REVIEW_EVERY_S
        self._absent.clear()
        if self._owes_stop:
            await self._halt()
        if health := await self._get("/health"):
            replies.check_health(health)
        if self._spec.tools is None:
            discovery = await self._get("/discover")
            if discovery is None:
                raise DataError("the server has no /discover: serve it, or declare `tools`")
            declared, description = replies.read_discovery(discovery)
            self.description = self._spec.description or description
            self._offer(declared)
            if self._spec.stop and (problem := self._spec.stop.problem(self._tools)):
                raise DataError(problem)

    async def _poll(self) -> None:
        asked_at = time.monotonic()
        state = await self._get("/state")
        values, ages = replies.read_state(state) if state else ({}, {})
        waited = time.monotonic() - asked_at
        self.update_state(
            values, ages={field: ages.get(field, 0) + waited for field in values}, replace=True
        )
        if events := await self._get("/events"):
            for kind, payload, priority, flaw in replies.read_events(events):
                self.emit(kind, payload, priority)
                if flaw:
                    self._internals.report_problem("bad_event", flaw)
        if self._spec.tools is not None and self._absent >= {"/health", "/state", "/events"}:
            raise DataError("it serves none of /health, /state and /events")

    async def _get(self, path: str) -> Response | None:
        """None if the server has no such path."""
        if path in self._absent:
            return None
        request = asyncio.ensure_future(self._endpoint.send("GET", path))
        try:
            # A server with one thread is silent during a call. Hanging up would lose its events.
            is_excused = True
            while is_excused and not request.done():
                is_excused = self._calls_in_flight > 0
                await asyncio.wait([request], timeout=self._spec.timeout_s)
                is_excused = is_excused or self._calls_in_flight > 0
            if not request.done():
                raise DataError(f"{path} gave no answer within {self._spec.timeout_s:g} s")
            response = request.result()
        except NoResponseError as error:
            raise DataError(f"{path} gave no answer ({error})") from None
        finally:
            request.cancel()
        if response.status in _ABSENT:
            self._absent.add(path)
            return None
        if not response.is_ok:
            raise DataError(f"{path} answered {response.status}: {response.complaint}")
        return response

    def _offer(self, declared: Mapping[str, Any]) -> None:
        if declared == self._declared:
            return
        self._tools = parse_tools(dump(declared))[0]
        self._declared = declared
        self.set_tools(
            {
                name: _RemoteTool(
                    partial(self._call, name),
                    concurrent=name in self._tools and self._tools[name].concurrent,
                    halts_itself=True,
                    declared=declaration,
                )
                for name, declaration in declared.items()
            }
        )

    async def _call(self, name: str, parameters: dict[str, Any]) -> Any:
        within_s = self._tools[name].timeout_s or self._spec.call_timeout_s
        request = asyncio.ensure_future(self._post(name, parameters, within_s))
        self._calls_in_flight += 1
        try:
            return await asyncio.shield(request)
        except OutcomeUnknown:
            await self._try_to_halt()
            raise
        except asyncio.CancelledError:
            await self._cancel(request)
            raise
        finally:
            self._calls_in_flight -= 1

    async def _cancel(self, request: "asyncio.Future[Any]") -> None:
        """Hanging up stops nothing. Returns only once the call has ended, and been stopped."""
        await self._try_to_halt()
        await asyncio.wait([request])
        failure = request.exception()
        # The first stop may have overtaken the call.
        is_halted = await self._try_to_halt()
        if isinstance(failure, OutcomeUnknown):
            raise failure
        if not is_halted:
            raise OutcomeUnknown("the call could not be stopped, and ran to its end")

    async def _post(self, name: str, parameters: Mapping[str, Any], within_s: float) -> Any:
        content = dump({"name": name, "parameters": parameters}).encode()
        try:
            response = await asyncio.wait_for(
                self._endpoint.send("POST", "/tool", content), within_s
            )
        except asyncio.TimeoutError:
            cause = f"no answer within {within_s:g} s"
        except NoResponseError as error:
            if not error.was_sent:
                raise ToolError(f"the call was not sent: {error}") from None
            cause = f"no answer ({error})"
        except DataError as error:
            cause = f"no usable answer ({error})"
        else:
            return replies.read_result(response)
        raise OutcomeUnknown(f"/tool gave {cause}, and the call may have run")

    async def _halt(self) -> None:
        """Until a stop has got through, the body is not available again."""
        if stop := self._spec.stop:
            try:
                await self._post(stop.tool, stop.parameters, self._spec.timeout_s)
            except PlexaError as error:
                why = f"the stop tool {stop.tool} was not confirmed: {error}"
                self._owes_stop = True
                self._lose(why)
                raise ToolError(why) from None
            self._owes_stop = False

    async def _try_to_halt(self) -> bool:
        try:
            await self._halt()
        except ToolError:
            return False
        return self.stoppable

    def _lose(self, why: str) -> None:
        self._review_at = time.monotonic() + _RECONNECT_EVERY_S
        text = f"{self._endpoint.url}: {why}"
        if why != self._trouble and self._internals.report_problem("unavailable", text):
            self._trouble = why
        self._trouble = self._trouble or "the connection was lost again"
        self.set_available(False, why)
