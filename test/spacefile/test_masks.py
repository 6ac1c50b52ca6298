import json
import math

import numpy as np
import pytest
from PIL import Image

from plexa_ros import read_mask
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.places.ways import Way
from plexa_ros.core.settings import Settings
from plexa_ros.spacefile import load_space_file

MAP = {
    "resolution": 1,
    "origin": [0, 0, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.2,
}
SHADES = [0, 89, 90, 100, 128, 205, 255]


@pytest.fixture
def save(tmp_path):
    def save(pixels, image="mask.pgm", dtype=np.uint8, **keys):
        Image.fromarray(np.array(pixels, dtype)).save(tmp_path / image)
        (tmp_path / "mask.yaml").write_text(json.dumps(MAP | {"image": image} | keys))
        return tmp_path / "mask.yaml"

    return save


def kept_out(path, values):
    mask = read_mask(path)
    return [value for column, value in enumerate(values) if mask.contains(column + 0.5, 0.5)]


@pytest.mark.parametrize(
    ("keys", "lethal"),
    [
        ({}, [0, 89]),
        ({"negate": 1}, [205, 255]),
        ({"negate": True, "occupied_thresh": 0.5}, [128, 205, 255]),
        ({"mode": "Scale", "occupied_thresh": 0.649}, [0, 89, 90]),  # 90 is rounded up to 100
        ({"mode": "trinary", "occupied_thresh": 0.649}, [0, 89]),
        ({"mode": "raw", "negate": 1}, [100]),
        ({"free_thresh": 0.9}, [0]),  # free wins where the two overlap
    ],
)
def test_a_cell_is_kept_out_where_nav2_makes_it_lethal(save, keys, lethal):
    assert kept_out(save([SHADES], **keys), SHADES) == lethal


def test_colour_counts_by_its_brightness_and_a_transparent_cell_is_free(save):
    pixels = [(0, 0, 0, 255), (0, 0, 0, 254), (255, 0, 0, 255), (0, 255, 0, 255)]

    assert kept_out(save([pixels], "mask.png"), pixels) == [pixels[0], pixels[2]]


def test_sixteen_bits_are_scaled(save):
    shades = [0, 20_000, 30_000]

    assert kept_out(save([shades], "mask.png", np.uint16), shades) == [0, 20_000]


@pytest.mark.parametrize("yaw", [0, 0.7, math.pi / 2])
def test_every_cell_lies_where_the_origin_and_the_resolution_put_it(save, yaw):
    black = np.random.default_rng(1).random((17, 23)) < 0.5
    mask = read_mask(save(255 * ~black, resolution=0.05, origin=[-3, 2, yaw]))

    for (row, column), is_black in np.ndenumerate(np.pad(black, 1)):
        spot = complex(column - 0.5, 18.5 - row - 1) * 0.05 * np.exp(1j * yaw) + complex(-3, 2)
        assert mask.contains(spot.real, spot.imag) == is_black


def test_the_way_out_of_one_patch_gives_no_right_to_another(save):
    mask = read_mask(save([[255, 0, 255, 0, 255]]))
    zone = Settings(zones={"keep_out": {"mask": mask}}).site.zones["keep_out"]

    assert not zone.is_entered(Way(1.8, 0.5, 2.5, 0.5))
    assert zone.is_entered(Way(1.8, 0.5, 3.1, 0.5))
    assert zone.distance(2.25, 0.5) == 0.25


def test_a_masks_path_starts_at_the_space_file(save, tmp_path):
    save([[0, 255]], unknown_key=1)
    path = tmp_path / "robot.yaml"
    path.write_text("brain: {provider: rules}\nzones: {keep_out: {mask: mask.yaml}}")

    assert load_space_file(path).site.zones["keep_out"].box == (0, 0, 1, 1)


@pytest.mark.parametrize(
    ("pixels", "keys", "cause"),
    [
        ([[255, 205]], {}, "has no keep-out cell"),
        ([[0]], {"mode": "binary"}, "mode: must be 'trinary', 'scale' or 'raw'"),
        ([[0]], {"origin": [0, 0]}, "origin: has too few entries"),
        ([[0]], {"resolution": 0}, "resolution"),
        (np.kron(np.ones((120, 120)), [[0, 255], [255, 255]]), {}, "the limit is 50000"),
    ],
)
def test_a_mask_that_cannot_protect_is_refused(save, pixels, keys, cause):
    with pytest.raises(ConfigError, match=cause):
        read_mask(save(pixels, **keys))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"P5 9 9 255 \0\0", "cannot be read"),
        (b"text", "identify"),
        (b"P5 6000 6000 255 ", "limit"),
    ],
)
def test_a_broken_or_huge_image_is_refused(save, content, cause):
    path = save([[0]])
    path.with_name("mask.pgm").write_bytes(content)

    with pytest.raises(ConfigError, match=cause):
        read_mask(path)


def test_the_image_given_in_place_of_its_yaml_file_is_explained(save):
    with pytest.raises(ConfigError, match="give the map's YAML file"):
        read_mask(save([[0]]).with_name("mask.pgm"))
