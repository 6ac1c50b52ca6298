"""An HTTP body between real sockets and real DDS."""

import json
import threading
from contextlib import ExitStack

import pytest

from plexa_ros.bodies.body import Body, internals_of
from plexa_ros.bodies.host import BodyHost
from plexa_ros.bodies.http.body import HttpBody
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.events import Priority
from plexa_ros.msg import BodyEvent, BodyState, ToolResult
from plexa_ros.ros import names
from plexa_ros.srv import CallTool, Discover, Stop
from test.bodies.http.remote import TOOLS, Remote
from test.support.local_server import HANG, Response
from test.support.waiting import wait_until

HOLD = {"tool": "hold"}
NOT_FOUND = Response({}, 404)


class Cart:
    """The body, as a ROS node sees it."""

    def __init__(self, probe, body):
        self.probe, self.body = probe, body
        self.states = probe.collect(BodyState, names.of_body("cart", "state"))
        self.progress = probe.collect(ToolResult, names.PROGRESS)

    @property
    def state(self):
        return json.loads(wait_until(lambda: self.states)[-1].state_json)

    @property
    def problem(self):
        return internals_of(self.body).problem or ""

    def ask(self, kind, service, **fields):
        return self.probe.call(kind, names.of_body("cart", service), **fields)

    def start_driving(self):
        fields = {"call_id": "1", "tool": "drive", "parameters_json": '{"speed": 0.5}'}
        return self.probe.call_async(CallTool, names.of_body("cart", "call_tool"), **fields)

    def drive(self):
        future = self.start_driving()
        wait_until(future.done)
        return future.result()

    def end(self, future):
        wait_until(future.done)
        if future.result().status != "running":
            return future.result()
        return wait_until(lambda: self.progress)[-1]


@pytest.fixture
def remote():
    with Remote() as remote:
        yield remote


@pytest.fixture
def start(context, probe, remote):
    with ExitStack() as stack:

        def start(*others, is_available=True, **settings):
            cart = Cart(probe, HttpBody("cart", remote.url, **settings))
            cart.host = stack.enter_context(BodyHost(context, [cart.body, *others]))
            if is_available:
                wait_until(lambda: cart.states)
            return cart

        yield start


def test_tools_state_events_and_a_call_cross_over(start, remote, probe):
    events = probe.collect(BodyEvent, names.of_events(Priority.CRITICAL))
    cart = start()
    found = cart.ask(Discover, "discover")
    assert (json.loads(found.tools_json), found.description) == (TOOLS, "A cart.")
    assert cart.state == {"x": 1}

    remote.events += [7, {"type": "bump", "priority": "critical", "payload": {"n": 3}}]
    event = wait_until(lambda: events)[0]
    assert (event.body, event.type, event.payload_json) == ("cart", "bump", '{"n":3}')
    assert cart.host.stats()["cart"]["bad_event"] == 1

    result = cart.drive()
    assert (result.status, result.result_json) == ("succeeded", '{"moving":true}')
    posted = [request.json for request in remote.requests if request.method == "POST"]
    assert posted == [{"name": "drive", "parameters": {"speed": 0.5}}]


def test_wrong_parameters_never_reach_the_server(start, remote):
    result = start().ask(CallTool, "call_tool", tool="drive", parameters_json='{"speed": 9}')
    assert (result.status, remote.calls) == ("vetoed", [])


def test_declared_tools_need_no_discover(start, remote):
    remote.replies["discover"] = NOT_FOUND
    assert start(tools={"drive": TOOLS["drive"]}).drive().status == "succeeded"


def test_status_ok_no_state_and_no_length_make_a_healthy_body(start, remote):
    remote.replies |= {
        "health": Response({"status": "ok"}),
        "state": NOT_FOUND,
        "discover": b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps({"tools": TOOLS}).encode(),
    }
    cart = start()
    assert cart.state == {}
    assert cart.drive().status == "succeeded"


def test_the_servers_own_ages_are_passed_on(start, remote):
    remote.replies["state"] = Response({"data": {"x": 1, "scan": 2}, "ages": {"scan": 500}})
    ages = json.loads(start().states[-1].ages_json)
    assert ages["scan"] >= 500 > ages["x"]


