"""`plexa log`."""

import json
import subprocess
import sys

import pytest

from plexa_ros.cli.main import main
from test.cli.command import PATIENT, PLEXA, plexa
from test.support.model_server import FINISH, HANG, call, chat
from test.support.paths import ROOT
from test.support.waiting import wait_until

RELEASED = ROOT / "test/released/stored/shop.jsonl"
HOSTILE = "\x1b[2J\x9b31m\nfake line"
NOON = 1_800_000_000


def header(continued=False, dropped=0):
    return {"type": "header", "format": 1, "continued": continued, "dropped": dropped}


def ruling(intent_id, name, verdict="dispatched", at=0, **more):
    body, _, tool = name.partition(".")
    record = {"type": "ruling", "time": NOON + at, "id": intent_id, "source": "brain"}
    record |= {"target_body": body, "tool": tool, "parameters": {}, "rationale": ""}
    return record | {"verdict": verdict, "reason": "", "detail": ""} | more


def result(intent_id, status="succeeded", at=1, **more):
    record = {"type": "result", "time": NOON + at, "id": intent_id, "status": status}
    return record | {"value": None, "message": ""} | more


def started(task_id, goal="Work."):
    return {"type": "task", "time": NOON, "task": task_id, "status": "started", "goal": goal}


def write(path, *records, tail=""):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records) + tail)
    return path


@pytest.fixture
def log(capsys):
    def run(*words):
        assert main(["log", *map(str, words)]) == 0
        text = capsys.readouterr().out
        assert text.replace("\n", "").isprintable()
        if "--json" not in words:
            return text.splitlines()
        return [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]

    return run


def outcomes(entries):
    return [(entry["id"], entry["outcome"]) for entry in entries[:-1]]


def test_a_task_is_listed_with_its_calls_and_what_it_cost(start_space, cart, model, tmp_path, log):
    counted = {"prompt_eval_count": 1000, "eval_count": 10}
    model.say(HANG, chat(call("cart.hold"), **counted), chat(FINISH, **counted))
    brain = {"provider": "ollama", "model": "scripted", "base_url": model.url}
    brain["prices"] = {"input": 1, "output": 100}
    space = start_space(f"brain: {json.dumps(brain)}\njournal: {{path: j.jsonl}}", bodies=["cart"])
    with subprocess.Popen([*PLEXA, "do", "Think.", *PATIENT]):
        wait_until(lambda: model.prompts)
        plexa("do", "Hold it.")
    wait_until(lambda: "2 tasks and 0 calls" in plexa("log", "--tasks").stdout)
    used = space.stats()["brain"]
    space.process.end()

    _, replaced, hold, done, total = log(tmp_path / "j.jsonl", "--json")

    assert (hold["tool"], hold["outcome"], hold["task"]) == ("hold", "succeeded", done["id"])
    assert (hold["input_tokens"], hold["output_tokens"], hold["cost"]) == (1000, 10, 0.002)
    assert (done["goal"], done["outcome"], done["steps"]) == ("Hold it.", "succeeded", 1)
    assert (done["input_tokens"], done["cost"]) == (2000, 0.004)
    assert replaced["outcome"] == "cancelled" and replaced["seconds"] > 0
    assert total["cost"] == pytest.approx(used["cost"]) and total["cost"] > 0.004  # the hung one
    assert log(tmp_path / "j.jsonl", "--json", "--task", replaced["id"])[-1]["cost"] > 0


def test_a_journal_of_the_release_is_listed_with_no_ros_or_pydantic():
    code = (
        "import sys; from plexa_ros.cli.main import main; main(sys.argv[1:]); "
        "assert not {'rclpy', 'pydantic'} & sys.modules.keys()"
    )
    command = [sys.executable, "-c", code, "log", RELEASED]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()

    [blocked] = [line for line in lines if "f8955c-19 " in line]
    assert all(word in blocked for word in ("rejected", "safety_blocked", "gentle"))
    records = map(json.loads, RELEASED.read_text().splitlines())
    calls = {record["id"] for record in records if record.get("tool")}
    assert lines[-1] == f"0 tasks and {len(calls)} calls."


def test_rotated_files_killed_runs_and_a_torn_line_are_all_read(tmp_path, log):
    write(tmp_path / "j.2", header(True), result("a-1"), started("a-t1"), ruling("a-2", "arm.go"))
    write(tmp_path / "j.1", header(True), result("a-2", at=3), ruling("a-3", "arm.go"))
    write(tmp_path / "j", header(), ruling("b-1", "arm.go"), result("b-1"), tail='{"type":"ru')

    entries = log(tmp_path / "j", "--json")

    assert outcomes(entries) == [
        *[("a-1", "succeeded"), ("a-2", "succeeded")],
        *[("a-3", "unfinished"), ("a-t1", "unfinished"), ("b-1", "succeeded")],
    ]
    assert (entries[1]["seconds"], entries[1]["task"], entries[4]["task"]) == (3, "a-t1", "")
    assert log(tmp_path / "j")[-1] == "1 task and 4 calls. 1 line could not be read."


def test_records_that_a_full_disk_has_lost_are_counted(tmp_path, log):
    runs = header(True, 50), header(True, 53), header(True, 53), header(False, 4)
    journal = write(tmp_path / "j", *runs)

    assert log(journal, "--json")[-1]["lost_records"] == 7
    assert log(journal)[-1].endswith("The Space could not write 7 records.")


def test_foreign_text_stays_on_its_line_and_cannot_act_on_the_terminal(tmp_path, log):
    odd = ruling(HOSTILE, f"{HOSTILE}.{HOSTILE}", parameters={HOSTILE: HOSTILE})
    ended = result(HOSTILE, message=HOSTILE * 1000, value=[float("nan"), HOSTILE])
    journal = write(tmp_path / "j", header(), started("t", HOSTILE), odd, ended)

    assert len(log(journal)) == 4
    assert log(journal, "--json")[0]["result"] == ["NaN", HOSTILE]


@pytest.mark.parametrize(
    "words, numbers",
    [
        ("", "124t"),
        ("--all", "1234t"),
        ("--tasks", "t"),
        ("--calls --last 2", "24"),
        ("--task t", "24t"),
        ("--tool arm", "12"),
        ("--tool *.go", "14"),
        ("--source operator", "1"),
        ("--outcome rejected --outcome wait", "23"),
        ("--since 2027-01-15T08:01Z", "4"),
        ("--calls --until 2027-01-15T08:01Z", "12"),
    ],
)
def test_filters(tmp_path, log, words, numbers):
    journal = write(
        tmp_path / "j",
        *(header(), started("t"), ruling("1", "arm.go", source="operator"), result("1")),
        *(ruling("2", "arm.drop", "rejected"), ruling("3", "", "wait")),
        *(ruling("4", "base.go"), result("4", "failed", at=100)),
    )

    assert "".join(entry["id"] for entry in log(journal, "--json", *words.split())[:-1]) == numbers


def test_a_closed_pipe_ends_it_quietly(tmp_path):
    calls = (ruling(str(number), "arm.go", "dry_run") for number in range(5000))
    command = [*PLEXA, "log", write(tmp_path / "j", header(), *calls)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_full_disk_is_named():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*PLEXA, "log", RELEASED], stdout=full, stderr=subprocess.PIPE)

    assert done.stderr == b"plexa log: its output is lost: No space left on device\n"
    assert done.returncode == 5
