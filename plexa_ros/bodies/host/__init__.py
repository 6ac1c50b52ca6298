"""Serves bodies over ROS. Start at server.py."""

from plexa_ros.bodies.host.body_host import BodyHost, run_bodies

__all__ = ["BodyHost", "run_bodies"]
