"""Finds the parts of a condition that cannot work on the values that it will be given."""

import ast
import reprlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from plexa_ros.core.conditions.condition import Condition, constant_value
from plexa_ros.core.conditions.operations import OVER_LISTS
from plexa_ros.core.conditions.parser import Known, Reference, ZoneNames
from plexa_ros.core.conditions.point_flaws import (
    fields_of_named,
    frames_of,
    missing_names,
    why_no_point,
    why_settled,
)
from plexa_ros.core.conditions.points import METRES, POINT, SPATIAL
from plexa_ros.core.conditions.shapes import (
    ANYTHING,
    BOOLEAN,
    LIST,
    NUMBER,
    TEXT,
    Shape,
    exactly,
    record,
)
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.places.site import Site, Unframed
from plexa_ros.core.spelling import is_misspelling, resembles
from plexa_ros.core.text import did_you_mean, printable

_SCALARS = frozenset({"number", "text", "boolean"})
_COLLECTIONS = frozenset({"list", "mapping"})
_CONTAINERS = _COLLECTIONS | TEXT.kinds
_MOST_NAMES_COMPARED = 200
_KIND_NAMES = {
    "number": "a number",
    "text": "text",
    "boolean": "a boolean",
    "list": "a list",
    "mapping": "a mapping",
}


class Flaw(NamedTuple):
    text: str
    place: tuple[ast.expr, ...]  # the same whichever tool the condition is checked against
    is_certain: bool  # a declaration shows it, and not only the value of the moment
    is_typo: bool = False  # what was written is close to what exists
    is_silent: bool = False  # it does not make the condition unknown
    is_nested: bool = False  # a key inside a value is missing


def find_flaws(
    condition: Condition,
    args: Shape = ANYTHING,
    state: Callable[[str], Shape] = lambda _: ANYTHING,
    tool: str = "the tool",
    site: Site | None = None,
) -> list[Flaw]:
    """`state` gives the shape of one body's state. With no `site`, any place or zone may exist."""
    finder = _FlawFinder(condition, args, state, tool, site)
    finder.expect(condition.tree, BOOLEAN.kinds)
    return finder.flaws


def refuse_flaws(
    condition: Condition,
    args: Shape = ANYTHING,
    state: Callable[[str], Shape] = lambda _: ANYTHING,
    site: Site | None = None,
) -> None:
    for flaw in find_flaws(condition, args, state, site=site):
        raise ConfigError(flaw.text)


def site_flaws(condition: Condition, state: Callable[[str], Shape], site: Site) -> list[Flaw]:
    """Those that only the places, the zones and the frames show."""
    flaws = find_flaws(condition, state=state, site=site)
    others = flaws and find_flaws(condition, state=state)
    return [flaw for flaw in flaws if flaw not in others]


