"""The functions of zones, beside Shapely. Whole numbers put many points on edges and corners."""

import math

import pytest
import shapely
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from plexa_ros.core.errors import ConfigError
from plexa_ros.core.places.areas import Disc, polygon
from plexa_ros.core.places.territory import Territory
from plexa_ros.core.places.ways import Way

checked = settings(max_examples=300, derandomize=True, database=None, deadline=None)
GRID = st.tuples(st.integers(-6, 6), st.integers(-6, 6))
METRES = st.floats(-7, 7).map(lambda x: round(x, 12))  # Shapely's distance underflows near 0
POINTS = GRID | st.tuples(METRES, METRES)
U = [(0, 0), (6, 0), (6, 6), (4, 6), (4, 2), (2, 2), (2, 6), (0, 6)]
SQUARE = [(0, 0), (4, 0), (4, 4), (0, 4)]


@st.composite
def shapes(draw):
    """Mostly concave, and not always such that one point sees all corners."""
    cloud = shapely.MultiPoint(draw(st.lists(GRID, min_size=3, max_size=20, unique=True)))
    hull = shapely.concave_hull(cloud, ratio=draw(st.sampled_from([0, 0.3])))
    assume(hull.geom_type == "Polygon" and hull.is_valid)
    return hull.reverse() if draw(st.booleans()) else hull


def territory(*outlines):
    return Territory([polygon(list(each.exterior.coords)) for each in outlines], ["map"])


def line(start, goal):
    return (
        shapely.LineString([start, goal]) if math.dist(start, goal) > 1e-9 else shapely.Point(start)
    )


def is_close_call(metres):
    """Within a micrometre we count a touch, and Shapely does not."""
    return 0 < metres < 1e-5


@checked
@given(st.lists(shapes(), min_size=1, max_size=3), st.lists(POINTS, min_size=10, max_size=10))
def test_inside_distance_and_crosses_agree_with_shapely(outlines, points):
    ours = territory(*outlines)
    for start, goal in zip(points, reversed(points), strict=True):
        point, way = shapely.Point(start), line(start, goal)
        apart = min(each.distance(point) for each in outlines)
        assert ours.distance(*start) == pytest.approx(apart, abs=2e-6)
        if not is_close_call(apart):
            assert ours.contains(*start) == any(each.covers(point) for each in outlines)
        if not is_close_call(min(each.distance(way) for each in outlines)):
            crosses = any(each.intersects(way) for each in outlines)
            assert ours.is_crossed(Way(*start, *goal)) == crosses
            if apart > 1e-5:
                assert ours.is_entered(Way(*start, *goal)) == crosses


@checked
@given(st.lists(shapes(), min_size=1, max_size=3), st.lists(GRID, min_size=10, max_size=10))
def test_a_way_from_inside_leaves_unless_shapely_finds_it_covered(outlines, points):
    ours, union = territory(*outlines), shapely.union_all(outlines).buffer(1e-8)
    for start in (p for p in [*points, *outlines[0].exterior.coords] if ours.contains(*p)):
        for goal in points[:4]:
            assert ours.is_left(Way(*start, *goal)) != union.covers(line(start, goal))


@checked
@given(shapes(), st.lists(GRID, min_size=6, max_size=6))
def test_a_way_from_the_wrong_side_passes_only_if_it_gets_no_worse(outline, points):
    ours = territory(outline)
    for start, goal in zip(points, reversed(points), strict=True):
        way, point = line(start, goal), shapely.Point(start)
        is_inside = outline.covers(point)
        test = ours.is_entered if is_inside else ours.is_left
        clip = way.intersection if is_inside else way.difference
        wrong = clip(outline.buffer(-1e-7 if is_inside else 1e-7))
        samples = shapely.points(shapely.get_coordinates(wrong.segmentize(0.01)))
        gain = max(shapely.distance(samples, outline.boundary), default=0)
        gain -= outline.boundary.distance(point)
        if gain > 1e-5:
            assert test(Way(*start, *goal))
        elif len(shapely.get_parts(wrong)) <= 1:
            assert not test(Way(*start, *goal))


@checked
@given(shapes(), st.floats(0.01, 0.99))
def test_the_shortest_way_out_is_never_barred(outline, share):
    start = shapely.LineString([outline.point_on_surface(), outline.exterior.coords[0]])
    start = start.interpolate(share, normalized=True)
    assume(outline.contains(start))
    (x, y), edge = shapely.shortest_line(start, outline.boundary).coords

    assert not territory(outline).is_entered(Way(x, y, *edge))


@checked
@given(GRID, st.integers(1, 5), POINTS, POINTS)
@example((0, 0), 5, (3, 4), (3, 4))
@example((0, 0), 2, (-5, 2), (5, 2))
def test_a_circle_agrees_with_shapely(centre, radius, start, goal):
    ours, middle = Territory([Disc(*centre, radius)], ["map"]), shapely.Point(centre)
    apart, passes = (
        middle.distance(each) - radius for each in (shapely.Point(start), line(start, goal))
    )
    assume(not is_close_call(apart) and not is_close_call(passes))

    assert ours.contains(*start) == (apart <= 0)
    assert ours.distance(*start) == pytest.approx(max(apart, 0))
    assert ours.is_crossed(Way(*start, *goal)) == (passes <= 0)
    if not is_close_call(abs(apart - passes)):
        assert ours.is_entered(Way(*start, *goal)) == (
            passes < apart if apart <= 0 else passes <= 0
        )


@checked
@given(st.lists(GRID, min_size=3, max_size=7))
@example([(0, 0), (2, 2), (2, 0), (0, 2)])
@example([(0, 0), (1, 1), (2, 2)])
def test_a_polygon_is_refused_exactly_when_shapely_finds_it_invalid(corners):
    if shapely.Polygon([*corners, corners[0]]).is_valid:
        assert polygon(corners).contains(*corners[0])
    else:
        with pytest.raises(ConfigError, match=r"crosses or touches itself|at least 3"):
            polygon(corners)


@pytest.mark.parametrize(
    ("zones", "start", "goal", "enters"),
    [
        ([SQUARE], (1, 2), (-1, 2), False),
        ([SQUARE], (1, 2), (0.5, 2), False),  # a part of the way out
        ([SQUARE], (1, 2), (1, 2), False),  # a turn on the spot
        ([SQUARE], (1, 2), (1.01, 2), True),
        ([SQUARE], (1, 2), (9, 2), True),  # out by the far side
        ([U], (1.5, 4), (3, 4), False),
        ([U], (1.5, 4), (4.1, 4), True),  # out, and in again
        ([SQUARE, [(-3, 0), (-2, 0), (-2, 4), (-3, 4)]], (1, 2), (-1, 2), False),
        ([SQUARE, [(-3, 0), (-2, 0), (-2, 4), (-3, 4)]], (1, 2), (-4, 2), True),
    ],
)
def test_a_robot_in_a_zone_may_go_out_but_not_deeper_or_through_another(zones, start, goal, enters):
    assert territory(*map(shapely.Polygon, zones)).is_entered(Way(*start, *goal)) is enters


def test_an_edge_is_still_exact_at_utm_coordinates():
    x, y = 690_000.1, 5_334_000.7
    zone = Territory([polygon([(x, y), (x + 3, y), (x + 3, y + 0.9)])], ["utm"])

    assert zone.contains(x + 1, y + 0.3)
    assert not zone.contains(x + 1, y + 0.3001)
