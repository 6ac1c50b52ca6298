"""Serves bodies over ROS. Start at server.py; calls.py takes calls, and stops.py stops a body."""

from plexa_ros.bodies.host.body_host import BodyHost, run_bodies

__all__ = ["BodyHost", "run_bodies"]