@pytest.mark.parametrize(
    ("path", "reply", "why"),
    [
        ("state", b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"data"', "no answer"),
        ("state", b'HTTP/1.0 200 OK\r\n\r\n{"data": {"x"', "not valid JSON"),
        ("state", HANG, "no answer within"),
        ("state", Response({"data": {"x": "y" * 300_000}}), "limit"),
        ("health", Response({"ok": False}), "/health says"),
        ("discover", Response({"tools": {"halt": {}}}), "no stop tool 'hold'"),
    ],
)
def test_a_broken_server_is_unavailable_until_it_mends(start, remote, path, reply, why):
    cart = start(stop=HOLD, timeout_s=0.5)
    instance, good = cart.states[-1].instance_id, remote.replies[path]
    remote.replies[path] = reply
    wait_until(lambda: why in cart.problem)
    assert cart.drive().status == "vetoed"
    assert remote.calls == []
    remote.replies[path] = good
    wait_until(lambda: not cart.problem and cart.states[-1].instance_id != instance)


def test_a_server_that_starts_late_joins(start, remote):
    remote.close()
    cart = start(is_available=False)
    wait_until(lambda: "no answer" in cart.problem)
    with Remote(remote.port):
        assert cart.state == {"x": 1}


def test_a_hung_server_delays_no_other_body(start, remote):
    class Ticker(Body):
        ticks = 0

        def tick(self):
            self.ticks += 1

    remote.replies["health"], ticker = HANG, Ticker()
    start(ticker, is_available=False, timeout_s=60)
    (request,) = wait_until(lambda: remote.requests)
    before = ticker.ticks
    wait_until(lambda: ticker.ticks > before + 30)
    assert remote.requests == [request]
    assert not request.hung_up.is_set()


@pytest.mark.parametrize("reply", [HANG, b"", b'HTTP/1.0 200 OK\r\n\r\n{"ok": tr'])
def test_a_call_with_no_answer_is_unknown_stopped_and_not_sent_again(start, remote, reply):
    remote.replies["drive"] = reply
    result = start(stop=HOLD, call_timeout_s=0.5).drive()
    assert result.status == "unknown"
    assert "may have run" in result.message
    assert remote.calls == ["drive", "hold"]


def test_stop_sends_the_stop_tool(start, remote):
    assert start(stop=HOLD).ask(Stop, "stop").stopped
    assert remote.calls == ["hold"]


def test_a_stop_that_is_not_confirmed_is_owed_before_any_other_call(start, remote):
    remote.replies |= {"drive": b"", "hold": Response({"error": "jammed"}, 500)}
    cart = start(stop=HOLD)
    assert cart.drive().status == "unknown"
    wait_until(lambda: remote.calls.count("hold") > 2)
    assert "jammed" in cart.problem
    remote.replies["hold"] = Response({"ok": True})
    wait_until(lambda: not cart.problem)


@pytest.fixture
def end_drive(remote):
    released = threading.Event()
    remote.replies["drive"] = lambda _: released.wait(60) and Response({"ok": True})
    yield released.set
    released.set()


def test_a_call_is_cancelled_only_by_a_stop_that_follows_its_end(start, remote, end_drive):
    cart = start(stop=HOLD)
    future = cart.start_driving()
    wait_until(lambda: remote.calls)
    assert not cart.ask(Stop, "stop", call_id="1").stopped
    wait_until(lambda: remote.calls == ["drive", "hold"])
    end_drive()
    assert cart.end(future).status == "cancelled"
    assert remote.calls == ["drive", "hold", "hold"]


def test_with_no_stop_tool_a_call_is_never_said_to_be_cancelled(start, remote, end_drive):
    cart = start()
    future = cart.start_driving()
    wait_until(lambda: remote.calls)
    cart.body.request_stop("enough")
    cart.ask(Discover, "discover")
    polls = len(remote.requests)
    wait_until(lambda: len(remote.requests) > polls + 4)
    end_drive()
    assert cart.end(future).status == "unknown"


def test_a_server_with_one_thread_stays_available_during_a_slow_call(start, remote):
    one_thread, respond = threading.Lock(), remote.respond

    def respond_in_turn(request):
        with one_thread:
            if request.path == "/tool":
                threading.Event().wait(1.5)
            return respond(request)

    remote.respond = respond_in_turn
    cart = start(timeout_s=0.5)
    assert cart.drive().status == "succeeded"
    assert "unavailable" not in cart.host.stats()["cart"]
    assert {request.headers["connection"] for request in remote.requests} == {"close"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "127.0.0.1:8002"}, "not a valid URL"),
        ({"tools": {"go": {"parameters": {"x": {"type": "numbr"}}}}}, "go"),
        ({"tools": TOOLS, "stop": {"tool": "drive"}}, "stop tool's parameters"),
        ({"tools": TOOLS, "stop": {"tool": "hlod"}}, "did you mean 'hold'"),
        ({"pol_hz": 5}, "pol_hz"),
    ],
)
def test_wrong_settings_are_named(settings, cause):
    with pytest.raises(ConfigError, match=cause):
        HttpBody("cart", **{"url": "http://127.0.0.1:8002", **settings})
