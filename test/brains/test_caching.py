"""What a server is spared: reading a prompt's start again, and compiling another schema."""

import threading
from concurrent.futures import Future
from dataclasses import replace

from plexa_ros.brains.anthropic import AnthropicBrain
from plexa_ros.brains.ollama import OllamaBrain
from plexa_ros.brains.openai import OpenAIBrain
from plexa_ros.core.intents import Intent, Result
from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.situation import Question, Reading, RunningCall, Situation
from test.brains.asking import FAN_TOOLS, SPIN, Asker, ask, catalog, question, with_prompt
from test.brains.strict_servers import KEY, StrictAnthropic
from test.support.local_server import HANG, LocalServer, Response
from test.support.model_server import ModelServer
from test.support.waiting import PATIENCE_S, wait_until

SPINNING = Intent("1", "brain", "fan", "spin", {"direction": "left"})
COMPLETION = Response({"choices": [{"message": {"content": SPIN}}]})


def asking(*situations):
    aggregator = Aggregator()
    return [Question(situation, aggregator.build(situation)) for situation in situations]


def test_a_hosted_model_gets_one_schema_whatever_the_moment_allows(hosted):
    server, asker = hosted
    idle = Situation(catalog=catalog(fan=FAN_TOOLS))
    task = replace(idle, goal="Cool it.", is_task=True)
    warm_up, *questions = asking(idle, task, replace(task, running=[RunningCall(SPINNING, 1)]))
    assert questions[0].prompt.reply_schema != questions[1].prompt.reply_schema
    asker.warm_up(warm_up)
    for each in questions:
        asker.ask(each)
    assert len(server.schemas) == 1
    assert server.cached_chars[1] > len(warm_up.prompt.system)


def test_a_local_model_gets_the_schema_of_the_moment():
    asked = question()
    with ModelServer() as server:
        ask(OllamaBrain("m", base_url=server.url), asked)
    assert server.questions[0].json["format"] == asked.prompt.reply_schema


def test_each_prompt_of_a_task_finds_all_that_the_one_before_had_settled(hosted):
    server, asker = hosted
    task = Situation("Cool it.", catalog(fan=FAN_TOOLS), is_task=True)
    results = [Result(replace(SPINNING, id=str(n)), "succeeded", n) for n in range(6)]
    questions = asking(
        *(replace(task, history=results[:n], state={"fan": Reading({"t": n})}) for n in range(7))
    )
    for each in questions:
        assert asker.ask(each).decision.tool == "spin"
    prompts = [each.prompt for each in questions]
    fixed = len(prompts[0].system) + sum(len(a + b) for a, b in prompts[0].examples)
    assert prompts[-1].settled_chars > prompts[1].settled_chars
    assert server.cached_chars[1:] == [fixed + prompt.settled_chars for prompt in prompts[:-1]]


def test_a_new_task_finds_the_instructions_and_no_block_is_blank(hosted):
    server, asker = hosted
    for user, settled_chars in [("A\nB", 1), ("A\nB", 2), ("A\nB\n", 3), ("C\nD", 0)]:
        asked = with_prompt(question(), user=user, settled_chars=settled_chars)
        assert asker.ask(asked).decision.tool == "spin"
    assert server.cached_chars[-1] > len(asked.prompt.system)


def test_there_is_no_warm_up_call_without_bodies_or_after_a_real_question(hosted):
    server, asker = hosted
    asker.warm_up(*asking(Situation()))
    assert not server.requests
    asker.ask()
    asker.warm_up()
    assert asker.brain.stats()["calls"] == 1


def test_ollama_loads_its_model_before_any_body_has_joined():
    with ModelServer() as server, Asker(OllamaBrain("m", base_url=server.url)) as asker:
        asker.warm_up(*asking(Situation()))
        assert [request.json["messages"] for request in server.requests] == [[]]
    assert asker.brain.stats()["calls"] == 0


def test_a_question_never_waits_for_a_hosted_warm_up():
    class SlowToWarm(StrictAnthropic):
        def respond(self, request):
            return HANG if request.json["max_tokens"] == 1 else super().respond(request)

    with (
        SlowToWarm() as server,
        Asker(AnthropicBrain("claude", base_url=server.url, api_key=KEY)) as asker,
    ):
        asker.worker.warm_up(question(), lambda _: None)
        wait_until(lambda: server.requests)
        assert asker.ask().decision.tool == "spin"
    assert asker.brain.stats()["errors"] == 0


def test_a_local_warm_up_with_other_tools_is_hung_up_on():
    with (
        LocalServer(lambda asked: HANG if asked.json["max_tokens"] == 1 else COMPLETION) as server,
        Asker(OpenAIBrain("m", base_url=server.url)) as asker,
    ):
        asker.worker.warm_up(question({"other": {}}), lambda _: None)
        wait_until(lambda: server.requests)
        assert asker.ask().decision.tool == "spin"
        wait_until(server.requests[0].hung_up.is_set)


def test_a_local_server_is_not_made_to_read_the_same_start_twice_at_once():
    has_read, came_after = threading.Event(), []

    def respond(request):
        if request.json["max_tokens"] == 1:
            has_read.wait(PATIENCE_S)
        else:
            came_after.append(has_read.is_set())
        return COMPLETION

    with LocalServer(respond) as server, Asker(OpenAIBrain("m", base_url=server.url)) as asker:
        asker.worker.warm_up(question(), lambda _: None)
        wait_until(lambda: server.requests)
        answer = Future()
        asker.worker.ask(question(), answer.set_result)
        wait_until(lambda: asker.brain.stats()["calls"] == 2)
        has_read.set()
        assert answer.result(PATIENCE_S).decision.tool == "spin"
    assert (came_after, asker.brain.stats()["cancelled"]) == ([True], 0)
