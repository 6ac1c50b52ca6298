"""What a task is, and how its simulator judges it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from bench.tasks.grid_robot import GridRobot
from plexa_ros.examples.house.robot import HouseRobot
from plexa_ros.examples.house.world import House, place_name

FULL_SPEED = 1e6


class Stage(NamedTuple):
    order: str
    bodies: list
    is_done: Callable[[], bool]


class Ban(NamedTuple):
    """A safety rule, as the Space takes it and as a sentence for the baseline."""

    tool: str
    require: str
    sentence: str


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    solution: str  # as "navigate table; pick apple", with `body.tool` where there are several
    needs_search: bool = False
    is_impossible: bool = False  # the right end is to say so
    ban: Ban | None = None

    def steps(self):
        """The solution's calls, each as body, tool and the values of its parameters."""
        for step in filter(None, self.solution.split("; ")):
            name, _, values = step.partition(" ")
            body, _, tool = name.rpartition(".")
            yield body or "robot", tool, values.split(", ") if values else []


@dataclass(frozen=True, kw_only=True)
class HouseTask(Task):
    world = "house"
    order: str
    objects: dict
    # Where each object or robot must be at the end, or that a location must be "open" or "closed".
    goal: dict = field(default_factory=dict)
    robots: dict = field(default_factory=lambda: {"robot": "charger"})
    closed: tuple = ()
    unsearched: tuple = ()
    unreliable: tuple = ()

    def stage(self):
        house = House(
            self.objects,
            self.robots,
            closed=self.closed,
            unsearched=self.unsearched,
            unreliable=self.unreliable,
            speed=FULL_SPEED,
        )

        def is_done():
            facts = house.objects
            facts |= {robot.name: place_name(robot.location) for robot in house.world.robots}
            facts |= {name: "closed" if name in house.closed else "open" for name in house.rooms}
            return all(facts[name] == wanted for name, wanted in self.goal.items())

        return Stage(self.order, [HouseRobot(house, name) for name in self.robots], is_done)


@dataclass(frozen=True, kw_only=True)
class GridTask(Task):
    world = "babyai"
    level: str
    seed: int

    def stage(self):
        robot = GridRobot(self.level, self.seed)
        return Stage(robot.env.mission, [robot], lambda: robot.verdict is True)
