import re
import signal
import sys

import pytest

from plexa_ros.examples.mujoco_cart import Cart
from test.support.paths import ROOT
from test.support.waiting import wait_until

pytest.importorskip("mujoco")
CONFIG = ROOT / "config" / "mujoco_cart.yaml"


def simulate(cart, seconds):
    """The pole's greatest lean."""
    lean = 0
    for _ in range(round(seconds / cart.period_s)):
        cart.step()
        lean = max(lean, abs(cart.get("/state")["data"]["pole_angle"]))
    return lean


def test_the_pole_stays_up_from_one_end_to_the_other():
    cart = Cart()
    for x in (1.5, -1.5):
        cart.call({"name": "move_to", "parameters": {"x": x}})
        assert simulate(cart, 15) < 0.2
        assert cart.get("/state")["data"]["cart_pos"] == pytest.approx(x, abs=0.05)
        assert [event["type"] for event in cart.get("/events")["events"]] == ["arrived"]


def test_no_run_of_pushes_topples_the_pole():
    cart = Cart()
    push = {"name": "apply_force", "parameters": {"direction": "left", "magnitude": 1}}
    replies = []
    for _ in range(100):
        replies.append(cart.call(push))
        assert simulate(cart, 0.1) < 0.5
    assert any(reply.get("status") == "vetoed" for reply in replies)


def test_a_space_drives_it_stops_it_and_notices_its_death(spawn, start_space):
    simulator = spawn(sys.executable, "-m", "plexa_ros.examples.mujoco_cart", "--port", 0)
    url = wait_until(lambda: re.search(r"http://\S+\n", simulator.output))[0].strip()
    space = start_space(CONFIG.read_text().replace("http://127.0.0.1:8002", url), bodies=["cart"])

    def cart():
        return space.world()["bodies"]["cart"]

    assert space.result(tool="move_to").status == "succeeded"
    wait_until(lambda: cart()["state"]["cart_pos"] > 0.2)
    assert space.estop().success
    wait_until(lambda: abs(cart()["state"]["target"]) != 1)

    simulator.send_signal(signal.SIGINT)
    wait_until(lambda: not cart()["available"])
    assert simulator.wait() == 0
    assert "Traceback" not in simulator.output + space.process.output
