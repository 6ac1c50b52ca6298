"""What arrives while the Space is still waiting for something else."""

from std_srvs.srv import Trigger

from plexa_ros.msg import SpaceStatus
from plexa_ros.ros import names
from test.support.space_files import IDLE
from test.support.waiting import wait_until


def test_a_resume_cannot_make_an_unanswered_stop_look_confirmed(start_space, cart):
    cart.confirms_stops = False
    space = start_space(IDLE, bodies=["cart"])
    assert space.resume().success

    stopping = space.probe.call_async(Trigger, names.ESTOP)
    wait_until(lambda: cart.stops)
    space.resume()

    wait_until(stopping.done)
    assert "Did not confirm: cart" in stopping.result().message


def test_an_alarm_outlasts_the_wait_for_another_spaces_heartbeat(start_space, cart, make_probe):
    make_probe().node.create_publisher(SpaceStatus, names.STATUS, names.STATUS_QOS)
    rule = "{when: events.cart.fire > 0, tool: cart.hold}"
    start_space(f"brain: {{provider: rules, rules: [{rule}]}}", bodies=["cart"])

    cart.emit("fire")

    assert wait_until(lambda: cart.called) == [("hold", {})]
