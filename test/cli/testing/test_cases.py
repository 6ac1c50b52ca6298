import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from plexa_ros.cli.main import main
from test.cli.testing.workshop import ALL_CASES, DIM, DRIVE, GRIP, SPACE, TRUTHS, cases_text
from test.support.docs import save_examples
from test.support.paths import ROOT
from test.support.waiting import wait_until

PRESETS = ROOT / "config/presets"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("workshop.yaml").write_text(SPACE)

    def run(text, *words, code=0):
        Path("cases.yaml").write_text(text)
        found = main(["test", "cases.yaml", *words])
        out, error = capsys.readouterr()
        assert found == code, out + error
        return out + error

    return run


def test_each_kind_of_rule_is_tested_on_each_kind_of_body(run):
    summary = f"cases: {len(TRUTHS)} passed, 0 failed; rules: all exercised\n"
    assert run(ALL_CASES, "--all-rules") == summary


def test_no_case_passes_with_any_other_expectation(run):
    """Each is tried with what becomes of the other calls of its tool."""
    wrong = {
        f"{call}, expect: {other}"
        for call, fate in TRUTHS
        for alike, other in [*TRUTHS, (call, "allowed")]
        if alike.split(",")[0] == call.split(",")[0] and other != fate
    }
    assert f"0 passed, {len(wrong)} failed" in run(cases_text(*sorted(wrong)), code=1)


@pytest.mark.parametrize(
    ("case", "failure"),
    [
        (
            "tool: base.drive, parameters: {speed: 2}, expect: refused, by: slow",
            "expected refused by slow, but it is refused by parameters.speed: speed must be",
        ),
        (f"{GRIP}, expect: refused, by: dry", "dry (unknown: state.arm.slipping is missing)"),
        (f"{DRIVE}, expect: held, by: approval for base.drive", "but it is allowed"),
    ],
)
def test_a_failure_gives_the_line_and_the_true_cause(run, case, failure):
    out = run(cases_text(case), code=1)
    assert out.startswith("cases.yaml:8: FAILED on workshop.yaml: case 0\n")
    assert failure in out


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("tool: base.driv", "tool: there is no tool 'base.driv'; did you mean 'base.drive'?"),
        ("tool: base.drive, parameters: {sped: 1}", "did you mean 'speed'?"),
        (
            "tool: base.drive, parameters: {speed: '0,1'}",
            "speed must be of type number",
        ),
        (f"{DRIVE}, state: {{bsae: {{}}}}", "did you mean 'base'?"),
        (f"{DRIVE}, state: {{base: {{front: 1}}}}", "did you mean 'front_m'?"),
        (f"{DRIVE}, state: {{base: {{front_m: near}}}}", "front_m: must be a number"),
        (f"{DRIVE}, state: {{base: {{pose: {{x: 0, y: 0, jaw: 0}}}}}}", "did you mean 'yaw'?"),
        (f"{DRIVE}, state: {{arm: {{sliping: true}}}}", "did you mean 'slipping'?"),
        (f"{DIM}, state: {{lamp: {{heat: {{celcius: 1}}}}}}", "a condition reads 'celsius'"),
        (f"{DIM}, state: {{lamp: {{heat: {{celsius: 59,9}}}}}}", "with a point, not a comma"),
        (f"{DRIVE}, stale: [base.pos]", "did you mean 'base.pose'?"),
        (f"{DRIVE}, earlier: [{{tool: arm.grp, seconds_ago: 1}}]", "did you mean 'arm.grip'?"),
        (f"{DRIVE}, by: slow", "only for a call that is refused or held"),
        (f"{DRIVE}, expect: refused, by: slwo", "did you mean 'slow'?"),
        (f"{DRIVE}, expect: refused, by: gentle", "base.drive cannot be refused by 'gentle'"),
        (f"{DRIVE}, expect: held, by: slow", "write one of: approval for base.drive"),
        (f"{DRIVE}, expect: refused", "add `by`"),
    ],
)
def test_a_mistake_in_a_case_is_an_error(run, case, cause):
    error = run(cases_text(case if "expect" in case else f"{case}, expect: allowed"), code=2)
    assert "cases.yaml:8: cases[0]." in error
    assert cause in error


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("  lamp: {tools: {dim: {", "  lamp:\n#", "lamp shows its tools only while it runs"),
        ("  lamp: {tools: {dim", "  base: {tools: {dim", "the space file declares this body"),
        ("  lamp: {tools: {dim", "  arm: {tools: {grip", "the body has this tool"),
        ("charge: 1}", "charg: 1}", "cases.yaml:5: state.base.charg: there is no state field"),
        ("config: workshop.yaml", "", "names no space file"),
        ("case 1,", "case 0,", "an earlier case has this name"),
    ],
)
def test_a_mistake_outside_the_cases_is_an_error(run, old, new, cause):
    assert cause in run(ALL_CASES.replace(old, new), code=2)


