"""Which names a body may have."""

import re

from plexa_ros.core.errors import ConfigError

# A ROS name token may not repeat an underscore.
_BODY_NAME = re.compile(r"(?!.*__)[a-z][a-z0-9_]{0,63}")


def is_body_name(name: str) -> bool:
    return _BODY_NAME.fullmatch(name) is not None


def checked_body_name(name: str) -> str:
    if not is_body_name(name):
        raise ConfigError(
            f"{name!r} is not a valid body name: use up to 64 lower-case letters, digits and "
            "single underscores, and start with a letter"
        )
    return name
