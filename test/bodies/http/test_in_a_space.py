import pytest

from plexa_ros import HttpBody, PlexaError, RulesBrain, Space
from test.bodies.http.remote import Remote
from test.support.local_server import HANG, Response
from test.support.waiting import wait_until

FILE = """
brain: {{provider: rules}}
bodies:
  cart: {{http: "{url}", stop: {{tool: hold}}, call_timeout_s: 1}}
"""


def test_an_unanswered_call_is_unknown_and_the_body_serves_again(start_space):
    with Remote(drive=HANG) as remote:
        space = start_space(FILE.format(url=remote.url), bodies=["cart"])
        sent = space.submit("cart.drive", {"speed": 1})
        result = space.result(call_id=sent.id)
        assert result.status == "unknown"
        assert result.message.startswith("/tool gave no answer")
        assert remote.calls == ["drive", "hold"]
        wait_until(lambda: space.submit("cart.hold").verdict == "dispatched")


def test_ready_waits_for_the_server(ros_domain):
    with Remote(health=Response({"ok": False})) as remote:
        space = Space()
        space.add_body(HttpBody("cart", remote.url))
        space.set_brain(RulesBrain([{"tool": "cart.hold"}]))
        with space:
            with pytest.raises(PlexaError, match="cart"):
                space.ready(timeout_s=0.5)
            remote.replies["health"] = Response({"ok": True})
            space.ready()
            wait_until(lambda: "hold" in remote.calls)


def test_a_listed_body_whose_server_is_down_is_not_called_a_typo(start_space):
    with Remote(health=Response({"ok": False})) as remote:
        space = start_space(FILE.format(url=remote.url))
        assert space.submit("cart.hold").detail == "the body cart is listed, but has not joined"
