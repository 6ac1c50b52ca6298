"""The file: what survives, who may share it, and what is refused."""

import os
import random
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from bench.support.teachers import call, situation
from plexa_ros.core.errors import StorageError
from plexa_ros.memory.memory import Memory
from plexa_ros.memory.store import Store
from test.memory.helpers import LEFT, RIGHT, at, hit, refusal, repeat, run, train
from test.support.paths import ROOT
from test.support.waiting import wait_until

LEARNER = """
import sys, time
from bench.support.teachers import call, situation
from plexa_ros.memory.memory import Memory

memory = Memory(sys.argv[1], audit_rate=1)
memory.open(sys.argv[2], "teacher")
for n in range(10**6):
    lookup = memory.look_up(situation(x=n))
    lookup.answered(call("left", n=n))
    lookup.worked()
    print(time.monotonic(), flush=True)
    time.sleep(0.004)
"""


def stored(path, space="space"):
    with closing(Store(path)) as store:
        return [entry for _, _, entry in store.entries(space) if entry.kind == "worked"]


def test_trust_survives_a_restart(open_memory):
    first = open_memory()
    train(first)
    first.close()
    second = open_memory()
    second.look_up(at(0.5))
    second.settle()
    assert hit(second, at(0.5)).decision == RIGHT
    assert second.stats()["region"] == first.stats()["region"]


def test_a_withdrawal_survives_a_restart(open_memory, path):
    first = open_memory()
    repeat(first, at(0), LEFT)
    repeat(first, at(1), LEFT)
    hit(first, at(0)).failed()
    first.close()
    assert "failed" in refusal(open_memory(), at(1))
    assert len({entry.situation for entry in stored(path)}) == 1


@pytest.mark.parametrize(
    "change", [{"brain": "other"}, {"space": "other"}, {"features": ["state"]}]
)
def test_another_brain_space_or_feature_list_starts_afresh(open_memory, change):
    first = open_memory()
    repeat(first, at(0), LEFT)
    first.close()
    assert refusal(open_memory(**change), at(0))
    assert hit(open_memory(), at(0))


def test_a_tighter_bound_needs_its_own_evidence(open_memory):
    first = open_memory(0.1)
    train(first)
    first.close()
    assert train(open_memory(0.01), lambda r, step: (at(r.random(), step), RIGHT), 100)[0] == 0


def test_a_blocked_decision_is_never_stored(memory, path):
    for _ in range(20):
        lookup = memory.look_up(at(0))
        assert lookup.decision is None
        lookup.answered(call("forbidden", secret=1))
        lookup.failed()
    memory.close()
    assert b"forbidden" not in path.read_bytes()


def test_kill_9_at_random_moments_loses_nothing_older_than_a_second(path):
    """Three Spaces write at once, so that one dies while the others hold the file."""
    learners = {
        name: subprocess.Popen(
            [sys.executable, "-c", LEARNER, path, name],
            stdout=subprocess.PIPE,
            text=True,
            cwd=ROOT,
        )
        for name in ("a", "b", "c")
    }
    try:
        for name, learner in learners.items():
            times = [float(learner.stdout.readline())]
            end = max(time.monotonic(), times[0] + 1.2) + random.uniform(0, 0.5)
            while times[-1] < end:
                times.append(float(learner.stdout.readline()))
            killed = time.monotonic()
            learner.kill()
            old = sum(moment < killed - 1 for moment in times)
            kept = [entry.decision for entry in stored(path, name)]
            assert len(kept) >= old > 0
            assert all(f'"n":{n}}}' in decision for n, decision in enumerate(kept))
    finally:
        for learner in learners.values():
            learner.kill()
            learner.communicate()


@pytest.mark.parametrize("names", [("a", "b"), ("a", "a")])
def test_two_spaces_on_one_file_both_keep_their_decisions(open_memory, names):
    memories = [open_memory(space=name) for name in names]
    for _ in range(20):
        for x, memory in enumerate(memories):
            repeat(memory, at(x), call("left", n=x), 1)
    for memory in memories:
        memory.close()
    for x, name in enumerate(names):
        assert hit(open_memory(space=name), at(x)).decision == call("left", n=x)


