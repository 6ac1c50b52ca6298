"""A server that is down, slow, busy or wrong."""

import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from plexa_ros.brains.ollama import OllamaBrain
from plexa_ros.brains.openai import OpenAIBrain
from plexa_ros.brains.retry import retry_after_s
from plexa_ros.brains.rules import RulesBrain
from plexa_ros.core.errors import BrainError, ConfigError
from plexa_ros.core.jsontext import dump
from plexa_ros.core.plans.limits import MAX_PLAN_STEPS
from plexa_ros.core.prompt.tokens import estimate
from plexa_ros.core.settings import Settings
from test.brains.asking import SPIN, Asker, ask, question
from test.support.model_server import HANG, Held, ModelServer, Response, chat
from test.support.waiting import wait_until

HALT = RulesBrain([{"tool": "fan.halt"}])
OVERFLOW = Response({"error": "the input length exceeds the context length"}, 400)


@pytest.fixture
def server():
    with ModelServer(default=SPIN) as server:
        yield server


def asker_of(server, **settings):
    return Asker(OllamaBrain("tiny", base_url=server.url, **settings))


def test_a_server_that_never_answers_costs_one_decision(server):
    server.say(HANG)
    with asker_of(server, timeout_s=1) as asker:
        assert "no reply within 1 s" in str(asker.ask())
        wait_until(server.questions[0].hung_up.is_set)
        assert asker.ask().decision.tool == "spin"
    assert asker.brain.stats()["errors"] == 1


def test_the_deadline_holds_against_a_reply_that_trickles(server):
    def trickle(prompt):
        (connection,) = server.connections
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
        while True:
            connection.sendall(b" ")
            time.sleep(0.05)

    server.say(trickle)
    assert "no reply within" in str(ask(OllamaBrain(base_url=server.url, timeout_s=0.5)))


def test_an_overtaken_call_hangs_up_and_never_reports(server):
    server.say(HANG)
    outcomes = []
    with asker_of(server, prices={"input": 1, "output": 1}) as asker:
        cancel = asker.worker.ask(question(), outcomes.append)
        wait_until(lambda: server.questions)
        cancel()
        wait_until(server.questions[0].hung_up.is_set)
        assert asker.brain.stats()["cost"] > 0
        assert asker.ask().decision.tool == "spin"
    assert outcomes == []
    assert (asker.brain.stats()["cancelled"], asker.brain.stats()["errors"]) == (1, 0)


@pytest.mark.parametrize("text", ["", " \n"])
def test_empty_content_is_a_counted_rejection(server, text):
    server.say(text)
    with asker_of(server) as asker:
        assert asker.ask().decision.reason == "invalid_intent"
    assert asker.brain.stats()["invalid_replies"] == 1


@pytest.mark.parametrize("reply", [chat(SPIN, done_reason="length"), chat(SPIN, done=False)])
def test_a_reply_that_is_not_whole_is_not_run(server, reply):
    server.say(reply)
    assert ask(OllamaBrain(base_url=server.url)).decision.reason == "invalid_intent"


@pytest.mark.parametrize(
    ("reply", "mend"),
    [
        (Response({"error": "model 'tiny' not found"}, 404), "ollama pull tiny"),
        (Response({"error": "no"}, 401), "api_key_env"),
        (Response({}, 307, {"Location": "/elsewhere"}), "base_url"),
        (Response({"message": {"content": 7}}), "check base_url"),
        (Response([1]), "check base_url"),
        (b"HTTP/1.0 200 OK\r\n\r\n<html>\x1b[2J\xff", "check base_url"),
        (chat("x" * 300_000), "limit"),
        (OVERFLOW, "lower token_budget"),
    ],
)
def test_errors_name_the_mend(server, reply, mend):
    server.default = reply
    error = ask(OllamaBrain("tiny", base_url=server.url))
    assert isinstance(error, BrainError)
    assert mend in str(error)
    assert str(error).isprintable()
    assert len(server.questions) == 1


@pytest.mark.parametrize(
    "hiccup", [Response({}, status) for status in (408, 409, 429, 500, 529)] + [b"HTTP/1.1 200"]
)
def test_a_passing_failure_is_retried(server, hiccup):
    server.say(hiccup)
    with asker_of(server) as asker:
        assert asker.ask().decision.tool == "spin"
    assert asker.brain.stats()["retries"] == 1


def test_retries_end(server):
    server.default = Response({"error": "out of memory"}, 500)
    assert "out of memory" in str(ask(OllamaBrain(base_url=server.url)))
    assert len(server.requests) == 3


def test_a_long_retry_after_keeps_later_decisions_off_the_server(server):
    server.say(Response({}, 429, {"Retry-After": "120"}))
    with asker_of(server) as asker:
        assert len({str(asker.ask()) for _ in range(3)}) == 1
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "9"}, 1.5),
        ({"retry-after": "9"}, 9),
        ({"retry-after": "1e99"}, 600),
        *(({"retry-after": text}, 0) for text in ("soon", "nan", "-4", "")),
    ],
)
def test_retry_after_is_read_and_bounded(headers, seconds):
    assert retry_after_s(headers) == seconds


def test_retry_after_may_be_a_date():
    assert 200 < retry_after_s({"retry-after": formatdate(time.time() + 300, usegmt=True)}) <= 300


def test_a_server_that_is_down_is_backed_off_from_and_found_again():
    with ModelServer() as gone:
        pass
    with asker_of(gone) as asker:
        assert all("ollama serve" in str(asker.ask()) for _ in range(10))
        assert asker.brain.stats()["calls"] < 10
        with ModelServer(port=gone.port):
            wait_until(lambda: not isinstance(asker.ask(), BrainError))