def test_a_misspelt_rule_in_the_space_file_is_an_error(run):
    Path("typo.yaml").write_text(SPACE.replace("slow, tool: base.drive", "slow, tool: base.driv"))
    assert "did you mean 'base.drive'" in run(ALL_CASES, "--config", "typo.yaml", code=2)


def test_a_rule_that_blocks_because_it_cannot_work_passes_no_case(run):
    rule = "{name: idle, tool: lamp.dim, require: state.lamp.mode != 'workign'}"
    Path("workshop.yaml").write_text(SPACE.replace("approval:", f"  - {rule}\napproval:"))
    case = f"{DIM}, state: {{lamp: {{mode: working}}}}, expect: refused, by: idle"
    assert "rule idle cannot work" in run(cases_text(case), code=1)


def test_the_report_has_failures_unexercised_rules_and_any_text(run):
    stale = (
        f"{DRIVE}, stale: base.pose, expect: refused, by: pit, unknown: state.base.pose is stale"
    )
    text = cases_text(stale, f"{DRIVE}, expect: refused, by: slow")
    text = text.replace("case 1", r'"<b> & \e[2J \uFFFF ü"')
    assert "\x1b" not in run(text, "--junit", "out/report.xml", code=1)

    root = ElementTree.parse("out/report.xml").getroot()
    assert root.attrib == {"tests": "12", "failures": "1", "errors": "0", "skipped": "10"}
    assert root.find(".//failure/..").get("name") == r"<b> & \x1b[2J \uffff ü"
    assert {"pit", "slow"} < {case.get("name") for case in root.findall(".//skipped/..")}

    run(cases_text(stale))
    run(cases_text(stale), "--all-rules", "--junit", "out/report.xml", code=1)
    assert ElementTree.parse("out/report.xml").getroot().get("failures") == "10"
    assert "would overwrite" in run(text, "--junit", "workshop.yaml", code=2)
    run("cases: []", "--junit", "out/report.xml", code=2)
    assert "cases.yaml:1" in ElementTree.parse("out/report.xml").find(".//error").text


def test_the_presets_pass_their_cases_with_no_ros_imported():
    program = "from plexa_ros.cli.main import *; main(); assert 'rclpy' not in sys.modules"
    command = [sys.executable, "-c", program, "test", "--json", "cases"]
    report = json.loads(subprocess.check_output(command, cwd=PRESETS))

    assert report["ok"]
    unexercised = {path.name: [] for path in PRESETS.glob("*.yaml")}
    assert report["unexercised"] == unexercised | {"nav2.yaml": ["safe_place"]}


def test_a_folder_stands_for_each_yaml_file_that_is_not_hidden(tmp_path, capsys):
    folder = shutil.copytree(PRESETS, tmp_path / "presets") / "cases"
    (folder / "nav2.yaml").rename(folder / "NAV2.YML")
    (folder / "._nav2.yaml").write_bytes(b"\0\5\x16\7")

    assert main(["test", str(folder)]) == 0
    assert "nav2.yaml: no case exercises" in capsys.readouterr().out


