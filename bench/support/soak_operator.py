"""The soak's space file, and an operator who reloads it, and stops and resumes the Space."""

import json
import time
from random import Random
from typing import NamedTuple

from std_srvs.srv import Trigger

from bench.support.soak_cast import ROVERS
from plexa_ros.ros import names
from test.support.waiting import wait_until

ACT_EVERY_S, STOPPED_S, STOP_SHARE = 2.5, 0.7, 0.35
LAMP = {
    "parameters": {"level": {"type": "integer"}},
    "publish": {"topic": "lamp", "type": "std_msgs/Int32", "message": {"data": "$level"}},
    "stop": [],
}


class Stop(NamedTuple):
    asked: float
    answered: float
    resumed: float  # when the resume was about to be sent
    is_confirmed: bool


def rover(name):
    drive = {
        "parameters": {"ms": {"type": "integer", "min": 0, "max": 5000}},
        "action": {
            "name": f"{name}/drive",
            "type": "test_msgs/Fibonacci",
            "goal": {"order": "$ms"},
        },
    }
    return {"tools": {"drive": drive}}


def space_file(port, is_local, version):
    """Each version has a rule that is named for it, and every fifth has another model."""
    url = f"http://127.0.0.1:{port}"
    return {
        "goal": "Stand by.",
        "brain": {"provider": "ollama", "model": f"instant_{version // 5}", "base_url": url},
        "brain_interval_ms": 250,
        "token_budget": 4000,
        "tick_hz": 20,
        "journal": {"path": "journal.jsonl", "max_mb": 5},
        "localhost_only": is_local,
        "safety": [
            {"name": f"version_{version}_rule", "tool": "lamp.set", "require": "args.level > 0"},
            {"tool": "rover_*.drive", "require": f"args.ms < {5000 + version}", "during": True},
        ],
        "bodies": {
            **{name: rover(name) for name in ROVERS},
            "eye": {"cameras": {"front": {"topic": "image"}}},
            "lamp": {"tools": {"set": LAMP}},
        },
    }


def bad_files(good):
    text = json.dumps(good)
    return [
        "",
        text[: len(text) // 2],
        text.replace('"safety"', '"safty"'),
        text.replace("args.level > 0", "args.level >"),
        text.replace("args.level > 0", "args.levle > 0"),
    ]


class Operator:
    """`file_for` gives the space file's settings for a version."""

    def __init__(self, space, file, file_for):
        self._space, self._file, self._file_for = space, file, file_for
        self._random, self._version = Random(2), 0
        self.stops, self.reloads, self.wrong_reloads = [], {True: 0, False: 0}, []

    def act_until(self, deadline):
        while time.monotonic() < deadline:
            time.sleep(self._random.uniform(0, 2 * ACT_EVERY_S))
            if self._random.random() < STOP_SHARE:
                self.stop()
                wait_until(lambda: self._space.resume().success, what="a resume")
            else:
                self._reload(is_good=self._random.random() < 0.5)

    def stop(self):
        asked, answered = time.monotonic(), []
        reply = self._space.probe.call_async(Trigger, names.ESTOP)
        reply.add_done_callback(lambda _: answered.append(time.monotonic()))
        wait_until(lambda: answered, what="an answer to a stop")
        time.sleep(STOPPED_S)
        self.stops.append(Stop(asked, answered[0], time.monotonic(), reply.result().success))

    def _reload(self, is_good):
        """A good file must be in force at once, and a bad one must change nothing."""
        good = self._file_for(self._version + 1)
        self._file.write_text(json.dumps(good) if is_good else self._random.choice(bad_files(good)))
        reply = self._space.probe.call(Trigger, names.RELOAD)
        self._version += is_good
        self.reloads[is_good] += 1
        verdict = wait_until(self._break_the_rule, what="a verdict")
        if reply.success != is_good or f"version_{self._version}_rule" not in verdict.detail:
            self.wrong_reloads.append(f"version {self._version}: {reply.message}; {verdict.detail}")

    def _break_the_rule(self):
        """None if the Space was starved of CPU just then, and so refuses whatever was waiting."""
        verdict = self._space.submit("lamp.set", {"level": 0})
        return None if "send it again" in verdict.detail else verdict
