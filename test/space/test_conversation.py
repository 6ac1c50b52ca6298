"""A conversation over plain ROS, and from Python."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from plexa_ros import OllamaBrain, PlexaError, Space
from plexa_ros.action import RunGoal, RunTask
from plexa_ros.msg import UserQuestion
from plexa_ros.ros import names
from plexa_ros.srv import AnswerQuestion
from test.cli.command import plexa, plexa_json
from test.space.test_python_space import Fan
from test.support.model_server import HANG, call
from test.support.space_files import asking
from test.support.waiting import wait_until

ASK = '{"tool": "ask", "parameters": {"question": "How fast?"}}'
DONE = '{"tool": "finish", "parameters": {"answer": "All done."}}'
SPIN = call("fan.spin", speed=0.5)


def send(probe, kind, name, **goal):
    client = probe.action_client(kind, name)
    sent = probe.on_its_thread(client.send_goal_async, kind.Goal(**goal))
    wait_until(sent.done)
    ended = probe.on_its_thread(sent.result().get_result_async)
    return lambda: wait_until(ended.done) and ended.result().result


def test_a_plain_node_is_asked_only_if_it_says_that_it_can_answer(start_space, cart, model):
    probe = start_space(asking(model) + "goal: ''", bodies=["cart"]).probe
    model.say(call("cart.hold"))
    assert "mode must be" in send(probe, RunTask, names.RUN_TASK, goal="Hold.")().summary
    assert not cart.calls

    model.replies.clear()
    model.say(ASK, DONE)
    assert send(probe, RunGoal, names.RUN_GOAL, goal="Guess.")().summary == "All done."

    model.say(ASK, DONE)
    ending = send(probe, RunTask, names.RUN_TASK, goal="Go.", mode="run", can_answer=True)
    wait_until(lambda: len(model.prompts) == 3)
    questions = probe.collect(UserQuestion, names.QUESTION, names.STATUS_QOS)
    asked = wait_until(lambda: questions and questions[-1].id and questions[-1])
    assert asked.text == "How fast?"
    assert probe.call(AnswerQuestion, names.ANSWER, id=asked.id, text="Like a snail.").ok

    assert ending().succeeded
    assert len(model.prompts) == 4
    assert "Like a snail." in model.prompts[-1]
    assert "Guess." in str(model.questions[-1].json)
    wait_until(lambda: not questions[-1].id)


def test_notes_reach_the_model_after_a_restart_until_they_are_deleted(start_space, cart, model):
    file = asking(model) + "goal: ''\nnotes: {path: notes.json}"
    first = start_space(file, bodies=["cart"])
    model.say('{"tool": "note", "parameters": {"text": "Keys: kitchen."}}', DONE)
    plexa("do", "Remember this.")
    plexa("notes", "add", "Cat:", "\x1b[2Jgarden.")
    first.process.end()

    space = start_space(file, bodies=["cart"])
    assert "Keys: kitchen." in space.prompt()
    assert plexa("notes", "delete", "1").stdout == "  2 operator Cat: \\x1b[2Jgarden.\n"
    assert "Keys: kitchen." not in space.prompt()
    assert plexa_json("notes", "delete", "1", code=1)["message"] == "there is no note 1"


@pytest.fixture
def fan():
    return Fan()


@pytest.fixture
def room(ros_domain, fan, model, tmp_path):
    space = Space("room", notes=tmp_path / "notes.json")
    space.add_body(fan)
    space.set_brain(OllamaBrain(model="scripted", base_url=model.url))
    with space:
        space.ready()
        yield space


def test_a_program_answers_confirms_and_previews(room, fan, model):
    model.say(SPIN)
    (shown,) = room.do("Cool it.", preview=True).steps
    assert shown.intent.parameters["steps"] == [json.loads(SPIN)]

    model.say(SPIN)
    assert room.do("Cool it.", confirm=lambda plan: "no").summary == "the plan was declined"
    assert fan.speeds == []

    model.say(ASK, SPIN, DONE)
    outcome = room.do("Cool it.", on_question=str.upper, confirm=lambda plan: True)
    assert (outcome.succeeded, outcome.summary, fan.speeds) == (True, "All done.", [0.5])
    assert outcome.steps[0].value == "HOW FAST?"


def test_a_programs_tasks_queue_and_replace(room, model):
    model.say(HANG, DONE, DONE)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(room.do, "Think.")
        wait_until(lambda: model.prompts)
        waiting = pool.submit(room.do, "Later.", queue=True)
        wait_until(lambda: plexa_json("status")["queue"])
        urgent = room.do("Now.")

        assert urgent.succeeded and urgent.replaced.endswith('"Think."')
        assert first.result().summary.endswith('"Now."')
        assert waiting.result().succeeded and "Later." in model.prompts[2]


def test_a_programs_mistake_cancels_its_task_and_leaves_the_space_running(room, model):
    model.say(ASK)
    with pytest.raises(PlexaError, match="a reply needs a text"):
        room.do("Cool it.", on_question=lambda _: None)
    for wrong in {"max_steps": -1}, {"timeout_s": "soon"}, {"confirm": True}:
        with pytest.raises(PlexaError, match=next(iter(wrong))):
            room.do("Cool it.", **wrong)
    with pytest.raises(PlexaError, match="no note 7"):
        room.delete_note(7)

    model.say(SPIN)
    assert room.do("Cool it.", preview=True).succeeded  # it would be refused during a task


def test_a_program_keeps_notes(room, tmp_path):
    room.add_note("One.")
    room.add_note("Two.")
    room.delete_note(room.get_notes()[0].id)

    stored = json.loads((tmp_path / "notes.json").read_text())["entries"]
    assert [note["text"] for note in stored] == [note.text for note in room.get_notes()] == ["Two."]
