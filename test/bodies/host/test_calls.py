import asyncio
import json
import threading

import pytest

from plexa_ros import Body, BodyTool, ToolError, Veto, reflex, tool
from plexa_ros.core.errors import ConfigError
from plexa_ros.srv import Discover
from test.bodies.motor import Motor
from test.bodies.remote import reply_of
from test.support.waiting import wait_until


def test_a_call_runs_and_its_reply_state_and_discover_name_one_instance(host):
    remote = host(Motor())
    found, reply = remote.discover(), remote.call("spin", {"speed": 1})
    assert (found.description, "spin" in json.loads(found.tools_json)) == ("A motor.", True)
    assert (reply.status, json.loads(reply.result_json)) == ("succeeded", {"speed": 1})
    wait_until(lambda: remote.state == {"speed": 1})
    assert found.instance_id == reply.instance_id == remote.states[-1].instance_id != ""


def test_a_bad_manual_call_is_vetoed_with_the_cause(host):
    remote = host(motor := Motor())
    for reply, cause in [
        (remote.call("spin", {"speed": 2}), "speed"),
        (remote.call("spin", "{speed"), "not valid JSON"),
        (remote.call("spni"), "did you mean 'spin'"),
        (remote.call("spin", instance_id="earlier"), "another instance"),
        (remote.call("spin", call_id="x" * 300), "call_id"),
        (remote.call("spin", space_id="unheard", beat=1), "has not received the heartbeat"),
    ]:
        assert (reply.status, cause in reply.message) == ("vetoed", True), reply
    assert motor.log == []


def test_how_a_tool_ends_decides_the_status(host):
    class Faulty(Body):
        @tool
        def end(self, how: str):
            if how == "result":
                return object()
            raise {"bug": KeyError, "exit": SystemExit, "error": ToolError, "veto": Veto}[how]("no")

    remote = host(Faulty())
    ends = [remote.call("end", {"how": how}) for how in ("bug", "exit", "result", "error", "veto")]
    assert [end.status for end in ends] == ["failed"] * 4 + ["vetoed"]
    assert "KeyError: 'no' (test_calls.py:" in ends[0].message
    assert "the tool ran" in ends[2].message
    assert ends[3].message == ends[4].message == "no"


def test_a_reflex_allows_a_call_only_by_returning_none(host):
    class Guarded(Motor):
        verdict = None

        @reflex("spin")
        async def guard(self, tool, parameters):
            return self.verdict(parameters)

    remote = host(motor := Guarded())
    for verdict, message in [
        (lambda parameters: f"not at {parameters['speed']}", "not at 0.5"),
        (lambda _: True, "returned True"),
        (lambda _: False, "returned False"),
        (lambda _: 1 / 0, "ZeroDivisionError"),
    ]:
        motor.verdict = verdict
        reply = remote.call("spin")
        assert (reply.status, message in reply.message) == ("vetoed", True)
    assert remote.call("beep").status == "succeeded"
    motor.verdict = lambda _: None
    assert remote.call("spin").status == "succeeded"
    assert motor.log == ["beep", "spin"]


def test_a_repeated_call_id_runs_once_and_gets_the_same_answer(host):
    remote = host(motor := Motor())
    first, during = remote.send("block", call_id="once"), remote.send("block", call_id="once")
    wait_until(lambda: motor.log)
    motor.unblock.set()
    assert reply_of(first) == reply_of(during) == remote.call("spin", call_id="once")
    assert motor.log == ["block", "unblocked"]


def test_a_long_call_reports_excludes_others_and_is_cancelled_alone(host):
    remote = host(motor := Motor())
    remote.watch_progress()
    assert remote.call("drive", call_id="d").status == "running"
    report = wait_until(lambda: remote.progress)[0]
    assert (report.body, report.tool, report.message) == ("motor", "drive", "under way")
    assert "busy with drive" in remote.call("spin").message
    assert remote.call("beep").status == "succeeded"
    assert remote.stop("d").stopped
    assert motor.log == ["drive", "beep", "unwound", "on_stop"]
    assert remote.end_of("d").status == "cancelled"
    assert remote.call("spin").status == "succeeded"


def test_a_short_call_that_is_cancelled_also_ends_on_progress(host):
    remote = host(motor := Motor())
    remote.watch_progress()
    sent = remote.send("linger", call_id="short")
    wait_until(lambda: motor.log)
    assert remote.stop("short").stopped
    assert (reply_of(sent).status, remote.end_of("short").status) == ("running", "cancelled")


