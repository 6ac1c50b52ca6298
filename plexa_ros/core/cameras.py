"""The contract for cameras: how a tool lists them, and how its result carries a picture."""

import re
import struct
from base64 import b64decode
from collections.abc import Collection
from typing import Any

from pydantic import Field

from plexa_ros.core.errors import ConfigError, DataError
from plexa_ros.core.jsontext import MAX_CHARS
from plexa_ros.core.settings import Section
from plexa_ros.core.text import printable

LOOK = "look"
MAX_CAMERAS = 16  # of one body
MAX_SIZE_PX = 1280  # of a picture's longer side
MAX_JPEG_BYTES = (MAX_CHARS - 1024) * 3 // 4  # as base64, it fits in a result

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_START_OF_FRAME = (0xC0, 0xC1, 0xC2)


class CameraOptions(Section):
    description: str = ""
    always: bool = False
    size_px: int = Field(640, ge=32, le=MAX_SIZE_PX)
    max_depth_m: float = Field(5, gt=0)
    timeout_s: float = Field(3, gt=0, le=60)


def checked_camera_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ConfigError(
            f"{printable(name, 80)!r} is not a valid camera name: use up to 64 letters, digits "
            "and underscores, and start with a letter"
        )
    return name


def read_cameras(declared: Any, schema: dict[str, Any]) -> dict[str, bool]:
    """From a tool's `cameras`: whether each one goes with every prompt. Raises ConfigError."""
    if not isinstance(declared, dict) or len(declared) > MAX_CAMERAS:
        raise ConfigError(f"cameras must be an object with at most {MAX_CAMERAS} names")
    for name, options in declared.items():
        checked_camera_name(name)
        if options not in ({}, {"always": True}, {"always": False}):
            raise ConfigError(f'the camera {name} must be {{}} or {{"always": true}}')
    if len(declared) > 1 and "camera" not in schema.get("properties", {}):
        raise ConfigError("a tool with several cameras needs the parameter `camera`")
    return {name: bool(options.get("always")) for name, options in declared.items()}


def limited_to(cameras: Collection[str], schema: dict[str, Any]) -> dict[str, Any]:
    """The tool's schema, in which `camera` can name only a camera that the tool lists."""
    properties = schema.get("properties", {})
    if not (cameras and "camera" in properties):
        return schema
    choice = properties["camera"] | {"enum": list(cameras)}
    return schema | {"properties": properties | {"camera": choice}}


def look_parameters(camera: str, schema: dict[str, Any]) -> dict[str, Any]:
    """A tool with one camera need not ask which."""
    return {"camera": camera} if "camera" in schema.get("properties", {}) else {}


def read_jpeg(text: object) -> tuple[bytes, int, int]:
    """The `jpeg` of a look's result, with its width and height. Raises DataError.

    It reads only the file's header, since the thread that calls it also sends the heartbeat.
    """
    if not isinstance(text, str):
        raise DataError("its result has no `jpeg`")
    try:
        jpeg = b64decode(text)
        width, height = _size_of(jpeg)
    except (struct.error, ValueError):
        raise DataError("its `jpeg` is not a whole JPEG file in base64") from None
    if max(width, height) > MAX_SIZE_PX:
        raise DataError(f"its picture is {width}x{height}, and the limit is {MAX_SIZE_PX} a side")
    return jpeg, width, height


def _size_of(jpeg: bytes) -> tuple[int, int]:
    at, end = 2, jpeg.rfind(b"\xff\xd9") if jpeg.startswith(b"\xff\xd8") else 0
    while at < end:
        lead, marker, length, _, height, width = struct.unpack_from(">BBHBHH", jpeg, at)
        if lead != 0xFF or length < 2:
            break
        if marker in _START_OF_FRAME and width and height:
            return width, height
        at += 2 + length
    raise ValueError
