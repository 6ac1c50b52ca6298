"""The kinds of value that several sections share: names, ROS types and placeholders."""

import re
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from plexa_ros.core.errors import ConfigError
from plexa_ros.core.errors import MisplacedError as MisplacedError

Location = tuple[str | int, ...]

_TOKEN = r"[A-Za-z_][A-Za-z0-9_]*"
_ROS_NAME = re.compile(rf"(?!.*__)(~?/)?{_TOKEN}(/{_TOKEN})*")
_PLACEHOLDER = re.compile(rf"\$({_TOKEN})((?:\.\w+)*)")
JSON_KEY = "$json"


class Placeholder(NamedTuple):
    """`$name` or `$name.key` in a template."""

    name: str
    keys: tuple[str, ...]


def placeholder(value: Any) -> Placeholder | None:
    """Only a whole value is a placeholder. In other text, `$$` is a dollar sign."""
    if not isinstance(value, str):
        return None
    if not value.startswith("$") or value.startswith("$$"):
        if stray := _PLACEHOLDER.search(value.replace("$$", " ")):
            raise ConfigError(
                f"{stray[0]} is inside other text, where it is not filled in. To build JSON, write "
                f"{{{JSON_KEY}: {{key: {stray[0]}}}}}. For a dollar sign, write $$"
            )
        return None
    found = _PLACEHOLDER.fullmatch(value)
    if found is None:
        raise ConfigError(f"{value!r} must be $name or $name.key; a template does no arithmetic")
    return Placeholder(found[1], tuple(found[2].split(".")[1:]))


def _checked_ros_name(name: str) -> str:
    if len(name) > 200 or not _ROS_NAME.fullmatch(name):
        raise ConfigError(
            f"{name!r} is not a valid ROS name; use letters, digits, _ and /, as in base/scan"
        )
    return name


def _checked_field_name(name: str) -> str:
    if len(name) > 64 or not re.fullmatch(_TOKEN, name):
        raise ConfigError(
            f"{name!r} must be up to 64 letters, digits and _, and not start with a digit"
        )
    return name


def _interface(kind: str, example: str) -> AfterValidator:
    def full_name(name: str) -> str:
        found = re.fullmatch(rf"([a-z][a-z0-9_]*)(?:(?:/|\.|::){kind})?(?:/|\.|::)({_TOKEN})", name)
        if found is None:
            raise ConfigError(
                f"{name!r} is not a full type name; write package/{kind}/Name, as in {example}"
            )
        return f"{found[1]}/{kind}/{found[2]}"

    return AfterValidator(full_name)


RosName = Annotated[str, AfterValidator(_checked_ros_name)]
FieldName = Annotated[str, AfterValidator(_checked_field_name)]
MessageType = Annotated[str, _interface("msg", "sensor_msgs/msg/LaserScan")]
ServiceType = Annotated[str, _interface("srv", "std_srvs/srv/Trigger")]
ActionType = Annotated[str, _interface("action", "nav2_msgs/action/NavigateToPose")]
# A key whose entries are all commented out reads as null.
OrEmpty = BeforeValidator(lambda given: {} if given is None else given)
OneOrMore = BeforeValidator(lambda given: [given] if isinstance(given, str) else given or ())
Description = Annotated[str, BeforeValidator(lambda given: "" if given is None else given)]
