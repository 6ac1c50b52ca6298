import re
import sys

import pytest

from plexa_ros.spacefile import load_space_file
from test.support.docs import save_example, save_examples
from test.support.paths import ROOT
from test.test_layout import ROWS

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    pages = [page.name for page in ROOT.glob("docs/*.md") if page.name != "README.md"]

    assert [page for page in pages if f"]({page})" not in index] == []


def test_the_map_has_the_parts_in_their_import_order():
    the_map = (ROOT / "CONTRIBUTING.md").read_text().split("## The map")[1].split("\n## ")[0]
    cells = re.findall(r"(?m)^\| (`.*?) \|", the_map)

    assert [set(re.findall(r"`(\w+)/`", cell)) for cell in cells] == ROWS


@pytest.mark.parametrize("page", ["brains.md", "http-bodies.md", "memory.md"])
def test_a_pages_space_files_load(page, tmp_path):
    files = [file for file in save_examples(f"docs/{page}", tmp_path) if file.suffix == ".yaml"]

    assert files
    for file in files:
        assert load_space_file(file).brain.provider in file.read_text()


def test_the_readmes_robot_is_served_and_gated(start_space, tmp_path):
    file = save_example("README.md", "robot.yaml", tmp_path)
    assert load_space_file(file).brain.provider == "ollama"
    space = start_space(file, "brain:=rules", bodies=["base"])

    assert "not_touching" in space.submit("base.turn", {"rate": 0.5, "seconds": 1}).detail


def test_the_python_space_example_runs(spawn, tmp_path):
    process = spawn(sys.executable, save_example("docs/python-space.md", "room.py", tmp_path))

    assert process.wait(60) == 0
    assert "light.turn_on succeeded" in process.output