def test_the_cap_evicts_the_oldest_of_its_own_space_alone(open_memory, path):
    quiet = open_memory(space="quiet")
    repeat(quiet, at(0), LEFT)
    quiet.close()
    memory = open_memory(max_mb=0.05)
    repeat(memory, at(0), LEFT)
    run(memory, [(situation(goal=f"Fetch {n}.", x=n), RIGHT) for n in range(2000)])
    repeat(memory, at(1), LEFT)
    assert refusal(memory, at(0))
    assert memory.stats()["size_mb"] <= 0.05
    assert memory.stats()["evicted"] > 1000
    memory.close()
    assert sum(entry.size for entry in stored(path)) <= 0.0525e6
    assert hit(open_memory(), at(1))
    assert hit(open_memory(space="quiet"), at(0))


def test_a_locked_file_delays_no_lookup_and_loses_nothing(memory, path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert repeat(memory, at(0), LEFT) > 0
        assert "locked" in wait_until(lambda: memory.stats()["problem"])
    wait_until(lambda: not memory.stats()["unsaved"] and not memory.stats()["problem"])
    assert len(stored(path)) == memory.stats()["learned"]


def test_closing_says_what_could_not_be_saved(memory, path):
    path.unlink()
    repeat(memory, at(0), LEFT, 3)
    with pytest.raises(StorageError, match="3 memory entries were not saved"):
        memory.close()


def _sql(statement):
    def damage(path):
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)

    return damage


def _bytes(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def _later_and_cut_short(path):
    _sql("PRAGMA user_version = 2")(path)
    path.write_bytes(path.read_bytes()[:5000])


@pytest.mark.parametrize(
    "damage",
    [
        _sql("DROP TABLE entries"),
        _bytes(lambda data: bytes(len(data))),
        _bytes(lambda data: data[:4096] + bytes(len(data) - 4096)),
        _bytes(lambda data: data[: len(data) // 2]),
        _bytes(lambda data: data[:10]),
        _bytes(lambda data: data.replace(b'"rate":1', b'"rate":9', 1)),
    ],
)
def test_a_damaged_file_is_set_aside_whole_and_memory_starts_again(memory, path, damage):
    kept = {}
    for _ in range(2):
        repeat(memory, at(0), call("left", rate=1))
        memory.close()
        damage(path)
        before = path.read_bytes()

        memory.open("space", "teacher")

        kept[Path(memory.stats()["set_aside"])] = before
        assert refusal(memory, at(0))
    assert len(kept) == 2
    assert all(file.read_bytes() == content for file, content in kept.items())
    assert not memory.stats()["problem"]


def test_the_file_and_its_side_file_are_for_their_owner_alone(open_memory, path):
    def modes():
        with closing(sqlite3.connect(path)) as writer:
            writer.execute("DELETE FROM topics")
            return [stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()]

    before = os.umask(0o022)
    try:
        memory = open_memory()
        repeat(memory, at(0), LEFT)
        memory.close()
        assert modes() == [0o600, 0o600]
        for given, kept in (0o644, 0o600), (0o660, 0o660):
            path.chmod(given)
            open_memory().close()
            assert modes() == [kept, kept]
    finally:
        os.umask(before)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (_sql("PRAGMA user_version = 2"), "has memory format 2"),
        (_sql("PRAGMA application_id = 0"), "is not a memory file"),
        (_later_and_cut_short, "malformed|has memory format 2"),
        (_bytes(lambda data: b"my notes\n" * 100), "not a database"),
        (_bytes(lambda data: b"x"), "not a"),
    ],
)
def test_a_foreign_or_newer_file_is_refused_and_left_untouched(memory, path, damage, message):
    repeat(memory, at(0), call("left", rate=1))
    memory.close()
    damage(path)
    before = path.read_bytes()
    with pytest.raises(StorageError, match=message) as refused:
        memory.open("space", "teacher")
    assert str(path) in str(refused.value)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["file/memory.db", "."])
def test_an_unwritable_path_is_a_clear_error(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match=f"cannot use the memory file {tmp_path}"):
        Memory(tmp_path / name).open("space", "teacher")


def test_the_default_file_stays_in_ros_home_whatever_the_name(ros_home):
    with closing(Memory()) as memory:
        memory.open("../my space", "teacher")
    assert [each.parent for each in ros_home.rglob("*.db")] == [ros_home / "plexa"]
