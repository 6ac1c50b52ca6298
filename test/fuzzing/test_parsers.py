"""Any input is refused with a message that is fit to show, or is taken and then works."""

import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from plexa_ros.cli.main import main
from plexa_ros.cli.testing.case_file import GateCase
from plexa_ros.cli.testing.rig import GateRig
from plexa_ros.cli.testing.verdicts import fate_of
from plexa_ros.core.deciding.notebook import MAX_NOTE_CHARS
from plexa_ros.core.deciding.reply import read_reply
from plexa_ros.core.errors import ConfigError, Rejection, StorageError
from plexa_ros.core.jsontext import dump
from plexa_ros.core.plans.admission import admitted
from plexa_ros.core.plans.routine_book import RoutineBook
from plexa_ros.core.plans.steps import as_data, calls_in, from_data
from plexa_ros.core.situation import Catalog, Offer
from plexa_ros.space.note_file import NoteFile
from plexa_ros.spacefile import load_space_file
from plexa_ros.spacefile.yaml_document import Document
from test.core.plans.kitchen import kitchen
from test.fuzzing.mutants import SCALE, damaged, mutants
from test.spacefile.test_masks import MAP

pytestmark = pytest.mark.timeout(120 * SCALE)

HERE = Path(__file__).parent
SITE = Document(HERE / "site.yaml").data
CASES = Document(HERE / "site_cases.yaml").data | {"config": str(HERE / "site.yaml")}


def as_yaml(data):
    text = json.dumps(data)
    return re.sub(r"\bNaN\b", ".nan", re.sub(r"\bInfinity\b", ".inf", text)).encode()


def is_refused_well(error, name=""):
    """False, as the input is not taken."""
    assert all(line.isprintable() and len(line) < 2000 for line in str(error).split("\n"))
    assert name in str(error)
    return False


def test_a_models_plan(fuzz):
    scene = kitchen()
    tools = scene.facts.bodies["bot"].tools
    catalog = Catalog({"bot": Offer("", tools)})
    branches = [[{"tool": "bot.go", "parameters": {"place": "desk"}}, {"detect": {}}]]
    plan = [
        {"target_body": "bot", "tool": "pick", "parameters": {"thing": "apple"}},
        {"together": branches},
        {"name": "put", "arguments": '{"thing": "apple"}'},
        {"call": {"beep": {}}, "reason": "Why not?"},
        {"tool": "finish", "parameters": {"answer": "Done."}},
    ]

    def check(text):
        try:
            if not (plan := read_reply(text, catalog).plan):
                return True
            steps = admitted(plan, RoutineBook({}), scene.gate, scene.facts, (), True).plan.steps
        except Rejection as rejection:
            assert "a check failed" not in rejection.detail
            return is_refused_well(rejection)
        for call in calls_in(steps):
            tools[call.tool].check(call.parameters)
        assert from_data(json.loads(dump(as_data(steps)))) == steps
        return True

    reply = {"reason": "Fetch it.", "plan": plan}
    assert check(json.dumps(reply))
    torn = (data.decode(errors="replace") for data in damaged(json.dumps(reply).encode(), 200))
    fuzz(check, [*map(json.dumps, mutants(reply, 800)), *torn])


def _with(data, path, part):
    return data | {path[0]: _with(data[path[0]], path[1:], part)} if path else part


