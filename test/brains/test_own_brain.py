"""A user's class, and the settings that choose a brain."""

import asyncio
import subprocess
import sys
import threading

import pytest
from pydantic import ValidationError

from plexa_ros.brains.base import Brain
from plexa_ros.brains.build import build_brain
from plexa_ros.brains.settings import BrainSettings
from plexa_ros.core.errors import BrainError, ConfigError
from test.brains.asking import SPIN, Asker, ask, question
from test.support.paths import ROOT


class Blocking(Brain):
    def __init__(self, reply=SPIN, hangs=0):
        self.reply, self.hangs = reply, hangs
        self.prompts = []

    def complete(self, prompt):
        self.prompts.append(prompt)
        if len(self.prompts) <= self.hangs:
            threading.Event().wait()
        if isinstance(self.reply, BaseException):
            raise self.reply
        return self.reply


class Awaiting(Brain):
    async def complete(self, prompt):
        await asyncio.sleep(0)
        return SPIN


class Stubborn(Brain):
    async def complete(self, prompt):
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.Event().wait()


def build(name, **settings):
    return build_brain(BrainSettings(provider=f"{__name__}:{name}", **settings))


@pytest.mark.parametrize("name", ["Blocking", "Awaiting"])
def test_one_method_is_a_brain(name):
    with Asker(build(name)) as asker:
        assert asker.warm_up().decision.action == "wait"
        assert asker.ask().decision.tool == "spin"
    stats = asker.brain.stats()
    assert (stats["calls"], stats["errors"]) == (1, 0)
    assert stats.keys() >= {"last_error", "input_tokens", "output_tokens", "cost", "latency"}


def test_options_are_its_arguments_and_it_gets_the_prompt():
    brain, asked = build("Blocking", options={"reply": '{"tool": "wait"}'}), question()
    assert ask(brain, asked).decision.action == "wait"
    assert brain.prompts == [asked.prompt]


def test_a_call_that_hangs_stops_neither_the_next_nor_the_exit():
    program = f"""
from {__name__} import Asker, build
with Asker(build("Blocking", options=dict(hangs=1), timeout_s=1)) as asker:
    print(asker.ask(), asker.ask().decision.tool)
"""
    root = ROOT
    ended = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60, cwd=root
    )
    assert "no reply within 1 s" in ended.stdout
    assert ended.stdout.endswith("spin\n")
    assert (ended.returncode, ended.stderr) == (0, "")


def test_a_coroutine_that_outstays_its_cancellation_still_has_a_deadline():
    assert "no reply within" in str(ask(build("Stubborn", timeout_s=0.05)))


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (KeyError("x"), "KeyError"),
        (SystemExit(3), "SystemExit"),
        (StopIteration(), "StopIteration"),
        (None, "must return text"),
    ],
)
def test_whatever_goes_wrong_is_a_brain_error_that_the_fallback_covers(reply, said):
    error = ask(Blocking(reply))
    assert isinstance(error, BrainError)
    assert said in str(error)
    covered = build("Blocking", options={"reply": reply}, fallback={"provider": "rules"})
    assert ask(covered).from_fallback


@pytest.mark.parametrize(
    ("provider", "cause"),
    [
        ("no_such_module:Mine", "No module named"),
        (f"{__name__}:Missing", "Missing"),
        ("pathlib:Path", "not a subclass"),
        ("plexa_ros.brains.base:Brain", "complete"),
    ],
)
def test_a_class_that_cannot_serve_is_named(provider, cause):
    with pytest.raises(ConfigError, match=cause):
        build_brain(BrainSettings(provider=provider))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"provider": "olama"}, "did you mean 'ollama'"),
        ({"provider": "openai"}, "needs a `model`"),
        ({"provider": "rules", "model": "m"}, "has no setting `model`"),
        ({"provider": "ollama", "rules": [{"action": "wait"}]}, "has no setting `rules`"),
        ({"provider": "ollama", "max_cost": 1}, "needs `prices"),
        ({"provider": "ollama", "base_url": "localhost:11434"}, "not a valid URL"),
    ],
)
def test_settings_that_would_be_ignored_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        BrainSettings(**settings)
