"""Questions, consent, notes and past tasks, on a fake clock."""

import pytest

from plexa_ros.core.deciding.manner import Manner
from plexa_ros.core.deciding.notebook import MAX_NOTE_CHARS, MAX_NOTES, Notebook, Notes
from plexa_ros.core.deciding.task import Ending
from plexa_ros.core.effects import AskBrain, Dispatch, Ruled, TaskEnded
from plexa_ros.core.errors import DataError
from plexa_ros.core.intents import Decision
from plexa_ros.core.plans.steps import CallStep, Plan
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import Conversation, PastTask
from plexa_ros.core.world import KnownBody
from test.core.deciding.test_deciding import PICK, Rig
from test.core.plans.test_routines import loaded

ASK = Decision("call", "", "ask", {"question": "Which cup?"})
PLAN = Decision("plan", plan=Plan((CallStep("arm", "pick"), CallStep("arm", "drop")), True, "Ok."))
ARM_TOOLS = '{"pick": {}, "drop": {}}'


def note(text):
    return Decision("call", "", "note", {"text": text})


class Talk(Rig):
    def __init__(self, notebook=None, file=None, **given):
        super().__init__()
        settings = file or Settings(**given)
        self.reactor = Reactor(settings, self, id_prefix="id", now=0, notebook=notebook)
        self.reactor.body_found("arm", KnownBody("1", "", ARM_TOOLS, True), 0)
        self.view = self.reactor.view

    def start(self, *replies, mode="run", can_answer=True, goal="Fetch.", timeout_s=0):
        self.reactor.start_task("t", goal, (0, timeout_s), "", self.now, Manner(mode, can_answer))
        self.wait()
        for reply in replies:
            self.reply(reply)
        return self

    def answer(self, text):
        self.reactor.user_answered(self.view.question.intent.id, text, self.now)
        self.wait()

    def approve(self, intent_id, approved=True, edit=None):
        ruling = self.reactor.operator_answered(intent_id, approved, edit, self.now)
        self.wait()
        return ruling

    @property
    def seen(self):
        return self.all(AskBrain)[-1].question.situation

    @property
    def ending(self):
        return [(ended.succeeded, ended.summary) for ended in self.all(TaskEnded)][-1]

    @property
    def ruling(self):
        return self.all(Ruled)[-1].ruling


def stop(talk):
    talk.reactor.stop("emergency stop", talk.now)


def cancel(talk):
    talk.reactor.end_task(Ending(False, "cancelled"), talk.now)


def replace_task(talk):
    talk.start(goal="Something else.")


def test_a_question_costs_no_model_call_and_none_of_the_tasks_time():
    talk = Talk().start(ASK, timeout_s=10)
    talk.wait(100)
    assert (len(talk.all(AskBrain)), talk.view.question.text) == (1, "Which cup?")

    talk.answer(" The red one. ")

    assert talk.seen.history[-1].value == "The red one."
    assert talk.seen.remainder.seconds == pytest.approx(10, abs=0.2)
    talk.wait(11)
    assert talk.ending == (False, "not done within 10 s")


@pytest.mark.parametrize("can_answer, settings", [(False, {}), (True, {"ask_user": False})])
def test_a_brain_cannot_ask_where_nobody_replies(can_answer, settings):
    talk = Talk(**settings).start(ASK, can_answer=can_answer)

    assert not talk.seen.conversation.may_ask
    assert (talk.view.question, talk.seen.history[-1].reason) == (None, "unknown_tool")


def test_a_user_who_is_away_is_asked_no_more_in_that_task():
    talk = Talk(answer_timeout_s=20).start(ASK)
    talk.wait(20.2)

    assert talk.seen.history[-1].message == "the user gave no answer in 20 s"
    assert not talk.seen.conversation.may_ask
    assert talk.start().seen.conversation.may_ask


def test_a_critical_event_withdraws_the_question_and_reaches_the_brain_at_once():
    talk = Talk().start(ASK)
    talk.alarm()
    talk.wait()

    assert [event.type for event in talk.seen.events] == ["alarm"]
    assert (talk.view.question, talk.seen.history[-1].status) == (None, "cancelled")


