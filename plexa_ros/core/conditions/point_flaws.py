"""What can be told of a condition's points, places and zones before it is evaluated."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.conditions.parser import Reference, ZoneNames, holder_length
from plexa_ros.core.conditions.shapes import ANYTHING, TEXT, Shape, record
from plexa_ros.core.places.site import Site, Unframed
from plexa_ros.core.text import did_you_mean


def missing_names(condition: Condition, site: Site) -> Iterator[tuple[ast.expr, str]]:
    for node in ast.walk(condition.tree):
        match node:
            case ZoneNames() if not site.zones:
                yield node, "there are no zones: add them under `zones`"
            case ZoneNames(names=names):
                yield from (
                    (node, _lack("zone", n, site.zones)) for n in names if n not in site.zones
                )
            case Reference(path=("places", name, *_)) if name not in site.places:
                yield node, _lack("place", name, site.places)


def unused_zones(conditions: Iterable[Condition], site: Site) -> list[str]:
    """Those that no condition reads, by their own name or in a group."""
    nodes = (node for condition in conditions for node in ast.walk(condition.tree))
    read = [site.territory(n.names).areas for n in nodes if isinstance(n, ZoneNames)]
    areas = {area for each in read for area in each}
    return [name for name, zone in site.zones.items() if areas.isdisjoint(zone.areas)]


def fields_of_named(values: Iterable[Any]) -> Shape | None:
    """The keys that any of these named values has."""
    values = list(values)
    if any(isinstance(value, list) for value in values):
        return ANYTHING
    keys = {key: ANYTHING for value in values if isinstance(value, dict) for key in value}
    return record(keys) if keys else None


def why_no_point(node: ast.expr, shape: Shape, site: Site | None) -> str:
    """The end of a sentence about the node, or nothing if it may be a point."""
    if "list" in shape.kinds or (shape.at("x") and shape.at("y")):
        return ""
    if "text" not in shape.kinds:
        return "has no x and y"
    if site is None or shape.is_observed:
        return ""
    values = _values_for(node, site)
    names = values if shape.choices is None else shape.choices
    if any(_is_point(values.get(name)) for name in names if isinstance(name, str)):
        return ""
    hint = did_you_mean(str(shape.choices[0]), site.places) if shape.choices else ""
    return f"never names a place{hint}"


def why_settled(call: ast.Call, name: str, condition: Condition) -> str:
    """Of a test of a zone: the end of a sentence about it, or nothing if its answer can vary."""
    if not any(isinstance(n, Reference) and n.path[0] != "places" for n in ast.walk(call)):
        return "reads neither `args` nor `state`, so its answer never changes"
    if name in ("enters", "leaves") and len(set(map(condition.text_of, call.args[:2]))) == 1:
        return "is always false, because its start is its goal"
    return ""


def frames_of(node: ast.expr, shape: Shape, site: Site) -> frozenset[str | Unframed]:
    """The frames that the argument is sure to have. None is listed where only its value tells."""
    match node:
        case ZoneNames(names=names) if site.zones and site.zones.keys() >= set(names):
            return site.territory(names).frames
        case ast.Constant(value=name) | Reference(path=("places", name)) if name in site.places:
            return frozenset({site.places[str(name)]["frame"]})
        case Reference(path=path) if not shape.kinds & TEXT.kinds:
            is_whole = len(path) == holder_length(path[0])
            frame = site.declared_frame((*path, "x") if is_whole else path)
            return frozenset({frame} if frame else ())
        case Reference(path=("state", *_) as path):
            frame = site.declared_frame(path)
            return frozenset({frame} if isinstance(frame, str) and path[3:] else ())
    return frozenset()


def _values_for(node: ast.expr, site: Site) -> Mapping[str, Any]:
    return site.named_values(node.path) if isinstance(node, Reference) else site.places


def _is_point(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and value.keys() >= {"x", "y"})


def _lack(kind: str, name: str, known: Iterable[str]) -> str:
    return f"there is no {kind} {name!r}{did_you_mean(name, known)}"
