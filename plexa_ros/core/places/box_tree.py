"""Finds the few things that matter to a point or a way, without looking at the others."""

import math
from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from typing import Any, Generic, TypeVar

from plexa_ros.core.places.ways import Box, Way

Item = TypeVar("Item")
_Node = tuple[float, float, float, float, Any]  # a box around a list of nodes, or around one item
_BRANCHES = 4


class BoxTree(Generic[Item]):
    def __init__(self, entries: Iterable[tuple[Box, Item]]) -> None:
        """It needs at least one entry, and no item may be a list."""
        self._root = _joined([(*box, item) for box, item in entries])
        self.box: Box = self._root[:4]

    def within(self, left: float, bottom: float, right: float, top: float) -> list[Item]:
        """The items whose boxes touch this one."""
        found, nodes = [], [self._root]
        for x1, y1, x2, y2, inner in nodes:
            if x1 <= right and x2 >= left and y1 <= top and y2 >= bottom:
                if type(inner) is list:
                    nodes += inner
                else:
                    found.append(inner)
        return found

    def beside(self, way: Way, reach: float) -> list[Item]:
        """At least the items whose boxes come within `reach` of the way."""
        x, y, end_x, end_y, dx, dy = way.x, way.y, way.end_x, way.end_y, way.dx, way.dy
        left, right = (x - reach, end_x + reach) if x < end_x else (end_x - reach, x + reach)
        bottom, top = (y - reach, end_y + reach) if y < end_y else (end_y - reach, y + reach)
        found, nodes = [], [self._root]
        for x1, y1, x2, y2, inner in nodes:
            if x1 <= right and x2 >= left and y1 <= top and y2 >= bottom:
                off_line = abs((y1 + y2 - 2 * y) * dx - (x1 + x2 - 2 * x) * dy)
                if off_line > (x2 - x1) * abs(dy) + (y2 - y1) * abs(dx) + 2 * reach:
                    continue
                if type(inner) is list:
                    nodes += inner
                else:
                    found.append(inner)
        return found

    def least(self, distance: Callable[[Item, float, float], float], x: float, y: float) -> float:
        """The distance to the nearest item, which is never less than that to its box."""
        best, queue = math.inf, [(0.0, 0, [self._root])]
        while queue and queue[0][0] < best:
            inner: Any = heappop(queue)[2]
            if type(inner) is not list:
                best = min(best, distance(inner, x, y))
                continue
            for x1, y1, x2, y2, part in inner:
                dx = x1 - x if x < x1 else x - x2 if x > x2 else 0
                dy = y1 - y if y < y1 else y - y2 if y > y2 else 0
                if (apart := math.hypot(dx, dy)) < best:
                    heappush(queue, (apart, id(part), part))
        return best


def _joined(nodes: list[_Node]) -> _Node:
    if len(nodes) == 1:
        return nodes[0]
    lefts, bottoms, rights, tops, _ = zip(*nodes, strict=True)
    left, bottom, right, top = min(lefts), min(bottoms), max(rights), max(tops)
    axis = 0 if right - left > top - bottom else 1
    nodes.sort(key=lambda node: node[axis] + node[axis + 2])
    size = math.ceil(len(nodes) / _BRANCHES)
    parts = [_joined(nodes[start : start + size]) for start in range(0, len(nodes), size)]
    return left, bottom, right, top, parts
