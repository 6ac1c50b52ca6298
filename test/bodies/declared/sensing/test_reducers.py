import json
import math
from array import array

import pytest
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import Image, JointState, LaserScan, Range
from std_msgs.msg import Float64MultiArray, String

from plexa_ros.bodies.declared.interfaces import type_name
from plexa_ros.bodies.declared.sensing.reducers import reader
from plexa_ros.bodies.declared.sensing.watch import Watch
from plexa_ros.core.conditions.condition import Scope
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.situation import Reading
from plexa_ros.spacefile.declared_body import EventSpec, StateSpec

NAN, INF = math.nan, math.inf


def read(message, **options):
    spec = StateSpec(topic="t", type=type_name(type(message)), **options)
    return reader(type(message), spec, ())(message)


def scan(ranges, **fields):
    return LaserScan(ranges=ranges, range_min=0.1, range_max=8.0, **fields)


@pytest.mark.parametrize(
    ("ranges", "nearest"),
    [
        ([NAN, INF, -INF, 0.0, 1.2], 0),
        ([NAN, INF, 0.0, 1.2], 1.2),
        ([INF, INF], 8),
        ([NAN, 0.0, 99.0], None),
        ([], None),
    ],
)
def test_rays_follow_rep_117_and_the_sensors_limits(ranges, nearest):
    assert read(scan(ranges), field="ranges", reduce="min") == nearest


@pytest.mark.parametrize(("first", "step"), [(0, 90), (-180, 90), (90, -90)])
def test_sectors_go_by_angle_wherever_the_scan_starts(first, step):
    by_degree = {0: 1.0, 90: 2.0, 180: 3.0, 270: NAN}
    ranges = [by_degree[(first + step * ray) % 360] for ray in range(4)]
    message = scan(ranges, angle_min=math.radians(first), angle_increment=math.radians(step))

    assert read(message, reduce="sectors") == {"front": 1, "left": 2, "back": 3, "right": None}
    assert read(message, reduce="mean", arc_deg=(90, -180)) == 2.5


def test_a_range_outside_its_limits_is_unknown():
    assert read(Range(range=0.0, min_range=0.1, max_range=2.0), field="range") is None
    assert read(Range(range=0.3, min_range=0.1, max_range=2.0)) == 0.3


def test_poses_joints_and_lists():
    odometry = Odometry()
    pose = odometry.pose.pose
    pose.position.x, pose.orientation.z, pose.orientation.w = 2.0, math.sin(1.5), math.cos(1.5)
    joints = JointState(name=["b", "a"], position=[1.0, 2.0])
    numbers = Float64MultiArray(data=[1.0, NAN, 4.0])

    assert read(odometry, reduce="pose") == {"x": 2, "y": 0, "yaw": 3}
    assert read(odometry, field="pose.pose.orientation", reduce="yaw") == 3
    assert read(joints, reduce="joints", joints=["a", "c"]) == {"a": 2, "c": None}
    assert read(numbers, field="data", reduce="mean") == 2.5
    assert [read(numbers, field=path) for path in ("data[-1]", "data.0", "data[3]")] == [4, 1, None]


def test_a_large_message_gives_a_small_summary_that_says_what_it_left_out():
    image = read(Image(width=2000, encoding="rgb8", data=array("B", bytes(6_000_000))))
    text = read(String(data="x" * 3_000_000), field="data")
    path = read(Path(poses=[PoseStamped()] * 5000))

    assert (image["width"], image["data"]) == (2000, {"length": 6_000_000})
    assert text.endswith("(+2999800 characters)")
    assert path["poses"]["length"] == 5000
    assert len(json.dumps([image, text, path])) < 2000


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"field": "pose.pose.postion.x"}, "did you mean 'position'"),
        ({"field": "child_frame_id.x"}, "is a string"),
        ({"field": "pose", "reduce": "min"}, "a list of numbers"),
        ({"field": "twist", "reduce": "yaw"}, "a quaternion"),
        ({"reduce": "sectors"}, "LaserScan"),
    ],
)
def test_a_wrong_path_or_reducer_is_refused_at_load(options, error):
    with pytest.raises(ConfigError, match=error):
        read(Odometry(), **options)


def test_an_event_rises_on_the_edge_and_again_only_after_it_has_cleared():
    watch = Watch("near", EventSpec(when="state.b.m < 1", until="state.b.m > 2", rearm_s=1))
    metres = [3, 0.9, 0.8, 1.5, 1.5, 0.9, 3, 0.9, None, None, 0.9, 3, 3, 0.9]
    scopes = [Scope(state={"b": Reading({"m": m})}) for m in metres]

    assert [second for second, scope in enumerate(scopes) if watch.rises(scope, second)] == [1, 13]


TF = {"from": "map", "to": "base_link"}
SCAN = {"topic": "scan", "type": "sensor_msgs/LaserScan"}


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"topic": "scan"}, "needs `topic` and `type`, or else `tf`"),
        ({"tf": TF, "latched": True}, "cannot be used with `tf`"),
        ({"tf": {"from": "/map", "to": "map"}}, "the same frame"),
        ({"tf": {"from": "", "to": "map"}}, "write a name such as base_link"),
        (SCAN | {"reduce": "min", "frame": "base_link"}, "is for arcs and sectors"),
        (SCAN | {"field": "intensities", "no_return": "unknown"}, "needs the distances"),
    ],
)
def test_keys_that_could_have_no_effect_are_refused(options, error):
    with pytest.raises(ValueError, match=error):
        StateSpec(**options)
