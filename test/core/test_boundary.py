"""The reactor is the only way into the core."""

import ast
import inspect

import pytest

from plexa_ros.core.reactor import Reactor
from plexa_ros.core.settings import Settings
from test.support.paths import ROOT

REACTOR = Reactor(Settings(), None, id_prefix="id", now=0)
PARTS = {
    type(part).__name__
    for part in vars(REACTOR).values()
    if type(part).__module__.startswith("plexa_ros")
    and part not in (REACTOR.view, REACTOR.settings)
}
HOSTS = [
    file
    for folder in ("plexa_ros", "bench", "test/core/machine")
    for file in (ROOT / folder).rglob("*.py")
    if not file.is_relative_to(ROOT / "plexa_ros/core")
]


def trespasses(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("plexa_ros.core"):
            yield from (alias.name for alias in node.names if alias.name in PARTS)
        elif isinstance(node, ast.Attribute) and node.attr.startswith("_"):
            owner = getattr(node.value, "attr", None) or getattr(node.value, "id", "")
            if owner.lstrip("_") in ("reactor", "view"):
                yield ast.unparse(node)


def test_the_reactor_and_its_view_hand_out_no_part():
    for surface in (REACTOR, REACTOR.view):
        public = [value for name, value in inspect.getmembers(surface) if name[0] != "_"]
        assert not PARTS & {type(value).__name__ for value in public}


def test_nothing_in_the_view_can_be_set():
    for name, value in inspect.getmembers(REACTOR.view):
        if name[0] != "_" and not callable(value):
            with pytest.raises(AttributeError):
                setattr(REACTOR.view, name, value)


def test_no_host_imports_a_part_or_reaches_into_the_reactor():
    assert [(file, each) for file in HOSTS for each in trespasses(file.read_text())] == []


@pytest.mark.parametrize(
    "source",
    [
        "from plexa_ros.core.deciding.decider import Decider",
        "self._reactor._calls.report()",
        "node.reactor.view._world",
    ],
)
def test_a_way_past_the_reactor_is_noticed(source):
    assert list(trespasses(source))
