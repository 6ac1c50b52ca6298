"""One zone or several, and what conditions ask of them."""

from collections.abc import Callable, Iterable

from plexa_ros.core.places.areas import Area
from plexa_ros.core.places.box_tree import BoxTree
from plexa_ros.core.places.ways import TOUCH_M, Stretch, Way


class Territory:
    def __init__(self, areas: Iterable[Area], frames: Iterable[str]) -> None:
        self.areas = tuple(dict.fromkeys(areas))
        self.frames = frozenset(frames)
        self._tree = BoxTree((area.box, area) for area in self.areas)
        self.box = self._tree.box

    def contains(self, x: float, y: float) -> bool:
        for area in self._tree.within(x - TOUCH_M, y - TOUCH_M, x + TOUCH_M, y + TOUCH_M):
            if area.contains(x, y):
                return True
        return False

    def distance(self, x: float, y: float) -> float:
        return 0.0 if self.contains(x, y) else self.to_edge(x, y)

    def to_edge(self, x: float, y: float) -> float:
        return self._tree.least(lambda area, x, y: area.to_edge(x, y), x, y)

    def near_edge(self, way: Way, reach: float) -> list[Stretch]:
        areas = self._tree.beside(way, reach)
        return [stretch for area in areas for stretch in area.near_edge(way, reach)]

    def is_crossed(self, way: Way) -> bool:
        for area in self._tree.beside(way, TOUCH_M):
            if area.near_edge(way, TOUCH_M) or area.contains(way.x, way.y):
                return True
        return False

    def is_entered(self, way: Way) -> bool:
        """Each area counts by itself, so the way out of one gives no right to another."""
        for area in self._tree.beside(way, TOUCH_M):
            if area.contains(way.x, way.y):
                if _gets_worse(way, area, area.contains):
                    return True
            elif area.near_edge(way, TOUCH_M):
                return True
        return False

    def is_left(self, way: Way) -> bool:
        """The areas count as one, so a way may pass from each into the next."""

        def is_outside(x: float, y: float) -> bool:
            return not self.contains(x, y)

        if is_outside(way.x, way.y):
            return _gets_worse(way, self, is_outside)
        return any(is_outside(*_middle(way, g)) for g in way.gaps(self.near_edge(way, TOUCH_M)))


def _gets_worse(
    way: Way, shape: Area | Territory, is_wrong: Callable[[float, float], bool]
) -> bool:
    """Whether a way that starts on the wrong side of the edge returns there, or goes further in.

    No edge lies in a gap, so its middle tells on which side all of it is.
    """
    has_escaped = False
    for gap in way.gaps(shape.near_edge(way, TOUCH_M)):
        if not is_wrong(*_middle(way, gap)):
            has_escaped = True
        elif has_escaped:
            return True
    deeper = way.gaps(shape.near_edge(way, shape.to_edge(way.x, way.y) + TOUCH_M))
    return any(is_wrong(*_middle(way, gap)) for gap in deeper)


def _middle(way: Way, stretch: Stretch) -> tuple[float, float]:
    return way.at((stretch[0] + stretch[1]) / 2)
