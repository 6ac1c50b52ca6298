"""Which tools a rule covers, and which it may have been meant for when it covers none."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import filter as matching
from fnmatch import fnmatchcase

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.names import is_body_name
from plexa_ros.core.settings import Settings, ToolRule
from plexa_ros.core.spelling import are_numbered_apart, resembles
from plexa_ros.core.world import KnownBody

Address = tuple[str, str]  # a body, and one of its tools


class Coverage:
    def __init__(self, settings: Settings, bodies: Mapping[str, KnownBody]) -> None:
        self._listed = settings.listed_bodies
        self._named = {body_part(rule.tool) for rule in (*settings.safety, *settings.approval)}
        self.bodies = {name: b for name, b in bodies.items() if b.tools or not b.problem}
        self.awaited = (self._listed | bodies.keys()) - self.bodies.keys()  # tools still unknown
        self._covered: dict[str, list[Address]] = {}

    def covered(self, pattern: str) -> list[Address]:
        if pattern not in self._covered:
            tools = self.tools_of(self._bodies_matching(body_part(pattern)))
            self._covered[pattern] = [a for a in tools if fnmatchcase(".".join(a), pattern)]
        return self._covered[pattern]

    def tools_of(self, bodies: Iterable[str]) -> list[Address]:
        return [
            (name, tool)
            for name in bodies
            for tool in (*self.bodies[name].tools, *self.bodies[name].unavailable_tools)
        ]

    def is_complete(self, pattern: str) -> bool:
        """Whether each body that the pattern is likely to be about has shown its tools."""
        body = body_part(pattern)
        if is_body_name(body):
            return body in self.bodies
        return bool(self._listed) and not matching(self.awaited, body)

    def meant(self, rule: ToolRule) -> Collection[Address]:
        """What a rule that covers nothing may have been written for."""
        if rule.if_present or self.covered(rule.tool):
            return ()
        body, tool = body_part(rule.tool), rule.tool.rpartition(".")[2]
        if tools := self.tools_of(self._bodies_matching(body)):
            if near := [address for address in tools if resembles(tool, address[1])]:
                return near
            if self.is_complete(rule.tool):
                return tools
            reads_arguments = rule.condition and rule.condition.args
            return self._fitting(rule.condition, tools) if reads_arguments else ()
        if body in self.bodies or matching(self.awaited, body):
            return ()
        alike = self.tools_of(name for name in self.bodies if resembles(body, name))
        # Where a body was renamed, no rule has its new name.
        unnamed = (n for n in self.bodies.keys() - self._named if not are_numbered_apart(body, n))
        unruled = self.tools_of(unnamed) if tool != "*" else []
        return {
            *(_called(tool, alike) or alike),
            *self._fitting(rule.condition, _called(tool, unruled)),
        }

    def _bodies_matching(self, pattern: str) -> list[str]:
        if is_body_name(pattern):
            return [pattern] if pattern in self.bodies else []
        return matching(self.bodies, pattern)

    def _fitting(self, condition: Condition | None, tools: list[Address]) -> list[Address]:
        """Those that take each argument that the condition reads."""
        wanted = condition.args if condition else frozenset()
        return [
            (body, name)
            for body, name in tools
            if (tool := self.bodies[body].tools.get(name))
            and wanted <= tool.schema.get("properties", {}).keys()
        ]


def body_part(pattern: str) -> str:
    """A pattern with no dot, such as `*reset`, may match any body."""
    return pattern.partition(".")[0] if "." in pattern else "*"


def _called(pattern: str, tools: list[Address]) -> list[Address]:
    return [address for address in tools if fnmatchcase(address[1], pattern)]
