"""The order of the parts, as CONTRIBUTING.md draws it."""

import ast
from collections import Counter

import pytest

from test.support.paths import ROOT

PACKAGE = ROOT / "plexa_ros"
# A part imports only from the rows above its own.
ROWS = [
    {"core"},
    {"system"},
    {"brains", "memory", "journal"},
    {"spacefile"},
    {"msg", "srv", "action"},
    {"ros"},
    {"bodies"},
    {"space"},
    {"client"},
    {"cli"},
    {"examples"},
]
NOT_IN_THE_CORE = {
    "rclpy",
    "httpx",
    "threading",
    "asyncio",
    "concurrent",
    "time",
    "datetime",
    "socket",
}
PARTS = sorted(init.parent.name for init in PACKAGE.glob("*/__init__.py"))


def nodes(folder):
    for file in folder.rglob("*.py"):
        yield from ((file, node) for node in ast.walk(ast.parse(file.read_text())))


def imports(part):
    for file, node in nodes(PACKAGE / part):
        if isinstance(node, ast.Import):
            yield from ((file, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            yield file, node.module


@pytest.mark.parametrize("part", PARTS)
def test_a_part_imports_only_from_those_above_it(part):
    row = next(number for number, parts in enumerate(ROWS) if part in parts)
    allowed = {f"plexa_ros.{name}" for name in {part}.union(*ROWS[:row])}
    if part == "examples":
        allowed.add("plexa_ros")  # they are written as a user would write them

    ours = [(file, name) for file, name in imports(part) if name.startswith("plexa_ros")]
    assert [each for each in ours if ".".join(each[1].split(".")[:2]) not in allowed] == []


def test_no_module_stands_outside_the_parts():
    assert {file.name for file in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py"}


def test_the_core_imports_no_ros_network_thread_or_clock():
    assert [each for each in imports("core") if each[1].split(".")[0] in NOT_IN_THE_CORE] == []


def test_no_class_name_stands_twice():
    names = Counter(node.name for _, node in nodes(PACKAGE) if isinstance(node, ast.ClassDef))

    assert [name for name, count in names.items() if count > 1] == []
