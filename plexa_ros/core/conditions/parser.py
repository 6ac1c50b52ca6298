"""Parses a condition, and refuses at load all that the language does not have."""

import ast
import math
from collections.abc import Collection
from typing import Any, NoReturn

from plexa_ros.core.conditions.operations import ARGUMENT_COUNTS, FUNCTIONS, OPERATORS
from plexa_ros.core.conditions.points import EITHER, METRES, POINT, SPATIAL, ZONE
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.text import did_you_mean, printable

MAX_CHARS = 2000
MAX_DEPTH = 32

_CONSTANTS = {"true": True, "false": False, "pi": math.pi, "inf": math.inf}
_ROOTS = {
    "args": "args.NAME",
    "state": "state.BODY.FIELD",
    "events": "events.BODY.TYPE",
    "goal": "goal",
    "result": "result.FIELD",
    "places": "places.NAME",
    "zones": "zones.NAME",
}
_TRUTH_FUNCTIONS = ("known", "all", "any", *(n for n, f in SPATIAL.items() if f.gives == "boolean"))


class Reference(ast.expr):
    """A value from the scope, such as `state.base.pose.x`, as one node."""

    path: tuple[Any, ...]


class Known(ast.expr):
    """`known(value)`, the one function that sees an unknown value."""

    _fields = ("value",)
    value: ast.expr


class ZoneNames(ast.expr):
    """`zones.stairs`, a list of such names, or `zones`, which names none and stands for all."""

    names: tuple[str, ...]


def holder_length(root: str) -> int:
    """How many steps of a path lead to the mapping of named values, as `state.base` does."""
    return 2 if root == "state" else 1


