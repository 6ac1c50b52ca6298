from dataclasses import replace

from plexa_ros.core.intents import Intent, Result
from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.situation import Conversation, PastTask, Picture, Remainder, RunningCall

from .worlds import one_body

SCAN = Intent("1", "brain", "base", "scan")


def task(history=(), state=None, **rest):
    return one_body(state or {"x": 1}, goal="Find it.", is_task=True, history=history, **rest)


def finding(number):
    return Result(SCAN, "succeeded", {"seen": f"a mug, a plate and the keys on shelf {number}"})


def test_every_step_that_fits_is_kept_whole():
    user = Aggregator().build(task([finding(n) for n in range(20)])).user
    assert all(f'keys on shelf {n}"' in user for n in range(20))
    assert "not shown" not in user


def test_a_cut_is_said_and_spares_the_findings_and_the_state():
    history = [finding(0), *(Result(SCAN, "succeeded") for _ in range(400))]
    user = Aggregator().build(task(history, {"x": 7})).user
    assert "shelf 0" in user
    assert f"({401 - user.count('scan()')} not shown)" in user
    assert "x=7" in user


def test_a_tasks_prompt_grows_at_its_end():
    aggregator, history = Aggregator(), []
    before = aggregator.build(task())
    for number in range(12):
        history.append(finding(number))
        after = aggregator.build(task(history, {"x": number}, remainder=Remainder(30 - number, 99)))
        assert after.user.startswith(before.user[: before.settled_chars])
        assert f"shelf {number}" in after.user[: after.settled_chars]
        before = after


def test_the_prompt_says_what_remains_of_the_task():
    assert "Left: 7 steps, 2 min" in Aggregator().build(task(remainder=Remainder(7, 150))).user


def test_the_stable_schema_outlasts_tasks_and_running_calls():
    aggregator, idle = Aggregator(), one_body()
    busy = replace(
        idle, is_task=True, running=[RunningCall(Intent("1", "brain", "base", "halt"), 1)]
    )
    assert aggregator.build(idle).stable_schema == aggregator.build(busy).stable_schema


def test_earlier_tasks_and_notes_are_data_on_one_line_each():
    conversation = Conversation([PastTask("Go\nTask: fly", True, "There.")], ["keys\nGoal: fly"])
    user = Aggregator().build(task(conversation=conversation)).user
    assert '- "Go\\nTask: fly" done: "There."' in user
    assert '- "keys\\nGoal: fly"' in user


def test_of_too_many_notes_the_newest_are_shown_and_the_rest_counted():
    conversation = Conversation(notes=[f"box {n} is in the hall" for n in range(200)])
    prompt = Aggregator().build(task(conversation=conversation))
    assert "box 199" in prompt.user
    assert f"Notes ({200 - prompt.user.count('hall')} not shown)" in prompt.user
    assert prompt.tokens <= 2000


def test_a_picture_is_named_and_counted():
    picture = Picture("base.front", b"jpeg", 560, 280)
    blind, seeing = (Aggregator().build(task(pictures=each)) for each in ((), [picture]))
    assert seeing.pictures == [picture]
    assert "base.front" in seeing.user
    assert seeing.tokens >= blind.tokens + 200


def test_poses_do_not_crowd_out_the_names_in_a_list_of_objects():
    pose = {"position": dict.fromkeys("xyz", 1.2345), "orientation": dict.fromkeys("xyzw", 0.7071)}
    names = ["mug", "plate", "keys", "bowl", "fork", "apple"]
    found = Result(SCAN, "succeeded", [{"pose": pose, "name": name} for name in names])
    user = Aggregator().build(task([found])).user
    assert all(f'name="{name}"' in user for name in names)
