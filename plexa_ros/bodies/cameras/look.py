"""The tool `look`, and `@camera`, which marks a method that returns a frame."""

import asyncio
import inspect
from collections.abc import Callable, Collection, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, overload

from plexa_ros.bodies.decorators import Method
from plexa_ros.bodies.outcomes import ToolError, settled
from plexa_ros.bodies.signature import summary
from plexa_ros.bodies.toolbox import BodyTool
from plexa_ros.core.cameras import LOOK, MAX_CAMERAS, CameraOptions, checked_camera_name
from plexa_ros.core.errors import ConfigError, DataError
from plexa_ros.core.settings import checked
from plexa_ros.system.threads import in_daemon_thread

_MARK = "_plexa_camera"
_ENCODING_S = 5.0


@dataclass(frozen=True)
class CameraSource:
    grab: Callable[[], Any]  # returns a new frame, and may be async
    options: CameraOptions


@dataclass(frozen=True)
class LookTool(BodyTool):
    cameras: Mapping[str, CameraSource] = field(default_factory=dict)

    def declaration(self) -> dict[str, Any]:
        listed = {name: {"always": each.options.always} for name, each in self.cameras.items()}
        return super().declaration() | {"cameras": listed}


@overload
def camera(method: Method, /) -> Method: ...
@overload
def camera(**options: Any) -> Callable[[Method], Method]: ...
def camera(method: Any = None, /, **options: Any) -> Any:
    """Offers a method as a camera of the tool `look`. The options are a YAML camera's.

    It returns a new frame: a NumPy array in RGB, a Pillow image, the bytes of a JPEG or PNG file,
    or a ROS Image or CompressedImage.
    """
    mark = checked(CameraOptions, options)

    def apply(method: Method) -> Method:
        if not callable(method):
            raise ConfigError("@camera takes its options by name, such as always=True")
        setattr(method, _MARK, mark)
        return method

    return apply if method is None else apply(method)


def marked_cameras(body: object, taken: Collection[str]) -> dict[str, BodyTool]:
    """The `look` of a body's `@camera` methods. `taken` are the names of its other tools."""
    cameras = {}
    for base in reversed(type(body).__mro__):
        for name, member in vars(base).items():
            if isinstance(options := getattr(member, _MARK, None), CameraOptions):
                description = options.description or summary(inspect.getdoc(member))
                options = options.model_copy(update={"description": description})
                cameras[checked_camera_name(name)] = CameraSource(getattr(body, name), options)
    if cameras and LOOK in taken:
        raise ConfigError(f"{type(body).__name__} has cameras, so rename its own tool `{LOOK}`")
    if len(cameras) > MAX_CAMERAS:
        raise ConfigError(f"{type(body).__name__} has over {MAX_CAMERAS} cameras")
    return look_tool(cameras)


def look_tool(cameras: Mapping[str, CameraSource]) -> dict[str, BodyTool]:
    """By name, or nothing if there is no camera."""
    if not cameras:
        return {}
    # Only now, since Pillow is large, and not at the first look, where it would hold up a stop.
    from plexa_ros.bodies.cameras.picture import look_result

    choice = {"camera": {"type": "string", "enum": list(cameras), "required": True}}
    about = [f"{name}: {text}" for name, c in cameras.items() if (text := c.options.description)]
    tool = LookTool(
        partial(_look, cameras, look_result),
        " ".join(["Take a picture with the camera, and see it next.", *about]),
        choice if len(cameras) > 1 else {},
        timeout_s=max(each.options.timeout_s for each in cameras.values()) + _ENCODING_S,
        concurrent=True,
        halts_itself=True,
        changes={},
        cameras=cameras,
    )
    return {LOOK: tool}


async def _look(
    cameras: Mapping[str, CameraSource],
    look_result: Callable[..., dict[str, Any]],
    parameters: dict[str, Any],
) -> dict[str, Any]:
    name = parameters.get("camera") or next(iter(cameras))
    # A copy, since the body may draw its next frame into the same array.
    frame = copy(await settled(cameras[name].grab()))
    if frame is None:
        raise ToolError(f"the camera {name} has no frame")
    options = cameras[name].options
    encode = partial(look_result, frame, size_px=options.size_px, max_depth_m=options.max_depth_m)
    try:  # not on the body's thread, which must stay free for its reflexes and its stop
        return await asyncio.wrap_future(in_daemon_thread(encode, f"camera {name}"))
    except DataError as error:
        raise ToolError(f"the frame of the camera {name} cannot be read: {error}") from None
