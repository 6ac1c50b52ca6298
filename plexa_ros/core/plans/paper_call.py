"""One call on paper: which of its needs are false, and what it writes."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from plexa_ros.core.conditions.evaluator import value_evaluator
from plexa_ros.core.conditions.parser import Reference
from plexa_ros.core.conditions.scope import Evaluator, Scope, UndecidedError
from plexa_ros.core.places.site import NO_SITE, Site
from plexa_ros.core.plans.paper_state import Foresight, PaperState, Place, Write
from plexa_ros.core.plans.routines import ROUTINE
from plexa_ros.core.plans.steps import CallStep
from plexa_ros.core.situation import Reading
from plexa_ros.core.tools.model import OWN_BODY, Need, StateChange, StatePath, ToolModel

UNKNOWN = Foresight.UNKNOWN


@dataclass(frozen=True, slots=True)
class Fact:
    """A need, or one side of an `and` in it."""

    need: Need
    node: ast.expr


@dataclass(frozen=True, slots=True)
class StateRead:
    place: Place
    is_key: bool  # it picks which other value is meant, as `at` does in `doors[at]`


@dataclass(frozen=True, slots=True, eq=False)
class PaperCall:
    step: CallStep
    model: ToolModel
    args: Mapping[str, Any] = field(default_factory=dict)  # as the gate would send them
    site: Site = NO_SITE

    def as_repair(self, why: str) -> "PaperCall":
        return replace(self, step=replace(self.step, repair=why))

    def is_same(self, other: "PaperCall") -> bool:
        return (self.tool, self.args) == (other.tool, other.args)

    @property
    def tool(self) -> tuple[str, str]:
        return self.step.target_body, self.step.tool

    def false_facts(self, state: PaperState) -> list[Fact]:
        facts = (Fact(need, node) for need in self.model.needs for node in _sides(need.tree))
        return [fact for fact in facts if self.value(fact.node, state) is False]

    def writes(self, state: PaperState) -> list[Write]:
        """All of them read the state from before the call."""
        if not self.model.tells_effects:
            body = self.step.target_body
            # A routine that cannot be played may move any body.
            return [Write(() if body == ROUTINE else (body,), UNKNOWN)]
        revealed = [self._write(path, Foresight.REVEALED, state) for path in self.model.reveals]
        return [*revealed, *(self.write_of(change, state) for change in self.model.changes)]

    def write_of(self, change: StateChange, state: PaperState) -> Write:
        value = UNKNOWN if change.is_unknown else None
        if change.value:
            value = self.value(change.value.tree, state)
        return self._write(change.target, value, state)

    def changes_in_effect(self, state: PaperState) -> list[Place]:
        """The places that hold already what it would write there."""
        writes = [self.write_of(change, state) for change in self.model.changes]
        after = state.after(writes)
        places = (write.place for write in writes if after.foresees(write.place))
        return [place for place in places if state.seen(place) == after.get(place)]

    def is_in_effect(self, state: PaperState) -> bool:
        return 0 < len(self.model.changes) == len(self.changes_in_effect(state))

    def is_done(self, state: PaperState) -> bool:
        """Changes that leave out one of its arguments cannot tell all that it is asked to do."""
        parts = [part for each in self.model.changes for part in (each.target, each.value) if part]
        told = {name for part in parts for name in part.condition.args}
        return told.issuperset(self.step.parameters) and self.is_in_effect(state)

    def played(self, state: PaperState) -> PaperState:
        return state.after(self.writes(state))

    def value(self, node: ast.expr, state: PaperState) -> Any:
        """As in a rule, but `in` and `known` give no answer about what cannot be foreseen."""
        match node:
            case ast.BoolOp():
                sides = [self.value(side, state) for side in node.values]
                settles = isinstance(node.op, ast.Or)
                if any(side is settles for side in sides):
                    return settles
                return not settles if all(side is (not settles) for side in sides) else UNKNOWN
            case ast.UnaryOp(op=ast.Not()):
                inner = self.value(node.operand, state)
                return not inner if isinstance(inner, bool) else UNKNOWN
            case ast.IfExp():
                test = self.value(node.test, state)
                if not isinstance(test, bool):
                    return UNKNOWN
                return self.value(node.body if test else node.orelse, state)
        evaluate, bodies, size = _compiled(node)
        state.meter.spend(size)
        for read in self.reads([node], state):
            if not state.foresees(read.place):
                return UNKNOWN
            if isinstance(whole := state.get(read.place), dict | list):
                state.meter.spend(len(whole) / 2)
        readings = {body: Reading(state.values(self.body_named(body))) for body in bodies}
        try:
            value = evaluate(Scope(self.args, readings, site=self.site))
        except UndecidedError:
            return UNKNOWN
        return value if isinstance(value, str | int | float | list | dict) else UNKNOWN

    def reads(
        self, nodes: Iterable[ast.AST], state: PaperState, is_key: bool = False
    ) -> Iterator[StateRead]:
        """The narrowest places on which their values depend."""
        for node in nodes:
            state.meter.spend(0.5)
            match node:
                case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[whole]):
                    start, keys = _split(whole)
                    keys = (*keys, node.left)
                case _:
                    start, keys = _split(node)
            if start is None:
                yield from self.reads(ast.iter_child_nodes(node), state, is_key)
                continue
            place, is_whole = self._place(start, keys, state)
            if isinstance(node, ast.Compare):
                holder = state.get(place[:-1] if is_whole else place)
                state.meter.spend(len(holder) / 5 if isinstance(holder, list) else 0)
                if is_whole and not (isinstance(place[-1], str) and not isinstance(holder, str)):
                    place = place[:-1]  # only a text in a collection has a place of its own
            yield StateRead(place, is_key)
            yield from self.reads(keys, state, is_key=True)

    def place_of(self, node: ast.expr, state: PaperState) -> Place | None:
        """None unless it is a path in the state, all of whose keys are known."""
        start, keys = _split(node)
        place, is_whole = self._place(start, keys, state) if start else ((), False)
        return place if is_whole else None

    def body_named(self, name: str) -> str:
        return self.step.target_body if name == OWN_BODY else name

    def _write(self, path: StatePath, value: Any, state: PaperState) -> Write:
        place, is_whole = self._place(path.start, path.keys, state)
        return Write(place, value if is_whole or value is Foresight.REVEALED else UNKNOWN)

    def _place(
        self, start: Place, keys: Iterable[ast.expr], state: PaperState
    ) -> tuple[Place, bool]:
        """As far as its keys are known, and whether all are."""
        place = (self.body_named(start[0]), *start[1:])
        for node in keys:
            key = self.value(node, state)
            if type(key) not in (str, int, float):
                return place, False
            place += (key,)
        return place, True


def references(node: ast.AST) -> Iterator[Reference]:
    return (each for each in ast.walk(node) if isinstance(each, Reference))


def _sides(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        for side in node.values:
            yield from _sides(side)
    else:
        yield node


def _split(node: ast.AST) -> tuple[Place | None, tuple[ast.expr, ...]]:
    """The constant start of a path in the state, and its other keys."""
    keys: tuple[ast.expr, ...] = ()
    while isinstance(node, ast.Subscript):
        keys = (node.slice, *keys)
        node = node.value
    if isinstance(node, Reference) and node.path[0] == "state":
        return node.path[1:], keys
    return None, ()


@lru_cache(maxsize=4096)
def _compiled(node: ast.expr) -> tuple[Evaluator, frozenset[str], float]:
    """Its evaluator, the bodies that it reads, and its size."""
    bodies = frozenset(each.path[1] for each in references(node) if each.path[0] == "state")
    size = sum(4 if isinstance(each, ast.Call) else 0.25 for each in ast.walk(node))
    return value_evaluator(node), bodies, 1 + size
