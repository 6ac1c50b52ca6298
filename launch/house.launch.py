"""A robot in a PyRoboSim house. Takes the arguments of space.launch.py."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

SHARE = Path(__file__).parent.parent


def generate_launch_description():
    space = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(SHARE / "launch/space.launch.py")),
        launch_arguments=[("config", str(SHARE / "config/house.yaml"))],
    )
    return LaunchDescription([space])
