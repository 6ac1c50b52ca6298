import os
import subprocess
import sys

import pytest

from test.support.paths import ROOT
from test.support.waiting import PATIENCE_S


@pytest.mark.parametrize(
    "program",
    [["libexec/space"], ["libexec/bodies"], ["-m", "plexa_ros.bodies.process.supervised"]],
)
def test_ctrl_c_during_the_imports_ends_quietly(program, tmp_path, monkeypatch, ros_domain):
    (tmp_path / "pydantic.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    done = subprocess.run(
        [sys.executable, *program], cwd=ROOT, input=b"", capture_output=True, timeout=PATIENCE_S
    )
    said = [line for line in done.stderr.splitlines() if b"has the pid" not in line]
    assert (done.returncode, said) == (0, [])
