"""The bodies of a space file as its brain would see them. None of them is started."""

from plexa_ros.bodies.from_file import body_class
from plexa_ros.cli.survey.inspection import Inspection
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.plans.routine_book import RoutineBook
from plexa_ros.core.situation import Offer
from plexa_ros.core.world import KnownBody, routines_as_a_body
from plexa_ros.spacefile import ClassBodySpec, SpaceFile


def offers_of(file: SpaceFile) -> dict[str, Offer]:
    """A body is left out if it shows its tools only while it runs. Raises ConfigError."""
    inspection = Inspection(file, with_types=False)
    inspection.inspect_bodies()
    if inspection.problems:
        raise ConfigError("\n".join(inspection.problems))
    bodies = routines_as_a_body(RoutineBook(file.named_routines))
    for name, spec in file.bodies.items():
        if name in inspection.tools:
            described = body_class(file, spec) if isinstance(spec, ClassBodySpec) else spec
            bodies[name] = KnownBody("", described.description, tools=inspection.tools[name])
    return {
        name: Offer(
            body.description,
            {key: tool for key, tool in body.tools.items() if file.allows(f"{name}.{key}")},
        )
        for name, body in bodies.items()
    }
