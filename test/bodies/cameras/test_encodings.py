from array import array
from base64 import b64decode
from struct import pack

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image as Pillow
from sensor_msgs.msg import CompressedImage, Image

from plexa_ros.bodies.cameras.picture import look_result
from plexa_ros.core.cameras import read_jpeg
from plexa_ros.core.errors import DataError
from plexa_ros.core.jsontext import MAX_CHARS, dump
from test.support.camera import file_of, image_message, opened

# Each quarter has its own colour, so a swap of channels, a flip or a shear shows.
COLOURS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (90, 90, 90)]], np.uint8)
# The same, from BT.601's table of colour bars.
YUV = np.array([[(81, 90, 240), (145, 54, 34)], [(41, 240, 110), (93, 128, 128)]], np.uint8)
METRES = np.array([[1.0, 2.5], [9.0, 0.0]])
DEPTH_COLOURS = [[(204,) * 3, (127,) * 3], [(0, 0, 0), (255, 0, 0)]]


def scene(quarters):
    return np.asarray(quarters).repeat(32, axis=0).repeat(48, axis=1)


def ordered(order):
    channels = dict(zip("rgb", np.moveaxis(scene(COLOURS), 2, 0), strict=True))
    return np.stack([channels.get(each, np.zeros((64, 96), np.uint8)) for each in order], axis=2)


def mosaic(pattern):
    values = np.zeros((64, 96), np.uint8)
    for at, colour in enumerate(pattern):
        values[at // 2 :: 2, at % 2 :: 2] = ordered(colour)[::2, ::2, 0]
    return values


def yuv(order):
    pairs = scene(YUV)[:, ::2]
    return np.stack([pairs[..., "yuv".index(each)] for each in order], axis=2).reshape(64, 96, 2)


def compressed(form, data):
    return CompressedImage(format=form, data=array("B", data))


def png(values):
    return file_of(Pillow.fromarray(values), "PNG")


def assert_shows(frame, quarters):
    pixels = np.asarray(opened(look_result(frame)["jpeg"]).convert("RGB"), int)
    assert pixels.shape == (64, 96, 3)
    assert np.abs(pixels[16::32, 24::48] - quarters).max() <= 6


COLOURED = {
    **{f"{order}8": ordered(order) for order in ("rgb", "bgr", "rgba", "bgra")},
    "8UC3": ordered("bgr"),
    "8UC4": ordered("bgra"),
    "yuv422": yuv("uyvy"),
    "uyvy": yuv("uyvy"),
    "yuv422_yuy2": yuv("yuyv"),
    "yuyv": yuv("yuyv"),
    **{f"bayer_{each}8": mosaic(each) for each in ("rggb", "bggr", "gbrg", "grbg")},
}


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("encoding", COLOURED)
def test_each_colour_encoding_shows_the_same_scene(encoding, padding):
    assert_shows(image_message(COLOURED[encoding], encoding, padding), COLOURS)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("name", ["rgb", "bgr", "bgra", "bayer_grbg"])
def test_16_bit_colour_is_read_in_either_byte_order_however_many_bits_are_used(name, bits, order):
    values = (COLOURED[f"{name}8"].astype(int) << bits - 8).astype(f"{order}u2")
    assert_shows(image_message(values, f"{name}16", padding=3), COLOURS)


@pytest.mark.parametrize("order", "<>")
def test_a_narrow_band_of_16_bit_gray_is_stretched(order):
    values = scene([[29000, 29200], [29400, 30000]]).astype(f"{order}u2")
    assert_shows(image_message(values, "mono16", 2), [[[0], [51]], [[102], [255]]])


def test_8_bit_gray_stays_as_it_is():
    values = scene([[10, 60], [120, 200]]).astype(np.uint8)
    assert_shows(image_message(values, "mono8", 5), [[[10], [60]], [[120], [200]]])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("encoding", "kind", "unit"), [("16UC1", "u2", 1000), ("32FC1", "f4", 1)])
def test_depth_has_a_stated_scale_and_shows_what_is_unknown(encoding, kind, unit, order):
    frame = image_message((scene(METRES) * unit).astype(order + kind), encoding, 6)
    assert_shows(frame, DEPTH_COLOURS)
    assert "black is 8 m" in look_result(frame, max_depth_m=8)["note"]


