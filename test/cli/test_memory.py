"""`plexa memory`."""

import json

import pytest

from bench.support.teachers import call, situation
from plexa_ros.cli.main import main
from test.memory.helpers import LEFT, at, hit, repeat, train
from test.support.waiting import wait_until

DOCKING = situation(goal="Dock.\x1b[2J", x=1)


@pytest.fixture
def plexa(memory, capsys):
    train(memory)
    repeat(memory, DOCKING, call("dock", gently=True))
    wait_until(lambda: not memory.stats()["unsaved"])

    def run(*words, code=0):
        assert main(["memory", *map(str, words)]) == code
        return "".join(capsys.readouterr())

    return run


def test_list_shows_each_topic_with_its_regions_and_decisions(plexa, path):
    text = plexa("list", path)
    assert "of space: Do the rounds." in text
    assert "regions: may be reused" in text
    assert "state.base.x > " in text
    assert 'base.dock {"gently":true}' in text
    assert "\x1b" not in text
    assert len(json.loads(plexa("list", path, "--json"))) == 2


def test_export_gives_a_line_for_each_decision_that_worked(plexa, path, memory):
    lines = [json.loads(line) for line in plexa("export", path).splitlines()]
    assert len(lines) == memory.stats()["learned"]
    assert lines[-1]["format"] == 1
    assert lines[-1]["values"] == {"state.base.x": 1}
    assert lines[-1]["decision"]["parameters"] == {"gently": True}


def test_forget_reaches_a_running_space_and_spares_other_topics(plexa, path, memory):
    assert "forgotten: 1" in plexa("forget", path, "--tool", "base.dock")
    wait_until(lambda: not hit(memory, DOCKING))
    assert hit(memory, at(-0.5)).decision == LEFT
    assert "dock" not in plexa("export", path)
    assert repeat(memory, DOCKING, call("lift")) > 0
    memory.close()
    assert "base.lift" in plexa("list", path)


def test_forget_must_be_told_what(plexa, path):
    assert "say what to forget" in plexa("forget", path, code=2)
    assert "forgotten: 0" in plexa("forget", path, "--topic", "nosuch", code=1)
    assert "forgotten: 2" in plexa("forget", path, "--all")
    assert "No topics" in plexa("list", path)


def test_a_space_file_names_its_memory_and_its_space(plexa, path):
    file = path.with_name("robot.yaml")
    rest = f"brain: {{provider: ollama, model: m}}\nmemory: {{path: {path.name}}}\n"
    file.write_text(f"name: space\n{rest}")
    assert "Do the rounds." in plexa("list", file)
    file.write_text(f"name: other\n{rest}")
    assert "No topics" in plexa("list", file)


def test_a_missing_file_is_named_and_not_created(plexa, path):
    missing = path.with_name("typo.db")
    assert f"there is no memory file {missing}" in plexa("list", missing, code=2)
    assert not missing.exists()
    assert "has no memory file" in plexa("list", code=2)
