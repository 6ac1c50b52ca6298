import asyncio
import signal
import sys
import threading
import time

import pytest
from std_msgs.msg import String

from plexa_ros import Body, tool
from plexa_ros.core.errors import ConfigError
from test.bodies.motor import Motor
from test.bodies.remote import Remote, reply_of
from test.support.waiting import wait_until


def test_a_stop_unwinds_the_tool_then_runs_on_stop_once_and_ticks_go_on(host):
    remote = host(motor := Motor())
    remote.watch_progress()
    remote.call("drive", call_id="d")
    assert remote.stop().stopped
    assert remote.stop().stopped
    assert (motor.log, motor.stopped) == (["drive", "unwound", "on_stop"], True)
    assert remote.end_of("d").status == "cancelled"
    assert "stopped: a test" in remote.call("spin").message
    ticks = motor.ticks
    wait_until(lambda: motor.ticks > ticks)


def test_a_hung_on_stop_is_not_confirmed_and_delays_no_other_body(host):
    class Hung(Motor):
        def on_stop(self):
            self.unblock.wait(30)

    remotes = host(hung := Hung("hung"), *(Motor(f"m{n}") for n in range(3)))
    first, *others = [remote.send_stop() for remote in remotes]
    assert all(reply_of(other).stopped for other in others)
    assert (reply_of(first).stopped, first.result().message) == (False, "on_stop has not returned")
    hung.unblock.set()
    assert remotes[0].stop().stopped


def test_an_on_stop_that_raises_is_not_confirmed_and_is_tried_again(host):
    class Flaky(Motor):
        async def on_stop(self):
            self.note("on_stop")
            if len(self.log) == 1:
                raise OSError("bus error")

    remote = host(motor := Flaky())
    reply = remote.stop()
    assert (reply.stopped, "bus error" in reply.message) == (False, True)
    wait_until(lambda: len(motor.log) == 2)
    assert remote.stop().stopped


def test_a_body_does_not_resume_until_on_stop_has_worked(host, make_beats):
    class Stuck(Motor):
        def on_stop(self):
            if not self.unblock.is_set():
                raise OSError("bus error")

    remote = host(motor := Stuck())
    beats = make_beats()
    assert not remote.stop().stopped
    assert remote.call("spin", space_id="space", beat=beats.number + 3).status == "vetoed"
    motor.unblock.set()
    wait_until(lambda: remote.call("spin", **beats.ticket).status == "succeeded")


def test_on_stop_runs_beside_a_blocked_tool_and_again_after_it(host):
    remote = host(motor := Motor())
    remote.send("block")
    wait_until(lambda: motor.log)
    queued = remote.send("spin")
    reply = remote.stop()
    assert (reply.stopped, reply.message) == (False, "block has not ended yet")
    assert reply_of(queued).status == "vetoed"
    assert motor.log == ["block", "on_stop"]
    motor.unblock.set()
    wait_until(lambda: motor.log == ["block", "on_stop", "unblocked", "on_stop"])
    assert remote.stop().stopped


def test_a_plain_long_tool_that_returns_on_a_stop_is_not_a_success(host):
    class Polling(Motor):
        @tool(long=True)
        def creep(self):
            wait_until(lambda: "on_stop" in self.log)

    remote = host(Polling())
    remote.watch_progress()
    remote.call("creep", call_id="c")
    assert remote.stop().stopped
    assert remote.end_of("c").status == "cancelled"


def test_the_deadman_works_while_a_tool_blocks(host, make_beats):
    remote = host(motor := Motor())
    beats = make_beats()
    remote.send("block", **beats.ticket)
    wait_until(lambda: motor.log)
    beats.paused = True
    wait_until(lambda: motor.log == ["block", "on_stop"])
    motor.unblock.set()


