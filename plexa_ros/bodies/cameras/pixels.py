"""A frame's pixels, in the encodings of sensor_msgs, as a Pillow image of a bounded size."""

import re
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from plexa_ros.core.errors import DataError
from plexa_ros.core.text import printable

MAX_PIXELS = 50_000_000
DEPTH_UNITS_M = {"16UC1": 0.001, "32FC1": 1.0, "64FC1": 1.0}  # REP 118
_UNKNOWN_DEPTH = (255, 0, 0)
# Pillow's name for each order of bytes. OpenCV's nameless types are in OpenCV's order.
_PACKED = {
    "rgb8": "RGB",
    "bgr8": "BGR",
    "rgba8": "RGBX",
    "bgra8": "BGRX",
    "mono8": "L",
    "8UC1": "L",
    "8UC3": "BGR",
    "8UC4": "BGRX",
}
_YUV_ORDERS = {"uyvy": "uyvy", "yuv422": "uyvy", "yuyv": "yuyv", "yuv422_yuy2": "yuyv"}
# BT.601 in the limited range, as cameras send it and OpenCV reads it. Pillow's is the full one.
_YUV_TO_RGB = (
    *(1.164, 0, 1.596, -222.9),
    *(1.164, -0.392, -0.813, 135.6),
    *(1.164, 2.017, 0, -276.8),
)
_BAYER = re.compile(r"bayer_(rggb|bggr|gbrg|grbg)(8|16)")
_ARRAYS = {  # the type of a value, and how many a pixel has
    **dict.fromkeys(_YUV_ORDERS, ("u1", 2)),
    "mono16": ("u2", 1),
    "16UC1": ("u2", 1),
    "32FC1": ("f4", 1),
    "64FC1": ("f8", 1),
    "rgb16": ("u2", 3),
    "bgr16": ("u2", 3),
    "rgba16": ("u2", 4),
    "bgra16": ("u2", 4),
}


class Drawing(NamedTuple):
    image: Image.Image
    note: str = ""  # how to read it


class Canvas(NamedTuple):
    """Draws frames within `size_px` on their longer side. Raises DataError."""

    size_px: int
    max_depth_m: float

    def size_for(self, width: int, height: int) -> tuple[int, int]:
        if not 0 < width * height <= MAX_PIXELS:
            raise DataError(f"it is {width}x{height}, and must have 1 to {MAX_PIXELS} pixels")
        scale = min(self.size_px / max(width, height), 1)
        return max(round(width * scale), 1), max(round(height * scale), 1)

    def image(self, image: Image.Image) -> Drawing:
        if image.mode not in ("RGB", "L"):
            image = image.convert("RGB")
        return Drawing(_resized(image, self.size_for(*image.size)))

    def message(self, message: Any) -> Drawing:
        """A sensor_msgs/Image."""
        encoding, width, height = message.encoding, message.width, message.height
        self.size_for(width, height)
        kind, channels = _layout(encoding)
        value = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
        row = width * channels * value.itemsize
        step = message.step or row  # hand-made messages omit it
        data: Any = np.frombuffer(message.data, np.uint8)  # Pillow 9 takes no memoryview
        if step < row or len(data) < step * height:
            raise DataError(
                f"{len(data)} bytes in rows of {step} are too few for {width}x{height} {encoding}"
            )
        if order := _PACKED.get(encoding):
            mode = "L" if order == "L" else "RGB"
            return self.image(Image.frombytes(mode, (width, height), data, "raw", order, step))
        strides = (step, channels * value.itemsize, value.itemsize)
        values = np.ndarray((height, width, channels), value, data, strides=strides)
        return self.array(values[..., 0] if channels == 1 else values, encoding)

    def array(self, values: Any, encoding: str) -> Drawing:
        """Rows of pixels, in an encoding that Pillow does not read by itself."""
        size = self.size_for(values.shape[1], values.shape[0])
        if encoding in DEPTH_UNITS_M:
            return self._depth(_sampled(values, size) * DEPTH_UNITS_M[encoding])
        if encoding == "mono16":  # a thermal camera uses a narrow band of the range
            low, high = int(values.min()), int(values.max())
            gray = (values - low) * np.float32(255 / (high - low)) if high > low else values >> 8
            return self.image(Image.fromarray(gray.astype(np.uint8)))
        if order := _YUV_ORDERS.get(encoding):
            pairs = values[:, : values.shape[1] // 2 * 2].reshape(len(values), -1, 4)
            planes = [values[..., order.index("y")], *(pairs[..., order.index(c)] for c in "uv")]
            return Drawing(_merged(planes, size).convert("RGB", _YUV_TO_RGB))
        if values.itemsize == 2:  # sensors often fill only the lower 10 or 12 bits
            values = (values >> max(int(values.max()).bit_length() - 8, 0)).astype(np.uint8)
        if bayer := _BAYER.fullmatch(encoding):
            places = (divmod(bayer[1].index(colour), 2) for colour in "rgb")
            return Drawing(_merged([values[row::2, column::2] for row, column in places], size))
        return Drawing(_merged([values[..., encoding.index(colour)] for colour in "rgb"], size))

    def _depth(self, metres: Any) -> Drawing:
        is_unknown = np.isnan(metres) | (metres == 0)
        far = np.clip(np.where(is_unknown, 0, metres), 0, self.max_depth_m) / self.max_depth_m
        colours = np.repeat((255 * (1 - far)).astype(np.uint8)[..., None], 3, axis=2)
        colours[is_unknown] = _UNKNOWN_DEPTH
        note = f"depth: white is 0 m, black is {self.max_depth_m:g} m or more, red is unknown"
        return Drawing(Image.fromarray(colours), note)


def is_mosaic(encoding: str) -> bool:
    return bool(_BAYER.fullmatch(encoding))


def _layout(encoding: str) -> tuple[str, int]:
    if encoding in _PACKED:
        return "u1", len(_PACKED[encoding])
    if bayer := _BAYER.fullmatch(encoding):
        return f"u{int(bayer[2]) // 8}", 1
    if encoding not in _ARRAYS:
        known = ", ".join([*_PACKED, *_ARRAYS])
        raise DataError(f"its encoding {printable(encoding, 40)!r} is not Bayer or one of {known}")
    return _ARRAYS[encoding]


def _resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, reducing_gap=1.0)


def _merged(planes: list[Any], size: tuple[int, int]) -> Image.Image:
    if not all(plane.size for plane in planes):
        raise DataError("it is too small to hold a colour")
    return Image.merge("RGB", [_resized(Image.fromarray(plane), size) for plane in planes])


def _sampled(values: Any, size: tuple[int, int]) -> Any:
    """The nearest pixels, since an average of two distances is a surface that is not there."""
    height, width = values.shape
    return values[
        np.ix_(np.arange(size[1]) * height // size[1], np.arange(size[0]) * width // size[0])
    ]
