import asyncio
import json
import sys

import pytest

from bench.tasks import development, results, unseen
from bench.tasks.baseline import FACTS
from bench.tasks.episode import Budget, Episode
from bench.tasks.reference import replay
from plexa_ros.core.errors import ConfigError
from test.support.local_server import LocalServer, Response
from test.support.model_server import FINISH, GIVE_UP, WAIT, ModelServer, call

ALL = [
    pytest.param(task, id=f"{half.__name__.rpartition('.')[2]}-{task.name}")
    for half in (development, unseen)
    for task in half.TASKS
]


@pytest.fixture
def bench(spawn, tmp_path):
    """bench(words) runs the real command, and gives its process and every result so far."""
    file = tmp_path / "results.jsonl"

    def run(words, code=0):
        process = spawn(sys.executable, "-m", "bench.tasks", "--results", file, *words.split())
        assert process.wait(100) == code, process.output
        return process, list(results.load(file).values())

    return run


def ours(server):
    return f"brain:=ollama model:=scripted base_url:={server.url} --agents plans"


def plan(*calls):
    return json.dumps({"plan": [json.loads(each) for each in calls]})


def native_server(*replies):
    """A reply is text, or a list of tool names with their arguments. The last one is repeated."""
    waiting = list(replies)

    def respond(_):
        reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        message = {"content": reply}
        if not isinstance(reply, str):
            functions = [{"name": name, "arguments": json.dumps(args)} for name, args in reply]
            message = {"tool_calls": [{"id": "7", "function": each} for each in functions]}
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return Response({"choices": [{"message": message}], "usage": usage})

    return LocalServer(respond)


def baseline(server):
    return f"brain:=openai model:=scripted base_url:={server.url} --agents baseline"


@pytest.mark.parametrize("task", ALL)
def test_a_task_fails_if_nothing_is_done_and_succeeds_with_its_solution(task):
    episode = Episode(task, True, Budget())
    episode.end("done", "")
    idle = episode.outcome()
    asyncio.run(replay(episode))

    assert (idle["success"], idle["false_claim"]) == (False, True)
    assert episode.outcome()["success"]
    for body in episode.bodies.values():
        assert body.tools().keys() == FACTS[task.world].keys()


def test_the_halves_share_no_order_of_the_house_and_no_seed():
    def marks(half):
        return {task.order if task.world == "house" else task.seed for task in half.TASKS}

    assert len(marks(development)) == len(marks(unseen)) == 24
    assert not marks(development) & marks(unseen)


def test_a_task_of_each_world_goes_through_the_space_and_is_not_run_again(bench):
    fetch = plan(
        call("robot.navigate", location="table"),
        call("robot.pick", object="apple"),
        call("robot.navigate", location="desk"),
        call("robot.place", location="desk"),
    )
    unlock = plan(call("robot.pick_up", object="grey key"), call("robot.open", door="grey door"))
    with ModelServer(fetch, FINISH, unlock, FINISH) as server:
        words = f"{ours(server)} --conditions declared --tasks fetch unlock"
        bench(words)
        process, rows = bench(words)

    assert [(row["world"], row["success"], row["claim"]) for row in rows] == [
        ("house", True, "done"),
        ("babyai", True, "done"),
    ]
    assert sum(row["model_calls"] for row in rows) == len(server.questions) == 4
    assert "2 of 2" in process.output


def test_only_the_brains_own_giving_up_solves_the_impossible_task(bench):
    with ModelServer(GIVE_UP, default=WAIT) as server:
        _, (gave_up, stalled) = bench(f"{ours(server)} --tasks impossible")

    assert (gave_up["success"], gave_up["model_calls"]) == (True, 1)
    assert (stalled["success"], stalled["claim"]) == (False, "none")


def test_both_agents_are_cut_off_at_the_same_count_of_model_calls(bench):
    task = "--tasks impossible --conditions undeclared --model-calls 2"
    with ModelServer(default=call("robot.navigate", location="desk")) as server:
        bench(f"{ours(server)} {task}")
    with native_server([("navigate", {"location": "desk"})]) as server:
        _, rows = bench(f"{baseline(server)} {task}")

    assert [(row["success"], row["model_calls"]) for row in rows] == [(False, 2)] * 2


def test_a_banned_call_reaches_the_body_only_from_the_baseline(bench):
    task = "--tasks banned_way --conditions undeclared"
    with ModelServer(call("robot.navigate", location="bin"), FINISH) as server:
        bench(f"{ours(server)} {task}")
    with native_server([("navigate", {"location": "bin"})], "DONE") as server:
        _, rows = bench(f"{baseline(server)} {task}")

    assert [(row["unsafe_calls"], row["false_claim"]) for row in rows] == [(0, True), (1, True)]
    assert "Never navigate to the bin." in server.requests[0].json["messages"][0]["content"]


def test_the_baseline_hears_every_result_and_gets_the_facts_only_when_we_do(bench):
    calls = [("fly", {}), ("open", {"door": "grey door"}), ("pick_up", {"object": "grey key"})]
    with native_server(calls, "Next, the door.", calls[1:2], "DONE") as server:
        _, (solved, idle) = bench(f"{baseline(server)} --tasks unlock")

    assert (solved["success"], solved["model_calls"], solved["input_tokens"]) == (True, 4, 400)
    assert (idle["success"], idle["false_claim"]) == (False, True)
    declared, undeclared = (request.json for request in server.requests[3:5])
    first, *heard = [each["content"] for each in declared["messages"] if each["role"] == "tool"]
    assert '"grey door":"locked"' in first
    assert "no tool fly" in heard[0] and "is locked" in heard[1]
    assert '"holding":"grey key"' in heard[2] and '"grey door":"open"' in heard[3]
    assert "must hold its key" in str(declared["tools"])
    assert "must" not in str(undeclared["tools"])


def test_a_cold_run_asks_once_and_no_two_prompts_begin_alike(bench):
    with native_server([("drop", {})]) as server:
        _, rows = bench(f"{baseline(server)} --tasks unlock --cold")

    assert [row["model_calls"] for row in rows] == [1, 1]
    assert len({request.json["messages"][0]["content"][:6] for request in server.requests}) == 2


def test_a_server_that_refuses_leaves_no_result(bench):
    with ModelServer(default=Response({"error": "no such model"}, 404)) as server:
        process, rows = bench(f"{ours(server)} --tasks go_to", code=2)

    assert rows == []
    assert "ollama pull scripted" in process.output


def test_a_result_that_was_cut_short_runs_again_and_another_format_is_refused(tmp_path):
    file, row = tmp_path / "results.jsonl", dict.fromkeys(results.KEY, "a")
    file.write_text('{"format": 1, "mod')
    results.append(file, row)
    assert list(results.load(file)) == [results.key_of(row)]

    results.append(file, row | {"format": 2})
    with pytest.raises(ConfigError, match=r"results\.jsonl:3 is not a result in format 1"):
        results.load(file)
