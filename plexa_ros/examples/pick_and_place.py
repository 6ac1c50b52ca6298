"""A mobile manipulator as three bodies. They share one simulated scene, and so one process."""

import asyncio
from dataclasses import dataclass, field
from typing import Literal

from plexa_ros import Body, Priority, ToolError, Veto, tool

Block = Literal["red_block", "blue_block"]
Place = Literal["dock", "table", "box"]


@dataclass
class Scene:
    robot_at: str = "dock"
    blocks: dict[str, str] = field(
        default_factory=lambda: {"red_block": "table", "blue_block": "table"}
    )
    located: set[str] = field(default_factory=set)  # seen from here, and not moved since
    slips_left: int = 1  # the first grasp fails, so that there is something to recover from
    step_s: float = 0.5  # how long a movement takes

    @property
    def held(self) -> str:
        return next((block for block, at in self.blocks.items() if at == "gripper"), "nothing")


SCENE = Scene()


class InScene(Body):
    tick_hz = 10

    def __init__(self, scene: Scene = SCENE) -> None:
        self.scene = scene


class Base(InScene):
    """The wheels, which carry the arm and the camera."""

    name = "base"

    @tool(long=True, timeout_s=15)
    async def drive_to(self, place: Place) -> None:
        """Drive to a place."""
        if self.scene.robot_at != place:
            self.scene.robot_at = "on_the_way"
            self.scene.located.clear()
            self.tick()
            await asyncio.sleep(2 * self.scene.step_s)
            self.scene.robot_at = place
        self.tick()

    def tick(self) -> None:
        self.set_state(at=self.scene.robot_at)


class Camera(InScene):
    """Knows roughly where each block is, and locates near ones well enough to grasp."""

    name = "camera"

    @tool
    def locate(self, block: Block) -> None:
        """Locate a block at the base's place. Needed before each grasp."""
        scene = self.scene
        if scene.blocks[block] != scene.robot_at:
            raise ToolError(f"{block} is not here, but at the {scene.blocks[block]}")
        scene.located.add(block)
        self.tick()

    def tick(self) -> None:
        self.set_state(self.scene.blocks, located=sorted(self.scene.located))


class PickingArm(InScene):
    """An arm with a gripper. It reaches only the place where the base is."""

    name = "arm"

    @tool(long=True, timeout_s=15)
    async def grasp(self, block: Block) -> None:
        """Pick up a block that the camera has located."""
        scene = self.scene
        if scene.held != "nothing":
            raise Veto(f"the gripper already holds {scene.held}")
        if block not in scene.located:
            raise Veto(f"{block} is not located: drive to it, then use camera.locate")
        await asyncio.sleep(scene.step_s)
        was_there = block in scene.located  # unless the base has driven off
        scene.located.discard(block)
        if scene.slips_left or not was_there:
            scene.slips_left = max(scene.slips_left - 1, 0)
            await self._let_the_camera_see()
            self.emit("grasp_failed", {"block": block}, Priority.HIGH)
            raise ToolError(f"{block} slipped and moved: locate it again, then grasp")
        scene.blocks[block] = "gripper"
        await self._let_the_camera_see()

    @tool(long=True, timeout_s=15)
    async def release(self) -> None:
        """Put what the gripper holds down at the base's place."""
        scene = self.scene
        if scene.held == "nothing":
            raise Veto("the gripper holds nothing")
        await asyncio.sleep(scene.step_s)
        if scene.robot_at not in ("table", "box"):
            raise ToolError("there is nowhere to put it here: drive to the table or the box")
        scene.blocks[scene.held] = scene.robot_at
        await self._let_the_camera_see()

    def on_start(self) -> None:
        self.set_state(holding=self.scene.held)

    async def _let_the_camera_see(self) -> None:
        """The next decision follows at once, and reads the camera's state too."""
        try:
            await asyncio.sleep(0.3)
        finally:
            self.set_state(holding=self.scene.held)
