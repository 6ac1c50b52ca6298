"""Reads a Nav2 keep-out mask, as `nav2_map_server` does, into the outline of its lethal cells."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BeforeValidator, ConfigDict, Field

from plexa_ros.core.errors import ConfigError
from plexa_ros.core.places.areas import Outline
from plexa_ros.core.places.specs import Coordinate
from plexa_ros.core.places.ways import Edge
from plexa_ros.core.section import Section
from plexa_ros.core.text import printable
from plexa_ros.spacefile.validation import read_yaml

MAX_CELLS = 25_000_000
MAX_EDGES = 50_000
_LETHAL = 100


class MapFile(Section):
    model_config = ConfigDict(extra="ignore")  # the file is Nav2's, and Nav2 ignores other keys

    image: str = Field(min_length=1)
    resolution: float = Field(ge=0.001, le=100)
    origin: tuple[Coordinate, Coordinate, float]
    negate: bool
    occupied_thresh: float
    free_thresh: float
    mode: Annotated[
        Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())
    ] = "trinary"


def read_mask(path: str | Path) -> Outline:
    """From the path of a map's YAML file. Raises ConfigError."""
    if Path(path).suffix.lower() in (".pgm", ".png"):
        raise ConfigError(f"{path} is an image: give the map's YAML file, which names it")
    spec = read_yaml(path, MapFile)
    image = Path(path).parent / spec.image
    cells = _lethal_cells(spec, *_grey_and_opaque(image))[::-1]  # the origin is at the bottom left
    if not cells.any():
        raise ConfigError(
            f"{image} has no keep-out cell, so the zone would be empty: paint such cells black, "
            f"and check `negate`, `mode` and `occupied_thresh` in {path}"
        )
    padded = np.pad(cells, 1)
    level, upright = _runs(padded), _runs(padded.T)
    if (count := len(level) + len(upright)) > MAX_EDGES:
        raise ConfigError(
            f"the outline in {image} has {count} edges, and the limit is {MAX_EDGES}: "
            "remove its speckles, or use larger cells"
        )
    corners = [(start, row, end, row) for row, start, end in level.tolist()]
    corners += [(column, start, column, end) for column, start, end in upright.tolist()]
    return Outline(_placed(spec, corners))


def _grey_and_opaque(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # ours is lower
            with Image.open(path, formats=("PPM", "PNG", "BMP", "JPEG", "TIFF")) as image:
                if image.width * image.height > MAX_CELLS:
                    raise ValueError(f"it has more than the limit of {MAX_CELLS} cells")
                if image.mode.startswith("I"):  # Pillow would clip 16 bits, and not scale them
                    grey = np.rint(np.asarray(image, np.float32) / 257).astype(np.uint8)
                    return grey, np.ones(grey.shape, bool)
                pixels = np.asarray(image.convert("RGBA").convert("LA"))
    except Exception as error:  # on a damaged file, Pillow raises errors of any kind
        cause = getattr(error, "strerror", None) or error
        raise ConfigError(printable(f"the image {path} cannot be read: {cause}", 1000)) from None
    return pixels[..., 0], pixels[..., 1] == 255


def _lethal_cells(spec: MapFile, grey: NDArray[Any], opaque: NDArray[Any]) -> NDArray[Any]:
    """Nav2 plans through any cell below 100, and through those that the mask leaves unknown."""
    if spec.mode == "raw":
        return np.equal(grey, _LETHAL)  # type: ignore[no-any-return]
    shades = np.arange(256, dtype=np.float32) / np.float32(255)
    occupancy = shades if spec.negate else 1 - shades
    free, occupied = np.float32(spec.free_thresh), np.float32(spec.occupied_thresh)
    is_lethal = occupancy >= occupied
    if spec.mode == "scale" and free < occupied:
        is_lethal |= (occupancy - free) / (occupied - free) * _LETHAL >= _LETHAL - 0.5
    return (is_lethal & (occupancy > free))[grey] & opaque  # type: ignore[no-any-return]


def _runs(padded: NDArray[Any]) -> NDArray[Any]:
    """Row, start and end of each straight border between two rows of cells."""
    borders = (padded[1:] != padded[:-1]).astype(np.int8)
    rows, columns = np.nonzero(np.diff(borders))
    return np.stack([rows[::2], columns[::2], columns[1::2]], axis=1)


def _placed(spec: MapFile, edges: list[Edge]) -> Iterator[Edge]:
    x, y, yaw = spec.origin
    cos, sin = math.cos(yaw) * spec.resolution, math.sin(yaw) * spec.resolution
    for a, b, c, d in edges:
        yield (
            x + a * cos - b * sin,
            y + a * sin + b * cos,
            x + c * cos - d * sin,
            y + c * sin + d * cos,
        )
