"""Finds what is wrong with a space file, without starting any of its bodies."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from plexa_ros.bodies.cameras.look import CameraSource, look_tool, marked_cameras
from plexa_ros.bodies.declared.sensing.typed_shapes import typed_state_shapes
from plexa_ros.bodies.from_file import body_class, declared_body, located
from plexa_ros.bodies.toolbox import BodyTool, Toolbox, marked_tools
from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.conditions.point_flaws import unused_zones
from plexa_ros.core.errors import ConfigError, Rejection
from plexa_ros.core.gate.settings_faults import Fault, find_faults
from plexa_ros.core.jsontext import dump
from plexa_ros.core.plans.routine_book import RoutineBook
from plexa_ros.core.section import parts_of
from plexa_ros.core.situation import Reading
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.tools.model import model_keys
from plexa_ros.core.tools.tool import Tool, parse_tools
from plexa_ros.core.world import KnownBody
from plexa_ros.spacefile import ClassBodySpec, MisplacedError, SpaceFile
from plexa_ros.spacefile.declared_body import CLOCK_SKEW, SENSOR_SILENT, DeclaredBodySpec
from plexa_ros.spacefile.http_body import HttpBodySpec


@dataclass
class Inspection:
    """A body is left out of `tools` or `fields` if they are known only while it runs."""

    file: SpaceFile
    with_types: bool = True  # whether a YAML body is compared with its ROS types
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tools: dict[str, dict[str, Tool]] = field(default_factory=dict)
    fields: dict[str, Mapping[str, Any]] = field(default_factory=dict)  # values, or their shapes
    without_stop_service: set[str] = field(default_factory=set)

    @property
    def known_bodies(self) -> dict[str, KnownBody]:
        return {
            name: KnownBody(stoppable=name not in self.without_stop_service, tools=tools)
            for name, tools in self.tools.items()
        }

    def inspect_bodies(self) -> None:
        for name, spec in self.file.bodies.items():
            try:
                if isinstance(spec, DeclaredBodySpec):
                    self._declared(name, spec)
                elif isinstance(spec, ClassBodySpec):
                    self._class(name, spec)
                else:
                    self._http(name, spec)
            except ConfigError as error:
                self.problems.append(str(located(self.file, name, error)))

    def inspect_names(self) -> None:
        """A misspelt name can turn a rule off, but a body that is not listed may join later."""
        file = self.file
        rules = (*file.brain.rules, *(file.brain.fallback.rules if file.brain.fallback else ()))
        conditions = [rule.when for rule in rules if rule.when]
        bodies = self.known_bodies
        state = {name: Reading(values) for name, values in self.fields.items()}
        faults = find_faults(file, bodies, state, conditions)
        faults += [fault for rule in rules for fault in self._call(rule)]
        for name in sorted({*file.bodies, *(f.awaits for f in faults if f.awaits)} - bodies.keys()):
            is_listed = name in file.bodies
            what = (
                "shows no tools until it runs"
                if is_listed
                else "is neither in the file nor running"
            )
            self.notes.append(f"the body {name} {what}, so the rules that name it are not checked")

        for zone in unused_zones((each for _, each in parts_of(file, Condition)), file.site):
            self.notes.append(f"no condition reads the zone {zone}, so it protects nothing")

        typos = [fault.text for fault in faults if not fault.awaits]
        events = {kind for condition in conditions for kind in condition.events}
        events |= {(link.from_body, event) for link in file.links for event in link.events}
        typos += [typo for kind in sorted(events) for typo in self._event(*kind)]
        self.problems += [f"{file.where(())}: {typo}" for typo in typos]

    def _declared(self, name: str, spec: DeclaredBodySpec) -> None:
        self.tools[name], self.fields[name] = _tools_as_written(spec), {}
        if not self.with_types:
            return
        body = declared_body(self.file, name, spec)
        self.tools[name] = body.usable_tools()
        self._note_stop(name, body.stoppable, body.why_unstoppable())
        self.fields[name] = typed_state_shapes(spec)

    def _http(self, name: str, spec: HttpBodySpec) -> None:
        if spec.tools:
            self.tools[name] = parse_tools(dump(spec.tools))[0]
        if spec.stop is None:
            self._note_stop(name, False, "it has no `stop`")

    def _note_stop(self, name: str, is_served: bool, why_unstoppable: str) -> None:
        if not is_served:
            self.without_stop_service.add(name)
        if why_unstoppable:
            self.notes.append(f"{name} has no way to stop: {why_unstoppable}")

    def _class(self, name: str, spec: ClassBodySpec) -> None:
        """Never constructs it, since a constructor may open the hardware."""
        kind = body_class(self.file, spec)
        blank = kind.__new__(kind)
        self._note_stop(name, blank.stoppable, blank.why_unstoppable())
        marked = marked_tools(blank).tools
        if tools := Toolbox(marked | marked_cameras(blank, marked)).usable:
            self.tools[name] = tools
        try:
            inspect.signature(kind.__init__).bind(None, **spec.arguments)
        except TypeError as error:
            raise MisplacedError(("arguments",), f"{kind.__name__}: {error}") from None

    def _call(self, rule: Any) -> Iterator[Fault]:
        body, _, name = rule.tool.partition(".")
        book = RoutineBook(self.file.named_routines)
        if tool := (book.tools if book.has_body(body) else self.tools.get(body, {})).get(name):
            try:
                tool.check(rule.parameters)
            except Rejection as rejection:
                yield Fault(f"brain rule: {rule.tool}: {rejection.detail}")
        elif name:
            known = [f"{body}.{name}" for body, tools in self.tools.items() for name in tools]
            text = f"brain rule: there is no tool {rule.tool!r}{did_you_mean(rule.tool, known)}"
            listed = self.file.bodies
            may_join = body in listed or not did_you_mean(body, [*listed, *self.tools])
            may_join &= not book.has_body(body)
            yield Fault(text, body if may_join and body not in self.tools else "")

    def _event(self, body: str, event: str) -> Iterator[str]:
        spec = self.file.bodies.get(body)
        if isinstance(spec, DeclaredBodySpec) and event not in (
            *spec.events,
            SENSOR_SILENT,
            CLOCK_SKEW,
        ):
            yield f"{body} has no event {event!r}{did_you_mean(event, spec.events)}"


def _tools_as_written(spec: DeclaredBodySpec) -> dict[str, Tool]:
    """All that the gate reads of them, which needs no ROS type. None of them can be run."""
    tools = {
        name: BodyTool(
            dict,
            each.description,
            each.parameter_schema,
            stoppable=spec.can_stop(each),
            **model_keys(each),
        )
        for name, each in spec.tools.items()
    }
    cameras = {name: CameraSource(dict, each) for name, each in spec.cameras.items()}
    return Toolbox(tools | look_tool(cameras)).usable
