"""A sample's labels as transparent pictures to lay over it."""

import colorsys
import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.lidar import points_in_image
from synthgen.sample import IGNORE, Floats, Lidar, Pixels, Sample

Colour = tuple[int, int, int]
Size = tuple[int, int]  # width and height

SOILING = {"transparent dirt": (0, 210, 255), "opaque dirt": (255, 60, 0)}
IGNORED: Colour = (0, 0, 0)
NEAR, FAR = 3, 80  # metres, at the red and the blue end of the scale

_FIRST_COLOURS = (
    *("4aa8ff", "ff8c2e", "fff03c", "9b5de5", "ff8fd0", "35c24d"),
    *("00e5d4", "a9713b", "2847f0", "f2203c", "c4ff8a", "f5f5f5"),
)
_FILL, _EDGE = 80, 235  # opacity


def colour(number: int) -> Colour:
    """A class's or an instance's. Neighbouring numbers look unlike."""
    if number < len(_FIRST_COLOURS):
        red, green, blue = bytes.fromhex(_FIRST_COLOURS[number])
    else:
        shares = colorsys.hls_to_rgb(number * 0.381966 % 1, (0.38, 0.55, 0.72)[number % 3], 0.8)
        red, green, blue = (round(255 * share) for share in shares)
    return red, green, blue


def size_with_area(image: Pixels, area: float) -> Size:
    height, width = image.shape[:2]
    scale = min(math.sqrt(area / (height * width)), 2 * math.sqrt(area) / max(height, width))  # a strip stays short
    return max(1, round(width * scale)), max(1, round(height * scale))


def scaled(image: Pixels, size: Size) -> Pixels:
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_CUBIC)


def overlays(sample: Sample, size: Size, colours: Sequence[Colour]) -> dict[str, Pixels]:
    """RGBA by name, lowest first. `colours` go by class id. Boxes come with text, and are left to the caller."""
    found = {}
    if sample.depth is not None:
        found["depth"] = _depth(_nearest(sample.depth, size))
    if sample.mask is not None:
        found["mask"] = _regions(_nearest(sample.mask, size), [*colours, *[IGNORED] * (IGNORE + 1 - len(colours))])
    if sample.objects is not None and sample.objects.instances is not None:
        numbers = _nearest(sample.objects.instances, size)
        found["instances"] = _regions(numbers, [None, *map(colour, range(numbers.max()))])
    if sample.soiling is not None:
        found["soiling"] = _hatched(_regions(_nearest(sample.soiling, size), [None, *SOILING.values()]))
    if sample.lidar is not None:
        found["LiDAR"] = _points(sample.lidar, sample.image, size)
    return found


def _nearest(values: NDArray[Any], size: Size) -> NDArray[Any]:
    return cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)


def _regions(ids: NDArray[Any], colours: list[Colour | None]) -> Pixels:
    """A faint fill, and a firm line just inside each region, so that a label that misses its object shows."""
    layer = np.array([(*own, _FILL) if own else (0, 0, 0, 0) for own in colours], np.uint8).take(ids, axis=0)
    is_edge = cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0
    layer[is_edge & (layer[..., 3] > 0), 3] = _EDGE
    return layer


def _hatched(layer: Pixels) -> Pixels:
    """So that it is not taken for a class of the mask beneath."""
    diagonals = np.add.outer(*map(np.arange, layer.shape[:2]))
    is_filled = layer[..., 3] == _FILL
    layer[is_filled, 3] = np.where(diagonals[is_filled] % 7, _FILL // 4, _EDGE)
    return layer


def _by_distance(metres: Floats) -> Pixels:
    nearness = np.log(FAR / metres.clip(NEAR, FAR)) / math.log(FAR / NEAR)
    scale = cv2.applyColorMap(np.arange(24, 240, 4, dtype=np.uint8), cv2.COLORMAP_TURBO).reshape(-1, 3)[:, ::-1]
    return np.insert(scale, 3, _EDGE, axis=1).take((nearness * (len(scale) - 1)).astype(np.intp), axis=0)


def _depth(metres: Floats) -> Pixels:
    return _by_distance(metres) * (metres > 0)[..., None]


def _points(lidar: Lidar, image: Pixels, size: Size) -> Pixels:
    height, width = image.shape[:2]
    columns, rows, depths = points_in_image(lidar, height, width)
    nearest = np.full(size[::-1], np.inf, np.float32)
    np.minimum.at(nearest, (rows * size[1] // height, columns * size[0] // width), depths)
    side = round(math.sqrt(nearest.size) / 360) or 1  # of a dot
    nearest = cv2.erode(nearest, np.ones((side, side), np.uint8))
    return _depth(np.nan_to_num(nearest, posinf=0))
