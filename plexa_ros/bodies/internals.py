"""What a body shares with its host."""

import uuid
from collections import Counter, deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from plexa_ros.bodies.cameras.look import marked_cameras
from plexa_ros.bodies.decorators import ReflexMark
from plexa_ros.bodies.event_queue import MAX_WAITING, Letter
from plexa_ros.bodies.outcomes import FAULTS, Veto, describe, settled
from plexa_ros.bodies.state import State
from plexa_ros.bodies.toolbox import BodyTool, Reflex, Toolbox, marked_reflexes, marked_tools

if TYPE_CHECKING:
    from plexa_ros.bodies.host.server import BodyServer


class BodyInternals:
    def __init__(self) -> None:
        self.state = State()
        self.toolbox = Toolbox({})
        self.instance_id = uuid.uuid4().hex
        self.server: BodyServer | None = None
        self.early_events: deque[tuple[str | None, Letter]] = deque(maxlen=MAX_WAITING)
        self.early_events_dropped = 0
        self.problem_counts: Counter[str] = Counter()  # of the latest run
        self.has_started = False
        self.is_emergency = self.is_shutdown = False  # the causes of the present stop
        self._unavailable: str | None = None
        self._marked: dict[str, BodyTool] = {}
        self._given: dict[str, BodyTool] = {}
        self._reflexes: list[tuple[ReflexMark, Reflex]] = []

    @property
    def problem(self) -> str | None:
        """Why the body is unavailable."""
        return self._unavailable if self.has_started else "it has not started"

    def report_problem(self, kind: str, text: str) -> bool:
        """Counts it, if the body is running. True if it was logged too."""
        server = self.server
        return server is not None and server.problems.report(kind, text)

    def report_unknown(self, why: str) -> None:
        """From within a long tool that has lost touch with what it drives."""
        if server := self.server:
            server.answers.report_unknown(why)

    def read_marks(self, body: object) -> None:
        self._renew()
        tools = marked_tools(body).tools
        self._marked = tools | marked_cameras(body, {*tools, *self._given})
        self.set_tools(self._given)
        self._reflexes = marked_reflexes(body, self.toolbox.tools)

    def set_tools(self, tools: Mapping[str, BodyTool]) -> None:
        before, self.toolbox = self.toolbox, Toolbox({**self._marked, **tools})
        self._given = dict(tools)
        if self.toolbox.json != before.json:
            self._renew()

    def keep_for_start(self, peer: str | None, letter: Letter) -> None:
        self.early_events_dropped += len(self.early_events) == MAX_WAITING
        self.early_events.append((peer, letter))

    def set_unavailable(self, why: str | None) -> None:
        if why is None and self._unavailable is not None:
            self._renew()  # what it stands for may have restarted
        self._unavailable = why

    async def consult_reflexes(self, tool: str, parameters: dict[str, Any]) -> None:
        for mark, reflex in self._reflexes:
            if mark.tools and tool not in mark.tools:
                continue
            try:
                verdict = await settled(reflex(tool, parameters))
            except Veto:
                raise
            except FAULTS as error:
                raise Veto(f"the reflex {reflex.__name__} failed: {describe(error)}") from None
            if isinstance(verdict, str) and verdict:
                raise Veto(verdict)
            if verdict is not None:
                raise Veto(
                    f"the reflex {reflex.__name__} returned {verdict!r}. "
                    "It must return None to allow the call, or text that says why it may not run"
                )

    def _renew(self) -> None:
        self.instance_id = uuid.uuid4().hex
        self.state.is_unpublished = True