@pytest.mark.parametrize("end", [stop, cancel, replace_task])
def test_a_question_ends_with_its_task(end):
    talk = Talk().start(ASK)
    asked = talk.view.question.intent.id
    end(talk)

    with pytest.raises(DataError, match="not an open question"):
        talk.reactor.user_answered(asked, "Red.", talk.now)


@pytest.mark.parametrize("text", ["", " \n", "x" * 2001])
def test_a_reply_past_the_limits_leaves_the_question_open(text):
    talk = Talk().start(ASK)

    with pytest.raises(DataError, match="1 to 2000 characters"):
        talk.answer(text)
    assert talk.view.question


def test_the_last_few_tasks_are_context_for_a_task_and_not_for_the_standing_goal():
    talk = Talk(past_tasks=2, goal="Rest.")
    for goal, action in ("One.", "finish"), ("Two.", "give_up"), ("Three.", "finish"):
        talk.start(Decision(action, rationale=goal.upper()), goal=goal)
    assert (talk.seen.goal, talk.seen.conversation) == ("Rest.", Conversation())
    talk.start(PICK, mode="preview")

    past = talk.start().seen.conversation.past_tasks
    assert past == (PastTask("Two.", False, "TWO."), PastTask("Three.", True, "THREE."))


def test_what_is_switched_off_is_absent():
    talk = Talk(past_tasks=0, ask_user=False).start(note("x"), Decision("finish")).start()

    assert talk.seen.conversation == Conversation()


def test_a_note_outlasts_its_task():
    saves = []
    talk = Talk(Notebook(Notes(), lambda: saves.append(1)))
    talk.start(note("Keys:\n kitchen"), note("Keys: kitchen"), Decision("finish")).start()

    assert (talk.seen.conversation.notes, saves) == (("Keys: kitchen",), [1])


def test_a_full_notebook_refuses_and_loses_nothing():
    notebook = Notebook(Notes(), lambda: None)
    for number in range(MAX_NOTES):
        notebook.edit("operator", str(number))
    before = notebook.notes
    talk = Talk(notebook).start(note("More."), note("x" * (MAX_NOTE_CHARS + 1)))

    assert ["limit" in talk.seen.history[0].detail, "201" in talk.seen.history[1].detail] == [1, 1]
    with pytest.raises(DataError, match="no note 99"):
        notebook.edit("operator", remove=[1, 99])
    assert notebook.notes == before
    notebook.edit("operator", "More.", remove=[MAX_NOTES])
    assert notebook.notes.entries[-1].id == MAX_NOTES + 1


@pytest.mark.parametrize("decision, tools", [(PICK, ["pick"]), (PLAN, ["pick", "drop"])])
def test_a_preview_shows_the_plan_and_sends_nothing(decision, tools):
    talk = Talk().start(decision, mode="preview")
    talk.wait(10)

    assert talk.ruling.verdict == "dry_run"
    assert [step["tool"] for step in talk.ruling.intent.parameters["steps"]] == tools
    assert talk.ending[0]
    assert not talk.all(Dispatch)


def test_a_preview_neither_cancels_a_call_nor_writes_a_note():
    notebook = Notebook(Notes(), lambda: None)
    talk = Talk(notebook)
    talk.reactor.submit("operator", "arm", "pick", "", "", 0)
    talk.start(Decision("cancel", "arm"), note("x"), mode="preview")

    assert talk.verdicts() == {"dispatched": 1, "rejected": 2}
    assert not notebook.notes.entries


def test_a_preview_does_not_replace_a_task():
    talk = Talk().start(PICK)

    with pytest.raises(DataError, match="under way"):
        talk.start(mode="preview")
    assert not talk.all(TaskEnded)


def test_a_preview_gives_way_to_a_critical_event_so_that_its_reaction_runs():
    talk = Talk().start(mode="preview")
    talk.alarm()
    talk.wait()
    talk.reply(PICK)

    assert talk.ending == (False, "the preview gave way to the CRITICAL event arm.alarm")
    assert talk.tools_called() == ["pick"]


def test_a_plan_runs_only_after_a_yes():
    talk = Talk().start(PLAN, mode="confirm", timeout_s=10)
    talk.wait(100)
    assert (len(talk.all(AskBrain)), talk.tools_called()) == (1, [])

    assert talk.approve(talk.view.held_plan.intent.id).verdict == "dispatched"
    talk.end_call()
    talk.end_call()

    assert (talk.tools_called(), talk.ending) == (["pick", "drop"], (True, "Ok."))


