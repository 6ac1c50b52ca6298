"""Space, with Python rules, hooks and listeners."""

import threading
from dataclasses import replace
from typing import Annotated

import pytest
from pydantic import Field

from plexa_ros import Body, OllamaBrain, Priority, RulesBrain, Space, tool
from plexa_ros.core.errors import ConfigError, PlexaError
from test.support.live_space import LiveSpace
from test.support.model_server import call
from test.support.waiting import wait_until


class Fan(Body):
    def __init__(self, name="fan"):
        super().__init__(name)
        self.speeds, self.heard = [], []
        self.set_state(celsius=20)

    @tool
    def spin(self, speed: Annotated[float, Field(ge=0, le=1)]):
        self.speeds.append(speed)

    @tool
    def burn(self):
        self.speeds.append("burn")

    def on_peer_event(self, sender, event_type, payload, priority):
        self.heard.append((sender, event_type))


@pytest.fixture
def fan():
    return Fan()


@pytest.fixture
def space(ros_domain, fan):
    space = Space("room", allowed_tools=["*.spin"], brain_interval_ms=600_000)
    space.add_body(fan)
    rule = {"when": "events.fan.hot > 0", "tool": "fan.spin", "parameters": {"speed": 1}}
    space.set_brain(RulesBrain([rule]))
    yield space
    space.stop()


@pytest.fixture
def start(space, probe):
    def start():
        live = LiveSpace(probe)
        space.start()
        space.ready()
        wait_until(lambda: live.world()["bodies"]["fan"]["state"])
        return live

    return start


def test_listeners_hear_events_results_and_rejections(space, fan, start):
    heard = {topic: [] for topic in ("body_event", "result", "intent_error")}
    for topic, items in heard.items():
        space.on(topic, lambda _: 1 / 0)
        space.on(topic, items.append)
    live = start()

    fan.emit("hot", {"celsius": 91}, Priority.CRITICAL)
    live.submit("fan.burn")

    wait_until(lambda: all(heard.values()))
    assert heard["body_event"][0].payload == {"celsius": 91}
    assert heard["result"][0].status == "succeeded"
    assert heard["intent_error"][0].reason == "tool_not_allowed"
    space.stop()
    assert fan.stopped
    assert space.get_stats()["translator"]["by_reason"]["tool_not_allowed"] == 1


def test_estop_stops_the_bodies_and_closes_the_gate_until_resume(space, fan, start):
    fan.on_stop = lambda: fan.speeds.append(0)
    live = start()

    assert space.estop() == "Stopped."
    assert fan.stopped
    assert fan.speeds == [0]
    assert live.submit("fan.spin", {"speed": 1}).reason == "stopped"

    assert space.resume() == "Resumed."
    wait_until(lambda: not fan.stopped)
    live.submit("fan.spin", {"speed": 0.5})
    wait_until(lambda: fan.speeds == [0, 0.5])


def test_an_estop_that_a_body_does_not_confirm_raises_and_still_closes_the_gate(space, fan, start):
    is_jammed = True

    def on_stop():
        if is_jammed:
            raise RuntimeError("the brake is jammed")

    fan.on_stop = on_stop
    live = start()

    with pytest.raises(PlexaError, match=r"NOT confirmed.*fan.*the brake is jammed"):
        space.estop()
    assert live.submit("fan.spin", {"speed": 1}).reason == "stopped"
    is_jammed = False


def test_an_estop_outlasts_the_space_and_needs_one_that_runs(space, start, probe):
    with pytest.raises(PlexaError, match="has not started"):
        space.estop()
    start()
    space.estop()
    space.stop()
    with pytest.raises(PlexaError, match="has ended"):
        space.resume()

    again = Space("room")
    again.set_brain(RulesBrain([]))
    with again:
        assert LiveSpace(probe).submit("fan.spin", {"speed": 1}).reason == "stopped"


