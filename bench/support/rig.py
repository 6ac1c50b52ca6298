"""Processes for one measurement, in a ROS domain and a folder of their own."""

import json
import os
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from test.support.domains import LOCAL_ONLY, free_domain
from test.support.processes import Process
from test.support.waiting import wait_until


class Rig:
    def __init__(self, folder, stack):
        self.folder = folder
        self._stack = stack
        self._started = 0

    def spawn(self, command):
        self._started += 1
        process = Process(command, self.folder / f"{self._started}.log")
        self._stack.callback(process.end)
        return process

    def closing(self, resource):
        return self._stack.enter_context(resource)

    def start(self, *arguments, prefix=()):
        return self.spawn([*prefix, sys.executable, *arguments])

    def role(self, function, *arguments, **options):
        """Runs a module-level function in a new process, and prints what it returns as JSON."""
        module = sys.modules[function.__module__].__spec__.name
        call = f"{function.__name__}(*{arguments!r})"
        code = f"import json; from {module} import *; print('=', json.dumps({call}), flush=True)"
        return self.start("-c", code, **options)

    def space(self, settings, **options):
        file = self.folder / "space.yaml"
        file.write_text(json.dumps(settings))
        return self.start("-m", "plexa_ros", "run", file, **options)

    def watch(self):
        """The Space as a client sees it."""
        from plexa_ros.ros.context import ros_context
        from test.support.live_space import LiveSpace
        from test.support.probe import Probe

        probe = Probe(self._stack.enter_context(ros_context([])))
        self._stack.callback(probe.close)
        return LiveSpace(probe)


@contextmanager
def new_rig():
    with free_domain() as domain, TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ.update(LOCAL_ONLY, ROS_DOMAIN_ID=str(domain), ROS_HOME=folder)
        yield Rig(Path(folder), stack)


def returned(process, timeout=180):
    def find():
        has_ended = process.poll() is not None
        lines = [line for line in process.output.splitlines(True) if line[:2] == "= "]
        assert lines or not has_ended, process.output
        return lines and lines[0].endswith("\n") and lines

    return json.loads(wait_until(find, timeout, "a result", every_s=0.25)[0][2:])


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_mb(process):
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def median_and_p99_ms(seconds):
    cuts = quantiles(seconds, n=100, method="inclusive")
    return cuts[49] * 1e3, cuts[98] * 1e3
