"""The robot starts on a disk that is full, or that a power cut has damaged."""

import os
import sys
from pathlib import Path

import pytest

from plexa_ros.memory.store import Store
from test.support.live_space import LiveSpace
from test.support.waiting import wait_until

FILE = """
goal: Stand still.
brain_interval_ms: 50
brain: {provider: rules, rules: [{tool: cart.hold}]}
journal: {path: disk/j.jsonl}
memory: {path: disk/m.db}
"""
OWN_MOUNTS = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
FILL = {
    "no blocks": "cat /dev/zero > $0/filler.0",
    "no inodes": "i=0; while touch $0/filler.$i; do i=$((i + 1)); done",
}


@pytest.mark.parametrize("fill", FILL)
def test_a_space_starts_on_a_full_disk_and_saves_once_there_is_room(
    spawn, probe, cart, tmp_path, fill
):
    (disk := tmp_path / "disk").mkdir()
    (file := tmp_path / "robot.yaml").write_text(FILE)
    script = f'mount -t tmpfs -o size=1m,nr_inodes=16 full $0 || exit; {FILL[fill]}; exec "$@"'
    run = [sys.executable, "-m", "plexa_ros", "run", file]
    space = LiveSpace(probe, spawn(*OWN_MOUNTS, "sh", "-c", script, disk, *run))

    space.process.wait_for_output("j.jsonl cannot be written")
    space.process.wait_for_output("cannot use the memory file")
    assert space.process.poll() is None
    space.result(tool="hold", status="succeeded")
    wait_until(lambda: space.stats()["memory"]["unsaved"])
    assert all(space.stats()[part]["problem"] for part in ("journal", "memory"))

    inside = Path(f"/proc/{space.process.pid}/root{disk}")
    for filler in inside.glob("filler.*"):
        filler.unlink()
    wait_until(lambda: not any(space.stats()[part]["problem"] for part in ("journal", "memory")))
    wait_until(lambda: b'"result"' in (inside / "j.jsonl").read_bytes())
    wait_until(lambda: b"hold" in (inside / "m.db").read_bytes())


def test_a_space_starts_after_a_power_cut_and_says_where_the_damaged_files_are(
    start_space, cart, tmp_path
):
    (disk := tmp_path / "disk").mkdir()
    for name in "j.jsonl", "m.db":
        (disk / name).write_bytes(bytes(8192))

    space = start_space(FILE, bodies=["cart"])

    space.result(tool="hold", status="succeeded")
    for name in "j.jsonl", "m.db":
        space.process.wait_for_output(f"is kept as {disk / name}.damaged-1")
        assert (disk / f"{name}.damaged-1").read_bytes() == bytes(8192)
    Store(disk / "m.db").close()
