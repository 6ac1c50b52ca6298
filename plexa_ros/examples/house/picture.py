"""The house from above, with the way that a robot has come."""

from collections.abc import Sequence
from typing import Any

from PIL import Image, ImageDraw, ImageFont
from shapely import union_all

from plexa_ros.examples.house.world import House

Point = tuple[float, float]
_PIXELS_PER_M = 80
_OVERSAMPLING = 2  # Pillow draws with hard edges
_MARGIN_M = 0.3


def draw_house(house: House, trail: Sequence[Point]) -> Image.Image:
    world, scale = house.world, _PIXELS_PER_M * _OVERSAMPLING
    floors = [each.polygon for each in (*world.rooms, *world.hallways)]
    left, bottom, right, top = union_all(floors).buffer(_MARGIN_M).bounds
    image = Image.new("RGB", (int((right - left) * scale), int((top - bottom) * scale)), "#cfd6dd")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(0.17 * scale)

    def pixel(x: float, y: float) -> Point:
        return (x - left) * scale, (top - y) * scale

    def fill(polygon: Any, colour: str) -> None:
        pen.polygon([pixel(*corner[:2]) for corner in polygon.exterior.coords], colour)

    def write(x: float, y: float, text: str, colour: str) -> None:
        halo: dict[str, Any] = {"stroke_width": 3, "stroke_fill": "white", "align": "center"}
        pen.text(pixel(x, y), text, colour, font, "mm", **halo)

    for floor in floors:
        fill(floor, "white")
    for location in world.locations:
        fill(location.polygon, "#e8d5b0" if location.is_open else "#a8916a")
    if len(trail) > 1:
        pen.line([pixel(*point) for point in trail], "#6aa5e8", scale // 20, "curve")
    objects = house.objects
    for robot in world.robots:
        fill(robot.polygon.buffer(0.04), "#1558b0")
    for each in (*world.locations, *world.robots):
        x, y = each.polygon.centroid.coords[0][:2]
        names = ", ".join(name for name, at in objects.items() if at == each.name)
        if each in world.locations:
            write(x, y + 0.1 * bool(names), each.name, "#333333")
        write(x, y - (0.1 if each in world.locations else 0.28), names, "#c0271c")
    return image.reduce(_OVERSAMPLING)