class _FlawFinder:
    def __init__(
        self,
        condition: Condition,
        args: Shape,
        state: Callable[[str], Shape],
        tool: str,
        site: Site | None = None,
    ) -> None:
        self.flaws: list[Flaw] = []
        self._condition = condition
        self._args = args
        self._state = state
        self._tool = tool
        self._site = site
        for node, text in missing_names(condition, site) if site else ():
            self._add(text, (node,), True, is_typo=True)

    def expect(self, node: ast.expr, kinds: frozenset[str]) -> Shape:
        shape = self._shape(node)
        if shape.kinds & kinds:
            return shape
        text = f"{self._quoted(node)} is {_named(shape.kinds)}, where {_named(kinds)} is needed"
        self._add(text, (node,), not shape.is_observed)
        return ANYTHING

    def _add(self, text: str, place: tuple[ast.expr, ...], is_certain: bool, **more: bool) -> None:
        self.flaws.append(Flaw(printable(text), place, is_certain, **more))

    def _quoted(self, node: ast.expr) -> str:
        return f"`{self._condition.text_of(node)}`"

    def _shape(self, node: ast.expr) -> Shape:
        match node:
            case ast.Constant(value=value):
                return exactly(value)
            case Reference():
                return self._reference(node)
            case Known():
                self._shape(node.value)
                return BOOLEAN
            case ast.Compare():
                self._compare(node)
                return BOOLEAN
            case ast.BoolOp(values=operands):
                return self._operation(operands, BOOLEAN)
            case ast.UnaryOp(op=ast.Not()):
                return self._operation([node.operand], BOOLEAN)
            case ast.UnaryOp(operand=operand):
                shape, number = self._operation([operand], NUMBER), constant_value(node)
                return shape if number is None else exactly(number)
            case ast.BinOp(left=left, right=right):
                return self._operation([left, right], NUMBER)
            case ast.Call(func=ast.Name(id=name)) if name in SPATIAL:
                return self._spatial(node, name)[0]
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._call(name, arguments)
            case ast.List(elts=elements):
                for element in elements:
                    self._shape(element)
                return LIST
            case ast.IfExp():
                self.expect(node.test, BOOLEAN.kinds)
                return Shape(self._shape(node.body).kinds | self._shape(node.orelse).kinds)
        assert isinstance(node, ast.Subscript)
        container, key = self.expect(node.value, _COLLECTIONS), constant_value(node.slice)
        if key is None:
            self._shape(node.slice)
            return (not container.keys and container.item) or ANYTHING
        return self._inside(container, key, node, f"{self._quoted(node.value)} has no")

    def _operation(self, operands: Iterable[ast.expr], shape: Shape) -> Shape:
        for operand in operands:
            self.expect(operand, shape.kinds)
        return shape

    def _call(self, name: str, arguments: list[ast.expr]) -> Shape:
        if name == "lower":
            text = self.expect(arguments[0], TEXT.kinds)
            lowered = text.choices and tuple(str(choice).lower() for choice in text.choices)
            return Shape(TEXT.kinds, lowered, is_observed=text.is_observed)
        if name in ("all", "any"):
            self.expect(arguments[0], _COLLECTIONS)
            return BOOLEAN
        if name == "len" or (name in OVER_LISTS and len(arguments) == 1):
            self.expect(arguments[0], _CONTAINERS if name == "len" else _COLLECTIONS)
            return NUMBER
        return self._operation(arguments, NUMBER)

    def _spatial(self, call: ast.Call, name: str) -> tuple[Shape, frozenset[str | Unframed]]:
        """Its shape, and the frames that its arguments are sure to have."""
        frames: dict[str | Unframed, ast.expr] = {}
        for node, role in zip(call.args, SPATIAL[name].takes, strict=True):
            if role == METRES:
                self.expect(node, NUMBER.kinds)
            else:
                frames = dict.fromkeys(self._frames(node), node) | frames
        for frame, node in frames.items():
            if isinstance(frame, Unframed):
                self._add(f"{self._quoted(node)}: {frame.why}", (node,), True)
        named = sorted(frame for frame in frames if isinstance(frame, str))
        if len(named) > 1:
            sides = (f"{self._quoted(frames[f])} is in the frame {f!r}" for f in named[:2])
            self._add(", but ".join(sides), (call,), True)
        shape = {METRES: NUMBER, POINT: ANYTHING}.get(SPATIAL[name].gives, BOOLEAN)
        if shape is BOOLEAN and (why := why_settled(call, name, self._condition)):
            self._add(f"{self._quoted(call)} {why}", (call,), True, is_silent=True)
        return shape, frozenset(named)

    def _frames(self, node: ast.expr) -> frozenset[str | Unframed]:
        """Of a zone, or of what must be a point."""
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "ahead":
            return self._spatial(node, "ahead")[1]
        shape = ANYTHING if isinstance(node, ZoneNames) else self._shape(node)
        if isinstance(node, ast.List):
            self._operation(node.elts, NUMBER)
        if why := why_no_point(node, shape, self._site):
            self._add(f"{self._quoted(node)} {why}", (node,), not shape.is_observed)
            return frozenset()
        return frames_of(node, shape, self._site) if self._site else frozenset()

    def _named_value(self, path: tuple[Any, ...], text: Shape) -> Shape:
        """What a text has inside it, since it may be the name of a value."""
        if self._site is None:
            return ANYTHING
        return fields_of_named(self._site.named_values(path).values()) or text

    def _reference(self, node: Reference) -> Shape:
        match node.path:
            case ("args", *steps):
                shape, lack = self._args, f"{self._tool} has no argument"
            case ("state", body, *steps):
                shape, lack = self._state(body), f"{body} has no state"
            case ("places", name, *steps) if self._site and name in self._site.places:
                shape, lack = record(self._site.places[name]), f"the place {name} has no"
            case (root, *_):
                return {"events": NUMBER, "goal": TEXT}.get(root, ANYTHING)
        first = len(node.path) - len(steps) + 1
        for depth, key in enumerate(steps, first):
            if shape.kinds == TEXT.kinds:
                shape = self._named_value(node.path[: depth - 1], shape)
            shape = self._inside(shape, key, node, lack, is_nested=depth > first)
            lack = f"`{'.'.join(map(str, node.path[:depth]))}` has no"
        return shape

    def _inside(
        self, shape: Shape, key: Any, node: ast.expr, lack: str, is_nested: bool = True
    ) -> Shape:
        if inner := shape.at(key):
            return inner
        names = list(shape.keys)[:_MOST_NAMES_COMPARED]
        is_typo = any(resembles(str(key), name) for name in names)
        is_silent = isinstance(node, Reference) and self._condition.may_be_absent(node.path)
        text = f"{lack} {key!r}{_hint(key, names, 'it has') if names else ''}"
        marks = {"is_typo": is_typo, "is_silent": is_silent, "is_nested": is_nested}
        self._add(text, (node,), not shape.is_observed, **marks)
        return ANYTHING

    def _compare(self, node: ast.Compare) -> None:
        for left, operator, right in zip(
            [node.left, *node.comparators], node.ops, node.comparators, strict=False
        ):
            if isinstance(operator, (ast.Eq, ast.NotEq)):
                self._equate(left, self.expect(left, _SCALARS), right, self.expect(right, _SCALARS))
            elif not isinstance(operator, (ast.In, ast.NotIn)):
                self._operation([left, right], NUMBER)
            elif isinstance(right, ast.List):
                value = self.expect(left, _SCALARS)
                for element in right.elts:
                    self._equate(left, value, element, self.expect(element, _SCALARS))
            else:
                self._search(left, right)

    def _equate(self, left: ast.expr, one: Shape, right: ast.expr, other: Shape) -> None:
        if not one.kinds & other.kinds:
            text = f"{self._quoted(left)} is {_named(one.kinds)}, and cannot be compared with "
            text += f"{self._quoted(right)}, which is {_named(other.kinds)}"
            self._add(text, (left, right), not (one.is_observed or other.is_observed))
        elif (value := constant_value(right)) is not None:
            self._match(left, one, right, value, "is never", lambda choice: choice == value)
        elif (value := constant_value(left)) is not None:
            self._match(right, other, left, value, "is never", lambda choice: choice == value)

    def _search(self, part: ast.expr, whole: ast.expr) -> None:
        container = self.expect(whole, _CONTAINERS)
        value = self.expect(part, _SCALARS if "list" in container.kinds else TEXT.kinds)
        sought, text = constant_value(part), constant_value(whole)
        if container.kinds == LIST.kinds:
            self._equate(whole, container.item or ANYTHING, part, value)
        elif isinstance(text, str) and not value.is_observed:
            self._match(part, value, whole, text, "is never in", lambda c: str(c) in text)
        elif isinstance(sought, str) and not container.is_observed:
            self._match(whole, container, part, sought, "never holds", lambda c: sought in str(c))
            if container.is_closed and container.kinds <= {"mapping"}:
                self._inside(container, sought, part, f"{self._quoted(whole)} has no")

    def _match(
        self,
        node: ast.expr,
        shape: Shape,
        literal: ast.expr,
        value: Any,
        verb: str,
        fits: Callable[[Any], bool],
    ) -> None:
        """A value that never occurs leaves the condition with one answer, and no error."""
        texts = [choice for choice in shape.choices or () if isinstance(choice, str)]
        place, never = (node, literal), f"{self._quoted(node)} {verb} {reprlib.repr(value)}"
        if _is_lowered(node) and verb != "is never in" and str(value) != str(value).lower():
            self._add(f"{never}: write it in lower case", place, True, is_typo=True, is_silent=True)
        elif shape.is_observed:
            for seen in set(texts) - self._condition.texts:
                if is_misspelling(str(value), seen):
                    text = (
                        f"{self._quoted(node)} is compared with {value!r}; did you mean {seen!r}?"
                    )
                    self._add(text, place, False, is_typo=True, is_silent=True)
        elif shape.choices and constant_value(node) is None and not any(map(fits, shape.choices)):
            is_typo = any(resembles(str(value), text) for text in texts[:_MOST_NAMES_COMPARED])
            hint = _hint(value, list(map(str, shape.choices)), "it can be")
            self._add(f"{never}{hint}", place, True, is_typo=is_typo, is_silent=True)


def _is_lowered(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "lower"


def _named(kinds: frozenset[str]) -> str:
    return " or ".join(name for kind, name in _KIND_NAMES.items() if kind in kinds) or "null"


def _hint(written: Any, names: list[str], verb: str) -> str:
    nearest = did_you_mean(str(written), names[:_MOST_NAMES_COMPARED])
    return nearest or f"; {verb} {printable(', '.join(names), 200)}"
