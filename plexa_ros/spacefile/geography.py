"""Ties a file's places and zones to its YAML bodies and to the files of its masks."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from plexa_ros.core.errors import MisplacedError
from plexa_ros.core.places.site import Site, ToolTerms, Unframed
from plexa_ros.core.text import did_you_mean
from plexa_ros.spacefile.declared_body import DeclaredBodySpec, StateSpec
from plexa_ros.spacefile.declared_tool import ToolSpec
from plexa_ros.spacefile.value_types import Location, placeholder

_ALL_PLACES = "places"
_WAYS_TO_PARAMETERS = {  # None is any name
    "bodies": (None, "tools", None, "parameters", None),
    "routines": (None, "parameters", None),
}


def with_masks_read(data: Any, folder: Path) -> Any:
    """The document, with each mask in the place of its path."""
    zones = {}
    for name, zone in _entries(data, "zones"):
        if isinstance(zone, dict) and isinstance(path := zone.get("mask"), str):
            from plexa_ros.spacefile.masks import read_mask  # NumPy and Pillow are slow to import

            try:
                zones[name] = zone | {"mask": read_mask(folder / Path(path).expanduser())}
            except (ValueError, RuntimeError) as error:
                raise MisplacedError(("zones", name, "mask"), str(error)) from None
    return data | {"zones": data["zones"] | zones} if zones else data


def with_places_offered(section: Any, key: str, places: Mapping[str, dict[str, Any]]) -> Any:
    """The `bodies` or the `routines` of a document, with each `values: places` written out."""

    def rewritten(value: Any, steps: tuple[str | None, ...], location: tuple[str, ...]) -> Any:
        if not isinstance(value, dict):
            return value
        if steps:
            return {
                k: rewritten(inner, steps[1:], (*location, k)) if steps[0] in (None, k) else inner
                for k, inner in value.items()
            }
        if value.get("values") != _ALL_PLACES:
            return value
        offered = _offered(value.get("enum", list(places)), places, location)
        rest = {k: inner for k, inner in value.items() if k not in ("enum", "values")}
        # A routine passes a name on as it is.
        return rest | ({"enum": list(offered)} if key == "routines" else {"values": offered})

    return rewritten(section, _WAYS_TO_PARAMETERS[key], ())


def with_bodies(site: Site, bodies: Mapping[str, object]) -> Site:
    """The site, with what the YAML bodies declare of their frames and named values."""
    frames, tools = {}, {}
    for body, spec in bodies.items():
        if isinstance(spec, DeclaredBodySpec):
            for field, source in spec.state.items():
                if frame := _state_frame(source):
                    frames[body, field] = frame
            for name, tool in spec.tools.items():
                tools[f"{body}.{name}"] = terms = _terms(tool)
                _check_offered_frames(terms, site, ("bodies", body, "tools", name, "parameters"))
    return replace(site, state_frames=frames, tools=tools)


def _entries(data: Any, key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict) and isinstance(data.get(key), dict):
        yield from data[key].items()


def _offered(names: Any, places: Mapping[str, Any], location: Location) -> dict[str, Any]:
    if not places:
        raise MisplacedError(location, "`values: places` needs a valid entry under `places`")
    if not isinstance(names, list):
        raise MisplacedError(location, "`enum` must be a list of places, as in [dock, door]")
    for name in map(str, names):
        if name not in places:
            cause = f"there is no place {name!r}{did_you_mean(name, places)}"
            raise MisplacedError(location, cause)
    return {name: places[name] for name in map(str, names)}


def _state_frame(source: StateSpec) -> str | Unframed | None:
    """A whole message keeps its header, so it tells its own frame."""
    if source.tf:
        return source.tf.from_frame
    if source.source or not (source.field or source.reduce):
        return source.source
    return Unframed(
        f"its frame is not known: give the state field a `source`, which is the frame_id of the "
        f"messages on {source.topic}, as in `source: odom`"
    )


def _terms(tool: ToolSpec) -> ToolTerms:
    call = tool.publish or tool.service or tool.action
    frames = list(dict.fromkeys(_frame_ids(dict(call or {}))))
    if len(frames) > 1:
        why = f"its frame is not known, as the tool sends the frames {', '.join(frames)}"
        return ToolTerms(tool.named_values, Unframed(why))
    if frames and (argument := placeholder(frames[0])):
        return ToolTerms(tool.named_values, frame_argument=(argument.name, *argument.keys))
    return ToolTerms(tool.named_values, frames[0].removeprefix("/") if frames else None)


def _frame_ids(template: Any) -> Iterator[str]:
    if isinstance(template, (dict, list)):
        for key, inner in template.items() if isinstance(template, dict) else enumerate(template):
            is_text = isinstance(inner, str) and inner
            if is_text and (key == "frame_id" or re.fullmatch(r"\$\w+\.frame", inner)):
                yield inner
            yield from _frame_ids(inner)


def _check_offered_frames(terms: ToolTerms, site: Site, location: tuple[str, ...]) -> None:
    """The robot would take the place's numbers for another spot."""
    for parameter, values in () if terms.frame_argument else terms.named_values.items():
        frames = {name: v["frame"] for name, v in values.items() if v == site.places.get(name, ())}
        meant = terms.frame if isinstance(terms.frame, str) else next(iter(frames.values()), "")
        for name in (name for name, frame in frames.items() if frame != meant):
            raise MisplacedError(
                (*location, parameter),
                f"the place {name!r} is in the frame {frames[name]!r}, but the tool sends points "
                f"in {meant!r}: send `${parameter}.frame` too, or choose places with `enum`",
            )
