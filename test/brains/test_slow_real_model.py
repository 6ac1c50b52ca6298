"""A real model that is slower than the interval, between a real Space and a real body."""

import json
import threading

import httpx
import pytest

from plexa_ros.core.prompt.signatures import closed_object
from test.cli.command import PATIENT, PLEXA
from test.support.local_server import HANG, LocalServer, Response
from test.support.plain_body import PlainBody
from test.support.waiting import PATIENCE_S, wait_until

INTERVAL_MS = 20
PATIENCE_FOR_THE_MODEL_S = 200
ALWAYS_A_PUSH = closed_object(
    {
        "reason": {"type": "string", "maxLength": 80},
        "call": closed_object({"push": closed_object({})}),
    }
)


@pytest.mark.timeout(600)
def test_a_task_of_one_move_moves_the_body_once(start_space, spawn, make_probe, ollama):
    """This model has no judgement, so it is made the worst case: every reply is a push.

    A gauge ends the task as late as it can, when the model is asked about the finished push.
    Up to then, each prompt and reply passes unchanged, and in the model's own time.
    """
    cart = PlainBody(make_probe(), tools={"push": {"description": "Push the cart."}})
    cart.answers["push"] = "running"
    gauge = PlainBody(make_probe(), "gauge", tools={"zero": {}}, state={"moved": False})
    asked_while_moving, asked_afterwards = threading.Event(), threading.Event()

    def relay(request):
        prompt = "".join(message["content"] for message in request.json["messages"][-1:])
        if "cart.push() succeeded" in prompt:
            asked_afterwards.set()
            return HANG
        if "Still running" in prompt:
            asked_while_moving.set()
        reply = httpx.post(
            ollama.url + request.path,
            json=request.json,
            timeout=PATIENCE_FOR_THE_MODEL_S,
            trust_env=False,
        )
        return Response(reply.json(), reply.status_code)

    with LocalServer(relay) as server:
        space = start_space(
            f"""
            brain:
              provider: ollama
              model: {ollama.model}
              base_url: {server.url}
              timeout_s: {PATIENCE_FOR_THE_MODEL_S}
              options: {{format: {json.dumps(ALWAYS_A_PUSH)}}}
            brain_interval_ms: {INTERVAL_MS}
            max_decision_age_s: {PATIENCE_FOR_THE_MODEL_S}
            """,
            bodies=["cart", "gauge"],
        )
        task = spawn(*PLEXA, "do", "Push the cart.", "--until", "state.gauge.moved", *PATIENT)
        wait_until(lambda: cart.calls, PATIENCE_FOR_THE_MODEL_S, "a push")
        gauge.emit("rattle", priority="HIGH")  # or it would not be asked while its call runs
        wait_until(asked_while_moving.is_set, what="a question")

        cart.report(cart.calls[0].call_id, "succeeded")

        wait_until(asked_afterwards.is_set, PATIENCE_FOR_THE_MODEL_S, "the next question")
        gauge.state = {"moved": True}
        wait_until(lambda: task.poll() is not None or len(cart.calls) > 1, what="the task's end")
        assert cart.called == [("push", {})]
        assert task.wait(PATIENCE_S) == 0
        assert "a call ended on cart" in space.intent(tool="push", reason="stale").detail
        assert space.stats()["brain"]["latency"]["median_s"] > INTERVAL_MS / 1000
