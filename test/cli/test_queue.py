"""Several users give tasks to one Space."""

import signal
import time

import pytest

from test.cli.command import plexa, plexa_json
from test.cli.test_conversation import chat as chat
from test.cli.test_conversation import own
from test.cli.test_conversation import terminal as terminal
from test.support.model_server import HANG, WAIT, call
from test.support.waiting import wait_until


def answer_by_goal(shop, monkeypatch):
    """The task "Say X." finishes with X. The others last until they are cancelled."""

    def answer(prompt):
        goal = shop.world()["goal"]
        if goal.startswith("Say "):
            return own("finish", answer=goal[4:])
        return {"Hold.": call("cart.hold"), "Rest.": HANG}.get(goal, WAIT)

    shop.cart.answers["hold"] = "running"
    monkeypatch.setattr(shop.model, "default", answer)


def queued(shop, count):
    wait_until(lambda: len(shop.world()["queue"]) == count, what=f"{count} in the queue")
    return [task["id"] for task in shop.world()["queue"]]


def test_waiting_users_are_served_in_turn_unless_cancelled_or_gone(shop, start_plexa, monkeypatch):
    answer_by_goal(shop, monkeypatch)
    first = start_plexa("do", "Hold.")
    running = wait_until(lambda: shop.world()["task"])["id"]
    waiting = []
    for word in ("one", "two", "three"):
        waiting.append(start_plexa("do", f"Say {word}.", "--queue"))
        ids = queued(shop, len(waiting))
    patient, cancelled, killed = waiting

    assert f"queued 2: {ids[1]} for " in plexa("status").stdout
    plexa("cancel", ids[1])
    killed.send_signal(signal.SIGKILL)
    assert queued(shop, 1) == ids[:1]  # it has waited longer than the lease, and is still there
    plexa("cancel", running)

    assert [each.wait() for each in (first, patient, cancelled)] == [1, 0, 1]
    assert f"task {ids[0]} is number 1 in the queue" in patient.output
    assert "done: one." in patient.output
    assert "not done: it never started: cancelled by the operator" in cancelled.output


def test_both_users_hear_of_a_replacement_and_all_of_a_stop(shop, start_plexa, monkeypatch):
    answer_by_goal(shop, monkeypatch)
    first = start_plexa("do", "Hold.")
    old = wait_until(lambda: shop.world()["task"])["id"]
    waiting = start_plexa("do", "Say no.", "--queue")
    queued(shop, 1)

    second = start_plexa("do", "Rest.")
    assert first.wait() == 1
    new = plexa_json("status")["task"]["id"]
    shop.estop()

    assert (second.wait(), waiting.wait()) == (1, 1)
    assert f'not done: replaced by a new task, {new} "Rest."' in first.output
    assert f'task {new} starts, and replaces {old} "Hold."' in second.output
    assert "not done: it never started: emergency stop" in waiting.output


def test_a_chat_queues_behind_its_own_task_and_ctrl_c_cancels_all(shop, chat, monkeypatch):
    answer_by_goal(shop, monkeypatch)
    chat.enter("Hold.")
    chat.enter("/queue Say never.")
    chat.sees("is number 1 in the queue")
    chat.sendintr()
    chat.sees("not done: it never started: cancelled", "not done: cancelled")

    chat.enter("/queue Rest.")
    chat.enter("/queue Say next.")
    chat.sees("is number 1 in the queue")
    plexa("cancel", shop.world()["task"]["id"])
    chat.sees("not done: cancelled by the operator", "starts, after", "done: next.")


@pytest.mark.parametrize("fault", ["killed caller", "frozen Space"])
def test_a_task_whose_caller_has_just_gone_does_not_start(shop, start_plexa, monkeypatch, fault):
    answer_by_goal(shop, monkeypatch)
    start_plexa("do", "Rest.", "--timeout", "600" if fault == "killed caller" else "6")
    running = wait_until(lambda: shop.world()["task"])["id"]
    gone = start_plexa("do", f"Say {fault}.", "--queue")
    queued(shop, 1)

    if fault == "killed caller":
        gone.kill()
        gone.wait()
        a_second_later = time.monotonic() + 1
        wait_until(lambda: time.monotonic() > a_second_later)
        plexa("cancel", running)
    else:
        times_out_at = time.monotonic() + 6
        shop.process.send_signal(signal.SIGSTOP)
        try:
            gone.wait_for_output("the Space stopped answering")
            wait_until(lambda: time.monotonic() > times_out_at)
        finally:
            shop.process.send_signal(signal.SIGCONT)

    wait_until(lambda: not (shop.world()["queue"] or shop.world()["task"]))
    assert f"Say {fault}." not in str(shop.model.prompts)