class Parser:
    """Gives `tree` for the evaluator, and the `paths` of all references in it."""

    def __init__(self, text: str, roots: Collection[str]) -> None:
        if len(text) > MAX_CHARS:
            raise ConfigError(f"a condition has {len(text)} characters; the limit is {MAX_CHARS}")
        self.source = " ".join(text.splitlines()).strip()
        self.paths: list[tuple[Any, ...]] = []
        self.optional_paths: list[tuple[Any, ...]] = []  # those inside known(...)
        self.texts: set[str] = set()  # the constants that are text
        self._roots = roots
        try:
            root = ast.parse(self.source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            cause = getattr(error, "msg", "it cannot be read")
            self._refuse(f"{cause} (compare with ==, and combine with and, or, not)")
        # YAML may have joined several lines, so a comment may have swallowed the next one.
        if b"#" in self.source.encode()[root.end_col_offset :]:
            self._refuse("the # would hide all that follows it: put the comment on a line above")
        self.tree = self._truth(root, 0)

    def _refuse(self, cause: str) -> NoReturn:
        raise ConfigError(printable(f"bad condition `{printable(self.source, 120)}`: {cause}"))

    def _text(self, node: ast.AST) -> str:
        return f"`{ast.get_source_segment(self.source, node)}`"

    def _truth(self, node: ast.expr, depth: int) -> ast.expr:
        vetted = self._vet(node, depth)
        match vetted:
            case (
                ast.BinOp()
                | ast.List()
                | ast.UnaryOp(op=ast.USub() | ast.UAdd())
                | Reference(path=("events" | "goal", *_))
            ):
                is_truth = False
            case ast.Constant(value=value):
                is_truth = isinstance(value, bool)
            case ast.Call(func=ast.Name(id=name)):
                is_truth = name in _TRUTH_FUNCTIONS
            case _:
                is_truth = True
        if not is_truth:
            self._refuse(f"{self._text(node)} is not true or false: compare it, as in `... > 0`")
        return vetted

    def _vet(self, node: ast.expr, depth: int) -> ast.expr:
        if depth > MAX_DEPTH:
            self._refuse(f"it is nested deeper than the limit of {MAX_DEPTH}")
        depth += 1
        match node:
            case ast.Constant(value=str() as text):
                self.texts.add(text)
            case ast.Constant(value=bool() | int() | float()):
                pass
            case ast.Constant(value=None) | ast.Name(id="null"):
                self._refuse(
                    "null cannot be compared. To test whether a value is there, use known(...)"
                )
            case ast.Name(id=name) if name in _CONSTANTS:
                return ast.copy_location(ast.Constant(_CONSTANTS[name]), node)
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return ast.copy_location(self._access(node, depth), node)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._call(node, name, depth)
            case ast.List(elts=elements) | ast.Tuple(elts=elements) | ast.Set(elts=elements):
                return ast.copy_location(ast.List(self._each(elements, depth), ast.Load()), node)
            case ast.BoolOp():
                node.values = [self._truth(value, depth) for value in node.values]
            case ast.UnaryOp(op=ast.Not()):
                node.operand = self._truth(node.operand, depth)
            case ast.UnaryOp() if type(node.op) in OPERATORS:
                node.operand = self._vet(node.operand, depth)
            case ast.BinOp() if type(node.op) in OPERATORS:
                node.left, node.right = self._each([node.left, node.right], depth)
            case ast.Compare() if all(type(op) in OPERATORS for op in node.ops):
                node.left, *node.comparators = self._each([node.left, *node.comparators], depth)
            case ast.IfExp():
                node.test = self._truth(node.test, depth)
                node.body, node.orelse = self._each([node.body, node.orelse], depth)
            case _:
                self._refuse(f"{self._text(node)} is not part of the condition language")
        return node

    def _each(self, nodes: list[ast.expr], depth: int) -> list[ast.expr]:
        return [self._vet(node, depth) for node in nodes]

    def _call(self, node: ast.Call, name: str, depth: int) -> ast.expr:
        if name in SPATIAL:
            if SPATIAL[name].gives == POINT:
                self._refuse(f"{self._text(node)} is a point: pass it to a function such as inside")
            return self._spatial(node, name, depth)
        if name != "known" and name not in FUNCTIONS:
            hint = did_you_mean(name, [*FUNCTIONS, *SPATIAL, "known"])
            self._refuse(f"there is no function {name!r}{hint}")
        least, most = ARGUMENT_COUNTS.get(name, (1, 1))
        if not least <= len(node.args) <= most:
            self._refuse(f"the function {name} cannot take {len(node.args)} arguments")
        paths_before = len(self.paths)
        node.args = self._each(node.args, depth)
        if name != "known":
            return node
        self.optional_paths += self.paths[paths_before:]
        known = Known()
        known.value = node.args[0]
        return ast.copy_location(known, node)

    def _spatial(self, node: ast.Call, name: str, depth: int) -> ast.expr:
        roles = SPATIAL[name].takes
        usage = f"write {name}({', '.join(roles)})"
        if len(node.args) != len(roles):
            self._refuse(f"the function {name} cannot take {len(node.args)} arguments: {usage}")
        for index, (argument, role) in enumerate(zip(node.args, roles, strict=True)):
            zones = self._zones(argument) if role in (ZONE, EITHER) else None
            if role == ZONE and not zones:
                self._refuse(f"{self._text(argument)} is not a zone such as zones.NAME: {usage}")
            vet = self._vet if role == METRES else self._point
            node.args[index] = zones or vet(argument, depth)
        if all(isinstance(argument, ZoneNames) for argument in node.args):
            self._refuse(f"{self._text(node)} needs a point, and not two zones")
        return node

    def _zones(self, node: ast.expr) -> ZoneNames | None:
        is_list = isinstance(node, (ast.List, ast.Tuple, ast.Set))
        paths = [_constant_path(each) for each in getattr(node, "elts", [node])]
        is_all = not is_list and paths == [("zones",)]
        are_names = paths and all(len(path) == 2 and path[0] == "zones" for path in paths)
        if "zones" not in self._roots or not (is_all or are_names):
            return None
        zones = ZoneNames()
        zones.names = () if is_all else tuple(str(path[1]) for path in paths)
        return ast.copy_location(zones, node)

    def _point(self, node: ast.expr, depth: int) -> ast.expr:
        """Only here may `args`, `result` or a body's state stand alone, for its x and y."""
        match node, _constant_path(node):
            case ast.Call(func=ast.Name(id="ahead"), keywords=[]) as call, _ if depth <= MAX_DEPTH:
                return self._spatial(call, "ahead", depth + 1)
            case _, (("args" | "result",) | ("state", str())) as path:
                whole = self._reference(node, (*path, "x"))
                self.paths.append((*path, "y"))
                whole.path = tuple(path)
                return ast.copy_location(whole, node)
            case ast.List(elts=elements) | ast.Tuple(elts=elements), _ if len(elements) not in (
                2,
                3,
            ):
                self._refuse(f"{self._text(node)} is not a point: write [x, y]")
        return self._vet(node, depth)

    def _access(self, node: ast.expr, depth: int) -> ast.expr:
        """Constant steps from a root make one Reference; any other step is a Subscript."""
        if path := _constant_path(node):
            return self._reference(node, path)
        assert isinstance(node, (ast.Attribute, ast.Subscript))
        step = ast.Constant(node.attr) if isinstance(node, ast.Attribute) else node.slice
        return ast.Subscript(self._vet(node.value, depth), self._vet(step, depth), ast.Load())

    def _reference(self, node: ast.expr, path: tuple[Any, ...]) -> Reference:
        root = path[0]
        if root not in self._roots:
            hint = did_you_mean(root, [*self._roots, *_CONSTANTS])
            forms = ", ".join(_ROOTS[name] for name in self._roots)
            self._refuse(f"unknown name {root!r}{hint or f': use {forms}, or quote it as text'}")
        if root == "zones":
            self._refuse(
                f"{self._text(node)} can stand only where a function takes a zone, as in "
                "inside(args, zones.NAME)"
            )
        length = _ROOTS[root].count(".") + 1
        if (
            len(path) < length
            or (len(path) > length and root in ("events", "goal"))
            or not all(isinstance(step, str) for step in path[:length])
        ):
            self._refuse(f"{self._text(node)} must have the form {_ROOTS[root]}")
        reference = Reference()
        reference.path = path
        self.paths.append(path)
        return reference


def _constant_path(node: ast.expr) -> tuple[Any, ...]:
    """A name and the constant steps from it, or nothing."""
    path: list[Any] = []
    while True:
        match node:
            case (
                ast.Attribute(value=inner, attr=key)
                | ast.Subscript(value=inner, slice=ast.Constant(value=str() | int() as key))
            ):
                path.insert(0, key)
                node = inner
            case ast.Name(id=root):
                return (root, *path)
            case _:
                return ()
