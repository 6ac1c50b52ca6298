"""A robot of the house as a body. Its tools are PyRoboSim's own actions."""

import asyncio
from typing import Any

from pyrobosim.planning.actions import ExecutionStatus

from plexa_ros import Body, BodyTool, ToolError
from plexa_ros.examples.house.world import House, place_name

Arguments = dict[str, Any]
_TEXT: Arguments = {"type": "string", "required": True}


class HouseRobot(Body):
    tick_hz = 5

    def __init__(self, house: House, name: str = "robot") -> None:
        super().__init__(name)
        self.house = house
        self.robot = house.world.get_robot_by_name(name)
        rooms = ", ".join(f"{location} ({room})" for location, room in house.rooms.items())
        self.description = f"A mobile robot with one hand. Locations (and rooms): {rooms}."
        self.set_tools(self.tools())

    def tools(self) -> dict[str, BodyTool]:
        """What each one needs and changes follows the simulator's own rules."""
        location = {"location": _TEXT | {"enum": list(self.house.rooms)}}
        is_there = "state.self.at == args.location"
        is_open = "args.location not in state.self.closed"
        is_free = "state.self.holding == 'nothing'"
        return {
            "navigate": BodyTool(
                self._navigate,
                "Drive to a location.",
                location,
                long=True,
                changes={"state.self.at": "args.location"},
            ),
            "pick": BodyTool(
                self._pick,
                "Pick up an object.",
                {"object": _TEXT},
                needs=[
                    is_free,
                    "args.object in state.self.objects",
                    "state.self.at == state.self.objects[args.object]",
                    "state.self.at not in state.self.closed",
                ],
                changes={
                    "state.self.holding": "args.object",
                    "state.self.objects[args.object]": None,
                },
            ),
            "place": BodyTool(
                self._place,
                "Put the held object in or on a location.",
                location,
                needs=["state.self.holding != 'nothing'", is_there, is_open],
                changes={
                    "state.self.holding": "'nothing'",
                    "state.self.objects[state.self.holding]": "args.location",
                },
            ),
            "detect": BodyTool(
                self._detect,
                "Search a location for objects.",
                location,
                needs=[is_there, is_open],
                changes={"state.self.unsearched[args.location]": False},
                reveals=["state.self.objects"],
            ),
            "open": BodyTool(
                self._open,
                "Open a location.",
                location,
                needs=[is_there, is_free],
                changes={"state.self.closed[args.location]": False},
            ),
            "close": BodyTool(
                self._close,
                "Close a location.",
                location,
                needs=[is_there, is_free],
                changes={"state.self.closed[args.location]": True},
            ),
        }

    def tick(self) -> None:
        house, held = self.house, self.robot.manipulated_object
        self.set_state(
            at=self._at,
            holding=held.name if held else "nothing",
            objects=house.seen_objects,
            closed=house.closed,
            unsearched=sorted(house.unsearched),
        )

    def on_stop(self) -> None:
        """Only `navigate` moves the robot, and it halts when it is cancelled."""

    @property
    def _at(self) -> str:
        is_parked = self.robot.at_object_spawn() and not self.robot.executing_nav
        return place_name(self.robot.location) if is_parked else "on_the_way"

    async def _navigate(self, args: Arguments) -> None:
        if self._at == args["location"]:
            return
        goal = self.house.world.get_location_by_name(args["location"])
        drive = asyncio.ensure_future(
            asyncio.to_thread(self.robot.navigate, goal=goal, realtime_factor=self.house.speed)
        )
        try:
            self._report(await asyncio.shield(drive))
        finally:
            while not drive.done():  # the simulator clears this flag when it sets off
                self.robot.path_executor.cancel_execution = True
                await asyncio.wait([drive], timeout=0.02)

    def _pick(self, args: Arguments) -> None:
        name, seen = args["object"], self.house.seen_objects
        if self.robot.manipulated_object is None:
            if name not in seen:
                raise ToolError(f"No object named {name} has been seen.")
            if seen[name] != self._at:
                raise ToolError(f"The {name} is at {seen[name]}, but the robot is at {self._at}.")
        self._report(self.robot.pick_object(name))

    def _place(self, args: Arguments) -> None:
        self._require_at(args["location"])
        if self.robot.manipulated_object is None:
            raise ToolError("The robot holds nothing.")
        self._report(self.robot.place_object())

    def _detect(self, args: Arguments) -> dict[str, list[str]]:
        self._require_at(args["location"])
        self._report(self.robot.detect_objects())
        found = [each.name for each in self.robot.last_detected_objects]
        self.house.unsearched.discard(args["location"])
        self.house.seen.update(found)
        self.tick()
        return {"found": found}

    def _open(self, args: Arguments) -> None:
        self._require_at(args["location"])
        self._report(self.robot.open_location())

    def _close(self, args: Arguments) -> None:
        self._require_at(args["location"])
        self._report(self.robot.close_location())

    def _require_at(self, location: str) -> None:
        if self._at != location:
            raise ToolError(f"The robot is at {self._at}, not at {location}.")

    def _report(self, result: Any) -> None:
        self.tick()
        if result.status == ExecutionStatus.EXECUTION_FAILURE:
            raise ToolError(f"{result.message} Another try may work.")
        if not result.is_success():
            raise ToolError(result.message)