def test_only_true_or_a_sound_edit_from_a_hook_runs(space, fan, start):
    def edit_in_place(intent):
        intent.parameters["speed"] = 0.3
        return True

    async def approve_later(_):
        return True

    cases = [
        *[(lambda _, said=said: said, "approval_rejected") for said in (None, 0, 1, "no", {})],
        (lambda _: {"approved": False}, "approval_rejected"),
        (lambda _: 1 / 0, "approval_rejected"),
        (lambda _: {"parameters": {"speed": 999}}, "invalid_parameters"),
        (lambda intent: replace(intent, tool="burn", parameters={}), "tool_not_allowed"),
        (lambda _: {"parameters": {"speed": 0.2}}, ""),
        (edit_in_place, ""),
        (approve_later, ""),
    ]
    current = []
    space.add_approval_hook(lambda intent: current[-1](intent))
    live = start()

    for hook, reason in cases:
        current.append(hook)
        intent_id = live.submit("fan.spin", {"speed": 0.5}).id
        if reason:
            assert live.intent(id=intent_id, verdict="rejected").reason == reason
        else:
            live.result(call_id=intent_id)
    assert fan.speeds == [0.2, 0.3, 0.5]


def test_a_hung_hook_expires_and_an_operator_cannot_stand_in_for_it(space, fan, start):
    release = threading.Event()
    space.add_approval_hook(lambda _: release.wait(30), timeout_s=1)
    live = start()
    intent_id = live.submit("fan.spin", {"speed": 0.5}).id

    assert not live.approve(intent_id).ok
    live.intent(id=intent_id, reason="approval_expired")
    release.set()

    space.stop()
    assert fan.speeds == []


def test_a_python_rule_blocks_unless_it_returns_true_in_time(space, fan, start):
    release = threading.Event()
    answers = {
        0.1: lambda state: state["fan"]["celsius"] < 50,
        0.2: lambda _: "too loud",
        0.3: lambda _: None,
        0.4: lambda state: state["fan"]["humidity"],
        0.5: lambda _: release.wait(30),
    }
    space.add_safety_rule(lambda intent, state: answers[intent.parameters["speed"]](state))
    live = start()

    live.result(call_id=live.submit("fan.spin", {"speed": 0.1}).id)
    refusals = [live.submit("fan.spin", {"speed": speed}) for speed in (0.2, 0.3, 0.4, 0.5)]
    release.set()

    assert {refusal.reason for refusal in refusals} == {"safety_blocked"}
    for refusal, cause in zip(refusals, ("too loud", "None", "KeyError", "no answer"), strict=True):
        assert cause in refusal.detail
    assert fan.speeds == [0.1]


def test_goal_links_and_bodies_change_while_it_runs(space, fan, start):
    live, other = start(), Fan("other")

    space.add_body(other)
    space.set_goal("Keep cool.")
    space.link("fan", "other", ["draught"])
    space.ready()

    wait_until(lambda: fan.emit("draught") or other.heard)
    assert (other.heard[0], live.status.goal) == (("fan", "draught"), "Keep cool.")
    space.unlink("fan", "other")
    wait_until(lambda: not live.status.links)


def test_it_warms_its_model_up_and_reuses_its_decisions(ros_domain, model, fan, tmp_path):
    model.default = call("fan.spin", speed=1)
    space = Space("room", memory=tmp_path / "room.db", brain_interval_ms=50)
    space.set_brain(OllamaBrain(base_url=model.url))
    space.set_goal("Keep cool.")

    with space:
        wait_until(lambda: model.requests, what="a warm-up, with no body to ask about")
        assert not model.questions
        space.add_body(fan)
        wait_until(lambda: space.get_stats()["memory"]["calls_saved"])


def test_mistakes_are_named_where_they_are_made(space):
    mistakes = {
        "brain_intervall_ms": lambda: Space(brain_intervall_ms=1),
        "Invalid namespace": lambda: Space(namespace="robot 1"),
        "not a valid path": lambda: Space(journal=True),
        "not a function": lambda: space.add_safety_rule("args.speed < 1"),
        "needs a brain": Space().run,
        "did you mean 'body_event'": lambda: space.on("body_events", print),
        "already has a body": lambda: space.add_body(Fan()),
    }
    for cause, mistake in mistakes.items():
        with pytest.raises(ConfigError, match=cause):
            mistake()


def test_the_rules_brain_says_how_to_switch_to_a_model_in_python(ros_domain):
    space, notices = Space(), []
    space.set_brain(RulesBrain([]))
    space.on("notice", lambda notice: notices.append(notice.text))
    with space:
        assert wait_until(lambda: notices)[0].endswith("for an LLM set an OllamaBrain")
