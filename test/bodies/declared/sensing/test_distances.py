"""What a scan or a range says about an arc, and when it says nothing."""

import math

import numpy as np
import pytest
from sensor_msgs.msg import LaserScan, Range
from std_msgs.msg import Float64MultiArray

from plexa_ros.bodies.declared.sensing.reducers import reader
from plexa_ros.spacefile.declared_body import StateSpec
from test.bodies.declared.sensing.test_reducers import read

NAN, INF = math.nan, math.inf


def sweep(first=-180, last=179, step=1, least=0.12, **at):
    """3 m all round, but for each `name=(from_degree, to_degree, metres)`."""
    degrees = np.arange(first, last + step / 2, step)
    ranges = np.full(len(degrees), 3.0)
    for low, high, metres in at.values():
        ranges[(degrees - low) % 360 <= high - low] = metres
    return LaserScan(
        angle_min=math.radians(first),
        angle_increment=math.radians(step),
        range_min=least,
        range_max=8.0,
        ranges=ranges.tolist(),
    )


def front(message, **options):
    return read(message, reduce="min", arc_deg=(-30, 30), **options)


def test_a_reading_below_the_sensors_minimum_is_too_near():
    assert front(sweep(box=(-30, 29, 0.05))) == 0
    assert front(sweep(pole=(3, 3, 0.05), blind=(5, 30, NAN))) == 0
    assert read(Range(range=0.05, min_range=0.1, max_range=2.0)) == 0


@pytest.mark.parametrize("failed", [NAN, 0.0, -1.0, 9.0])
def test_an_arc_with_a_blind_patch_or_few_readings_is_unknown(failed):
    speckled = sweep()
    speckled.ranges = [3.0 if ray % 3 == 0 else failed for ray in range(360)]

    assert front(sweep(box=(-30, 29, failed))) is None
    assert front(sweep(box=(-7, 7, failed))) is None
    assert front(speckled) is None
    assert read(speckled, reduce="min") is None
    assert front(sweep(one=(0, 2, failed), two=(10, 12, failed), behind=(90, 200, failed))) == 3


def test_a_blind_patch_counts_whole_where_the_ends_of_the_scan_meet():
    assert read(sweep(box=(172, 187, NAN)), reduce="min") is None
    assert read(sweep(box=(172, 187, NAN)))["back"] is None


def test_zero_is_a_failed_ray_even_where_the_driver_gives_no_minimum():
    assert front(sweep(least=0.0, speck=(0, 1, 0.0))) == 3
    assert read(Range(range=0.0, min_range=0.0, max_range=2.0)) == 0


@pytest.mark.parametrize(("first", "last", "step"), [(-135, 135, 0.25), (135, -135, -1)])
def test_an_arc_that_the_sensor_does_not_cover_whole_is_unknown(first, last, step):
    message = sweep(first, last, step, box=(80, 90, 1.0))

    assert read(message) == {"front": 3, "left": 1, "back": None, "right": 3}
    assert read(message, reduce="max", arc_deg=(100, 140)) is None


def test_a_full_turn_that_lacks_a_ray_at_its_seam_is_whole():
    assert read(sweep(-179, 179))["back"] == 3


@pytest.mark.parametrize("fields", [{"angle_increment": 0.0}, {"angle_min": NAN}, {"ranges": []}])
def test_a_scan_with_broken_angles_or_no_rays_sees_no_arc(fields):
    message = sweep(0, 359)
    for name, value in fields.items():
        setattr(message, name, value)

    assert front(message) is None


def test_the_file_can_describe_a_sensors_habits():
    assert front(sweep(mast=(-7, 7, NAN)), max_blind_deg=20) == 3
    assert front(sweep(sky=(-30, 29, NAN)), max_blind_deg=60, min_readable=0) == 3
    assert front(sweep(strut=(0, 2, 0.05)), ignore_below_m=0.1) == 3
    assert front(sweep(open=(-40, 40, INF))) == 8
    assert front(sweep(covered=(-40, 40, INF)), no_return="unknown") is None


def test_a_lidar_that_measures_echoes_has_not_seen_where_it_got_none():
    message = sweep(black_box=(-20, 20, INF))
    message.intensities = [0.0] * 360  # as from a simulator
    assert front(message) == 3

    message.intensities = [47.0 * (metres < INF) for metres in message.ranges]
    assert front(message) is None
    assert front(message, no_return="clear") == 3


def test_a_lidar_that_gets_covered_does_not_see_open_space():
    nearest = reader(
        LaserScan, StateSpec(topic="t", type="sensor_msgs/LaserScan", reduce="min"), ()
    )
    before, covered = sweep(), sweep(cloth=(0, 360, INF))
    before.intensities, covered.intensities = [47.0] * 360, [0.0] * 360

    assert [nearest(before), nearest(covered)] == [3, None]


def test_a_range_sensor_sees_only_its_cone():
    sonar = Range(range=1.0, min_range=0.1, max_range=2.0, field_of_view=math.radians(30))

    assert read(sonar, reduce="min", arc_deg=(5, 15)) == 1
    assert front(sonar) is None


def test_a_list_that_is_mostly_nan_has_no_minimum():
    assert read(Float64MultiArray(data=[NAN, NAN, 3.0]), field="data", reduce="min") is None


def test_no_return_clear_also_covers_a_lidar_that_sends_zero_for_it():
    corridor = sweep(far=(-10, 10, 0))

    assert (front(corridor), front(corridor, no_return="clear")) == (None, 3)


def test_ignore_below_covers_a_mast_that_is_too_near_to_measure():
    mast = sweep(mast=(5, 5, -INF))

    assert (front(mast), front(mast, ignore_below_m=0.2)) == (0, 3)
