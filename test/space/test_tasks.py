"""plexa/run_goal."""

import pytest
from action_msgs.msg import GoalStatus

from plexa_ros.action import RunGoal
from plexa_ros.ros import names
from test.support.model_server import FINISH, GIVE_UP, WAIT, call
from test.support.space_files import asking
from test.support.waiting import wait_until


class Task:
    def __init__(self, probe, client, **goal):
        self.feedback = []
        sent = probe.on_its_thread(
            client.send_goal_async,
            RunGoal.Goal(**{"goal": "Level the cart."} | goal),
            lambda update: self.feedback.append(update.feedback),
        )
        wait_until(sent.done)
        self.handle = sent.result()
        self._ended = probe.on_its_thread(self.handle.get_result_async)

    def ending(self):
        wait_until(self._ended.done, what="the task's end")
        return self._ended.result().status, self._ended.result().result.summary


@pytest.fixture
def space(start_space, cart, model):
    """Its timer never fires again, so each step must follow from the one before."""
    space = start_space(asking(model, 600_000) + "goal: Rest.", bodies=["cart"])
    space.intent(verdict="wait")
    return space


@pytest.fixture
def run(space, model):
    client = space.probe.action_client(RunGoal, names.RUN_GOAL)

    def start(*replies, then=WAIT, **goal):
        script = list(replies)
        model.default = lambda prompt: WAIT if "Rest." in prompt else (script or [then]).pop(0)
        return Task(space.probe, client, **goal)

    return start


def test_a_task_runs_step_by_step_to_its_end(run, space, cart):
    task = run(call("cart.push", magnitude=0.5), call("cart.hold"), FINISH)

    assert task.ending()[0] == GoalStatus.STATUS_SUCCEEDED
    assert [tool for tool, _ in cart.called] == ["push", "hold"]
    wait_until(lambda: any(f.step == 2 and "succeeded" in f.text for f in task.feedback))
    space.intent(verdict="finished")
    wait_until(lambda: space.status.goal == "Rest.")


def test_neither_prose_nor_finish_ends_a_task_whose_condition_is_false(run, cart, model):
    def level(_):
        cart.state = {"angle": 1.0}
        return {"status": "succeeded"}

    cart.answers["reset"] = level
    claims = ["I have levelled the cart.", FINISH]
    task = run(*claims, call("cart.reset"), success_when="state.cart.angle == 1")

    assert task.ending() == (GoalStatus.STATUS_SUCCEEDED, "state.cart.angle == 1 holds")
    assert cart.called == [("reset", {})]
    assert any("not done" in prompt for prompt in model.prompts)


def test_a_task_ends_at_each_of_its_limits(run, cart):
    cart.answers["reset"] = "vetoed"
    endings = {
        "gave up": lambda: run(GIVE_UP),
        "within 2 steps": lambda: run(then=call("cart.hold"), max_steps=2),
        "within 0.3 s": lambda: run(timeout_s=0.3),
        "s: state.cart.angel > 1 is unknown": lambda: run(
            timeout_s=0.3, success_when="state.cart.angel > 1"
        ),
        "refused 3 times": lambda: run(then=call("cart.reset")),
        "needs a goal": lambda: run(goal=" "),
        "state.cart.angle >": lambda: run(success_when="state.cart.angle >"),
    }

    for cause, start in endings.items():
        status, summary = start().ending()
        assert (status, cause in summary) == (GoalStatus.STATUS_ABORTED, True), summary
    assert [tool for tool, _ in cart.called] == ["hold"] * 2 + ["reset"] * 3


def test_cancelling_a_task_cancels_its_call(run, space, cart):
    cart.answers["hold"] = "running"
    task = run(call("cart.hold"))
    wait_until(lambda: cart.calls)

    task.handle.cancel_goal_async()

    assert task.ending()[0] == GoalStatus.STATUS_CANCELED
    assert space.result(tool="hold").status == "cancelled"


def test_a_new_task_or_a_stop_ends_the_running_one(run, space):
    first = run()
    wait_until(lambda: space.status.goal == "Level the cart.")
    second = run(goal="Paint the cart.")
    assert "replaced" in first.ending()[1]

    space.estop()

    assert "stop" in second.ending()[1]
    assert "stopped" in run().ending()[1]
