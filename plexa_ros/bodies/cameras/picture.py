"""Any frame as the result of a look: a JPEG of a bounded size."""

import struct
from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from plexa_ros.bodies.cameras.pixels import DEPTH_UNITS_M, Canvas, Drawing, is_mosaic
from plexa_ros.core.cameras import MAX_JPEG_BYTES, CameraOptions
from plexa_ros.core.errors import DataError
from plexa_ros.core.settings import checked

_QUALITIES = (85, 65, 45)
_DEPTH_HEADER = struct.Struct("<4x2f")  # of compressedDepth: the two terms of its inverse depth
_DEPTH_TYPES = {"uint16": "16UC1", "float32": "32FC1", "float64": "64FC1"}


def look_result(frame: Any, **options: Any) -> dict[str, Any]:
    """What a look returns for a frame. The options are `size_px` and `max_depth_m`.

    Raises DataError if the frame cannot be read.
    """
    chosen = checked(CameraOptions, options)
    try:
        with np.errstate(all="ignore"):  # depth holds NaN and infinity
            image, note = _drawn(frame, Canvas(chosen.size_px, chosen.max_depth_m))
    except UnidentifiedImageError:
        raise DataError("it is not a JPEG or PNG file") from None
    except (OSError, SyntaxError, struct.error, Image.DecompressionBombError) as error:
        raise DataError(f"it is damaged: {error}") from None
    return {"jpeg": b64encode(_jpeg(image)).decode()} | ({"note": note} if note else {})


def _jpeg(image: Image.Image) -> bytes:
    """The best one that fits in a result."""
    for quality in _QUALITIES:
        # An empty comment, or Pillow would copy the source's, which may say where it was taken.
        image.save(file := BytesIO(), "JPEG", quality=quality, comment=b"")
        if file.tell() <= MAX_JPEG_BYTES:
            return file.getvalue()
    return _jpeg(image.reduce(2))


def _drawn(frame: Any, canvas: Canvas) -> Drawing:
    if isinstance(frame, Image.Image):
        return _from_image(frame, "", canvas)
    if isinstance(frame, np.ndarray):
        return _from_array(frame, canvas)
    if isinstance(frame, (bytes, bytearray)):
        return _from_file(frame, "", canvas)
    if hasattr(frame, "encoding") and hasattr(frame, "step"):
        return canvas.message(frame)
    if hasattr(frame, "format") and hasattr(frame, "data"):
        return _from_file(frame.data.tobytes(), frame.format, canvas)
    raise DataError(f"a {type(frame).__name__} is not an array, an image or a ROS image message")


def _from_array(values: Any, canvas: Canvas) -> Drawing:
    if values.shape[2:] == (1,):
        values = values[..., 0]
    if values.ndim == 2 and values.dtype.name in _DEPTH_TYPES:
        return canvas.array(values, _DEPTH_TYPES[values.dtype.name])
    if values.dtype == np.uint8 and values.ndim > 1 and values.shape[2:] in ((), (3,), (4,)):
        return canvas.image(Image.fromarray(values))
    raise DataError(
        f"an array of {values.dtype} with the shape {values.shape} is neither a picture, which has "
        "uint8 and 1, 3 or 4 channels, nor a depth image, which has one channel"
    )


def _from_file(data: bytes | bytearray, form: str, canvas: Canvas) -> Drawing:
    """`form` is only a codec, or image_transport's "ENCODING; CODEC compressed ENCODING"."""
    encoding, _, codec = form.partition(";")
    if "compressedDepth" in codec:
        return _from_compressed_depth(data, encoding, codec, canvas)
    image = _opened(data, canvas)
    if is_mosaic(encoding) and "mono" not in codec and len(image.getbands()) == 1:
        return canvas.array(_values(image), encoding)
    image.draft(None, canvas.size_for(*image.size))  # a JPEG can be decoded at a smaller size
    drawing = _from_image(image, encoding, canvas)
    if "compressed rgb" in codec and drawing.image.mode == "RGB":  # OpenCV took it for BGR
        return Drawing(Image.merge("RGB", drawing.image.split()[::-1]))
    return drawing


def _from_compressed_depth(
    data: bytes | bytearray, encoding: str, codec: str, canvas: Canvas
) -> Drawing:
    if "rvl" in codec:
        raise DataError("it is compressed with RVL: set the driver's compressedDepth format to png")
    scale, offset = _DEPTH_HEADER.unpack_from(data)
    values = _values(_opened(data[_DEPTH_HEADER.size :], canvas))
    if values.ndim != 2:
        raise DataError("it is a depth image with several channels")
    if not encoding.startswith("32"):
        return canvas.array(values, "16UC1")
    return canvas.array(np.where(values, scale / (values - np.float32(offset)), 0), "32FC1")


def _from_image(image: Image.Image, encoding: str, canvas: Canvas) -> Drawing:
    if image.mode.startswith("I"):
        return canvas.array(_values(image), encoding if encoding in DEPTH_UNITS_M else "mono16")
    return canvas.image(image)


def _opened(data: bytes | bytearray, canvas: Canvas) -> Image.Image:
    image = Image.open(BytesIO(data), formats=("JPEG", "PNG"))
    canvas.size_for(*image.size)  # refuses a huge one before it is decoded
    return image


def _values(image: Image.Image) -> Any:
    """Before version 10, Pillow reads a PNG of 16 bits into 32."""
    return np.asarray(image, np.uint16 if image.mode.startswith("I") else None)
