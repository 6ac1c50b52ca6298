"""Output that nobody takes, as after Ctrl-S, and a ROS_HOME that cannot be written."""

import os
import signal
import subprocess
import sys
import termios
import threading
from contextlib import suppress

import pytest

from test.cli.command import PATIENT, PLEXA
from test.support.network import OWN_NETWORK
from test.support.waiting import PATIENCE_S, wait_until
from test.support.ways import LAUNCH

_MORE_THAN_A_PIPE_HOLDS = 300_000


class Terminal:
    """A real pseudo-terminal, whose screen is `shown`."""

    def __init__(self):
        self._keyboard, self._device = os.openpty()
        self.shown = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def prefix(self):
        """Runs a command with its output on this terminal."""
        return ["sh", "-c", f'exec "$@" >{os.ttyname(self._device)} 2>&1', "sh"]

    def hold(self):
        """What Ctrl-S does."""
        termios.tcflow(self._device, termios.TCOOFF)

    def release(self):
        termios.tcflow(self._device, termios.TCOON)

    def close(self):
        self.release()
        os.close(self._device)

    def _read(self):
        with suppress(OSError):  # the last program has closed it
            while chunk := os.read(self._keyboard, 65536):
                self.shown += chunk
        os.close(self._keyboard)


@pytest.fixture
def terminal(spawn):
    terminal = Terminal()
    yield terminal
    terminal.close()


@pytest.mark.parametrize("way", ["plexa run", "python", LAUNCH])
def test_a_held_terminal_delays_no_stop_and_loses_no_line(way, terminal, robot, spawn, probe):
    spawn(*terminal.prefix, *robot.command(way, chatter=_MORE_THAN_A_PIPE_HOLDS))
    space = robot.set_moving(probe)

    terminal.hold()
    space.submit("motor.no_such_tool")  # the Space logs this
    assert space.estop().success

    assert robot.deeds[-1] == "halted"
    assert b"halting" not in terminal.shown
    terminal.release()
    wait_until(lambda: b"as a C library would" in terminal.shown)
    wait_until(lambda: terminal.shown.count(b".") >= _MORE_THAN_A_PIPE_HOLDS)


def test_a_held_terminal_delays_no_restart(terminal, robot, spawn):
    terminal.hold()
    spawn(*terminal.prefix, *robot.command())

    os.kill(robot.pids()[0], signal.SIGKILL)

    robot.pids(at_least=2)


def test_a_print_to_a_full_disk_does_not_break_a_stop(robot, spawn, probe):
    spawn("sh", "-c", 'exec "$@" >/dev/full 2>&1', "sh", *robot.command())

    assert robot.set_moving(probe).estop().success
    assert robot.deeds[-1] == "halted"


def test_estop_on_a_held_terminal_reaches_a_body_that_it_finds_late(
    terminal, robot, spawn, ros_home
):
    terminal.hold()
    spawn(*terminal.prefix, *PLEXA, "estop", *PATIENT)
    wait_until(lambda: list(ros_home.glob("plexa/stop-*")), what="estop to find no Space")

    spawn(*robot.command("bodies")).wait_for_output("stopped: emergency stop")


def test_output_past_the_limit_is_dropped_from_its_start_with_a_note():
    program = (
        "import sys\n"
        "from plexa_ros.system.output import output_that_never_waits\n"
        "with output_that_never_waits():\n"
        "    print('x' * 10_000_000, 'the end', flush=True)\n"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        assert process.wait(PATIENCE_S) == 0  # though nothing has been read
        output = process.stdout.read()

    assert b"bytes were dropped" in output
    assert output.endswith(b"the end\n")
    assert len(output) < 5_000_000


@pytest.fixture(params=["ro", "size=4k,nr_inodes=1"], ids=["read_only", "full"])
def with_unwritable_home(request, ros_home):
    """A prefix for commands. Root ignores a folder's mode, so this mounts a file system."""
    unshare = [word.replace("--net", "--mount") for word in OWN_NETWORK]
    script = f'mount -t tmpfs -o {request.param} none "$ROS_HOME" && exec "$@"'
    prefix = [*unshare, "sh", "-c", script, "sh"]
    if os.environ.get("CI") != "true" and subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("this user may not make mount namespaces")
    assert subprocess.run([*prefix, "mkdir", ros_home / "log"], capture_output=True).returncode
    return prefix


def test_estop_stops_with_an_unwritable_ros_home(with_unwritable_home, robot, spawn, probe):
    spawn(*robot.command())
    robot.set_moving(probe)

    assert spawn(*with_unwritable_home, *PLEXA, "estop", *PATIENT).wait(PATIENCE_S) == 0
    assert robot.deeds[-1] == "halted"


def test_a_space_runs_and_stops_with_an_unwritable_ros_home(
    with_unwritable_home, robot, spawn, probe
):
    spawn(*with_unwritable_home, *robot.command())

    reply = robot.set_moving(probe).estop()

    assert robot.deeds[-1] == "halted"
    assert "may not outlast a restart" in reply.message
