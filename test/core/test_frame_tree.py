import math
import random

import numpy as np
import pytest

from plexa_ros.core.frames import MAX_FRAMES, FrameLink, FrameTree


def matrix(x, y, z, a, b, c, w):
    """By Rodrigues' formula, which shares no step with the quaternion product."""
    cross = np.array([[0, -c, b], [c, 0, -a], [-b, a, 0]])
    result = np.eye(4)
    result[:3, :3] += 2 * w * cross + 2 * cross @ cross
    result[:3, 3] = x, y, z
    return result


@pytest.mark.parametrize("seed", range(5))
def test_any_two_frames_of_a_tree_relate_as_their_matrices_do(seed):
    rng, tree, in_root = random.Random(seed), FrameTree(), {"root": np.eye(4)}
    for child in map(str, range(12)):
        parent, rotation = rng.choice(list(in_root)), [rng.gauss(0, 1) for _ in range(4)]
        position = [rng.uniform(-3, 3) for _ in range(3)]
        numbers = (*position, *(part / math.hypot(*rotation) for part in rotation))
        tree.add(child, FrameLink(parent, numbers, math.inf))
        in_root[child] = in_root[parent] @ matrix(*numbers)

    for frame in in_root:
        within = rng.choice(list(in_root))
        found = tree.locate(frame, within).transform
        expected = np.linalg.inv(in_root[within]) @ in_root[frame]
        assert matrix(*found) == pytest.approx(expected, abs=1e-9)
        assert found.ground_axes == pytest.approx(expected[:2, :2].T.flatten(), abs=1e-9)


def test_a_flood_of_new_frames_is_bounded_and_spares_the_static_links():
    tree, straight = FrameTree(), (0, 0, 0, 0, 0, 0, 1)
    tree.add("laser", FrameLink("base_link", straight, math.inf))

    for number in range(MAX_FRAMES + 5):
        tree.add(f"marker_{number}", FrameLink("map", straight, number))

    assert len(tree.links) == MAX_FRAMES
    assert "laser" in tree
    assert "marker_0" not in tree
