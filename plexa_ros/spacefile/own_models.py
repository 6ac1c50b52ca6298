"""Checks the needs and changes of a declared body's tools against the state that it declares."""

from plexa_ros.core.conditions.flaws import refuse_flaws
from plexa_ros.core.conditions.shapes import ANYTHING, Shape, of_schema
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.places.site import Site
from plexa_ros.core.tools.model import OWN_BODY
from plexa_ros.spacefile.declared_body import DeclaredBodySpec
from plexa_ros.spacefile.value_types import MisplacedError


def check_own_models(spec: DeclaredBodySpec, state: Shape, site: Site, body: str) -> None:
    def state_of(name: str) -> Shape:
        return state if name in (OWN_BODY, body) else ANYTHING

    for name, tool in spec.tools.items():
        for key, _, condition in tool.model.conditions() if tool.model else ():
            try:
                args = of_schema(tool.parameter_schema)
                refuse_flaws(condition, args, state_of, site.for_tool(f"{body}.{name}"))
            except ConfigError as error:
                raise MisplacedError(("tools", name, key), str(error)) from None