def test_the_fallback_answers_at_once_while_the_first_brain_is_tried_aside(server):
    held = Held(SPIN)
    server.say(Response({"error": "gone"}, 404), held)
    with asker_of(server, fallback=HALT) as asker:
        answers = [asker.ask() for _ in range(3)]
        assert {(each.decision.tool, each.from_fallback) for each in answers} == {("halt", True)}
        assert "gone" in asker.brain.stats()["last_error"]
        wait_until(held.asked.is_set)
        assert len(server.questions) == 2
        held.release()
        wait_until(lambda: not asker.ask().from_fallback)


def test_a_reply_that_is_too_late_to_run_is_a_failure_until_one_comes_in_time(server):
    late, asked = Held(SPIN), replace(question(), max_age_s=0.5)
    server.say(late)
    with asker_of(server, fallback=HALT) as asker:
        assert "longer than a reply may (0.5 s)" in str(asker.ask(asked))
        assert asker.ask(asked).from_fallback
        late.release()
        wait_until(lambda: asker.brain.stats()["errors"] == 1)
        assert asker.ask(asked).from_fallback
        wait_until(lambda: not asker.ask().from_fallback)


def test_an_overtaken_call_is_no_reason_for_the_fallback(server):
    server.say(HANG)
    with asker_of(server, fallback=HALT) as asker:
        cancel = asker.worker.ask(question(), lambda _: None)
        wait_until(lambda: server.questions)
        cancel()
        assert not asker.ask().from_fallback
        wait_until(server.questions[0].hung_up.is_set)


def test_a_bad_reply_is_not_the_fallbacks_business(server):
    server.say("I would rather not.")
    answer = ask(OllamaBrain(base_url=server.url, fallback=HALT))
    assert (answer.decision.reason, answer.from_fallback) == ("invalid_intent", False)


def test_both_errors_are_told_when_the_fallback_fails_too(server):
    server.default = Response({}, 404)
    second = OllamaBrain("second", base_url=server.url)
    error = str(ask(OllamaBrain("first", base_url=server.url, fallback=second)))
    assert "pull first" in error
    assert "pull second" in error


@pytest.mark.parametrize(
    "cap", [{"max_calls": 2}, {"max_cost": 2, "prices": {"input": 1000, "output": 0}}]
)
def test_a_cap_ends_the_calls(server, cap):
    server.default = chat(SPIN, prompt_eval_count=1000)
    with asker_of(server, **cap) as asker:
        outcomes = [asker.ask() for _ in range(4)]
    assert len(server.questions) == 2
    assert f"{next(iter(cap))} (2) has been reached" in str(outcomes[-1])


def test_a_server_that_counts_no_tokens_does_not_escape_the_cost_cap(server):
    with asker_of(server, max_cost=1, prices={"input": 1e6, "output": 0}) as asker:
        asker.ask()
        assert "max_cost" in str(asker.ask())


@pytest.mark.parametrize("kind", [OllamaBrain, OpenAIBrain])
def test_the_default_limits_allow_the_longest_plan_and_the_slowest_reply_that_may_run(kind):
    brain = kind("m", base_url="http://127.0.0.1:1")
    plan = dump({"plan": [{"base.go_to": {"place": "kitchen"}}] * MAX_PLAN_STEPS})
    assert brain.max_tokens > estimate(plan)
    assert brain.limits.timeout_s >= Settings().max_decision_age_at_rest_s


def test_the_context_holds_the_prompt_and_never_shrinks(server):
    tools = {f"t{n}": {"description": f"Do thing number {n} with care." * 4} for n in range(150)}
    large = question(tools, token_budget=20_000)
    with asker_of(server) as asker:
        asker.warm_up()
        for asked in (question(), large, question()):
            asker.ask(asked)
    warm, small, grown, after, release = (r.json["options"]["num_ctx"] for r in server.requests)
    assert warm == small < large.prompt.tokens + 1536 < grown == after == release
    assert server.questions[0].json["truncate"] is False


def test_the_context_grows_when_the_estimate_was_short(server):
    server.say(OVERFLOW)
    tools = {f"t{n}": {"description": f"Do thing number {n} with care."} for n in range(90)}
    assert ask(OllamaBrain(base_url=server.url), question(tools, token_budget=3000)).text == SPIN
    assert [request.json["options"]["num_ctx"] for request in server.questions] == [4096, 8192]


def test_the_model_stays_loaded_until_the_brain_closes(server):
    ask(OllamaBrain(base_url=server.url))
    assert [request.json["keep_alive"] for request in server.requests] == [-1, 300]


def test_options_reach_their_place(server):
    ask(OllamaBrain(base_url=f"{server.url}/v1", options={"num_thread": 2, "think": True}))
    sent = server.questions[0]
    assert (sent.path, sent.json["think"]) == ("/api/chat", True)
    assert sent.json["options"].items() >= {"num_thread": 2, "temperature": 0}.items()


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("gpu.invalid", "http://gpu.invalid:11434"),
        ("https://gpu.invalid/", "https://gpu.invalid"),
    ],
)
def test_ollama_host_is_the_default_address(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert OllamaBrain().endpoint.url == url


def test_a_wrong_argument_is_one_line():
    with pytest.raises(ConfigError, match=r"^timeout_s: Input should be greater than 0$"):
        OllamaBrain(timeout_s=0)
