"""The space file: YAML in, checked settings out. Nothing here imports ROS or a body class.

Start with `load_space_file` in space_file.py. It parses the text (yaml_document.py), and checks it
against the models (validation.py). The entry of a body is in declared_body.py and
declared_tool.py, or in http_body.py.
"""

from plexa_ros.spacefile.space_file import (
    BODIES_SETTINGS,
    ClassBodySpec,
    SpaceFile,
    load_space_file,
)
from plexa_ros.spacefile.validation import read_yaml
from plexa_ros.spacefile.value_types import JSON_KEY, Location, MisplacedError, placeholder

__all__ = [
    "BODIES_SETTINGS",
    "JSON_KEY",
    "ClassBodySpec",
    "Location",
    "MisplacedError",
    "SpaceFile",
    "load_space_file",
    "placeholder",
    "read_yaml",
]
