"""PyRoboSim's workshop world, furnished with objects, and what its robots know of it."""

import logging
from collections.abc import Collection, Mapping
from math import hypot
from typing import Any

import yaml
from pyrobosim.core import WorldYamlLoader
from pyrobosim.utils.general import get_data_folder

OBJECTS = {
    "bread": "pantry",
    "snacks": "pantry",
    "soda": "fridge",
    "butter": "fridge",
    "apple": "table",
    "waste": "desk",
}


class House:
    """`objects` and `robots` map a name to a location. An object's name is also its category.

    The robots share what they have seen. They have seen every location but the `unsearched`.
    An action that is `unreliable` fails at its first try.
    """

    def __init__(
        self,
        objects: Mapping[str, str] = OBJECTS,
        robots: Mapping[str, str] = {"robot": "charger"},
        *,
        closed: Collection[str] = (),
        unsearched: Collection[str] = (),
        unreliable: Collection[str] = (),
        speed: float = 1.0,
    ) -> None:
        self.speed = speed
        self.unsearched = set(unsearched)
        self.seen = {name for name, at in objects.items() if at not in unsearched}
        data = get_data_folder()
        layout = yaml.safe_load((data / "roscon_2024_workshop_world.yaml").read_text())
        layout["metadata"]["objects"] = [
            layout["metadata"]["objects"],
            "$DATA/example_object_data.yaml",
        ]
        for location in layout["locations"]:
            location["is_open"] = location["name"] not in closed
        layout["objects"] = [
            {"name": name, "category": name, "parent": at} for name, at in objects.items()
        ]
        layout["robots"] = [_robot(name, at, unreliable, speed) for name, at in robots.items()]
        for name in ("pyrobosim", layout["params"]["name"], *robots):
            logging.getLogger(name).disabled = True  # the tools' results say the same
        self.world = WorldYamlLoader().from_yaml(layout, data)
        for robot in self.world.robots:  # its random side of a location may be shut in by a wall
            robot.set_pose(min(robot.location.nav_poses, key=lambda pose: hypot(pose.x, pose.y)))

    @property
    def rooms(self) -> dict[str, str]:
        """The room of each location."""
        return {location.name: location.parent.name for location in self.world.locations}

    @property
    def closed(self) -> list[str]:
        return [location.name for location in self.world.locations if not location.is_open]

    @property
    def objects(self) -> dict[str, str]:
        """Where each object truly is: at a location, or with a robot."""
        return {each.name: place_name(each.parent) for each in self.world.objects}

    @property
    def seen_objects(self) -> dict[str, str]:
        rooms = self.rooms
        return {name: at for name, at in self.objects.items() if name in self.seen and at in rooms}


def place_name(entity: Any) -> str:
    """PyRoboSim puts things on a part of a location, such as table_tabletop."""
    return str((entity.parent or entity).name)


def _robot(name: str, at: str, unreliable: Collection[str], speed: float) -> dict[str, Any]:
    first_try_fails = {"success_probability": 0.5, "rng_seed": 0}
    return {
        "name": name,
        "radius": 0.1,
        "location": at,
        "path_planner": {"type": "world_graph", "collision_check_step_dist": 0.1},
        "path_executor": {"type": "constant_velocity", "dt": min(0.1 * speed, 1.0)},
        "action_execution_options": dict.fromkeys(unreliable, first_try_fails),
    }
