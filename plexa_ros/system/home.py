"""Where stop latches and memory files are kept."""

import os
from pathlib import Path


def home_folder() -> Path:
    return Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser() / "plexa"
