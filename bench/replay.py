"""`plexa replay` and `plexa log` on 10,000 and 100,000 decisions: time and peak memory."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from bench.latency import RULES, SPACE, TOOLS
from plexa_ros.core.effects import Spent
from plexa_ros.core.jsontext import dump
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.settings import Settings
from plexa_ros.core.spending import Spending
from plexa_ros.core.state import StateSample
from plexa_ros.core.world import KnownBody
from plexa_ros.journal.files import FORMAT
from plexa_ros.journal.records import Encoder

SIZES = (10_000, 100_000)
STEPS_OF_A_TASK = 10


class Senses:
    now = 0.0
    random = Random(1)

    def newest_state(self, body):
        return StateSample(json.dumps({"angle": self.random.uniform(0, 1.2)}), "", self.now)

    def doubt(self, body):
        return ""


def write_journal(path, decisions):
    senses, encoder = Senses(), Encoder()
    reactor = Reactor(Settings(safety=SPACE["safety"]), senses, id_prefix="b", now=0)
    reactor.body_found("cart", KnownBody(tools_json=json.dumps(TOOLS)), 0)
    with path.open("w") as file:
        header = {"type": "header", "format": FORMAT, "continued": False, "dropped": 0}
        print(dump(header), file=file)
        for senses.now in range(decisions):
            task_id = f"t{senses.now // STEPS_OF_A_TASK}"
            if task_id != reactor.view.task_id:
                reactor.start_task(task_id, "Push the cart.", (0, 0), "", senses.now)
            reactor.brain_spent(Spent(Spending(800, 0, 30, 0.001), "", task_id))
            ruling = reactor.submit("operator", "cart", "push", '{"force": 0.5}', "", senses.now)
            reactor.call_reported(ruling.intent.id, "cart", "succeeded", "", "", senses.now)
            for effect in reactor.take_effects(senses.now):
                finding = getattr(effect, "finding", None)
                for record in encoder.encode(effect, finding and dict(finding.facts.state), 0):
                    print(dump(record), file=file)


def measure(words, expected, output):
    """The seconds of CPU time and the peak MB of one command."""
    with output.open("w") as file:
        process = subprocess.Popen([sys.executable, "-m", "plexa_ros", *words], stdout=file)
    before, peak_kb = os.times(), 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak_kb = max(peak_kb, int((status.partition("VmHWM:")[2] or "0").split()[0]))
        time.sleep(0.02)
    after = os.times()
    assert expected in output.read_text()
    return sum(after[2:4]) - sum(before[2:4]), peak_kb / 1000


def measure_verbs(folder, decisions):
    journal, config = folder / f"{decisions}.jsonl", folder / "space.yaml"
    write_journal(journal, decisions)
    config.write_text(json.dumps(SPACE | {"brain": RULES}))
    verbs = {
        "replay": (["--config", config], f"0 of {decisions} verdicts change"),
        "log": ([], f"{decisions // STEPS_OF_A_TASK} tasks and {decisions} calls"),
    }
    return {
        verb: measure([verb, journal, *options], expected, folder / "output")
        for verb, (options, expected) in verbs.items()
    }


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        small, large = (measure_verbs(Path(name), size) for size in SIZES)
    for verb in small:
        (small_s, small_mb), (large_s, large_mb) = small[verb], large[verb]
        print(f"{verb:<6}  10,000 decisions: {small_s:.1f} s of CPU, {small_mb:.0f} MB")
        print(
            f"{verb:<6} 100,000 decisions: {large_s:.1f} s of CPU, {large_mb:.0f} MB: "
            f"{large_s / small_s:.1f}x the time, {large_mb / small_mb:.2f}x the memory"
        )
