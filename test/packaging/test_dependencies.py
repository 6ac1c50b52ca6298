import os
import subprocess
import sys
from importlib import metadata

import pytest

from plexa_ros.system.dependencies import dependency_advice
from test.support.paths import ROOT

BALANCER = ROOT / "config/balancer.yaml"


@pytest.fixture
def old_pydantic(tmp_path):
    """An environment where pydantic is version 1, as on Humble and Jazzy."""
    (tmp_path / "pydantic.py").write_text("from_pydantic_1 = True\n")
    (tmp_path / "pydantic-1.10.14.dist-info").mkdir()
    (tmp_path / "pydantic-1.10.14.dist-info/METADATA").write_text(
        "Name: pydantic\nVersion: 1.10.14\n"
    )
    return os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"}


def run(environment, *arguments):
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=60
    )


def test_a_complete_install_needs_no_advice():
    assert dependency_advice() is None


@pytest.mark.parametrize(
    "command",
    [["space"], ["bodies"], ["plexa", "run", BALANCER]],
    ids=lambda command: command[0],
)
def test_an_executable_that_finds_pydantic_1_names_the_command_to_run(old_pydantic, command):
    result = run(old_pydantic, ROOT / "libexec" / command[0], *command[1:])

    assert result.returncode == 1
    assert "pydantic is 1.10.14" in result.stderr
    assert "python3 -m pip install 'pydantic" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_users_body_that_finds_pydantic_1_names_the_command_to_run(old_pydantic):
    result = run(old_pydantic, "-c", "from plexa_ros import Body")

    assert "python3 -m pip install 'pydantic" in result.stderr


def test_the_messages_need_no_pydantic(old_pydantic):
    assert run(old_pydantic, "-c", "from plexa_ros.msg import Intent").returncode == 0


def test_the_systems_python_is_told_to_make_a_venv_that_gets_all_that_is_missing(monkeypatch):
    monkeypatch.setattr(metadata, "requires", lambda _: ["absent.one>=1.0", "pytest>=900", "rich"])
    monkeypatch.setattr(sys, "prefix", sys.base_prefix)

    advice = dependency_advice()

    assert "absent.one is missing" in advice
    assert "python3 -m venv --system-site-packages" in advice
    assert "pip install 'absent.one>=1.0' 'pytest>=900'\n" in advice
