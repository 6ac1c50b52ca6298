"""Fixtures import ROS only when they are used, so that the core's tests need none."""

import gc
import itertools
import os
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from test.support.domains import LOCAL_ONLY, free_domain
from test.support.ollama import ollama as ollama
from test.support.processes import Process

pytest_plugins = ["test.support.schedule"]

os.environ.update(LOCAL_ONLY)
# The tests start hundreds of processes. Each would compile the package again, and NumPy would start
# a spinning thread for every core.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Unbuffered, print() writes word by word, and a line of the log may land in between.
os.environ.pop("PYTHONUNBUFFERED", None)


def pytest_collection_finish():
    gc.freeze()  # a search of every test module for garbage would stall the nodes in this process


@pytest.fixture(autouse=True)
def ros_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("ros_home")
    monkeypatch.setenv("ROS_HOME", str(home))
    return home


@pytest.fixture
def ros_domain(monkeypatch):
    with free_domain() as domain:
        monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
        yield domain


@pytest.fixture
def context(ros_domain):
    from plexa_ros.ros.context import ros_context

    with ros_context([]) as context:
        yield context


@pytest.fixture
def make_probe(context):
    from test.support.probe import Probe

    probes = []

    def make(namespace=None):
        probes.append(Probe(context, f"probe_{len(probes)}", namespace))
        return probes[-1]

    yield make
    for probe in probes:
        probe.close()


@pytest.fixture
def probe(make_probe):
    return make_probe()


@pytest.fixture
def spawn(ros_domain, tmp_path):
    """spawn(*command) starts a Process in the test's domain, and ends it afterwards."""
    processes = []

    def start(*command, **options):
        options.setdefault("cwd", Path(__file__).parents[1])
        processes.append(Process(command, tmp_path / f"process_{len(processes)}.log", **options))
        return processes[-1]

    yield start
    for process in processes:
        process.end()
        print(process.args, process.output[-20_000:], sep="\n")


@pytest.fixture
def start_space(make_probe, spawn, tmp_path):
    """start_space(yaml_text_or_path, "name:=value", ..., bodies=[...]) gives a LiveSpace."""
    from test.support.live_space import LiveSpace

    numbers = itertools.count()

    def start(config, *overrides, bodies=(), namespace=None):
        if isinstance(config, str):
            text, config = dedent(config), tmp_path / f"space_{next(numbers)}.yaml"
            config.write_text(text)
        space = LiveSpace(make_probe(namespace))
        options = ["--namespace", namespace] if namespace else []
        space.process = spawn(
            sys.executable, "-m", "plexa_ros", "run", config, *overrides, *options
        )
        space.wait_for_bodies(*bodies)
        return space

    return start
