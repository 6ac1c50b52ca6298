"""A memory file, a journal and a stop latch that the release wrote."""

import json
import random
import re

import pytest

from plexa_ros.cli.main import main
from plexa_ros.journal.files import Reader
from test.released import shop
from test.support.plain_body import PlainBody
from test.support.waiting import wait_until

BODIES = ["cart", "light", "horn"]


@pytest.fixture
def stored(released):
    return released / "stored"


@pytest.fixture
def plexa(capsys):
    def run(*words, code=0):
        assert main([str(word) for word in words]) == code
        return capsys.readouterr().out

    return run


@pytest.fixture
def start_shop(start_space, make_probe, model, stored):
    def start(angle, bodies=BODIES):
        cart = PlainBody(make_probe("robot1"), tools=shop.CART_TOOLS, state={"angle": angle})
        slower = "brain_interval_ms:=200"  # so that each call ends before the next decision
        space = start_space(stored / "shop.yaml", slower, bodies=bodies, namespace="robot1")
        space.cart = cart
        return space

    model.default = shop.answer
    return start


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_every_decision_and_all_evidence_in_memory_is_read_back(stored, plexa):
    exported = objects((stored / "exported.jsonl").read_text())
    assert len(exported) == 75
    assert objects(plexa("memory", "export", stored / "shop.db")) == exported

    def facts(topic):
        trials = [
            topic[route][key]
            for route in ("repeat", "region")
            for key in ("checks", "differed", "checks_to_go", "bound_shown")
        ]
        return trials, [topic[key] for key in ("topic", "goal", "brain", "decisions", "regions")]

    listed = json.loads(plexa("--json", "memory", "list", stored / "shop.yaml"))
    before = json.loads((stored / "listed.json").read_text())
    assert list(map(facts, listed)) == list(map(facts, before))


def test_memory_reuses_its_regions_with_a_class_a_yaml_body_and_a_plain_node(start_shop, stored):
    learned = json.loads((stored / "listed.json").read_text())[-1]
    space = start_shop(angle=-0.5)
    wait_until(lambda: space.stats()["memory"].get("topic") == learned["topic"])
    trial = space.stats()["memory"]["region"]
    assert trial["bound_shown"]
    assert trial["checks"] >= learned["region"]["checks"]

    def reused():
        # Always new, or the exact situation would be learned afresh.
        space.cart.state = {"angle": round(random.uniform(-0.8, -0.2), 3)}
        return [each for each in space.intents if "the brain said this" in each.detail]

    first = wait_until(reused)[0]
    assert first.tool == "push"
    assert int(re.search(r"said this (\d+)", first.detail)[1]) >= learned["regions"][0]["agreeing"]


def test_memory_knows_an_exact_situation_again(start_shop, stored):
    file = stored / "shop.yaml"
    file.write_text(file.read_text().partition("bodies:")[0])  # it was learned before they joined
    space = start_shop(angle=0.0, bodies=["cart"])
    space.intent(source="memory")
    space.process.end()

    records = list(Reader(stored / "shop.jsonl"))
    start = max(at for at, each in enumerate(records) if each["type"] == "header")
    rulings = [each for each in records[start:] if each.get("verdict") == "dispatched"]
    asked = [each["source"] for each in rulings].index("memory")
    in_a_row = re.search(r"exact situation had this answer (\d+) times", rulings[asked]["detail"])
    assert int(in_a_row[1]) > asked  # the rest came from the file


def test_every_record_of_the_journal_is_read_back(stored):
    reader = Reader(stored / "shop.jsonl")

    assert list(reader) == objects((stored / "shop.jsonl").read_text())
    assert reader.torn_lines == 0


def test_why_tells_the_story_of_every_intent(stored, plexa):
    journal = stored / "shop.jsonl"
    rulings = [each for each in objects(journal.read_text()) if each["type"] == "ruling"]
    stories = {each["id"]: plexa("why", each["id"], "--journal", journal) for each in rulings}

    assert [each for each in rulings if each["verdict"] not in stories[each["id"]]] == []
    for number, facts in {
        1: ["You control a robot.", "cart: angle=0", '"tool": "hold"', "succeeded"],
        7: ["memory", "this answer 5 times", '{"angle":0.0}'],
        12: ["horn.sound", "failed", "nothing subscribes"],
        19: ["safety_blocked", "gentle"],
        20: ["awaiting_approval", "dispatched", "operator"],
    }.items():
        assert [fact for fact in facts if fact not in stories[f"f8955c-{number}"]] == []


def test_replay_repeats_each_verdict_and_finds_what_a_tighter_rule_changes(stored, plexa):
    file = stored / "shop.yaml"
    replay = ("--json", "replay", stored / "shop.jsonl", "--config", file)
    assert objects(plexa(*replay)) == [{"checked": 24, "changed": 0, "unreadable_lines": 0}]

    file.write_text(file.read_text().replace("<= 0.8", "<= 0.6"))
    change, _ = objects(plexa(*replay, code=1))
    assert (change["intent"]["id"], change["after"]) == ("f8955c-10", "rejected safety_blocked")


def test_the_latch_holds_until_a_resume_and_the_journal_goes_on(
    start_shop, stored, ros_home, ros_domain
):
    journal = stored / "shop.jsonl"
    before = list(Reader(journal))
    latch = ros_home / "plexa" / f"stop-{ros_domain}%2Frobot1.json"
    latch.parent.mkdir()
    (stored / "stop-81%2Frobot1.json").rename(latch)

    space = start_shop(angle=0.0)
    refusal = space.submit("light.toggle")
    assert refusal.reason == "stopped"
    assert "emergency stop" in refusal.detail

    assert space.resume().success
    assert not latch.exists()
    done = space.result(tool="hold", status="succeeded")
    space.process.end()
    after = list(Reader(journal))
    assert after[: len(before)] == before
    assert done.call_id in [each.get("id") for each in after[len(before) :]]