def test_after_a_resume_a_new_call_runs_and_an_old_one_does_not(host, make_beats):
    remote = host(motor := Motor())
    beats = make_beats()
    remote.call("drive", **beats.ticket)
    before, beats.stopped = beats.ticket, True
    wait_until(lambda: remote.stop().stopped)
    number = beats.number
    wait_until(lambda: beats.number > number + 1)
    beats.stopped = False
    beats.beat()
    assert remote.call("spin", **beats.ticket).status == "succeeded"
    assert remote.call("beep", **before).status == "vetoed"
    assert (motor.log, motor.stopped) == (["drive", "unwound", "on_stop", "spin"], False)


def test_a_long_call_does_not_outlive_the_space_that_sent_it(host, make_beats):
    remote = host(motor := Motor())
    old = make_beats("old")
    assert remote.call("drive", **old.ticket).status == "running"
    new = make_beats("new")
    old.close()
    wait_until(lambda: remote.call("spin", **new.ticket).status == "succeeded")
    assert motor.log == ["drive", "unwound", "on_stop", "spin"]


def test_a_body_can_stop_itself(host):
    class Wary(Motor):
        @tool(long=True)
        async def creep(self):
            self.request_stop("a cliff")
            await asyncio.Event().wait()

    remote = host(motor := Wary())
    remote.watch_progress()
    remote.call("creep", call_id="c")
    assert (remote.end_of("c").status, remote.end_of("c").message) == ("cancelled", "a cliff")
    wait_until(lambda: motor.log == ["on_stop"])


def test_an_unstoppable_body_serves_no_stop(host, probe):
    body = Body("camera")
    body.stoppable = False
    host(body).discover()
    served = [name for name, _ in probe.node.get_service_names_and_types() if "/camera/" in name]
    assert sorted(name.rpartition("/")[2] for name in served) == ["call_tool", "discover"]


def test_closing_stops_then_closes_each_body_and_leaves_no_thread(host, probe):
    class Wheels(Motor):
        def on_start(self):
            self.commands = self.node.create_publisher(String, "commands", 10)

        def on_stop(self):
            self.commands.publish(String(data="halt"))

        async def on_close(self):
            self.note("on_close")

    threads = set(threading.enumerate())
    commands = probe.collect(String, "commands")
    host(wheels := Wheels()).call("drive")
    wait_until(wheels.commands.get_subscription_count)
    host.hosts[0].close()
    assert wheels.log == ["drive", "unwound", "on_close"]
    assert wait_until(lambda: commands)[0].data == "halt"
    assert set(threading.enumerate()) <= threads


@pytest.fixture
def motor_process(spawn, probe, make_beats):
    process, remote = spawn(sys.executable, "-m", "test.bodies.motor"), Remote(probe, "motor")
    wait_until(lambda: remote.states)
    beats = make_beats()
    wait_until(lambda: remote.call("drive", **beats.ticket).status == "running")
    return process, remote, beats


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_body_and_ends_the_process_cleanly(motor_process, number):
    process, _, _ = motor_process
    process.send_signal(number)
    assert process.wait(30) == 0
    assert "<unwound>\n<on_stop>" in process.output
    assert "Traceback" not in process.output


def test_a_frozen_body_stops_on_waking_and_runs_no_call_sent_meanwhile(motor_process):
    process, remote, beats = motor_process
    process.send_signal(signal.SIGSTOP)
    frozen_at = beats.number
    wait_until(lambda: beats.number > frozen_at + 3)
    queued = remote.send("beep", **beats.ticket)
    wait_until(lambda: beats.number > frozen_at + 15)
    process.send_signal(signal.SIGCONT)
    assert reply_of(queued).status == "vetoed"
    process.wait_for_output("<on_stop>")
    wait_until(lambda: remote.call("spin", **beats.ticket).status == "succeeded")
    assert "<beep>" not in process.output


def test_a_stop_hook_that_could_not_be_called_is_refused_at_the_start(host):
    class Winch(Motor):
        def on_stop(self, reason):
            pass

    with pytest.raises(ConfigError, match=r"Winch.on_stop must be a method that takes \(self\)"):
        host(Winch())


def test_a_native_function_may_be_the_stop_hook(host):
    motor = Motor()
    motor.on_stop = time.monotonic
    assert host(motor).stop().stopped
