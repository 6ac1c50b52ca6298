import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from test.support.live_space import LiveSpace
from test.support.paths import ROOT

in_scripts_env = pytest.mark.skipif(
    "PLEXA_ENV" not in os.environ, reason="would install a venv: run it with scripts/test"
)


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=100, **options)


@pytest.fixture
def new_clone(tmp_path):
    for folder in "scripts", "cmake":
        shutil.copytree(ROOT / folder, tmp_path / "a clone" / folder)
    return tmp_path / "a clone"


def only_these_tools(folder, *tools):
    for tool in "bash", "dirname", "readlink", "mkdir", "flock", *tools:
        (folder / tool).symlink_to(shutil.which(tool))
    (folder / "python3").symlink_to(Path(sys.executable).resolve())
    return {"PATH": str(folder)}


@in_scripts_env
def test_the_demo_dispatches_and_ctrl_c_ends_it_cleanly(spawn, probe):
    space = LiveSpace(probe)
    demo = spawn(ROOT / "scripts/demo", "goal:=Stay near the middle.")
    space.intent(target_body="cartpole", verdict="dispatched")
    assert space.status.goal == "Stay near the middle."

    demo.signal_group(signal.SIGINT)

    assert demo.wait(30) == 0
    assert "Traceback" not in demo.output


@in_scripts_env
def test_the_command_takes_the_place_of_scripts_env(spawn):
    process = spawn(ROOT / "scripts/env", "sh", "-c", "echo pid $$; exit 7")

    assert process.wait(100) == 7
    assert f"pid {process.pid}\n" in process.output


def test_missing_build_tools_are_named_before_anything_is_installed(new_clone, tmp_path):
    result = run(new_clone / "scripts/env", "true", env=only_these_tools(tmp_path, "make"))

    assert result.returncode == 1
    assert "sudo apt install cmake g++" in result.stderr
    assert not list(new_clone.glob(".venv/*/bin"))


def test_a_sourced_ros_that_python_cannot_import_is_named(new_clone, tmp_path):
    environment = only_these_tools(tmp_path) | {"ROS_DISTRO": "jazzy"}

    result = run(new_clone / "scripts/env", "true", env=environment)

    assert result.returncode == 1
    assert "ROS jazzy is sourced" in result.stderr
    assert "cannot import its rclpy" in result.stderr


def test_an_unknown_distro_is_refused(new_clone, tmp_path):
    environment = only_these_tools(tmp_path) | {"PLEXA_ROS": "humble"}

    result = run(new_clone / "scripts/env", "true", env=environment)

    assert result.returncode == 2
    assert "only of kilted and jazzy" in result.stderr


def test_an_unknown_benchmark_is_refused_with_the_known_ones():
    result = run(ROOT / "scripts/bench", "nothing")

    assert result.returncode == 2
    assert all(path.stem in result.stderr for path in ROOT.glob("bench/[!_]*.py"))
