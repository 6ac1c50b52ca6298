"""Learned routines through `plexa do` and `plexa memory`."""

import json
import re

import pytest

from bench.support.chores import stream
from bench.support.household import Chore, Household, plan, step
from plexa_ros.cli.main import main
from plexa_ros.memory.memory import Memory
from plexa_ros.spacefile import load_space_file
from test.support.model_server import ModelServer
from test.support.plain_body import PlainBody

PLACE = {"place": {"type": "string", "enum": ["desk", "sink", "sofa", "bed"], "required": True}}
TOOLS = {"go_to": {"parameters": PLACE}, "wipe": {}}


@pytest.fixture
def plexa(capsys):
    def run(*words):
        assert main(list(map(str, words))) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def learned(tmp_path):
    memory = Memory(tmp_path / "memory.db", seed=1)
    memory.open("house", "teacher")
    house = Household(memory)
    house.tools["robot"]["say"] = {"parameters": {"text": {"type": "string"}}}
    house.announce()
    price = Chore("Name\x1b[2J the price.", [plan(step("say", text="$5 # {0}: yes"), answer="")])
    for chore in [price] * 4 + [chore for _, chore in stream(1, 100)]:
        house.do(chore)
    memory.close()
    return tmp_path / "memory.db"


def test_list_and_forget_cover_learned_routines(plexa, learned):
    text = plexa("memory", "list", learned, "--routines")
    assert "of house: wipe the {0}" in text
    assert 'robot.go_to(place="$place"), robot.wipe()' in text
    assert "\x1b" not in text

    plexa("memory", "forget", learned, "--tool", "robot.wipe")
    text = plexa("memory", "list", learned)
    assert ("robot.wipe" in text, "robot.pick" in text) == (False, True)

    plexa("memory", "forget", learned, "--routines")
    assert json.loads(plexa("memory", "list", learned, "--routines", "--json")) == []


def test_every_exported_routine_loads_and_none_lacks_evidence(plexa, learned):
    file = learned.with_name("fleet.yaml")
    file.write_text("brain: {provider: rules}\n" + plexa("memory", "export", learned, "--routines"))
    routines = load_space_file(file).routines

    assert len(routines) == 11
    assert routines["bring_the_object_to_the_place"].parameters.keys() == {"object", "place"}
    assert "enum" in routines["throw_the_object_away"].parameters["object"]


def test_a_task_needs_no_model_after_a_restart_and_its_export_runs_as_a_routine(
    start_space, make_probe, plexa, tmp_path
):
    def teach(prompt):
        place = re.findall(r"Wipe the (\w+)", prompt)[-1]
        steps = [
            {"target_body": "robot", "tool": "go_to", "parameters": {"place": place}},
            {"target_body": "robot", "tool": "wipe"},
        ]
        has_run = "succeeded" in prompt
        return json.dumps({"tool": "finish", "reason": "Wiped."} if has_run else {"plan": steps})

    robot, file = PlainBody(make_probe(), "robot", TOOLS), tmp_path / "robot.yaml"
    with ModelServer(default=teach) as model:
        file.write_text(
            f"brain: {{provider: ollama, model: scripted, base_url: '{model.url}'}}\n"
            "memory: {path: robot.db, audit_rate: 0.01}\npast_tasks: 0\n"
            "places: {dock: {x: 0, y: 0}}\nzones: {pit: {polygon: [[4, 0], [6, 0], [6, 2]]}}\n"
            "safety: [{tool: robot.wipe, rate_limit: {calls: 100, per_s: 1}}]\n"
            "approval: [{tool: robot.go_to, when: goal == 'Ask first.'}]\n"
        )
        space = start_space(file, bodies=["robot"])
        for place in ("desk", "sink", "sofa"):
            plexa("do", f"Wipe the {place}.")
        space.process.end()

        space = start_space(file, bodies=["robot"])
        answers = [plexa("do", "Wipe the bed.") for _ in range(2)]  # one may be an audit
        assert space.stats()["memory"]["routines"]["finished"] >= 1
        assert all("Wiped." in answer for answer in answers)
        assert robot.called[-2:] == [("go_to", {"place": "bed"}), ("wipe", {})]
        space.process.end()

    fleet = plexa("memory", "export", file, "--routines")
    space = start_space("brain: {provider: rules}\n" + fleet, bodies=["robot"])
    plexa("call", "routine.wipe_the_place", "place=sink")
    assert space.result(tool="wipe_the_place").status == "succeeded"
    assert robot.called[-2:] == [("go_to", {"place": "sink"}), ("wipe", {})]
