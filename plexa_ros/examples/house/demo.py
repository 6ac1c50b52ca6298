"""The robot of config/house.yaml, which keeps a picture of itself up to date."""

from pathlib import Path

from plexa_ros.examples.house.picture import Point, draw_house
from plexa_ros.examples.house.robot import HouseRobot
from plexa_ros.examples.house.world import House
from plexa_ros.system.home import home_folder

_TRAIL_POINTS = 200
_PAGE = """<!doctype html><title>The house</title><img id="view" src="house.png" alt="The house">
<script>setInterval(() => view.src = `house.png?${Date.now()}`, 200)</script>
"""


class PicturedRobot(HouseRobot):
    """`folder` gets house.png, and house.html, which shows that picture as it changes."""

    def __init__(self, folder: str | None = None, speed: float = 1.0) -> None:
        super().__init__(House(closed=["fridge"], unsearched=["pantry"], speed=speed))
        self._folder = Path(folder).expanduser() if folder else home_folder()
        self._trail: list[Point] = []
        self._drawn: object = None

    def on_start(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        page = self._folder.absolute() / "house.html"
        page.write_text(_PAGE)
        self.node.get_logger().info(f"To watch the robot, open {page.as_uri()}")

    def tick(self) -> None:
        super().tick()
        pose = self.robot.get_pose()
        scene = (pose.x, pose.y, self.get_state())
        if scene != self._drawn:
            self._drawn = scene
            self._trail = [*self._trail[-_TRAIL_POINTS:], (pose.x, pose.y)]
            draft = self._folder / "house.draft.png"
            draw_house(self.house, self._trail).save(draft, compress_level=1)
            draft.replace(self._folder / "house.png")  # so that a reader never finds half of it
