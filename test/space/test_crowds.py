"""Many requests at once, which DDS drops when they outnumber a service's queue."""

import gc

import pytest
from rclpy.qos import QoSProfile
from std_srvs.srv import Trigger

from plexa_ros.ros import names
from plexa_ros.srv import Approve, CallTool, Discover, Stop, SubmitIntent
from test.support.space_files import IDLE
from test.support.waiting import wait_until

CROWD = 50
LIGHT = IDLE + "bodies: {light: {class: 'plexa_ros.examples.light:Light'}}\n"


@pytest.fixture
def no_pauses():
    """A stock client loses its reply if it stalls, and this process has much garbage to search."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.alone
def test_each_of_a_crowd_of_stock_clients_is_answered(start_space, probe, no_pauses):
    start_space(LIGHT, bodies=["light"])

    ask_at_once(probe, SubmitIntent, names.SUBMIT_INTENT, clients=CROWD)


def test_every_service_queues_a_burst(start_space, probe):
    start_space(LIGHT, bodies=["light"])

    for kind, name in [
        (Approve, names.APPROVE),
        (Trigger, names.ESTOP),
        (CallTool, names.of_body("light", "call_tool")),
        (Discover, names.of_body("light", "discover")),
        (Stop, names.of_body("light", "stop")),
    ]:
        ask_at_once(probe, kind, name, clients=2, qos_profile=QoSProfile(depth=CROWD))


def ask_at_once(probe, kind, name, clients, **options):
    askers = [probe.node.create_client(kind, name, **options) for _ in range(clients)]
    wait_until(lambda: all(asker.service_is_ready() for asker in askers))
    futures = [asker.call_async(kind.Request()) for asker in askers * (CROWD // clients)]
    wait_until(lambda: all(future.done() for future in futures), what=name)