def test_depth_that_is_too_close_too_far_or_invalid_is_told_apart():
    values = scene([[-np.inf, np.inf], [np.nan, 2.5]]).astype(np.float32)
    assert_shows(values, [[(255,) * 3, (0, 0, 0)], [(255, 0, 0), (127,) * 3]])


def test_compressed_depth_is_read_as_image_transport_writes_it():
    millimetres = pack("<i2f", 0, 0, 0) + png((scene(METRES) * 1000).astype(np.uint16))
    assert_shows(compressed("16UC1; compressedDepth png", millimetres), DEPTH_COLOURS)
    scale, offset = 100 * 101, 1 - 100 * 101 / 10
    inverse = [[scale / each + offset if each else 0 for each in row] for row in METRES]
    data = pack("<i2f", 0, scale, offset) + png(scene(inverse).astype(np.uint16))
    assert_shows(compressed("32FC1; compressedDepth", data), DEPTH_COLOURS)


@pytest.mark.parametrize(
    "frame",
    [
        compressed("jpeg", file_of(Pillow.fromarray(ordered("rgb")), quality=95)),
        compressed("rgb8; png compressed bgr8", png(ordered("rgb"))),
        compressed("bgr8; png compressed rgb8", png(ordered("bgr"))),
        compressed("bayer_gbrg8; png compressed ", png(mosaic("gbrg"))),
        ordered("rgb"),
        ordered("rgba"),
        ordered("bgr")[..., ::-1],
        Pillow.fromarray(ordered("rgb")).quantize(),
        png(ordered("rgb")),
    ],
    ids=lambda frame: type(frame).__name__,
)
def test_files_arrays_and_images_show_the_same_scene(frame):
    assert_shows(frame, COLOURS)


@pytest.mark.parametrize(
    ("size", "scaled"), [((1920, 1080), (640, 360)), ((90, 1280), (45, 640)), ((5000, 1), (640, 1))]
)
def test_a_large_frame_is_scaled_down_in_proportion(size, scaled):
    image = Pillow.new("RGB", size)
    for frame in image, file_of(image, progressive=True):
        assert read_jpeg(look_result(frame)["jpeg"])[1:] == scaled


def test_the_noisiest_frame_fits_in_a_result():
    noise = np.random.default_rng(0).integers(0, 2, (1280, 1280, 3), np.uint8) * 255
    assert len(dump(look_result(noise, size_px=1280))) <= MAX_CHARS


def test_what_a_file_says_of_itself_is_not_passed_on():
    exif = Pillow.Exif()
    exif[0x010E] = "Elm Street"
    file = file_of(Pillow.new("RGB", (8, 8)), comment="Elm Street", exif=exif)
    assert b"Elm Street" not in b64decode(look_result(file)["jpeg"])


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float32])
def test_an_array_with_one_channel_may_have_an_axis_for_it(kind):
    values = np.arange(12, dtype=kind).reshape(3, 4)
    assert look_result(values[..., None]) == look_result(values)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (Image(), "it is 0x0"),
        (Image(width=2, height=2, encoding="nv21"), "'nv21' is not Bayer or one of rgb8"),
        (Image(width=2, height=2, encoding="rgb8", step=6, data=bytes(11)), "11 bytes in rows"),
        (Image(width=10**5, height=10**5, encoding="rgb8"), "must have 1 to 50000000 pixels"),
        (compressed("h264", b"\0\0\1"), "not a JPEG or PNG"),
        (compressed("png", png(ordered("rgb"))[:100]), "damaged"),
        (compressed("16UC1; compressedDepth rvl", bytes(40)), "format to png"),
        (np.zeros((4, 4, 3)), "an array of float64"),
        ("photo.jpg", "a str is not"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_frame_that_cannot_be_read_names_the_cause(frame, cause):
    with pytest.raises(DataError, match=cause):
        look_result(frame)


@settings(deadline=None, max_examples=300)
@given(
    encoding=st.sampled_from([*COLOURED, "mono16", "bgr16", "bayer_rggb16", "16UC1", "32FC1"]),
    width=st.integers(0, 5),
    height=st.integers(0, 5),
    step=st.integers(0, 31),
    is_bigendian=st.integers(0, 1),
    data=st.binary(min_size=100, max_size=160),
)
def test_any_small_message_gives_a_picture_or_a_cause(**fields):
    try:
        picture = look_result(Image(**fields))
    except DataError:
        return
    assert opened(picture["jpeg"]).size == (fields["width"], fields["height"])
