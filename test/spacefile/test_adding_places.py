import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from plexa_ros.core.errors import PlexaError
from plexa_ros.spacefile import load_space_file
from plexa_ros.spacefile.adding_places import add_place

BRAIN = "# Küche\nbrain:   {provider: 'rules'}  # none\n"
SPOT = {"x": 1.5, "y": -2.0}
NEW = "hall: {x: 1.5, y: -2.0}"
OLD = "dock: {x: 0, y: 0}"
# What stands between « and » is added.
LAYOUTS = [
    f"{BRAIN}«\nplaces:\n  {NEW}\n»",
    f"{BRAIN}goal: Go.«\n\nplaces:\n  {NEW}\n»",
    f"---\n{BRAIN}«\nplaces:\n  {NEW}\n»...\n",
    f"{BRAIN}goal: |\n  Go.\n«\nplaces:\n  {NEW}\n»",
    f"{BRAIN}goal: |+\n  Go.\n\n«places:\n  {NEW}\n»",
    f"{BRAIN}safety:\n- require: &slow >2+\n    args.v < 1\n«places:\n  {NEW}\n»",
    f"places:  # soon\n«  {NEW}\n»  # {OLD}\n{BRAIN}",
    f"places:\n    {OLD}  # home\n«    {NEW}\n»\n{BRAIN}",
    f"{BRAIN}places:\n  dock:\n    x: 0\n    y: 0  # home\n«  {NEW}\n»# The end.\n",
    f"{BRAIN}places:\n  {OLD}«\n  {NEW}\n»",
    f"places: {{«{NEW}»}}  # soon\n{BRAIN}",
    f"places: {{\n  {OLD}«, {NEW}»,  # home\n}}\n{BRAIN}",
    f"places: &all\n  {OLD}\n«  {NEW}\n»{BRAIN}bodies: {{a: {{class: 'a:A', arguments: *all}}}}\n",
    '{"brain": {"provider": "rules"}«, "places": {"hall": {"x": 1.5, "y": -2.0}}»}',
]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "robot.yaml").write_text(BRAIN)
    return tmp_path / "robot.yaml"


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_new_place_is_added_to_the_text(path, layout, mark, newline):
    head, _, rest = (mark + layout.replace("\n", newline)).partition("«")
    added, _, tail = rest.partition("»")
    path.write_bytes((head + tail).encode())

    add_place(path, "hall", SPOT)

    assert path.read_bytes().decode() == head + added + tail


@pytest.mark.parametrize("name", ["living room", "null", "007", "1e3", "Küche"])
def test_a_name_is_read_back_as_it_was_given(path, name):
    path.write_text(f"{BRAIN}places: ~\n")
    add_place(path, name, SPOT | {"frame": "robot1/odom"})

    assert load_space_file(path).places[name].frame == "robot1/odom"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{BRAIN}places: {{{NEW}}}".encode(), "robot.yaml:3: places.hall: this place exists"),
        (BRAIN.encode("utf-16"), "a layout or an encoding"),
        (f"{BRAIN}goal: |\n  Go.".encode(), "a layout or an encoding"),
        (f"{BRAIN}gaol: Go.".encode(), "did you mean 'goal'"),
    ],
)
def test_a_file_that_cannot_take_the_place_stays_as_it_is(path, content, cause):
    path.write_bytes(content)

    with pytest.raises(PlexaError, match=cause):
        add_place(path, "hall", SPOT)
    assert (path.read_bytes(), os.listdir(path.parent)) == (content, ["robot.yaml"])


def test_a_link_stays_a_link_and_the_file_keeps_its_permissions(path):
    path.chmod(0o640)
    (link := path.with_name("link.yaml")).symlink_to(path)

    add_place(link, "hall", SPOT)

    assert link.is_symlink()
    assert NEW in path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_places_that_are_added_at_the_same_time_are_all_kept(path):
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda name: add_place(path, name, SPOT), "abcdef"))

    assert sorted(load_space_file(path).places) == list("abcdef")
