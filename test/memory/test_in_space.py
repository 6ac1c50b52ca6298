"""Memory in a real Space, over DDS, with a model server that counts its questions."""

import signal
import sys
import time

import pytest

from plexa_ros.cli.main import main
from plexa_ros.ros import names
from plexa_ros.srv import ReportBadOutcome
from test.support.docs import ROOT
from test.support.model_server import WAIT, ModelServer, call
from test.support.plain_body import CART_TOOLS, PlainBody
from test.support.waiting import wait_until

PUSH = call("cart.push", magnitude=0.5)
# On a busy machine a call may outlast the interval, and `body_busy` would withdraw trust.
TOOLS = {name: {**tool, "concurrent": True} for name, tool in CART_TOOLS.items()}


@pytest.fixture
def model():
    with ModelServer(default=PUSH) as server:
        yield server


@pytest.fixture
def cart(make_probe):
    return PlainBody(make_probe(), tools=TOOLS, state={"angle": -0.5})


@pytest.fixture
def config(model, path):
    def text(more="", max_error=0.01, file=path, features=()):
        return (
            "goal: Keep the pole up.\nbrain_interval_ms: 20\n"
            f"brain: {{provider: ollama, model: scripted, base_url: '{model.url}'}}\n"
            f"memory: {{path: '{file}', max_error: {max_error}, features: {[*features]}}}\n"
            f"{more}"
        )

    return text


def hits(space, after=0):
    return [intent for intent in space.intents[after:] if intent.source == "memory"]


def asked_about(model, text):
    return [prompt for prompt in model.prompts if text in prompt]


def test_the_same_situation_90_times_skips_the_model(start_space, config, cart, model):
    # A call that outlasts the interval makes another situation, in which the model is asked.
    space = start_space(config(), "brain_interval_ms:=70", bodies=["cart"])
    wait_until(lambda: len(cart.calls) >= 90 and len(cart.calls) - len(model.questions) >= 30)

    stats = space.stats()["memory"]
    assert stats["calls_saved"] >= 30
    assert not stats["audits_differed"]
    assert "this exact situation" in space.intent(source="memory", verdict="dispatched").detail


def test_what_was_learned_on_one_side_is_not_replayed_on_the_other(
    start_space, config, cart, model
):
    model.default = lambda prompt: call("cart.hold") if "0.731" in prompt else PUSH
    space = start_space(config(max_error=0.5), bodies=["cart"])
    space.intent(source="memory", tool="push")

    cart.state = {"angle": 0.731}
    wait_until(lambda: space.world()["bodies"]["cart"]["state"] == cart.state)
    before = len(cart.calls) + 2  # those decided before the Space heard

    wait_until(lambda: len(cart.calls) > before + 20)
    assert {request.tool for request in cart.calls[before:]} == {"hold"}


def test_a_blocked_intent_is_never_stored(start_space, config, cart, path, capsys):
    space = start_space(config("safety: [{require: args.magnitude < 0.1}]"), bodies=["cart"])
    wait_until(lambda: sum(each.reason == "safety_blocked" for each in space.intents) >= 20)

    assert not hits(space)
    assert space.stats()["memory"]["learned"] == 0
    assert main(["memory", "export", str(path)]) == 0
    assert capsys.readouterr().out == ""


def test_an_empty_reply_is_never_remembered(start_space, config, cart, model, path, capsys):
    model.default = ""
    space = start_space(config(), bodies=["cart"])
    # After the first few, the brain reports a server that says nothing as an error.
    wait_until(lambda: sum(map(space.stats()["decisions"].get, ("unreadable", "errors"))) >= 20)

    assert {intent.verdict for intent in space.intents} == {"rejected"}
    assert space.stats()["memory"]["learned"] == 0
    assert main(["memory", "list", str(path)]) == 0
    assert capsys.readouterr().out == "No topics.\n"


def test_a_wait_reused_in_a_still_world_saves_no_call(start_space, config, cart, model):
    def stats_after_moving():
        cart.state = {"angle": 0, "clock": time.monotonic()}
        return space.stats()["memory"]

    model.default = WAIT
    space = start_space(config(features=["state.cart.angle"]), bodies=["cart"])
    wait_until(lambda: stats_after_moving()["calls_saved"] >= 3)
    wait_until(lambda: space.world()["bodies"]["cart"]["state"] == cart.state)

    before = space.stats()["memory"]
    wait_until(lambda: space.stats()["memory"]["hits"] >= before["hits"] + 20)
    assert space.stats()["memory"]["calls_saved"] <= before["calls_saved"] + 1


