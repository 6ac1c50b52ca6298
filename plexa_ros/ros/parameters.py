"""The space file's top-level scalars as ROS parameters."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from plexa_ros.core.errors import ConfigError
from plexa_ros.core.settings import Settings

LIVE = {
    "goal": "The standing goal.",
    "brain_interval_ms": "The time between two decisions.",
    "wake_gap_ms": "The shortest time between two decisions that CRITICAL events cause.",
    "token_budget": "The largest number of tokens in a prompt.",
    "max_task_steps": "The limit on steps, for a task that sets no limit of its own.",
    "task_timeout_s": "The limit on time, for a task that sets no limit of its own.",
}
READ_ONLY = {
    "name": "The Space's name.",
    "dry_run": "Decide and check each call, but send nothing to the bodies.",
    "sanitize_injection": "Disable text in a body's data that looks like a role in a prompt.",
    "max_decision_age_s": "A reply is not used if the state that it saw is older than this.",
    "state_max_age_s": "A state field that is older than this is stale.",
    "call_timeout_s": "How long to wait for the answer to a call.",
    "long_call_timeout_s": "How long to wait for the end of a call that has answered 'running'.",
    "max_refused_repeats": "How often the brain may repeat a refused call.",
    "tick_hz": "The tick rate of the bodies in the file.",
}
AT_START = ("config", "brain", "model", "base_url", "localhost_only")
_KNOWN = (*LIVE, *READ_ONLY, *AT_START)


def given_parameters(node: Node) -> dict[str, Any]:
    """What the command line or a launch file gave. The node must declare overrides itself."""
    given = node.get_parameters_by_prefix("").items()
    return {name: parameter.value for name, parameter in given if parameter.value not in ("", None)}


def config_path(given: dict[str, Any]) -> Path:
    if "config" not in given:
        raise ConfigError("no space file was given. Add --ros-args -p config:=robot.yaml")
    return Path(str(given["config"]))


def overrides_among(given: dict[str, Any]) -> dict[str, Any]:
    for name in given.keys() - _KNOWN:
        if near := get_close_matches(name, _KNOWN, n=1, cutoff=0.8):
            raise ConfigError(f"there is no parameter {name!r}; did you mean {near[0]!r}?")
    return {name: value for name, value in given.items() if name in _KNOWN and name != "config"}


def declare(
    node: Node, settings: Settings, config: str, on_change: Callable[[dict[str, Any]], object]
) -> Callable[[dict[str, Any]], None]:
    """The function returned shows values that have changed in another way."""
    is_only_shown = ContextVar("is_only_shown", default=False)  # for each thread
    for name in filter(node.has_parameter, _KNOWN):  # as given; the settings hold what counts
        node.undeclare_parameter(name)
    values = {name: getattr(settings, name) for name in (*LIVE, *READ_ONLY)} | {"config": config}
    for name, description in (LIVE | READ_ONLY | {"config": "The space file."}).items():
        # Dynamic typing lets 60 stand for 60.0; the settings check the value.
        descriptor = ParameterDescriptor(
            description=description, read_only=name not in LIVE, dynamic_typing=name in LIVE
        )
        node.declare_parameter(name, values[name], descriptor, ignore_override=True)

    def on_set(parameters: Sequence[Any]) -> Any:
        changes = {given.name: given.value for given in parameters if given.name in LIVE}
        if is_only_shown.get():
            return SetParametersResult(successful=True)
        try:
            checked = settings.changed(**changes)
        except ConfigError as error:
            return SetParametersResult(successful=False, reason=str(error))
        on_change({name: getattr(checked, name) for name in changes})
        return SetParametersResult(successful=True)

    def show(changes: dict[str, Any]) -> None:
        is_only_shown.set(True)
        node.set_parameters([Parameter(name, value=value) for name, value in changes.items()])
        is_only_shown.set(False)

    node.add_on_set_parameters_callback(on_set)
    return show
