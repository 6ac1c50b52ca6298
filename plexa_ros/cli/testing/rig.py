"""A space file's gate, tools and routines, with no body running."""

from collections.abc import Iterator, Mapping
from typing import Any

from plexa_ros.cli.evaluation.written import require_known
from plexa_ros.cli.survey.inspection import Inspection
from plexa_ros.cli.testing.case_file import StandIn
from plexa_ros.cli.testing.guards import Guards
from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.errors import ConfigError, MisplacedError
from plexa_ros.core.gate.gate import Gate
from plexa_ros.core.plans.routine_book import RoutineBook
from plexa_ros.core.plans.routines import calls_of
from plexa_ros.core.plans.steps import CallStep
from plexa_ros.core.section import parts_of
from plexa_ros.core.tools.model import OWN_BODY
from plexa_ros.core.tools.tool import Tool
from plexa_ros.core.world import routines_as_a_body
from plexa_ros.spacefile import SpaceFile


class GateRig:
    def __init__(self, space: SpaceFile, stand_ins: Mapping[str, StandIn]) -> None:
        """Raises MisplacedError for a stand-in, and ConfigError for the space file."""
        inspection = Inspection(space, with_types=False)
        inspection.inspect_bodies()
        for name, stand_in in stand_ins.items():
            _add(inspection, name, stand_in)
        inspection.inspect_names()
        if inspection.problems:
            raise ConfigError("\n".join(inspection.problems))
        self.space = space
        self.gate = Gate(space)
        self.guards = Guards(space)
        self.book = RoutineBook(space.named_routines)
        self.bodies = inspection.known_bodies | routines_as_a_body(self.book)
        self.tools = {
            f"{body}.{name}": tool
            for body, known in self.bodies.items()
            for name, tool in known.tools.items()
        }
        self.declared_state = space.state_shapes
        self.read_state: dict[str, Any] = {}  # a tree of the keys that conditions read
        for path in self._state_paths():
            branch = self.read_state
            for key in path:
                branch = branch.setdefault(key, {})

    def tool(self, name: str) -> Tool:
        body = name.partition(".")[0]
        if name not in self.tools and body not in self.bodies and body in self._named_bodies():
            raise ConfigError(
                f"{body} shows its tools only while it runs: list them under `bodies`"
            )
        require_known("tool", name, self.tools)
        return self.tools[name]

    def tools_called(self, name: str) -> set[str]:
        """The tool itself and, for a routine, those of all its steps."""
        body, _, tool = name.partition(".")
        routine = self.book.called_by(CallStep(body, tool))
        steps = {f"{s.target_body}.{s.tool}" for s in calls_of(routine.steps)} if routine else ()
        return {name}.union(*map(self.tools_called, steps))

    def _named_bodies(self) -> set[str]:
        return {*self.space.bodies, *(rule.tool.partition(".")[0] for rule in self.space.rules)}

    def _state_paths(self) -> Iterator[tuple[Any, ...]]:
        conditions = [("", condition) for _, condition in parts_of(self.space, Condition)]
        for name, tool in self.tools.items():
            parts = tool.model.conditions() if tool.model else ()
            conditions += [(name.partition(".")[0], condition) for *_, condition in parts]
        for owner, condition in conditions:
            for _, body, *keys in (path for path in condition.paths if path[0] == "state"):
                yield (owner if owner and body == OWN_BODY else body, *keys)


def _add(inspection: Inspection, name: str, stand_in: StandIn) -> None:
    """It can only add, so that no case runs against a copy of a tool that has since changed."""
    if name in inspection.file.state_shapes:
        raise MisplacedError(("bodies", name), "the space file declares this body, so remove it")
    own = inspection.tools.get(name, {})
    for tool in sorted(own.keys() & stand_in.tools.keys()):
        raise MisplacedError(
            ("bodies", name, "tools", tool), "the body has this tool, so remove it"
        )
    if stand_in.tools:
        inspection.tools[name] = own | stand_in.tools
    if not stand_in.stoppable:
        inspection.without_stop_service.add(name)