def test_each_call_needs_a_yes_of_its_own():
    talk = Talk().start(PICK, mode="confirm")
    first = talk.view.held_plan.intent.id
    talk.approve(first)
    talk.end_call()
    talk.reply(PICK)

    with pytest.raises(DataError, match="not waiting"):
        talk.approve(first)
    assert talk.tools_called() == ["pick"]


def test_a_yes_does_not_stand_in_for_an_approval_rule():
    talk = Talk(approval=[{"tool": "arm.pick"}]).start(PICK, mode="confirm")
    talk.approve(talk.view.held_plan.intent.id)

    assert (len(talk.view.approvals), talk.tools_called()) == (1, [])


@pytest.mark.parametrize("mode", ["confirm", "preview"])
def test_a_routine_is_held_like_any_call(mode):
    talk = Talk(file=loaded("{description: Tidy., steps: [{tool: arm.pick}]}"))
    talk.start(Decision("call", "routine", "job"), mode=mode).wait(5)
    assert talk.tools_called() == []

    if mode == "confirm":
        talk.approve(talk.view.held_plan.intent.id)
        assert talk.tools_called() == ["pick"]


def test_a_held_plan_cannot_be_edited():
    talk = Talk().start(PLAN, mode="confirm")
    held = talk.view.held_plan.intent

    with pytest.raises(DataError, match="cannot be edited"):
        talk.approve(held.id, edit={"steps": []})
    assert talk.approve(held.id, edit=held.parameters).verdict == "dispatched"


def test_a_no_ends_the_task_and_so_does_silence():
    talk = Talk(answer_timeout_s=5).start(PLAN, mode="confirm")
    talk.approve(talk.view.held_plan.intent.id, approved=False)
    assert talk.ending == (False, "the plan was declined")

    talk.start(PLAN, mode="confirm").wait(6)
    assert talk.ending == (False, "the user gave no answer in 5 s")
    assert (len(talk.all(AskBrain)), talk.tools_called()) == (2, [])


def restart_body(talk):
    talk.reactor.body_found("arm", KnownBody("2", "", ARM_TOOLS, True), talk.now)


def move_body(talk):
    talk.reactor.submit("operator", "arm", "drop", "", "", talk.now)
    talk.wait()
    talk.end_call()


def stop_and_resume(talk):
    stop(talk)
    talk.reactor.resume()


@pytest.mark.parametrize(
    "change", [stop_and_resume, cancel, replace_task, restart_body, move_body, Talk.alarm]
)
def test_a_yes_moves_nothing_once_the_plans_moment_has_passed(change):
    talk = Talk().start(PLAN, mode="confirm")
    held = talk.view.held_plan.intent.id
    change(talk)

    try:
        assert talk.approve(held).reason == "stale"
    except DataError as error:
        assert "not waiting" in str(error)
    assert "pick" not in talk.tools_called()


@pytest.mark.parametrize("mode", ["", "Preview", "dry_run"])
def test_an_unknown_mode_is_refused(mode):
    with pytest.raises(DataError, match="run, confirm, preview"):
        Manner(mode)


def test_each_ability_costs_tokens_only_when_it_is_on():
    def tokens(**options):
        talk = Talk(**{"past_tasks": 0, "ask_user": False} | options)
        return talk.start(Decision("finish")).start().all(AskBrain)[-1].question.prompt.tokens

    first_task_of_a_script = Talk().start(can_answer=False).all(AskBrain)[-1].question.prompt
    abilities = {"past_tasks": 3, "ask_user": True, "notebook": Notebook(Notes(), lambda: None)}

    assert tokens() == first_task_of_a_script.tokens
    assert all(tokens(**{name: value}) > tokens() for name, value in abilities.items())


def test_a_task_remembers_every_call_that_it_has_made():
    talk = Talk().start()
    for number in range(12):
        talk.reply(PICK)
        call_id = talk.all(Dispatch)[-1].intent.id
        talk.reactor.call_reported(call_id, "arm", "succeeded", f'"cup {number}"', "", talk.now)
        talk.wait(1)
    user = talk.all(AskBrain)[-1].question.prompt.user
    assert all(f'"cup {number}"' in user for number in range(12))
