"""What a reload would change, and what it cannot."""

import pytest
from PIL import Image

from plexa_ros.core.errors import ConfigError
from plexa_ros.memory.settings import described_rules
from plexa_ros.spacefile import load_space_file, revision
from plexa_ros.spacefile.adding_places import add_place

FILE = """\
brain: {provider: ollama, model: small, base_url: "http://127.0.0.1:1/hidden"}
places:
  dock: {x: 0, y: 0}
  door: {x: 2, y: 0}
zones:
  pond: {circle: {x: 5, y: 5, radius: 1}}
  lawn: {circle: {x: 9, y: 9, radius: 1}}
  wet: {group: [pond]}
routines:
  home: {steps: [{tool: nav.go_to, parameters: {place: dock}}]}
bodies:
  nav:
    tools:
      go_to:
        parameters: {place: {values: places, enum: [dock]}}
        publish: {topic: goal, type: geometry_msgs/msg/Point, message: {x: $place.x}}
safety:
  - {tool: nav.*, rate_limit: {calls: 5, per_s: 1}}
  - {tool: nav.go_to, require: "not inside(args.place, zones.lawn)"}
"""
WITH_ALL_PLACES = FILE.replace(", enum: [dock]", "")
WITH_A_REQUIREMENT = FILE.replace(
    "        publish:", '        require: "not inside(args.place, zones.wet)"\n        publish:'
)


@pytest.fixture
def revise(tmp_path, monkeypatch):
    """Starts with `first`, and saves `edit(first)`."""
    monkeypatch.setattr(revision, "_AT_REST_S", 0)

    def revise(edit, first=FILE, **overrides):
        (path := tmp_path / "space.yaml").write_text(first)
        running = load_space_file(path, overrides)
        if text := edit(first):
            path.write_bytes(text.encode())
        return revision.revision_of(running, running)

    return revise


def replacing(old, new):
    return lambda text: text.replace(old, new, 1)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\ufeff" + text.replace("\n", "  \r\n"),
        lambda text: f"---\n# The yard.\n{text}approval:\n",
        lambda text: text.rstrip(),
        lambda text: text.replace("x: 0,", "x: 0.0,").replace("ollama", "'Ollama'"),
    ],
)
def test_another_way_to_save_the_same_file_is_no_change(revise, edit):
    found = revise(edit)

    assert not (found.changes or found.notes or found.needs_restart or found.doubts)


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("x: 2,", "x: 2.5,", ["~ places.door.x: 2 -> 2.5"]),
        ("  door: {x: 2, y: 0}\n", "", ["- places.door: {x: 2, y: 0}"]),
        ("y: 5, radius: 1", "y: 5, radius: 2", ["~ zones.pond.circle.radius: 1 -> 2"]),
        ("model: small", "model: large", ["~ brain.model: small -> large"]),
        ("/hidden", "/secret", ["~ brain.base_url"]),
        ("small,", "small, fallback: {provider: ollama, options: {key: secret}},", None),
        ("safety:", "approval: [{tool: nav.*}]\nsafety:", ["+ approval: {tool: nav.*}"]),
        ("safety:", 'goal: "Mow.\\n+ safety"\nsafety:', ['~ goal: "" -> Mow.\\n+ safety']),
    ],
)
def test_the_difference_is_told_and_has_no_secret(revise, old, new, lines):
    found = revise(replacing(old, new))

    assert found.changes == (lines or ["+ brain.fallback: {provider: ollama}"])
    assert not (found.needs_restart or found.doubts)


@pytest.mark.parametrize(
    ("first", "old", "new", "named"),
    [
        (FILE, "safety:", "dry_run: true\nmemory: {}\nsafety:", ["dry_run", "memory"]),
        (FILE, "topic: goal", "topic: target", ["bodies.nav"]),
        (FILE, "x: 0,", "x: 1,", ["places.dock, which the body nav uses"]),
        (WITH_ALL_PLACES, "  door: {x: 2, y: 0}\n", "", ["places.door, which the body nav uses"]),
        (WITH_A_REQUIREMENT, "x: 5,", "x: 6,", ["zones.pond, which the body nav uses"]),
        (WITH_A_REQUIREMENT, "x: 9,", "x: 8,", []),
    ],
)
def test_what_needs_a_restart_is_named(revise, first, old, new, named):
    assert revise(replacing(old, new), first).needs_restart == named


def test_an_added_place_is_taken_and_the_body_that_lacks_it_is_named(revise, tmp_path):
    found = revise(
        lambda _: add_place(tmp_path / "space.yaml", "shed", {"x": 1, "y": 1}), WITH_ALL_PLACES
    )

    assert found.changes == ["+ places.shed: {x: 1, y: 1}"] and not found.needs_restart
    assert found.notes == ["the body nav will know places.shed only after a restart"]


def test_an_override_still_stands_and_says_so(revise):
    found = revise(replacing("model: small", "model: large"), model="chosen", dry_run="true")

    assert (found.file.brain.model, found.file.dry_run) == ("chosen", True)
    assert found.notes == ["model:= was given at the start, and still stands over the file"]
    assert not (found.changes or found.needs_restart)


def test_no_first_part_of_a_file_passes_for_a_change(revise):
    for end in range(FILE.index("safety:"), len(FILE), 3):
        try:
            found = revise(lambda text, end=end: text[:end])
        except ConfigError:
            continue
        assert found.doubts or not found.changes


def test_a_file_that_changes_while_it_is_read_is_refused(revise, tmp_path, monkeypatch):
    monkeypatch.setattr(
        revision.time, "sleep", lambda _: (tmp_path / "space.yaml").write_text(FILE)
    )

    with pytest.raises(ConfigError, match="still being written"):
        revise(lambda text: text.rpartition("  - ")[0])


def test_a_mask_changes_with_its_image_and_only_then(revise, tmp_path):
    def paint(*cells):
        image = Image.new("L", (4, 4), 255)
        for cell in cells:
            image.putpixel(cell, 0)
        image.save(tmp_path / "mask.pgm")

    paint((1, 1))
    (tmp_path / "mask.yaml").write_text(
        "{image: mask.pgm, resolution: 1, origin: [0, 0, 0], negate: 0,"
        " occupied_thresh: 0.65, free_thresh: 0.2}"
    )
    first = FILE.replace("{circle: {x: 9, y: 9, radius: 1}}", "{mask: mask.yaml}")
    same, again = revise(str, first), revise(str, first)

    assert not same.changes
    assert described_rules(same.file, ()) == described_rules(again.file, ())
    (line,) = revise(lambda _: paint((1, 1), (3, 3)), first).changes
    assert line.startswith("~ zones.lawn.mask: an image")


@pytest.mark.parametrize(
    "first",
    [
        "brain: {provider: rules, rules: [{tool: lamp.set, parameters: {lit: 1}}]}",
        "brain: {provider: rules}\nroutines: {a: {steps: [{tool: a.set, parameters: {lit: 1}}]}}",
    ],
)
def test_a_number_that_becomes_a_boolean_is_a_change(revise, first):
    changes = revise(lambda text: text.replace("lit: 1", "lit: true"), first).changes

    assert [line[0] for line in changes] == ["-", "+"]
