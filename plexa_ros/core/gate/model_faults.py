"""Finds the misspelt names in tools' needs and changes. Each would leave a need unknown."""

from collections.abc import Iterator

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.conditions.point_flaws import missing_names
from plexa_ros.core.gate.vetting import States, Vetting
from plexa_ros.core.places.site import Site
from plexa_ros.core.spelling import resembles
from plexa_ros.core.text import did_you_mean, printable
from plexa_ros.core.tools.model import OWN_BODY


def model_faults(vetting: Vetting, state: States, site: Site) -> Iterator[str]:
    """A fleet has few kinds of body, so it looks at one of each."""
    kinds = {
        (body.tools_json, *body.tools, name in vetting.declared and name): name
        for name, body in vetting.bodies.items()
    }
    for body in kinds.values():
        for name, tool in vetting.bodies[body].tools.items():
            for key, _, condition in tool.model.conditions() if tool.model else ():
                causes = [text for _, text in missing_names(condition, site)]
                causes += _missing_state(condition, body, vetting, state)
                yield from (printable(f"{key} of {body}.{name}: {cause}") for cause in causes)


def _missing_state(
    condition: Condition, own: str, vetting: Vetting, state: States
) -> Iterator[str]:
    """Any body may join and publish more, so a name counts only if it is close to another."""
    bodies = [OWN_BODY, *vetting.bodies, *vetting.coverage.awaited]
    for written, field in sorted(condition.state):
        body = own if written == OWN_BODY else written
        fields = vetting.fields(body, state)
        if body not in bodies:
            if any(resembles(body, other) for other in bodies):
                yield f"there is no body {body!r}{did_you_mean(body, bodies)}"
        elif field not in fields and (
            body in vetting.declared or any(resembles(field, other) for other in fields)
        ):
            yield f"{body} has no state {field!r}{did_you_mean(field, fields)}"
