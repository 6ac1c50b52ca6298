"""The shape of each state field of a declared body, against which conditions are checked."""

from plexa_ros.core.conditions.condition import ResultCondition
from plexa_ros.core.conditions.flaws import refuse_flaws
from plexa_ros.core.conditions.foregone import refuse_foregone
from plexa_ros.core.conditions.shapes import (
    ANYTHING,
    MAPPING,
    NUMBER,
    Shape,
    of_schema,
    record,
)
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.places.site import Site
from plexa_ros.spacefile.declared_body import DeclaredBodySpec, StateSpec
from plexa_ros.spacefile.own_models import check_own_models
from plexa_ros.spacefile.value_types import MisplacedError


def state_shapes(spec: DeclaredBodySpec) -> dict[str, Shape]:
    """As far as the file tells them. It imports no ROS type, which the Space may not have."""
    return {name: reduced_shape(source) or ANYTHING for name, source in spec.state.items()}


def check_own_conditions(
    spec: DeclaredBodySpec, shapes: dict[str, Shape], site: Site, body: str
) -> None:
    """Refuses an event that can never be raised, and a requirement that can never fail."""
    state = record(shapes)
    check_own_models(spec, state, site, body)
    verdicts = [
        (("tools", name, key), condition)
        for name, each in spec.tools.items()
        for key in ("success_when", "abort_is_success_when")
        if (condition := getattr(each, key))
    ]
    for location, condition in [*spec.conditions(), *verdicts]:
        tool = spec.tools[str(location[1])] if location[0] == "tools" else None
        args = of_schema(tool.parameter_schema) if tool else ANYTHING
        try:
            refuse_flaws(condition, args, lambda _: state, site.for_tool(f"{body}.{location[1]}"))
            if not isinstance(condition, ResultCondition):  # `success_when: true` has a use
                refuse_foregone(condition, harmless=tool is not None)
        except ConfigError as error:
            raise MisplacedError(location, str(error)) from None


def reduced_shape(source: StateSpec) -> Shape | None:
    if source.tf or source.reduce == "pose":
        return record(dict.fromkeys(("x", "y", "yaw"), NUMBER))
    if source.arcs and not source.arc_deg:
        return record(dict.fromkeys(source.arcs, NUMBER))
    if source.reduce == "joints":
        named = record(dict.fromkeys(source.joints, NUMBER))
        return named if source.joints else Shape(MAPPING.kinds, item=NUMBER)
    return NUMBER if source.reduce or source.reads_rays else None