def test_an_unfamiliar_critical_event_is_not_hidden_by_a_hit(start_space, config, cart, model):
    space = start_space(config(), bodies=["cart"])
    space.intent(source="memory")

    for kind in ("fire", "flood", "collision"):  # an audit could let one through by luck
        cart.emit(kind, {"distance": 0.17})
        assert "0.17" in wait_until(lambda kind=kind: asked_about(model, kind))[0]


def test_a_hit_still_needs_approval(start_space, config, cart):
    cart.state = {"angle": 0, "guarded": False}
    rule = "approval: [{tool: cart.push, when: state.cart.guarded}]"
    space = start_space(config(rule, features=["state.cart.angle"]), bodies=["cart"])

    answered = set()

    def take_held():
        for each in space.intents:
            if each.verdict == "awaiting_approval" and each.id not in answered:
                answered.add(each.id)
                return each
        return None

    def is_reused_since(start):
        if late := take_held():  # decided before the Space heard that the guard was lifted
            space.approve(late.id)
        return any(each.verdict == "dispatched" for each in hits(space, start))

    def held_from_memory():
        """Otherwise the first decision under guard was an audit, and this is tried again."""
        cart.state = {"angle": 0, "guarded": False}
        start = len(space.intents)
        wait_until(lambda: is_reused_since(start))
        cart.state = {"angle": 0, "guarded": True}
        held = wait_until(take_held)
        assert held.id not in [request.call_id for request in cart.calls]
        if not space.approve(held.id).ok:  # the end of an earlier call has voided it
            return False
        space.result(call_id=held.id, status="succeeded")
        return held.source == "memory"

    wait_until(held_from_memory)


def test_a_reported_bad_outcome_and_a_veto_send_it_back_to_the_model(start_space, config, cart):
    space = start_space(config(), bodies=["cart"])
    reused = space.intent(source="memory", verdict="dispatched")

    assert space.probe.call(ReportBadOutcome, names.REPORT_BAD_OUTCOME, id=reused.id).ok
    learned = space.stats()["memory"]["learned"]
    assert space.stats()["memory"]["failures"] == 1
    wait_until(lambda: space.stats()["memory"]["learned"] > learned + 5)

    cart.answers["push"] = "vetoed"
    space.result(status="vetoed")
    saved = space.stats()["memory"]["calls_saved"]
    wait_until(lambda: space.stats()["memory"]["failures"] > 10)
    assert space.stats()["memory"]["calls_saved"] == saved


def test_two_spaces_on_one_file_keep_their_decisions_through_kill_9(
    start_space, make_probe, config
):
    def start(name):
        return start_space(config(f"name: {name}"), namespace=name, bodies=["cart"])

    carts = [
        PlainBody(make_probe(name), tools=TOOLS, state={"angle": 0}) for name in ("one", "two")
    ]
    for space in [start("one"), start("two")]:
        wait_until(lambda space=space: space.stats()["memory"]["calls_saved"] > 60)
        space.process.signal_group(signal.SIGKILL)
        space.process.wait()

    for name in ("one", "two"):
        space = start(name)
        space.intent(source="memory")
        stats = space.stats()["memory"]
        assert stats["repeat"]["checks"] > stats["audits"]  # the rest came from the file
    assert all(cart.calls for cart in carts)


def test_the_balancer_has_memory_with_a_model_and_none_with_rules(start_space, model):
    file = ROOT / "config/balancer.yaml"
    with_rules = start_space(file, namespace="rules")
    with_model = start_space(file, "brain:=ollama", f"base_url:={model.url}", namespace="model")

    assert with_rules.stats()["memory"] == {}
    assert with_model.stats()["memory"]["max_error"] == 0.05


def test_an_unwritable_path_stops_the_start_with_a_clear_error(spawn, config, tmp_path):
    file = tmp_path / "space.yaml"
    file.write_text(config(file=file / "memory.db"))

    process = spawn(sys.executable, "-m", "plexa_ros", "run", file)

    assert process.wait(30) == 2
    assert f"cannot use the memory file {file}" in process.output
    assert "Traceback" not in process.output
