"""Refuses a space file in which a YAML body's own safeguard cannot work."""

from collections.abc import Mapping

from plexa_ros.core.conditions.shapes import Shape
from plexa_ros.core.places.site import Site
from plexa_ros.core.spelling import resembles
from plexa_ros.core.text import did_you_mean
from plexa_ros.spacefile.declared_body import DeclaredBodySpec
from plexa_ros.spacefile.state_shapes import check_own_conditions, state_shapes
from plexa_ros.spacefile.value_types import MisplacedError


def declared_state(bodies: Mapping[str, object]) -> dict[str, dict[str, Shape]]:
    return {
        name: state_shapes(spec)
        for name, spec in bodies.items()
        if isinstance(spec, DeclaredBodySpec)
    }


def check_safeguards(
    bodies: Mapping[str, object], field_max_age_s: Mapping[str, float], site: Site
) -> None:
    declared = declared_state(bodies)
    for name, spec in bodies.items():
        try:
            if isinstance(spec, DeclaredBodySpec):
                check_own_conditions(spec, declared[name], site, name)
        except MisplacedError as error:
            raise MisplacedError(("bodies", name, *error.location), str(error)) from None
    for key in field_max_age_s:
        body, _, field = key.partition(".")
        if body in declared and field not in declared[body]:
            cause = f"{body} has no state {field!r}{did_you_mean(field, declared[body])}"
            raise MisplacedError(("field_max_age_s", key), cause)
        for other, fields in declared.items():
            if body not in bodies and field in fields and resembles(body, other):
                cause = f"there is no body {body!r}; did you mean {other!r}?"
                raise MisplacedError(("field_max_age_s", key), cause)
