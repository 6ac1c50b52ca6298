"""Sees when a machine nears the number of processes that discovery on localhost can join."""

import os

from rclpy.node import Node

LIMIT = 32
_WARN_FROM = 28
_PARTICIPANT_BYTES = 12  # of an endpoint's GUID


def crowding_warning(node: Node) -> str | None:
    if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "LOCALHOST":
        return None
    endpoints = node.get_publishers_info_by_topic("/parameter_events")  # nearly every node has one
    count = len({tuple(each.endpoint_gid[:_PARTICIPANT_BYTES]) for each in endpoints})
    if count < _WARN_FROM:
        return None
    return (
        f"{count} ROS processes share this domain, and on localhost those after the {LIMIT}nd "
        "cannot see each other: run several bodies in one process"
    )
