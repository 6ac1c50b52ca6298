"""Many requests at once, which DDS drops when they outnumber a service's queue."""

from rclpy.qos import QoSProfile
from std_srvs.srv import Trigger

from plexa_ros.ros import names
from plexa_ros.srv import Approve, CallTool, Discover, Stop, SubmitIntent
from test.support.space_files import IDLE
from test.support.waiting import wait_until

CROWD = 50
LIGHT = IDLE + "bodies: {light: {class: 'plexa_ros.examples.light:Light'}}\n"
ROOMY = QoSProfile(depth=100)  # a client's queue also receives the replies to the others


def test_every_request_of_a_crowd_is_answered(start_space, probe):
    start_space(LIGHT, bodies=["light"])

    for kind, name, count in [
        (SubmitIntent, names.SUBMIT_INTENT, CROWD),
        (Approve, names.APPROVE, 2),
        (Trigger, names.ESTOP, 2),
        (CallTool, names.of_body("light", "call_tool"), 2),
        (Discover, names.of_body("light", "discover"), 2),
        (Stop, names.of_body("light", "stop"), 2),
    ]:
        ask_at_once(probe, kind, name, count)


def ask_at_once(probe, kind, name, count):
    clients = [probe.node.create_client(kind, name, qos_profile=ROOMY) for _ in range(count)]
    wait_until(lambda: all(client.service_is_ready() for client in clients))
    futures = [client.call_async(kind.Request()) for client in clients * (CROWD // count)]
    wait_until(lambda: all(future.done() for future in futures), what=name)
