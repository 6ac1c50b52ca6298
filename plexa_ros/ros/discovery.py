"""Which machines this process can find. ROS reads these settings only from the environment."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Literal, get_args

from rclpy.utilities import get_rmw_implementation_identifier

from plexa_ros.system.claims import claim, is_claimed

Role = Literal["space", "bodies"]

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_HUMBLES_SWITCH = "ROS_LOCALHOST_ONLY"
_NAMES_OTHER_MACHINES = ("ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS", "ROS2_EASY_MODE")
_PROFILES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE", "CYCLONEDDS_URI")
_LISTS_PEERS = re.compile(r"<(initialPeersList|discoveryServersList|Peer)\b")
_IS_PLAIN_CLIENT = re.compile(r"<discoveryProtocol>\s*CLIENT\b")

_closings: list[None] = []  # a count that several threads may change
_before_closing: dict[str, str | None] = {}


@contextmanager
def kept_to_localhost(is_wanted: bool = True) -> Iterator[None]:
    """Holds for each ROS context and each process that is started within it."""
    if not is_wanted:
        yield
        return
    name, value = (_HUMBLES_SWITCH, "1") if _is_humble() else (_RANGE, "LOCALHOST")
    if not _closings:
        _before_closing[name] = os.environ.get(name)
    _closings.append(None)
    os.environ[name] = value
    try:
        yield
    finally:
        _closings.pop()
        if not _closings:
            if (before := _before_closing.pop(name)) is None:
                del os.environ[name]
            else:
                os.environ[name] = before


def is_kept_to_localhost() -> bool:
    return bool(_closings)


@contextmanager
def marked_as_local(role: Role, namespace: str) -> Iterator[None]:
    """Tells `needs_localhost`, in any process on this machine, that this one is closed."""
    with (is_kept_to_localhost() and claim(_mark(role, namespace))) or nullcontext():
        yield


def needs_localhost(namespace: str) -> bool:
    """On Humble, a client reaches a closed Space only if it is closed too. Later, any does."""
    return _is_humble() and any(is_claimed(_mark(role, namespace)) for role in get_args(Role))


def _mark(role: Role, namespace: str) -> str:
    return f"local {role} in {os.environ.get('ROS_DOMAIN_ID') or 0}{namespace}"


def _is_humble() -> bool:
    return os.environ.get("ROS_DISTRO") == "humble"


def isolation_hint() -> str:
    """A sentence to follow "nothing was found", if this process cannot see other machines."""
    if not (setting := _closing_setting()) or opening():
        return ""
    if is_kept_to_localhost():
        return (
            "This Space sees only this machine. If the robot is on another one, "
            "set `localhost_only: false` in the space file."
        )
    return (
        f"This process sees only this machine, because the environment has {setting}. "
        f"For a robot on another one, export {_opened()} and use `localhost_only: false`."
    )


def discovery_warnings(localhost_only: bool) -> list[str]:
    """Where the environment defeats what the space file asks for."""
    warnings = []
    if localhost_only and (cause := opening()):
        warnings.append(
            f"`localhost_only` cannot keep other machines out, because {cause}. Any node that "
            "joins can move the robot. If you want that, set `localhost_only: false`."
        )
    if not localhost_only and (setting := _closing_setting()) and not opening():
        warnings.append(
            f"`localhost_only` is false, but other machines stay out of sight, because the "
            f"environment has {setting}. Export {_opened()} to reach them."
        )
    if variable := _profile_that_has(_IS_PLAIN_CLIENT):
        warnings.append(
            f"No body can be found, because the profile in {variable} makes this process a plain "
            "client of a Discovery Server. Change its discoveryProtocol to SUPER_CLIENT."
        )
    return warnings


def _closing_setting() -> str:
    if os.environ.get(_HUMBLES_SWITCH) == "1":
        return f"{_HUMBLES_SWITCH}=1"
    value = os.environ.get(_RANGE)
    return f"{_RANGE}={value}" if value in ("LOCALHOST", "OFF") and not _is_humble() else ""


def _opened() -> str:
    return f"{_HUMBLES_SWITCH}=0" if _HUMBLES_SWITCH in _closing_setting() else f"{_RANGE}=SUBNET"


def opening() -> str:
    """What lets other machines in, whatever the discovery range."""
    if "zenoh" in (os.environ.get("RMW_IMPLEMENTATION") or get_rmw_implementation_identifier()):
        return "Zenoh connects wherever its router does"
    for variable in filter(os.environ.get, _NAMES_OTHER_MACHINES):
        return f"{variable} is set"
    if variable := _profile_that_has(_LISTS_PEERS):
        return f"the profile in {variable} lists peers"
    return ""


def _profile_that_has(pattern: re.Pattern[str]) -> str:
    """The variable that names such a DDS profile. Cyclone's may hold the XML itself."""
    for variable in filter(os.environ.get, _PROFILES):
        text = os.environ[variable]
        with suppress(OSError):
            text = Path(text.removeprefix("file://")).read_text(errors="replace")
        if pattern.search(re.sub(r"(?s)<!--.*?-->", "", text)):
            return variable
    return ""
