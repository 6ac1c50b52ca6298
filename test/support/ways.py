import shutil
from importlib.util import find_spec

import pytest

HAS_LAUNCH = bool(find_spec("launch_ros") and shutil.which("ros2"))
needs_launch = pytest.mark.skipif(
    not HAS_LAUNCH, reason="needs launch_ros and the ros2 command, which the ROS wheels lack"
)
LAUNCH = pytest.param("launch", marks=needs_launch)
