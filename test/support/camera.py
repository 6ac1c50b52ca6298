"""A camera's driver, and ways to read what was made of its frames."""

from array import array
from base64 import b64decode
from io import BytesIO

import numpy as np
from PIL import Image as Pillow
from sensor_msgs.msg import CompressedImage, Image

RED, GREEN, BLUE = (220, 30, 30), (30, 200, 30), (30, 30, 220)


def image_message(values, encoding, padding=0):
    """`values` has rows of pixels, in the byte order to send."""
    rows = np.frombuffer(values.tobytes(), np.uint8).reshape(len(values), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=0xAB)
    return Image(
        height=len(values),
        width=values.shape[1],
        encoding=encoding,
        is_bigendian=int(values.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=array("B", rows.tobytes()),
    )


def file_of(image, kind="JPEG", **options):
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def opened(jpeg):
    """From bytes, or from base64."""
    return Pillow.open(
        BytesIO(b64decode(jpeg) if isinstance(jpeg, str) else jpeg), formats=["JPEG"]
    )


def colour_of(jpeg):
    """Whichever of RED, GREEN and BLUE is in the middle."""
    image = opened(jpeg)
    pixel = np.array(image.getpixel((image.width // 2, image.height // 2)))
    return next(each for each in (RED, GREEN, BLUE) if np.abs(pixel - each).max() < 12)


class CameraDriver:
    """Sends one colour at 30 Hz, in bgr8 or as JPEG. `colour = None` silences it.

    `stamp` gives a frame's stamp from the time, both in seconds.
    """

    def __init__(self, node, topic="image", colour=RED, kind=Image, qos=1, size=(160, 120)):
        self.colour = colour
        self.stamp = lambda now: now
        self.publisher = node.create_publisher(kind, topic, qos)
        self._node, self._kind, self._size = node, kind, size
        node.create_timer(1 / 30, self._publish)

    def _publish(self):
        if (colour := self.colour) is None:
            return
        stamp = self.stamp(self._node.get_clock().now().nanoseconds / 1e9)
        image = Pillow.new("RGB", self._size, colour)
        if self._kind is Image:
            frame = image_message(np.asarray(image)[..., ::-1], "bgr8")
        else:
            data = array("B", file_of(image))
            frame = CompressedImage(format="rgb8; jpeg compressed bgr8", data=data)
        frame.header.stamp.sec, frame.header.stamp.nanosec = int(stamp), int(stamp % 1 * 1e9)
        self.publisher.publish(frame)
