"""The shapes of zones. The edge belongs to an area.

This is plain Python and not Shapely, which would add to the start of every command and has no
exact test for "deeper". The tests compare the two.
"""

import math
from array import array
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import chain

from plexa_ros.core.errors import ConfigError
from plexa_ros.core.places.box_tree import BoxTree
from plexa_ros.core.places.ways import TOUCH_M, Edge, Stretch, Way, edge_box, edge_distance


class Disc:
    def __init__(self, x: float, y: float, radius: float) -> None:
        self._x, self._y, self._radius = x, y, radius
        self.box = (x - radius, y - radius, x + radius, y + radius)

    def contains(self, x: float, y: float) -> bool:
        return math.hypot(x - self._x, y - self._y) <= self._radius + TOUCH_M

    def to_edge(self, x: float, y: float) -> float:
        return abs(math.hypot(x - self._x, y - self._y) - self._radius)

    def near_edge(self, way: Way, reach: float) -> list[Stretch]:
        outer = way.near_point(self._x, self._y, self._radius + reach)
        inner = way.near_point(self._x, self._y, self._radius - reach)
        if outer is None:
            return []
        stretches = [(outer[0], inner[0]), (inner[1], outer[1])] if inner else [outer]
        return list(filter(way.meets, stretches))


class Outline:
    """What lies within closed rings of edges. A ring inside another one is a hole."""

    def __init__(self, edges: Iterable[Edge]) -> None:
        edges = list(edges)
        self.edges = BoxTree((edge_box(edge), edge) for edge in edges)
        self.box = self.edges.box
        self.digest = sha256(array("d", chain.from_iterable(edges))).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Outline) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        """The same at each reading of a mask, since memory knows its rules by their text."""
        return f"Outline({self.digest})"

    def contains(self, x: float, y: float) -> bool:
        """A ray from a point inside meets an odd number of edges."""
        is_inside = False
        for edge in self.edges.within(x - TOUCH_M, y - TOUCH_M, math.inf, y + TOUCH_M):
            if edge_distance(edge, x, y) <= TOUCH_M:
                return True
            x1, y1, x2, y2 = edge
            if (y1 > y) != (y2 > y) and x < x1 + (y - y1) / (y2 - y1) * (x2 - x1):
                is_inside = not is_inside
        return is_inside

    def to_edge(self, x: float, y: float) -> float:
        return self.edges.least(edge_distance, x, y)

    def near_edge(self, way: Way, reach: float) -> list[Stretch]:
        stretches = (way.near_edge(edge, reach) for edge in self.edges.beside(way, reach))
        return [stretch for stretch in stretches if stretch and way.meets(stretch)]


Area = Disc | Outline


def polygon(given: Sequence[tuple[float, float]]) -> Outline:
    """Refuses one whose inside is in doubt. A corner may repeat the one before it, or the first."""
    corners = [
        corner for i, corner in enumerate(given) if math.dist(corner, given[i - 1]) > TOUCH_M
    ]
    if len(corners) < 3:
        raise ConfigError("a polygon needs at least 3 different corners")
    edges = [(*corners[i - 1], *corner) for i, corner in enumerate(corners)]
    outline = Outline(edges)
    for i, edge in enumerate(edges):
        way, following = Way(*edge), edges[(i + 1) % len(edges)]
        folds_back = (
            min(edge_distance(edge, *following[2:]), edge_distance(following, *edge[:2])) <= TOUCH_M
        )
        neighbours = {id(edges[i - 1]), id(edge), id(following)}
        others = (e for e in outline.edges.beside(way, TOUCH_M) if id(e) not in neighbours)
        stretches = filter(None, (way.near_edge(other, TOUCH_M) for other in others))
        if folds_back or any(map(way.meets, stretches)):
            raise ConfigError(
                "the polygon crosses or touches itself on the edge from [{:g}, {:g}] to "
                "[{:g}, {:g}]: list the corners in their order around it".format(*edge)
            )
    return outline
