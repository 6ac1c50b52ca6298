"""A straight way on the ground, and the stretches of it that lie near something."""

import math
from collections.abc import Iterable, Iterator

TOUCH_M = 1e-6  # what is this close to an edge is on it, so rounding never decides
MAX_COORDINATE_M = 1e7  # room for UTM, while rounding stays far below TOUCH_M

Box = tuple[float, float, float, float]  # left, bottom, right, top
Edge = tuple[float, float, float, float]  # from x and y, to x and y
Stretch = tuple[float, float]  # from and to, in metres along a way


class Way:
    __slots__ = ("dx", "dy", "end_x", "end_y", "length", "x", "y")

    def __init__(self, x: float, y: float, end_x: float, end_y: float) -> None:
        self.x, self.y, self.end_x, self.end_y = x, y, end_x, end_y
        self.length = length = math.hypot(end_x - x, end_y - y)
        is_long = length > TOUCH_M**2
        self.dx, self.dy = ((end_x - x) / length, (end_y - y) / length) if is_long else (1.0, 0.0)

    def at(self, along: float) -> tuple[float, float]:
        return self.x + along * self.dx, self.y + along * self.dy

    def along_and_across(self, x: float, y: float) -> tuple[float, float]:
        x, y = x - self.x, y - self.y
        return x * self.dx + y * self.dy, y * self.dx - x * self.dy

    def near_point(self, x: float, y: float, reach: float) -> Stretch | None:
        along, across = self.along_and_across(x, y)
        if abs(across) > reach:
            return None
        half = math.sqrt((reach - across) * (reach + across))
        return along - half, along + half

    def near_edge(self, edge: Edge, reach: float) -> Stretch | None:
        """What is near an edge is a strip with a disc at each end, so it is one stretch."""
        x1, y1, x2, y2 = edge
        along1, across1 = self.along_and_across(x1, y1)
        along2, across2 = self.along_and_across(x2, y2)
        if (across1 > reach and across2 > reach) or (across1 < -reach and across2 < -reach):
            return None
        ends = [*(self.near_point(x1, y1, reach) or ()), *(self.near_point(x2, y2, reach) or ())]
        if rise := across2 - across1:
            run = along2 - along1
            scale = reach / math.hypot(run, rise)
            for side in (scale, -scale):
                share = -(across1 + side * run) / rise
                if 0 <= share <= 1:
                    ends.append(along1 + share * run - side * rise)
        return (min(ends), max(ends)) if ends else None

    def meets(self, stretch: Stretch) -> bool:
        return stretch[1] >= 0 and stretch[0] <= self.length

    def gaps(self, stretches: Iterable[Stretch]) -> Iterator[Stretch]:
        """The rest of the way, in order."""
        reached = 0.0
        for start, end in sorted(stretches):
            if start > reached:
                yield reached, start
            reached = max(reached, end)
        if reached < self.length:
            yield reached, self.length


def edge_box(edge: Edge) -> Box:
    x1, y1, x2, y2 = edge
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


def edge_distance(edge: Edge, x: float, y: float) -> float:
    x1, y1, x2, y2 = edge
    dx, dy, x, y = x2 - x1, y2 - y1, x - x1, y - y1
    along, square = x * dx + y * dy, dx * dx + dy * dy
    share = 0 if along <= 0 else 1 if along >= square else along / square
    return math.hypot(x - share * dx, y - share * dy)