def test_a_cancel_is_not_confirmed_while_the_tool_still_cleans_up(host):
    class Slow(Body):
        braked = threading.Event()

        @tool(long=True)
        async def drive(self):
            try:
                await asyncio.Event().wait()
            finally:
                await asyncio.to_thread(self.braked.wait, 30)

    remote = host(Slow())
    remote.call("drive", call_id="d")
    assert not remote.stop("d").stopped
    Slow.braked.set()
    wait_until(lambda: remote.stop("d").stopped)


def test_a_call_that_arrives_after_its_cancel_is_refused(host):
    remote = host(motor := Motor())
    assert remote.stop("late").stopped
    assert "cancelled before it started" in remote.call("spin", call_id="late").message
    assert motor.log == []


def test_a_manual_call_ends_at_its_tools_timeout(host):
    body = Body("timed")
    body.set_tools({"wait": BodyTool(lambda _: asyncio.Event().wait(), long=True, timeout_s=0.05)})
    remote = host(body)
    remote.watch_progress()
    remote.call("wait", call_id="w")
    assert "over 0.05 s" in remote.end_of("w").message


def test_a_call_that_overtakes_its_beat_runs_when_the_beat_comes(host, make_beats):
    remote = host(Motor())
    remote.discover()
    beats = make_beats()
    assert remote.call("spin", space_id="space", beat=beats.number + 2).status == "succeeded"


def test_a_call_that_went_stale_behind_a_blocked_handler_never_starts(host, make_beats):
    remote = host(motor := Motor())
    beats = make_beats()
    remote.send("block")
    wait_until(lambda: motor.log)
    ticket = beats.ticket
    queued = remote.send("spin", **ticket)
    wait_until(lambda: beats.number > ticket["beat"] + 11)
    motor.unblock.set()
    assert reply_of(queued).status == "vetoed"
    assert "spin" not in motor.log


def test_new_tools_make_a_new_instance_and_the_same_tools_do_not(host):
    remote = host(body := Body("late"))
    before = remote.discover().instance_id
    tools = {
        "echo": BodyTool(dict, "Echo.", {"n": {"type": "number", "max": 1}}),
        "odd": BodyTool(dict, parameters={"n": {"type": "colour"}}),
    }
    body.set_tools(tools)
    after = remote.discover().instance_id
    body.set_tools(tools)
    assert before != after == remote.discover().instance_id
    assert remote.call("echo", {"n": 1}, instance_id=before).status == "vetoed"
    assert remote.call("echo", {"n": 1}, instance_id=after).result_json == '{"n":1}'
    assert "unavailable" in remote.call("odd").message


def test_an_unavailable_body_is_silent_but_can_be_stopped(host, probe):
    motor = Motor()
    motor.set_available(False, "unplugged")
    remote, witness = host(motor, Motor("witness"))
    states, unanswered = remote.states, probe.call_async(Discover, "plexa/bodies/motor/discover")
    assert "unplugged" in remote.call("spin").message
    assert remote.stop().stopped
    wait_until(lambda: len(witness.states) >= 2)
    assert (states, unanswered.done()) == ([], False)
    motor.set_available(True)
    assert remote.discover().instance_id == wait_until(lambda: states)[0].instance_id


def test_bodies_that_cannot_run_are_refused_with_the_cause(host):
    class Unplugged(Body):
        def on_start(self):
            raise OSError("no such port")

    with pytest.raises(ConfigError, match="2 bodies are named motor"):
        host(Motor(), Motor())
    with pytest.raises(ConfigError, match="is not a valid body name"):
        host(Motor("Left Motor"))
    with pytest.raises(ConfigError, match="tick_hz"):
        host(Motor(), tick_hz=0)
    with pytest.raises(ConfigError, match=r"unplugged did not start.*no such port"):
        host(motor := Motor(), Unplugged())
    assert motor.log == ["on_stop"]


def test_only_a_manual_caller_is_told_the_id_of_its_long_call(host, make_beats):
    by_hand, by_space = host(Motor(), Motor("other"))
    assert by_hand.call("drive").message.startswith("call ")
    beats = make_beats()

    def running():
        reply = by_space.call("drive", **beats.ticket)
        return reply.status == "running" and reply

    assert wait_until(running).message == ""