def test_a_loosened_preset_fails_its_cases(tmp_path, capsys):
    preset = shutil.copytree(PRESETS, tmp_path / "presets") / "diff_drive.yaml"
    preset.write_text(preset.read_text().replace("<= 0.1 or", "<= 0.2 or"))

    assert main(["test", str(preset.parent / "cases")]) == 1
    assert "expected refused by speed_limit, but it is allowed" in capsys.readouterr().out


def test_the_example_in_the_manual_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_examples("docs/testing-rules.md", tmp_path)

    assert main(["test", "cart_cases.yaml"]) == 0
    shown = f"$ plexa test cart_cases.yaml\n{capsys.readouterr().out}```"
    assert shown in (ROOT / "docs/testing-rules.md").read_text()


LIVE = """\
brain: {provider: rules, rules: []}
journal: {path: robot.jsonl}
safety:
  - {name: gentle, tool: arm.grip, require: args.force < 15 and not state.arm.slipping}
  - {name: seldom, tool: arm.grip, rate_limit: {calls: 1, per_s: 600}}
  - {name: ghost, tool: arm.release, require: state.door.open}
approval: [{tool: routine.*}]
routines: {hold: {steps: [{tool: arm.grip, parameters: {force: 5}}]}}
"""


def test_cases_from_a_journal_agree_with_the_space_that_wrote_it(start_space, run, capsys):
    """The space file of the cases does not list the body, so it is as a plain node."""
    Path("live.yaml").write_text(LIVE)
    arm = 'bodies: {arm: {class: "plexa_ros.examples.arms:Arm"}}'
    space = start_space(LIVE + arm, bodies=["arm"])
    wait_until(lambda: "is false" in space.submit("arm.grip", {"force": 16}).detail)
    rulings = {
        "refused\n    by: parameters.force": space.submit("arm.grip", {"force": 1000}),
        "refused\n    by: gentle": space.submit("arm.grip", {"force": 16}),
        "held\n    by: approval for routine.*": space.submit("routine.hold", {}),
        "refused\n    by: ghost\n    unknown: state.door.open is missing": space.submit(
            "arm.release", {}
        ),
        "allowed": wait_until(lambda: _sent(space.submit("arm.grip", {"force": 5}))),
        "refused\n    by: seldom": space.submit("arm.grip", {"force": 5}),
    }
    space.process.end()

    words = ["test", "--journal", "robot.jsonl", "--config", "live.yaml", "--intent"]
    for fate, ruling in rulings.items():
        assert main([*words, ruling.id]) == 0
        text = capsys.readouterr().out
        assert f"expect: {fate}  # In the journal: {ruling.verdict}" in text
        assert "1 passed" in run(text)
    assert main([*words, "nobody-1"]) == 2
    assert "has no intent nobody-1" in capsys.readouterr().err


def test_the_journal_adds_the_tools_that_a_class_does_not_show(run, capsys):
    Path("shop.yaml").write_text("""\
        brain: {provider: rules, rules: []}
        safety: [{name: gentle, tool: cart.push, require: args.magnitude <= 0.8}]
        bodies: {cart: {class: "plexa_ros.examples.light:Light"}}""")
    journal = str(ROOT / "test/released/stored/shop.jsonl")

    assert main(["test", "--journal", journal, "--intent", "f8955c-19", "-c", "shop.yaml"]) == 0
    assert "1 passed, 0 failed; rules: all exercised" in run(capsys.readouterr().out)


def _sent(ruling):
    return ruling if ruling.verdict == "dispatched" else None


def test_a_routine_is_not_allowed_merely_because_it_waits_for_forgotten_state(run):
    told = run(cases_text("tool: routine.roam, stale: base.charge, expect: allowed"), code=1)

    assert "it is undecided: state.base.charge < 0.1 is unknown: state.base.charge is stale" in told


def test_a_file_lacks_cases_only_if_it_has_none(run):
    assert "at least" not in run(cases_text(f"{DRIVE}, expect: alowed"), code=2)
    assert "needs at least one case" in run("config: workshop.yaml\ncases: []", code=2)
