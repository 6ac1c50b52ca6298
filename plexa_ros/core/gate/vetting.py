"""Whether each safety and approval rule can work on the bodies as they are.

The gate and `find_faults` both ask here, so `plexa check` and a running Space agree.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.conditions.flaws import Flaw, find_flaws
from plexa_ros.core.conditions.operations import item
from plexa_ros.core.conditions.shapes import ANYTHING, Shape, observed, of_schema, record
from plexa_ros.core.gate.coverage import Address, Coverage
from plexa_ros.core.settings import SafetyRule, Settings, ToolRule
from plexa_ros.core.situation import Reading
from plexa_ros.core.spelling import is_misspelling, resembles
from plexa_ros.core.world import KnownBody

States = Mapping[str, Reading]


class Vetting:
    """For one set of bodies. Each answer is why the rule cannot work, or nothing."""

    def __init__(self, settings: Settings, bodies: Mapping[str, KnownBody]) -> None:
        self.bodies = bodies
        self.coverage = Coverage(settings, bodies)
        self.declared = settings.state_shapes
        self._settings = settings
        self._kinds: dict[Address, str] = {}
        self._is_general: dict[Hashable, bool] = {}

    def stray_rule(self, address: Address) -> str:
        """Names a rule that covers nothing, and may have been written for this tool."""
        for rule, meant in self._strays:
            if address in meant:
                return (
                    f"a rule names {rule.tool}, which does not exist, and it may have been meant "
                    f"for {'.'.join(address)}: correct it, or give it `if_present: true`"
                )
        return ""

    def defect(self, rule: ToolRule, address: Address) -> str:
        """What the declarations show. It stays the same as long as the bodies do."""
        if isinstance(rule, SafetyRule) and rule.during and not self._can_stop(address):
            return f"`during` needs a way to stop the call, and {address[0]} has none"
        if rule.if_present:
            return ""
        return next((f.text for f in self.flaws(rule, address) if self.is_general(rule, f)), "")

    def flaws(self, rule: ToolRule, address: Address) -> list[Flaw]:
        tool, condition = self.bodies[address[0]].tools.get(address[1]), rule.condition
        if tool is None or condition is None:
            return []
        state = partial(self._state_shape, {})
        name = ".".join(address)
        site = self._settings.site.for_tool(name)
        return find_flaws(condition, of_schema(tool.schema), state, name, site)

    def suspects(self, rule: ToolRule) -> Iterator[Address]:
        """The covered tools on which the rule may be faulty. A fleet has few kinds of tool."""
        is_during = isinstance(rule, SafetyRule) and rule.during
        is_flawed: dict[str, bool] = {}
        for address in self.coverage.covered(rule.tool):
            if (kind := self._kind_of(address)) not in is_flawed:
                is_flawed[kind] = bool(self.flaws(rule, address))
            if is_flawed[kind] or (is_during and not self._can_stop(address)):
                yield address

    def is_general(self, rule: ToolRule, flaw: Flaw) -> bool:
        """A rule for several tools may name an argument or a value that only some of them have."""
        if not (flaw.is_typo or self.coverage.is_complete(rule.tool)):
            # A body that joins may have the argument. It cannot mend a flaw in the state.
            assert rule.condition
            return any(other.place == flaw.place for other in self.live_flaws(rule.condition, {}))
        key = (rule.tool, flaw.place)
        if key not in self._is_general:
            self._is_general[key] = all(
                any(other.place == flaw.place for other in self.flaws(rule, address))
                for address in self.coverage.covered(rule.tool)
                if address[1] in self.bodies[address[0]].tools
            )
        return self._is_general[key]

    def live_defect(self, rule: ToolRule, state: States) -> str:
        """What only the state of the moment shows, for bodies that do not declare theirs."""
        condition = rule.condition
        if condition is None or not condition.state or rule.if_present:
            return ""
        for body, name in self._unread_age_limits:
            if self._is_misspelt_age_limit(body, name, condition, state):
                return f"field_max_age_s names {body}.{name}, which does not exist"
        if not _may_have_typo(condition, state):
            return ""
        for body, name in sorted(condition.state):
            if other := self._lookalike(body, name, state):
                return f"there is no body {body!r}; did you mean {other!r}?"
        return next((f.text for f in self.live_flaws(condition, state) if f.is_typo), "")

    def live_flaws(self, condition: Condition, state: States) -> list[Flaw]:
        shapes = partial(self._state_shape, state)
        return find_flaws(condition, state=shapes, site=self._settings.site)

    def fields(self, body: str, state: States) -> Collection[str]:
        """Nothing where they are not known yet."""
        return self._state_shape(state, body).keys

    @cached_property
    def _strays(self) -> list[tuple[ToolRule, Collection[Address]]]:
        rules = self._settings.rules
        return [(rule, meant) for rule in rules if (meant := self.coverage.meant(rule))]

    @cached_property
    def _unread_age_limits(self) -> list[tuple[str, str]]:
        """Misspelt, one of these would leave the real field with the looser default."""
        settings = self._settings
        read = {field for r in settings.rules if r.condition for field in r.condition.state}
        limits = (
            key.partition(".")[::2]
            for key, seconds in settings.field_max_age_s.items()
            if seconds < settings.state_max_age_s
        )
        return [limit for limit in limits if limit not in read and limit[0] not in self.declared]

    def _can_stop(self, address: Address) -> bool:
        body = self.bodies[address[0]]
        return body.stoppable and (address[1] not in body.tools or body.tools[address[1]].stoppable)

    def _kind_of(self, address: Address) -> str:
        if address not in self._kinds:
            tool = self.bodies[address[0]].tools.get(address[1])
            terms = self._settings.site.tools.get(".".join(address))
            self._kinds[address] = repr(tool and (tool.schema, terms))
        return self._kinds[address]

    def _is_misspelt_age_limit(
        self, body: str, name: str, condition: Condition, state: States
    ) -> bool:
        fields = self.fields(body, state)
        if name in fields:
            return False
        if body not in self.bodies:
            return any(self._lookalikes(body, (read for read, _ in condition.state)))
        near = [field for field in fields if resembles(name, field)]
        return any((body, field) in condition.state for field in near or fields)

    def _lookalike(self, body: str, field: str, state: States) -> str:
        """A body with that field, where the one named is neither present nor expected."""
        others = self._lookalikes(body, self.bodies)
        return next((other for other in others if field in self.fields(other, state)), "")

    def _lookalikes(self, body: str, names: Iterable[str]) -> Iterator[str]:
        if body not in self.bodies and body not in self.coverage.awaited:
            yield from (name for name in names if name != body and resembles(body, name))

    def _state_shape(self, state: States, body: str) -> Shape:
        values = state[body].values if body in state else {}
        if body not in self.declared:
            return observed(values) if values else ANYTHING
        fields = self.declared[body].items()
        return record({k: values.get(k) if shape is ANYTHING else shape for k, shape in fields})


def _may_have_typo(condition: Condition, state: States) -> bool:
    """A quick look, which spares most calls the search for flaws."""
    try:
        for path in condition.paths:
            if path[0] == "state":
                value = state[path[1]].values[path[2]]
                for key in path[3:]:
                    value = item(value, key)
                if isinstance(value, str) and _has_misspelling(condition.texts, value[:100]):
                    return True
    except LookupError:
        return True
    return False


@lru_cache(maxsize=1024)
def _has_misspelling(texts: frozenset[str], value: str) -> bool:
    return any(is_misspelling(text, value) for text in texts)
