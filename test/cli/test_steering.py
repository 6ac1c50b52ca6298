"""The verbs that act."""

import json
import os
import signal
import subprocess
from contextlib import suppress

import pytest

from test.cli.command import PATIENT, PLEXA, plexa, plexa_json
from test.support.model_server import FINISH, GIVE_UP, WAIT, call
from test.support.waiting import PATIENCE_S, wait_until


def script(shop, task, *replies):
    """Only the questions about the task take the replies."""
    left = list(replies)

    def reply(_):
        return left.pop(0) if left and task in str(shop.model.questions[-1].json) else WAIT

    shop.model.default = reply


def test_call_sends_once_and_prints_the_result(shop):
    shop.cart.answers["label"] = lambda _: {"status": "succeeded", "result_json": '{"job": 4}'}
    outcome = plexa_json("call", "cart.label", "text=007", "--why", "a test", "at=[1, 2.5]")
    assert (outcome["status"], outcome["result"]) == ("succeeded", {"job": 4})
    assert shop.cart.called == [("label", {"text": "007", "at": [1, 2.5], "copies": 1})]
    intent = shop.intent(id=outcome["id"])
    assert (intent.source, intent.rationale) == ("operator", "a test")


def test_call_gives_the_gate_s_reason(shop):
    output = plexa("call", "cart.push", '{"magnitude": 0.9}', code=1).stdout
    assert "rejected safety_blocked: rule gentle" in output
    assert not shop.cart.calls


def test_an_unknown_outcome_has_its_own_exit_code(shop):
    shop.cart.answers["hold"] = "unknown"
    assert "unknown" in plexa("call", "cart.hold", code=4).stdout


def test_ctrl_c_cancels_a_running_call(shop, start_plexa):
    shop.cart.answers["hold"] = "running"
    process = start_plexa("call", "cart.hold")
    call_id = shop.intent(tool="hold").id

    def is_told():  # progress sent before the command has matched the body is not kept
        shop.cart.report(call_id, "running", message="half way")
        return "running: half way" in process.output

    wait_until(is_told, every_s=0.1)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 130
    assert f"{call_id} cancelled" in process.output
    assert [stop.call_id for stop in shop.cart.stops] == [call_id]


def test_ending_a_call_takes_back_its_request_for_approval(shop, start_plexa):
    process = start_plexa("call", "cart.reset")
    process.wait_for_output("awaiting_approval")
    process.terminate()
    assert process.wait(PATIENCE_S) == 130
    shop.intent(tool="reset", reason="approval_rejected")


def test_call_waits_for_an_approval_that_may_edit_it(shop, start_plexa):
    process = start_plexa("call", "cart.push", "magnitude=0.7")
    asked = shop.intent(verdict="awaiting_approval")
    assert "dispatched" in plexa("approve", asked.id, "magnitude=0.6").stdout
    assert process.wait(PATIENCE_S) == 0
    assert shop.cart.called == [("push", {"magnitude": 0.6})]


def test_a_denied_request_cannot_be_approved(shop):
    asked = shop.submit("cart.reset")
    assert plexa_json("deny", asked.id)["ok"]
    assert "is not waiting for approval" in plexa("approve", asked.id, code=1).stdout
    assert not shop.cart.calls


def test_cancel_ends_a_running_call(shop):
    shop.cart.answers["hold"] = "running"
    running = shop.submit("cart.hold")
    plexa("cancel", running.id)
    assert shop.result(call_id=running.id).status == "cancelled"


def test_goal_sets_and_clears_the_standing_goal(shop):
    assert plexa("goal", "Tidy", "the café.").stdout == "Tidy the café.\n"
    wait_until(lambda: shop.status.goal == "Tidy the café.")
    assert plexa_json("goal", "--clear") == {"goal": "", "waiting": None}


def test_do_shows_every_step_and_the_ending(shop):
    script(shop, "Nudge it.", call("cart.push", magnitude=0.2), FINISH)
    *steps, ending = map(json.loads, plexa("do", "Nudge it.", "--json").stdout.splitlines())
    texts = [step["text"] for step in steps if not step["text"].startswith("wait")]
    assert texts == [
        "cart.push(magnitude=0.2) -> dispatched",
        "cart.push(magnitude=0.2) -> dispatched -> succeeded",
        "finished",
    ]
    assert ending["succeeded"]


def test_a_task_that_is_given_up_fails(shop):
    script(shop, "Fly.", GIVE_UP)
    assert "not done" in plexa("do", "Fly.", code=1).stdout


def test_ctrl_c_cancels_a_task_and_its_call(shop, start_plexa):
    shop.cart.answers["hold"] = "running"
    script(shop, "Hold on.", call("cart.hold"))
    process = start_plexa("do", "Hold on.")
    process.wait_for_output("cart.hold() -> running")
    assert plexa_json("goal", "Later.") == {"goal": "Hold on.", "waiting": "Later."}
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 130
    assert shop.result(tool="hold").status == "cancelled"
    wait_until(lambda: shop.status.goal == "Later.")


@pytest.fixture(params=[("call", "cart.hold"), ("do", "Hold on.")], ids=["call", "do"])
def start_holding(request, shop):
    """Starts a verb that makes the cart hold, with its output on a pipe."""
    shop.cart.answers["hold"] = "running"
    script(shop, "Hold on.", call("cart.hold"))
    processes = []

    def start(pipe):
        command = [*PLEXA, *request.param, *PATIENT]
        processes.append(subprocess.Popen(command, stdout=pipe, stderr=pipe))
        os.close(pipe)
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def fill(pipe):
    os.set_blocking(pipe, False)
    with suppress(BlockingIOError):
        while True:
            os.write(pipe, b"." * 4096)
    os.set_blocking(pipe, True)


def test_blocked_output_does_not_delay_the_cancel_and_is_not_lost(shop, start_holding):
    reading, writing = os.pipe()
    fill(writing)
    with open(reading) as output:
        process = start_holding(writing)
        wait_until(lambda: shop.world()["running"])

        process.send_signal(signal.SIGINT)

        assert shop.result(tool="hold").status == "cancelled"
        assert process.wait(PATIENCE_S) == 130
        assert "cancelled" in output.read()


def test_a_closed_pipe_cancels_what_was_started(shop, start_holding):
    reading, writing = os.pipe()
    os.close(reading)

    assert start_holding(writing).wait(PATIENCE_S) == 141
    assert shop.result(tool="hold").status == "cancelled"


@pytest.mark.parametrize("words", [("call", "cart.push", "magnitude=0.2"), ("do", "Nudge it.")])
def test_output_that_a_full_disk_loses_is_reported(shop, words):
    script(shop, "Nudge it.", call("cart.push", magnitude=0.2), FINISH)
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*PLEXA, *words, *PATIENT], stdout=full, stderr=subprocess.PIPE, timeout=PATIENCE_S
        )

    assert b"it succeeded, but its output is lost: No space left on device" in done.stderr
    assert (done.returncode, len(shop.cart.calls)) == (5, 1)


def test_estop_holds_until_resume(shop):
    assert plexa_json("estop")["space_answered"]
    assert shop.cart.stops
    assert shop.submit("cart.hold").reason == "stopped"
    assert plexa("estop").stdout == "Stopped.\n"
    assert plexa("resume").stdout == "Resumed.\n"
    assert shop.submit("cart.hold").verdict == "dispatched"
