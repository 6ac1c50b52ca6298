"""Tasks that wait for their turn, on a fake clock."""

import pytest

from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.deciding.task_queue import MAX_QUEUED_TASKS
from plexa_ros.core.effects import AskBrain, Spent, TaskEnded, TaskQueued, TaskStarted, TaskStep
from plexa_ros.core.errors import DataError
from plexa_ros.core.intents import Decision
from plexa_ros.core.spending import Spending
from test.core.deciding.test_deciding import PICK, Rig

FINISH = Decision("finish", rationale="Done.")


class Line(Rig):
    def give(self, *names, queues=True, timeout_s=0, until=""):
        for name in names:
            manner = Manner(queues=queues)
            self.reactor.start_task(name, f"Do {name}.", (0, timeout_s), until, self.now, manner)
            self.wait()
        return self

    @property
    def tasks(self):
        report = self.reactor.view.tasks_report(self.now)
        return report["task"] and report["task"]["id"], [each["id"] for each in report["queue"]]

    @property
    def endings(self):
        return {ended.task_id: (ended.outcome, ended.summary) for ended in self.all(TaskEnded)}


def test_tasks_run_in_order_and_the_standing_goal_gets_no_turn_between_them():
    rig = Line().give("a", "b", "c")
    assert rig.tasks == ("a", ["b", "c"])
    assert [(each.task_id, each.place) for each in rig.all(TaskQueued)] == [("b", 1), ("c", 2)]

    for _ in range(3):
        rig.reply(FINISH)

    asked = [each.question.situation.goal for each in rig.all(AskBrain)]
    assert asked == ["Do a.", "Do b.", "Do c.", "Work."]
    assert rig.endings == dict.fromkeys("abc", ("succeeded", "Done."))


def test_a_timeout_counts_from_the_start_and_a_failure_lets_the_next_task_run():
    rig = Line().give("a", timeout_s=20).give("b", timeout_s=5)

    rig.wait(24)
    assert rig.tasks == ("b", [])
    assert rig.all(TaskStarted)[-1].waited_s == pytest.approx(20, abs=0.2)
    rig.wait(2)

    assert rig.endings["b"] == ("failed", "not done within 5 s")
    assert rig.all(TaskEnded)[-1].account.seconds == pytest.approx(5, abs=0.2)


def test_a_stop_empties_the_queue_and_a_resume_starts_nothing():
    rig = Line().give("a", "b", "c")

    rig.reactor.stop("emergency stop", rig.now)
    rig.reactor.resume()
    rig.wait(1)

    assert rig.tasks == (None, [])
    assert rig.endings == {"a": ("cancelled", "emergency stop")} | dict.fromkeys(
        "bc", ("cancelled", "it never started: emergency stop")
    )


def test_a_cancel_takes_one_task_and_leaves_the_rest():
    rig = Line().give("a", "b", "c")
    rig.reply(PICK)

    assert rig.reactor.cancel_task("b", "no need", rig.now)
    assert rig.tasks == ("a", ["c"])
    assert not rig.reactor.cancel_task("b", "again", rig.now)
    assert rig.reactor.cancel_task("a", "enough", rig.now)
    rig.wait()
    rig.end_call()

    assert rig.tasks == ("c", [])
    assert {step.task_id for step in rig.all(TaskStep) if step.outcome.intent.tool} == {"a"}


def test_a_task_that_replaces_another_names_it_and_goes_before_the_queue():
    rig = Line().give("a", "b").give("urgent", queues=False)

    assert rig.tasks == ("urgent", ["b"])
    assert rig.endings == {"a": ("cancelled", 'replaced by a new task, urgent "Do urgent."')}
    assert rig.all(TaskStarted)[-1].replaced == 'a "Do a."'


def test_a_queued_task_does_not_void_what_an_operator_waits_for():
    rig = Line(approval=[{"tool": "arm.drop"}])
    asked = rig.reactor.submit("operator", "arm", "drop", "", "", rig.now)
    assert rig.give("a").tasks == (None, ["a"])

    rig.reactor.operator_answered(asked.intent.id, True, None, rig.now)
    rig.wait()

    assert (rig.tools_called(), rig.tasks) == (["drop"], ("a", []))


def test_what_cannot_run_or_has_no_room_is_refused_at_once():
    rig = Line().give("a")
    with pytest.raises(DataError, match="success_when"):
        rig.give("b", until="args.x > 1")
    with pytest.raises(DataError, match="preview"):
        Manner("preview", queues=True)
    rig.give(*map(str, range(MAX_QUEUED_TASKS)))

    with pytest.raises(DataError, match="16 tasks, which is the limit"):
        rig.give("one more")
    assert not rig.endings


def test_a_task_is_charged_only_for_its_own_questions():
    rig = Line().give("a")
    for task_id in ("a", "earlier", "", "a"):
        rig.reactor.brain_spent(Spent(Spending(100, 0, 10, 0.5), "", task_id))

    rig.reply(FINISH)

    assert rig.all(TaskEnded)[0].account.spending == Spending(200, 0, 20, 1.0)
