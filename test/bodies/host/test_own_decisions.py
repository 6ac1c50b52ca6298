"""A body proposes, asks and reports, in a real Space."""

import json
import sys

import pytest

from plexa_ros import Body, tool
from plexa_ros.bodies.host import BodyHost
from plexa_ros.core.errors import DataError
from plexa_ros.ros import names
from plexa_ros.srv import BodyRequest
from test.support.docs import save_example
from test.support.model_server import WAIT, Held, ModelServer, call
from test.support.plain_body import PlainBody
from test.support.waiting import wait_until

FILE = """
brain: {{provider: ollama, model: scripted, base_url: '{url}'}}
brain_interval_ms: 100
memory: {{features: [events.sorter]}}
safety: [{{tool: sorter.push, require: args.lane < 3}}]
"""


class Sorter(Body):
    def __init__(self):
        self.ticks, self.lanes, self.heard = 0, [], []

    @tool
    def push(self, lane: int):
        """Push the parcel into a lane."""
        self.lanes.append(lane)

    @tool(long=True, concurrent=True)
    async def consult(self):
        """Ask what to do."""
        self.heard.append(await self.request_decision("What now?"))

    def tick(self):
        self.ticks += 1

    def on_stop(self):
        pass


def ruling_of(pending):
    return wait_until(lambda: pending.ruling)


@pytest.fixture
def model():
    with ModelServer(default=call("sorter.push", lane=1)) as server:
        yield server


@pytest.fixture
def sorter(context):
    body = Sorter()
    with BodyHost(context, [body]):
        yield body


@pytest.fixture
def space(start_space, sorter, model):
    space = start_space(FILE.format(url=model.url), bodies=["sorter"])
    wait_until(lambda: ruling_of(sorter.propose_call("push", {"lane": 0})).verdict == "dispatched")
    space.result(tool="push")
    return space


def test_a_proposal_passes_the_gate_with_the_source_body(space, sorter):
    assert ruling_of(sorter.propose_call("push", {"lane": 7})).reason == "safety_blocked"
    sent = ruling_of(sorter.propose_call("push", {"lane": 2}, "It is red."))

    assert space.result(call_id=sent.intent.id).status == "succeeded"
    assert space.intent(id=sent.intent.id, source="body").rationale == "It is red."
    assert sorter.lanes == [0, 2]

    space.estop()
    assert ruling_of(sorter.propose_call("push", {"lane": 1})).reason == "stopped"


def test_ticks_go_on_while_the_brain_decides_and_repeats_ask_once(space, sorter, model):
    model.say(held := Held(model.default))
    pending = sorter.request_decision("Which lane?", {"colour": "red"})
    wait_until(held.asked.is_set)
    ticks = sorter.ticks
    wait_until(lambda: sorter.ticks > ticks + 5)
    assert sorter.request_decision("Which lane?", {"colour": "red"}) is pending
    assert pending.ruling is None
    held.release()

    assert ruling_of(pending).intent.parameters == {"lane": 1}
    assert "red" in model.prompts[0]


def test_a_tool_may_await_the_decision(space, sorter):
    space.submit("sorter.consult")

    assert wait_until(lambda: sorter.heard)[0].intent.name == "sorter.push"


def test_memory_answers_a_question_that_recurs_until_the_body_reports_a_bad_outcome(space, sorter):
    def decide():
        ruling = ruling_of(sorter.request_decision("Which lane?", {"colour": "red"}))
        if not ruling.reason:
            space.result(call_id=ruling.intent.id)
        return ruling.intent

    reused = wait_until(lambda: (intent := decide()).source == "memory" and intent)
    assert ruling_of(sorter.report_outcome(reused.id, False, "It jammed.")).verdict == "wait"

    assert "memory" not in [decide().source for _ in range(4)]


def test_a_plain_node_does_the_same_by_the_contract(start_space, model, make_probe):
    cart = PlainBody(make_probe())
    model.default = call("cart.hold")
    space = start_space(FILE.format(url=model.url).partition("memory")[0], bodies=["cart"])

    def request(kind, **fields):
        return space.probe.call(BodyRequest, names.BODY_REQUEST, kind=kind, body="cart", **fields)

    push = {"tool": "push", "data_json": json.dumps({"magnitude": 0.5})}
    sent = request(BodyRequest.Request.PROPOSE_CALL, **push)
    space.result(call_id=sent.id)
    decided = request(BodyRequest.Request.REQUEST_DECISION, text="And now?")
    space.result(call_id=decided.id)

    assert (sent.source, decided.source) == ("body", "brain")
    assert cart.called == [("push", {"magnitude": 0.5}), ("hold", {})]
    assert request(BodyRequest.Request.REPORT_GOOD, id=decided.id).verdict == "wait"


def test_the_manuals_sorter_falls_back_on_its_own_call(start_space, model, spawn, tmp_path):
    model.default = WAIT
    space = start_space(FILE.format(url=model.url).partition("memory")[0])
    spawn(sys.executable, save_example("docs/bodies.md", "sorter.py", tmp_path))

    sent = space.intent(source="body", tool="push", verdict="dispatched")
    assert space.result(call_id=sent.id).status == "succeeded"


def test_with_no_space_a_request_is_refused_and_counted(sorter):
    assert "no Space" in ruling_of(sorter.propose_call("push", {"lane": 1})).detail
    assert sorter.get_problem_counts() == {"request_unanswered": 1}


def test_a_body_that_is_not_running_is_refused_at_once_and_bad_data_raises():
    assert Sorter().propose_call("push").ruling.reason == "body_unavailable"
    with pytest.raises(DataError, match="must be a dict"):
        Sorter().propose_call("push", [1])
    with pytest.raises(DataError, match="must be text"):
        Sorter().report_outcome(None, True)