@pytest.mark.parametrize(
    "section",
    [
        "routines",
        "places",
        "zones",
        "bodies.bot.cameras",
        "bodies.bot.tools.grab",
        "bodies.bot.tools.go.changes",
    ],
)
def test_a_section_of_a_space_file(fuzz, section):
    good, path = SITE, section.split(".")
    for key in path:
        good = good[key]

    def check(part):
        try:
            rig = GateRig(
                load_space_file("site.yaml", content=as_yaml(_with(SITE, path, part))), {}
            )
        except ConfigError as error:
            return is_refused_well(error, "site.yaml")
        for tool in rig.tools:
            parameters = {"place": "Küche"} if tool == "bot.go" else {}
            case = GateCase(name="any", tool=tool, parameters=parameters, expect="allowed")
            assert "a check failed" not in fate_of(case, CASES["state"], rig).detail
        return True

    fuzz(check, mutants(good, 40))


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("kind", ["yaml", "ppm", "png", "bmp", "jpeg", "tiff"])
def test_a_mask(fuzz, tmp_path, kind):
    pixels, image = np.full((8, 8), 255, np.uint8), io.BytesIO()
    pixels[2:5, 3:6] = 0
    Image.fromarray(pixels).save(image, "png" if kind == "yaml" else kind)
    keys = MAP | {"image": "mask.img", "mode": "scale"}
    (tmp_path / "mask.img").write_bytes(image.getvalue())
    (tmp_path / "mask.yaml").write_bytes(as_yaml(keys))

    def check(content):
        (tmp_path / ("mask.yaml" if kind == "yaml" else "mask.img")).write_bytes(content)
        zones = {"zones": {"out": {"mask": "mask.yaml"}}, "brain": SITE["brain"]}
        try:
            site = load_space_file(tmp_path / "site.yaml", content=as_yaml(zones)).site
        except ConfigError as error:
            return is_refused_well(error, "site.yaml")
        assert 0 <= site.zones["out"].distance(0, 0) < float("inf")
        return True

    spoilt = map(as_yaml, mutants(keys, 60)) if kind == "yaml" else damaged(image.getvalue(), 60)
    fuzz(check, spoilt)
    if kind == "tiff":  # the place of its pixels is given as a fraction
        assert not check(image.getvalue().replace(b"\x11\x01\x04", b"\x11\x01\x0a"))


def test_a_file_of_cases(fuzz, tmp_path, capsys):
    path, report = tmp_path / "cases.yaml", tmp_path / "report.xml"

    def check(content):
        path.write_bytes(content)
        report.unlink(missing_ok=True)
        code = main(["test", str(path), "--junit", str(report)])
        is_refused_well("".join(capsys.readouterr()))
        root = ElementTree.parse(report).getroot()
        assert code == (2 if root.get("errors") != "0" else int(root.get("failures") != "0"))
        return code < 2

    assert main(["test", str(HERE / "site_cases.yaml"), "--all-rules"]) == 0
    fuzz(check, [*map(as_yaml, mutants(CASES, 50)), *damaged(as_yaml(CASES), 10)])


def test_a_file_of_notes(fuzz, tmp_path):
    entries = [{"id": n, "text": f"The key is in box {n}.", "source": "brain"} for n in (1, 3)]
    good = {"kind": "plexa_ros notes", "format": 1, "entries": entries, "next_id": 4}
    path = tmp_path / "notes.json"

    def check(content):
        for file in tmp_path.iterdir():
            file.unlink()
        path.write_bytes(content)
        try:
            file = NoteFile(path)
        except StorageError as error:
            assert path.read_bytes() == content
            return is_refused_well(error, "notes.json")
        file.close()
        assert content in [each.read_bytes() for each in tmp_path.iterdir()]
        notes = file.notebook.notes
        ids = [note.id for note in notes.entries]
        assert len(set(ids)) == len(ids)
        assert all(0 <= each < notes.next_id < 2**32 for each in ids)
        assert all(len(note.text.encode().decode()) <= MAX_NOTE_CHARS for note in notes.entries)
        return not file.troubles_at_start

    found = [[entries[0] | odd] for odd in ({"text": "\ud800"}, {"id": -1})] + [entries * 2]
    known = [good | {"entries": each} for each in found]
    spoilt = [json.dumps(each).encode() for each in (*known, *mutants(good, 150))]
    fuzz(check, [*spoilt, *damaged(json.dumps(good).encode(), 50)])
