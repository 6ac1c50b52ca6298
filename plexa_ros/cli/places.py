"""plexa places: lists a file's places and zones, or records where the robot stands."""

import argparse
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plexa_ros.cli.output import DONE, show
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.core.conditions.locating import point_at
from plexa_ros.core.conditions.points import Point
from plexa_ros.core.conditions.scope import Scope
from plexa_ros.core.errors import ConfigError, DataError, PlexaError
from plexa_ros.core.places.site import Site
from plexa_ros.core.places.specs import checked_site_name
from plexa_ros.core.situation import Reading
from plexa_ros.spacefile import load_space_file
from plexa_ros.spacefile.adding_places import add_place, entry_text

if TYPE_CHECKING:
    from plexa_ros.client.space import SpaceClient


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("list", "add"),
        default="list",
        help="show the places and zones, or add the spot where the robot stands (default: list)",
    )
    parser.add_argument("name", nargs="?", metavar="NAME", help="the name of the new place")
    parser.add_argument(
        "--config", type=Path, help="the space file (default: that of the running Space)"
    )
    parser.add_argument(
        "--pose",
        metavar="BODY.FIELD",
        help="the state that has the robot's x and y (default: the only such state)",
    )
    add_options(
        parser,
        "places add kitchen",
        "places add dock --pose robot2.pose",
        "places --config robot.yaml",
        note="A running Space learns of a new place with `plexa reload`.",
    )


def run(args: argparse.Namespace) -> int:
    if (args.action == "add") != (args.name is not None):
        raise ConfigError("write `plexa places add NAME`, or `plexa places list`")
    if args.action == "add":
        checked_site_name(args.name)
        return _add(args)
    site = load_space_file(args.config or with_space(_config_path)(args)).site
    zones = {name: {"frames": sorted(z.frames), "box": z.box} for name, z in site.zones.items()}
    lines = [*_place_lines(site), *_zone_lines(site)] or ["no places and no zones"]
    show(args.json, {"places": site.places, "zones": zones}, lines)
    return DONE


@with_space
async def _add(args: argparse.Namespace, space: "SpaceClient") -> int:
    path = args.config or await _config_path(args, space)
    site = load_space_file(path).site
    bodies = await space.bodies()
    state = {name: Reading(b["state"], frozenset(b["stale"])) for name, b in bodies.items()}
    source = args.pose or _only_pose(state)
    try:
        point = point_at(("state", *source.split(".")), Scope(state=state, site=site))
    except DataError as error:
        raise DataError(f"the robot's position is not known: {source}{error}") from None
    values = _values(point, site)
    entry = entry_text(args.name, values)
    try:
        add_place(path, args.name, values)
    except PlexaError as error:
        raise ConfigError(f"{error}. Nothing was changed. The robot is at {entry}") from None
    said = f"Added {entry}{_zones_around(values, site)} to {path}. Next, run `plexa reload`."
    show(args.json, {"name": args.name, "file": str(path), **values}, [said])
    return DONE


async def _config_path(_: argparse.Namespace, space: "SpaceClient") -> Path:
    path = Path((await space.stats()).get("config", ""))
    if not (path.is_absolute() and path.is_file()):
        raise ConfigError("the running Space has no space file on this machine: add --config FILE")
    return path


def _only_pose(state: Mapping[str, Reading]) -> str:
    values: dict[str, Any] = {body: reading.values for body, reading in state.items()}
    values |= {f"{body}.{k}": v for body, each in state.items() for k, v in each.values.items()}
    poses = [name for name, v in values.items() if isinstance(v, dict) and v.keys() >= {"x", "y"}]
    if not poses:
        raise DataError("no body reports an x and a y now: see `plexa bodies`")
    if len(poses) > 1:
        raise DataError(f"choose the robot's position with --pose: {', '.join(poses)}")
    return poses[0]


def _values(point: Point, site: Site) -> dict[str, Any]:
    numbers = {"x": point.x, "y": point.y, "yaw": point.yaw}
    values = {key: round(n, 3) + 0.0 for key, n in numbers.items() if type(n) in (int, float)}
    return values | ({} if point.frame == site.frame else {"frame": point.frame})


def _zones_around(place: Mapping[str, Any], site: Site) -> str:
    frames = {place.get("frame", site.frame)}
    zones = ((name, zone) for name, zone in site.zones.items() if zone.frames == frames)
    names = [name for name, zone in zones if zone.contains(place["x"], place["y"])]
    return f" (inside {', '.join(names)})" if names else ""


def _place_lines(site: Site) -> Iterator[str]:
    for name, place in site.places.items():
        yield f"place {entry_text(name, place)}{_zones_around(place, site)}"


def _zone_lines(site: Site) -> Iterator[str]:
    for name, zone in site.zones.items():
        extent = "x {0:g} to {2:g}, y {1:g} to {3:g}".format(*zone.box)
        yield f"zone {name}: {extent}, frame {', '.join(sorted(zone.frames))}"
