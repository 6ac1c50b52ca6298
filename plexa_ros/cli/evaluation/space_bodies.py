"""The bodies of a space file as its brain would see them. None of them is started."""

from plexa_ros.bodies.from_file import body_class
from plexa_ros.cli.survey.inspection import Inspection
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.situation import Offer
from plexa_ros.spacefile import ClassBodySpec, SpaceFile


def offers_of(file: SpaceFile) -> dict[str, Offer]:
    """A body is left out if it shows its tools only while it runs. Raises ConfigError."""
    inspection = Inspection(file)
    inspection.inspect_bodies()
    if inspection.problems:
        raise ConfigError("\n".join(inspection.problems))
    offers = {}
    for body, tools in inspection.tools.items():
        spec = file.bodies[body]
        described = body_class(file, spec) if isinstance(spec, ClassBodySpec) else spec
        allowed = {name: tool for name, tool in tools.items() if file.allows(f"{body}.{name}")}
        offers[body] = Offer(described.description, allowed)
    return offers
