import struct

import pytest
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState

from plexa_ros.ros import cdr
from test.bodies.declared.sensing.senders import framed, link, tf


@pytest.mark.parametrize("length", range(9))
def test_fields_are_found_whatever_the_padding(length):
    name = "é" * (length // 2) + "x" * (length % 2)
    raw = serialize_message(tf(link(name, "a", x=1), link("bc", name, y=2), link(name, name, x=3)))
    joints = serialize_message(framed(name, JointState(name=[name, "b", name])))

    layout = cdr.TransformLayout(raw)

    assert layout.frames == [(name, "a"), ("bc", name), (name, name)]
    numbers = layout.numbers.unpack_from(raw)
    assert (numbers[1::8], numbers[2::8], numbers[7::8]) == ((1, 0, 3), (0, 2, 0), (1, 1, 1))
    assert [*map(cdr.frame_name, cdr.frame_and_names_of(joints))] == [name, name, "b", name]


def test_a_message_that_is_cut_off_is_refused_at_any_length():
    raw = serialize_message(tf(link("map", "odom"), link("odom", "base_link")))

    for length in range(4, len(raw)):
        with pytest.raises(struct.error):
            cdr.TransformLayout(raw[:length]).text.unpack_from(raw[:length])
