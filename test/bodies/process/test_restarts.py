"""The bodies' process dies, or ends without a confirmed stop."""

import os
import signal

import pytest

from test.support.space_files import IDLE
from test.support.waiting import PATIENCE_S
from test.support.ways import LAUNCH


@pytest.mark.parametrize("way", ["plexa run", "bodies", LAUNCH])
def test_a_killed_bodies_process_starts_again_and_shows_in_the_exit_code(way, robot, spawn, probe):
    process = spawn(*robot.command(way))
    if way == "bodies":
        spawn(*robot.command("space"))

    os.kill(robot.pids()[0], signal.SIGKILL)

    robot.pids(at_least=2)
    robot.set_moving(probe)
    process.signal_group(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 1
    assert "the bodies' process died 1 time" in process.output
    assert robot.deeds[-1] == "halted"


def test_a_process_that_keeps_dying_is_started_after_longer_pauses(start_space, tmp_path):
    (tmp_path / "broken.py").write_text("import os; os._exit(7)")
    space = start_space(IDLE + "bodies: {fan: {class: 'broken:Fan'}}")

    for when in "now", "in 1 s", "in 2 s":
        space.process.wait_for_output(f"died (exit code 7), and starts again {when}")
    space.process.terminate()

    assert space.process.wait(PATIENCE_S) == 1


@pytest.mark.parametrize("way", ["plexa run", "bodies"])
def test_each_restart_uses_the_file_as_it_was_at_the_first_start(way, robot, spawn):
    spawn(*robot.command(way))
    first = robot.pids()[0]

    robot.file.write_text("bodies: [")
    os.kill(first, signal.SIGKILL)
    second = robot.pids(at_least=2)[1]

    robot.file.unlink()
    os.kill(second, signal.SIGKILL)
    assert len(set(robot.pids(at_least=3))) == 3


def test_a_restart_that_fails_is_tried_again(robot, spawn, tmp_path):
    process = spawn(*robot.command())
    first = robot.pids()[0]
    deeds = tmp_path / "deeds"
    kept = deeds.rename(tmp_path / "kept")
    deeds.symlink_to(tmp_path)  # on_start cannot write to a folder

    os.kill(first, signal.SIGKILL)
    process.wait_for_output("died (exit code 2)")
    kept.replace(deeds)

    robot.pids(at_least=2)
    assert process.poll() is None


@pytest.mark.parametrize("way", ["plexa run", LAUNCH])
def test_a_body_that_cannot_be_built_ends_the_whole_run(way, robot, spawn):
    process = spawn(*robot.command(way, no_such_argument=1))

    assert process.wait(PATIENCE_S) != 0
    assert "Motor cannot be made" in process.output
    assert "starts again" not in process.output


@pytest.mark.parametrize("way", ["plexa run", "python", LAUNCH])
def test_ctrl_c_exits_non_zero_if_a_body_does_not_confirm_its_stop(way, robot, spawn, probe):
    process = spawn(*robot.command(way, slow_to_stop_s=1000))
    robot.set_moving(probe)

    process.signal_group(signal.SIGINT)

    assert process.wait(PATIENCE_S) == 1
    assert "motor did not confirm the stop" in process.output


@pytest.mark.parametrize("way", ["plexa run", LAUNCH])
def test_ctrl_c_waits_for_a_body_that_is_slow_to_stop(way, robot, spawn, probe):
    process = spawn(*robot.command(way, slow_to_stop_s=2.5))
    robot.set_moving(probe)

    process.signal_group(signal.SIGINT)

    assert process.wait(PATIENCE_S) == 0
    assert robot.deeds[-1] == "halted"


def test_a_space_exits_non_zero_if_a_body_of_another_process_does_not_confirm(robot, spawn, probe):
    spawn(*robot.command("bodies", slow_to_stop_s=1000))
    space = spawn(*robot.command("space", slow_to_stop_s=1000))
    robot.set_moving(probe)

    space.terminate()

    assert space.wait(PATIENCE_S) == 1
    assert "motor did not confirm the stop" in space.output
