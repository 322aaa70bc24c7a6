"""How far away each pixel is: from a depth map, from LiDAR, or from where things stand on a flat ground."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from synthgen.generators.canvas import Flags, averaged, canvas_shape, coordinates, filled, stretched
from synthgen.generators.hiding import class_table, where_class
from synthgen.generators.streets import SKY, guess_sky, lies_flat, sky_table
from synthgen.generators.weather.options import Weather
from synthgen.lidar import points_in_image
from synthgen.sample import Floats, Pixels, Sample

_MOST_PIXELS = 600_000
_FARTHEST = 150  # metres, for anything but sky whose distance is a guess
_STREET_HALF_WIDTH = 12  # metres
_CROP_DISTANCE = 20  # metres
_GROUND_ENDS = 0.025  # this share of the height below the horizon, as something always stands in the way


class Layout(NamedTuple):
    """A scene on a canvas that is smaller than its image."""

    grey: Pixels
    nearness: Floats  # 1 / metres along the camera's axis, and 0 in the sky
    horizon: float  # a row
    focal: float  # in pixels
    basis: str  # what the distances come from


class Surveyor:
    def __init__(self, options: Weather, classes: Sequence[str], name: str) -> None:
        self.options = options
        ground = list(filter(lies_flat, classes)) if options.ground is None else options.ground
        self.is_ground = class_table(classes, ground, f"generators.{name}.ground")
        self.is_sky = class_table(classes, options.sky or (), f"generators.{name}.sky")
        if options.sky is None and (usual := sky_table(classes)) is not None:
            self.is_sky = usual == SKY

    def layout(self, sample: Sample, coarseness: int) -> Layout:
        """On a canvas whose sides are at least `coarseness` times shorter, unless the image is tiny."""
        height, width = sample.image.shape[:2]
        shape = canvas_shape((height, width), max(min(_MOST_PIXELS, height * width) // coarseness**2, 64 * 64))
        image = averaged(sample.image, shape)
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        focal = shape[1] / 2 / math.tan(math.radians(self.options.field_of_view) / 2)
        mask = None if sample.mask is None else stretched(sample.mask, shape, cv2.INTER_NEAREST_EXACT)
        ground = np.zeros(shape, bool) if mask is None else where_class(mask, self.is_ground)
        basis, measured = _measured(sample, shape)
        if mask is not None and self.is_sky.any():
            sky = where_class(mask, self.is_sky)
        else:
            sky = guess_sky(image).view(bool) & ~ground
            if measured is not None:
                sky &= cv2.dilate(measured, np.ones((3, 3))) == 0
        horizon = self._horizon(ground, sky)
        if measured is None and sample.label is not None:
            return Layout(grey, np.full(shape, 1 / _CROP_DISTANCE, np.float32), horizon, focal, "constant")
        x, y = coordinates(shape)
        plane = np.maximum((y + 0.5 - horizon) / (focal * self.options.camera_height), 1 / _FARTHEST)
        if measured is not None:
            nearness = _filled(measured)
        elif mask is not None and ground.any():
            basis, nearness = "mask", _standing(mask, ground, plane)
        else:
            basis, nearness = "plane", np.maximum(plane, np.abs(x - shape[1] / 2) / (focal * _STREET_HALF_WIDTH))
        if measured is None and sample.objects is not None and sample.objects.instances is not None:
            feet = (sample.objects.boxes[:, 3] * shape[0] / height).astype(int).clip(0, shape[0] - 1)
            instances = stretched(sample.objects.instances, shape, cv2.INTER_NEAREST_EXACT)
            nearness = np.maximum(nearness, np.append(np.float32(0), plane[feet]).take(instances))
        return Layout(grey, nearness * ~sky, horizon, focal, basis)

    def _horizon(self, ground: Flags, sky: Flags) -> float:
        height, width = ground.shape
        if self.options.horizon is not None:
            return self.options.horizon * height
        if not (rows := np.flatnonzero(ground.sum(axis=1) > 0.02 * width)).size:
            return float(np.flatnonzero(sky.sum(axis=1) > 0.02 * width).max(initial=height // 2))
        return min(float(rows[0]) - _GROUND_ENDS * height, 0.6 * height)


def _measured(sample: Sample, shape: tuple[int, int]) -> tuple[str, Floats | None]:
    """Nearness where a sensor gives it, and 0 elsewhere."""
    nearness = np.zeros(shape, np.float32)
    if sample.depth is not None:
        depth = stretched(sample.depth, shape, cv2.INTER_NEAREST_EXACT)
        if np.divide(1, depth, out=nearness, where=depth > 0).any():
            return "depth", nearness
    if sample.lidar is not None:
        height, width = sample.image.shape[:2]
        columns, rows, depths = points_in_image(sample.lidar, height, width)
        np.maximum.at(nearness, (rows * shape[0] // height, columns * shape[1] // width), 1 / depths)
        if nearness.any():
            # The scanner sits elsewhere and sees past edges, so its far points land among those of near objects.
            return "lidar", cv2.morphologyEx(nearness, cv2.MORPH_CLOSE, np.ones((3, 3)))
    return "", None


def _filled(measured: Floats) -> Floats:
    """Each gap takes the closest measurement, which above a scanner's top beam carries walls and trees upwards."""
    gaps = (measured == 0).view(np.uint8)
    if not gaps.any():
        return measured
    nearness, reach = filled(measured, gaps)
    height = len(measured)
    smooth = cv2.blur(nearness, (height // 3 + 1, height // 12 + 1))
    return nearness + np.clip(reach * (12 / height) - 0.2, 0, 1) * (smooth - nearness)


def _standing(mask: Pixels, ground: Flags, plane: Floats) -> Floats:
    """In each column a class is as far as its foot. Between the columns where that shows, it is a flat wall."""
    width = mask.shape[1]
    rows, columns = np.divmod(np.flatnonzero(ground[1:] & ~ground[:-1]), width)
    feet = np.zeros((256, width), np.float32)
    np.maximum.at(feet, (mask[rows, columns], columns), plane[rows, 0])
    walls = np.full_like(feet, 1 / _FARTHEST)
    if len(rows):
        walls[:] = _wall(feet.max(axis=0)) / 2  # a class with no foot in sight is somewhere behind the others
    for number in np.flatnonzero(feet.any(axis=1)):
        walls[number] = _wall(feet[number])
    upright = walls.take(mask.astype(np.int32) * width + np.arange(width, dtype=np.int32))
    return np.maximum(upright * ~ground, plane)


def _wall(feet: Floats) -> Floats:
    seen = np.flatnonzero(feet)
    line = np.interp(np.arange(len(feet)), seen, feet[seen]).astype(np.float32)
    return cv2.blur(line[None], (len(feet) // 16 + 1, 1))[0]
