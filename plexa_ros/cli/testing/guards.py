"""All that a space file has to refuse or hold a call, under the names that `by` takes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from plexa_ros.cli.testing.case_file import Expected
from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.settings import ToolRule
from plexa_ros.spacefile import SpaceFile
from plexa_ros.spacefile.declared_body import DeclaredBodySpec

ALLOWED_TOOLS = "allowed_tools"
NEEDS = "needs"
PARAMETER = "parameters."  # and its name


@dataclass(frozen=True, slots=True)
class Guard:
    name: str
    patterns: tuple[str, ...]  # of the tools that it covers
    condition: Condition | None = None
    objects_at: bool = False  # the condition's answer; an unknown one objects too
    verdict: Expected = "refused"

    def covers(self, tool: str) -> bool:
        return any(fnmatchcase(tool, pattern) for pattern in self.patterns)


class Guards:
    def __init__(self, space: SpaceFile) -> None:
        self._taken = Counter([ALLOWED_TOOLS, NEEDS])
        self._of_rules: dict[tuple[int, bool], Guard] = {}
        for rule in space.safety:
            name = rule.name or rule.label
            if rule.require:
                guard = Guard(self._unique(name), (rule.tool,), rule.require)
                self._of_rules[id(rule), False] = guard
                name = f"{guard.name}.rate_limit"
            if rule.rate_limit:
                self._of_rules[id(rule), True] = Guard(self._unique(name), (rule.tool,))
        for asking in space.approval:
            name = self._unique(f"approval for {asking.tool}")
            guard = Guard(name, (asking.tool,), asking.when, objects_at=True, verdict="held")
            self._of_rules[id(asking), False] = guard
        self.of_bodies = [
            guard
            for name, spec in space.bodies.items()
            if isinstance(spec, DeclaredBodySpec)
            for guard in self._of_body(name, spec)
        ]
        listed = [] if "*" in space.allowed_tools else [Guard(ALLOWED_TOOLS, ("*",))]
        self.all = [*listed, *self._of_rules.values(), *self.of_bodies]

    def of_rule(self, rule: ToolRule, is_rate: bool) -> Guard:
        return self._of_rules[id(rule), is_rate]

    def _of_body(self, body: str, spec: DeclaredBodySpec) -> Iterator[Guard]:
        """In the order in which the body asks them."""
        against = {f"{body}.{name}": spec.events_against(tool) for name, tool in spec.tools.items()}
        for key, event in spec.events.items():
            if tools := tuple(tool for tool, events in against.items() if key in events):
                name = self._unique(f"{body}.{key}")
                yield Guard(name, tools, event.when, objects_at=True)
        for key, tool in spec.tools.items():
            if tool.require:
                name = self._unique(f"{body}.{key}.require")
                yield Guard(name, (f"{body}.{key}",), tool.require)

    def _unique(self, name: str) -> str:
        self._taken[name] += 1
        return name if self._taken[name] == 1 else self._unique(f"{name} ({self._taken[name]})")
