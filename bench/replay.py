"""`plexa replay` on 10,000 and 100,000 decisions: its time and its peak memory."""

import json
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from bench.latency import RULES, SPACE, TOOLS
from plexa_ros.core.jsontext import dump
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.settings import Settings
from plexa_ros.core.state import StateSample
from plexa_ros.core.world import KnownBody
from plexa_ros.journal.records import FORMAT, Encoder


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
            ruling = reactor.submit("operator", "cart", "push", '{"force": 0.5}', "", senses.now)
            reactor.call_reported(ruling.intent.id, "cart", "succeeded", "", "", senses.now)
            for effect in reactor.take_effects(senses.now):
                finding = getattr(effect, "finding", None)
                for record in encoder.encode(effect, finding and dict(finding.facts.state), 0):
                    print(dump(record), file=file)


def replay(folder, decisions):
    journal, config = folder / f"{decisions}.jsonl", folder / "space.yaml"
    write_journal(journal, decisions)
    config.write_text(json.dumps(SPACE | {"brain": RULES}))
    command = [sys.executable, "-m", "plexa_ros", "replay", journal, "--config", config]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        peak_kb = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak_kb = max(peak_kb, int((status.partition("VmHWM:")[2] or "0").split()[0]))
            time.sleep(0.02)
        assert f"0 of {decisions} verdicts change" in process.stdout.read()
    return time.perf_counter() - started, peak_kb / 1000


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        (small_s, small_mb), (large_s, large_mb) = (
            replay(Path(name), n) for n in (10_000, 100_000)
        )
    print(f" 10,000 decisions: {small_s:.1f} s, {small_mb:.0f} MB")
    print(
        f"100,000 decisions: {large_s:.1f} s, {large_mb:.0f} MB: "
        f"{large_s / small_s:.1f}x the time, {large_mb / small_mb:.2f}x the memory"
    )
