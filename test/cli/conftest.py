"""Starting a Space is slow, so the tests of a module share one."""

import pytest

from test.cli.command import PATIENT, PLEXA
from test.memory.conftest import memory as memory
from test.memory.conftest import open_memory as open_memory
from test.memory.conftest import path as path
from test.support.domains import free_domain
from test.support.live_space import LiveSpace
from test.support.model_server import WAIT, ModelServer
from test.support.plain_body import CART_TOOLS, PlainBody
from test.support.probe import Probe
from test.support.processes import Process
from test.support.space_files import asking
from test.support.waiting import wait_until

HOSTILE = "[blink red]x[/] [@click=app.quit]y[/] \x1b[2J\x1b]0;title\x07\x9b31m"
_LABEL = {
    "description": f"Print a label. {HOSTILE}",
    "parameters": {
        "text": {"type": "string", "required": True},
        "copies": {"type": "integer", "default": 1},
        "at": {"type": "array", "items": {"type": "number"}},
    },
}
_RULES = """
name: shop
goal: Keep the cart still.
journal: {path: journal.jsonl}
safety: [{name: gentle, tool: cart.push, require: args.magnitude <= 0.8}]
approval: [{tool: cart.reset}, {tool: cart.push, when: args.magnitude > 0.5}]
"""


@pytest.fixture(scope="module")
def shared_space(tmp_path_factory):
    from plexa_ros.ros.context import ros_context

    folder = tmp_path_factory.mktemp("shop")
    with free_domain() as domain, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_DOMAIN_ID", str(domain))
        patch.setenv("ROS_HOME", str(folder))
        with ModelServer(default=WAIT) as model, ros_context([]) as context:
            (folder / "shop.yaml").write_text(asking(model, interval_ms=500) + _RULES)
            process = Process([*PLEXA, "run", folder / "shop.yaml"], folder / "space.log")
            probe, cart_probe = Probe(context), Probe(context, "cart")
            try:
                space = LiveSpace(probe, process)
                space.model, space.context = model, context
                state = {"angle": 0.25, "range": float("inf"), "note": HOSTILE}
                space.cart = PlainBody(cart_probe, "cart", CART_TOOLS | {"label": _LABEL}, state)
                space.wait_for_bodies("cart")
                yield space
            finally:
                process.end()
                probe.close()
                cart_probe.close()


@pytest.fixture
def shop(shared_space):
    """A LiveSpace with `cart` and `model`, left at rest by each test."""
    space = shared_space
    yield space
    if space.status.approvals or space.status.stopped or space.world()["running"]:
        space.estop()
        space.resume()
    wait_until(lambda: not (space.status.stopped or space.world()["running"]))
    wait_until(lambda: not space.status.approvals)
    cart = space.cart
    for record in (cart.answers, cart.calls, cart.stops, space.intents, space.results):
        record.clear()


@pytest.fixture
def start_plexa(tmp_path):
    """Like `plexa`, without waiting for its end."""
    processes = []

    def start(*words):
        processes.append(Process([*PLEXA, *words, *PATIENT], tmp_path / f"{len(processes)}.log"))
        return processes[-1]

    yield start
    for process in processes:
        process.end()
        print(process.output)
