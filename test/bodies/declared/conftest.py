from textwrap import dedent, indent

import pytest

from plexa_ros.bodies.from_file import build_body
from plexa_ros.spacefile import load_space_file
from test.bodies.conftest import host as host
from test.support.space_files import IDLE


@pytest.fixture
def declare(tmp_path):
    """declare(yaml_text) builds the body `base` from its entry in a space file."""

    def build(text):
        path = tmp_path / "robot.yaml"
        path.write_text(f"{IDLE}bodies:\n  base:\n{indent(dedent(text), '    ')}")
        return build_body(load_space_file(path), "base")

    return build


@pytest.fixture
def serve(declare, host):
    def start(text):
        remote = host(declare(text))
        remote.watch_progress()
        return remote

    return start
