"""The journal, `plexa why` and `plexa replay`."""

import json
import resource
import subprocess
import sys

import pytest

from plexa_ros.core.effects import Answered, Notice
from plexa_ros.core.errors import StorageError
from plexa_ros.core.situation import Picture, Prompt, Situation
from plexa_ros.journal.files import Reader
from plexa_ros.journal.recorder import Recorder
from plexa_ros.journal.settings import JournalSettings
from test.support.model_server import call
from test.support.space_files import IDLE, asking
from test.support.waiting import wait_until

GATE = """
approval: [{tool: cart.reset}]
safety:
  - {name: gentle, tool: cart.push, require: args.magnitude < 0.9}
  - {tool: cart.hold, rate_limit: {calls: 1, per_s: 1000}}
"""


def plexa(*words):
    command = [sys.executable, "-m", "plexa_ros", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_why_tells_what_the_brain_saw_and_said_each_check_and_the_result(
    start_space, cart, model, tmp_path
):
    cart.answers["push"] = lambda _: {"status": "failed", "message": "jammed \x1b[2J \x9b2J"}
    model.say(call("cart.push", magnitude=0.5))
    file = asking(model) + GATE + "goal: Roll on.\njournal: {path: j.jsonl}"
    space = start_space(file, bodies=["cart"])
    intent_id = space.result(tool="push").call_id

    told = wait_until(lambda: "result:" in (out := plexa("why", intent_id).stdout) and out)

    for part in ("Roll on.", "Push the cart.", '"magnitude": 0.5', "passed: rule gentle"):
        assert part in told
    assert "result: failed jammed \\x1b[2J" in told
    as_json = plexa("why", intent_id, "--json").stdout.strip()
    assert as_json.isprintable()
    answer = json.loads(as_json)[0]
    assert (answer["id"], answer["intents"]) == (intent_id, [intent_id])
    assert answer["question"] not in ("", intent_id)
    space.process.kill()
    assert plexa("why", intent_id, "--journal", tmp_path / "j.jsonl").stdout == told
    assert plexa("why", "nothing", "--journal", tmp_path / "j.jsonl").returncode == 1


def test_replay_lists_exactly_the_verdicts_that_other_rules_change(start_space, cart, tmp_path):
    space = start_space(IDLE + GATE + "journal: {path: j.jsonl, max_mb: 0.002, keep: 50}")
    space.wait_for_bodies("cart")
    pushes = {}
    for angle in (0.1, 0.7, 0.2, 0.8):
        cart.state = {"angle": angle}
        wait_until(lambda: space.world()["bodies"]["cart"]["state"] == cart.state)
        pushes[angle] = space.result(call_id=space.submit("cart.push", {"magnitude": 0.5}).id)
    space.result(call_id=space.submit("cart.hold").id)
    assert space.submit("cart.hold").reason == "rate_limited"
    assert space.submit("cart.push", {"magnitude": 1}).reason == "safety_blocked"
    reset = space.submit("cart.reset").id
    assert space.approve(reset).ok
    space.process.end()
    assert (tmp_path / "j.jsonl.2").exists()

    def replay(rules):
        (tmp_path / "new.yaml").write_text(IDLE + rules)
        done = plexa("replay", tmp_path / "j.jsonl", "--config", tmp_path / "new.yaml", "--json")
        *changes, total = map(json.loads, done.stdout.splitlines())
        assert done.returncode == bool(total["changed"])
        return [(change["intent"]["id"], change["after"]) for change in changes]

    assert replay(GATE) == []
    assert replay(GATE + "  - {tool: 'cart.[pr]*', require: state.cart.angle < 0.5}") == [
        (blocked, "rejected safety_blocked")
        for blocked in (pushes[0.7].call_id, pushes[0.8].call_id, reset)
    ]


def test_why_and_replay_show_a_plan_with_its_steps(start_space, cart, model, tmp_path):
    steps = [json.loads(call("cart.push", magnitude=each)) for each in (0.1, 0.6, 0.7)]
    model.say(json.dumps({"plan": steps}))
    space = start_space(asking(model) + "goal: Roll on.\njournal: {path: j.jsonl}", bodies=["cart"])
    plan_id = space.result(tool="plan").call_id
    space.process.end()
    journal, whole = tmp_path / "j.jsonl", "plan(cart.push(magnitude=0.1), cart.push("

    told = plexa("why", plan_id, "--journal", journal).stdout
    assert whole in told and "step 3: result: succeeded" in told
    told = plexa("why", f"{plan_id}.2", "--journal", journal).stdout
    assert whole in told and "Roll on." in told
    assert "step 2: brain proposed cart.push(magnitude=0.6)" in told and "step 3" not in told

    (tmp_path / "new.yaml").write_text(IDLE + "safety: [{require: args.magnitude < 0.5}]")
    head, *changes, _ = plexa(
        "replay", journal, "--config", tmp_path / "new.yaml"
    ).stdout.splitlines()
    assert head.startswith(f"in {plan_id} {whole}")
    assert [line.split()[0] for line in changes] == [f"{plan_id}.2", f"{plan_id}.3"]


def test_a_full_disk_is_reported_and_blocks_no_stop(start_space, cart, tmp_path):
    with (tmp_path / "j.jsonl").open("w") as large:
        large.write('{"type":"header","format":1}\n' + "\n" * 30_000_000)
    space = start_space(IDLE + "journal: {path: j.jsonl}", bodies=["cart"])
    resource.prlimit(space.process.pid, resource.RLIMIT_FSIZE, (30_000_000, -1))

    space.result(call_id=space.submit("cart.hold").id)
    space.process.wait_for_output("cannot be written")

    assert space.estop().success
    assert space.stats()["journal"]["dropped"] > 0
    resource.prlimit(space.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
    space.resume()
    wait_until(lambda: not space.stats()["journal"]["problem"])


def write(path, *texts, **settings):
    recorder = Recorder(JournalSettings(path=path, **settings))
    for text in texts:
        recorder.record(Notice("info", "test", text))
    recorder.close()


def texts_of(reader):
    return [record["text"] for record in reader if record["type"] == "notice"]


def test_pictures_stay_within_the_size_bound_and_each_file_has_those_it_needs(tmp_path):
    recorder = Recorder(JournalSettings(path=tmp_path / "j.jsonl", max_mb=0.1, keep=2))
    for number in range(40):
        picture = Picture("eye.front", bytes([number // 4]) * 50_000, 8, 8, "", f"l-{number // 4}")
        prompt = Prompt("", "", {}, 0, pictures=[picture])
        recorder.record(Answered((f"a-{number}",), Situation(), prompt))
    recorder.close()

    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 3 * (100_000 + 70_000)
    for older in tmp_path.glob("j.jsonl.*"):
        older.unlink()
    plexa("why", "a-39", "--journal", tmp_path / "j.jsonl", "--save", tmp_path)
    assert (tmp_path / "eye-front-l-9.jpg").read_bytes() == picture.jpeg


def test_why_finds_an_answer_by_each_of_its_intents(tmp_path):
    recorder = Recorder(JournalSettings(path=tmp_path / "j.jsonl"))
    recorder.record(Answered(("a-1", "a-2"), Situation(goal="Do both.")))
    recorder.close()

    assert "Do both." in plexa("why", "a-2", "--journal", tmp_path / "j.jsonl").stdout


def test_a_line_torn_by_a_crash_costs_only_itself(tmp_path):
    path = tmp_path / "j.jsonl"
    write(path, "one", "two")
    path.write_bytes(path.read_bytes()[:-5])
    write(path, "three")

    reader = Reader(path)
    assert (texts_of(reader), reader.torn_lines) == (["one", "three"], 1)


@pytest.mark.parametrize("start", [b"", b'{"type":"hea', b'{"type":"header","format":1,"ti'])
def test_a_file_that_a_power_cut_blanked_is_set_aside_whole(tmp_path, start):
    path = tmp_path / "j.jsonl"
    write(path, "one")
    path.write_bytes(damaged := start + bytes(5000) + path.read_bytes().split(b"\n", 1)[1])

    write(path, "two")

    assert texts_of(Reader(path)) == ["two"]
    assert (tmp_path / "j.jsonl.damaged-1").read_bytes() == damaged
    assert texts_of(Reader(tmp_path / "j.jsonl.damaged-1")) == ["one"]


def test_blanked_records_cost_only_themselves(tmp_path):
    path = tmp_path / "j.jsonl"
    (tmp_path / "j.jsonl.1").write_bytes(bytes(5000))
    write(path, "one")
    path.write_bytes(path.read_bytes() + bytes(5000))
    write(path, "two")

    assert texts_of(Reader(path)) == ["one", "two"]


def test_a_file_that_all_could_read_becomes_its_owners_alone(tmp_path):
    (path := tmp_path / "j.jsonl").touch()
    path.chmod(0o644)
    write(path, *map(str, range(30)), max_mb=0.001)

    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


def test_rotation_keeps_the_newest_files_in_order(tmp_path):
    write(tmp_path / "j.jsonl", *map(str, range(100)), max_mb=0.001, keep=2)

    kept = texts_of(Reader(tmp_path / "j.jsonl"))
    assert len(list(tmp_path.iterdir())) == 3
    assert kept == [str(number) for number in range(100 - len(kept), 100)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("brain: {}\n", "not a journal"),
        ("\0\0\0 a film", "not a journal"),
        ('{"type":"header","format":2}\n', "has format 2"),
        ('{"type":"header","format":2,\0\0\0', "has format 2"),
    ],
)
def test_a_foreign_or_newer_file_is_refused_and_left_alone(tmp_path, content, cause):
    path = tmp_path / "j.jsonl"
    path.write_text(content)

    for use in (write, lambda path: list(Reader(path))):
        with pytest.raises(StorageError, match=cause):
            use(path)
    assert path.read_text() == content


def test_two_spaces_cannot_share_a_journal(tmp_path):
    first = Recorder(JournalSettings(path=tmp_path / "j.jsonl"))

    with pytest.raises(StorageError, match="another Space"):
        write(tmp_path / "j.jsonl")
    first.close()


def test_a_rotation_during_a_read_loses_and_repeats_nothing(tmp_path):
    write(path := tmp_path / "j.jsonl", *map(str, range(30)), max_mb=0.001, keep=9)
    records = iter(Reader(path))
    next(records)

    write(path, *map(str, range(30, 60)), max_mb=0.001, keep=9)

    assert (read := texts_of(records))[:30] == list(map(str, range(30)))
    assert read == list(map(str, range(len(read))))


@pytest.mark.parametrize("moved", [1, 2, 3])
def test_a_journal_is_read_whole_in_the_middle_of_a_rotation(tmp_path, moved):
    write(path := tmp_path / "j", *map(str, range(30)), max_mb=0.001, keep=2)
    whole = texts_of(Reader(path))
    for old, new in [("j.2", "j.3"), ("j.1", "j.2"), ("j", "j.1")][:moved]:
        (tmp_path / old).rename(tmp_path / new)

    assert texts_of(Reader(path)) == whole
