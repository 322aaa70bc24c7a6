"""KITTI's calibration, and the geometry between a scan, its 3D boxes and its image."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from synthgen.errors import InputError
from synthgen.sample import ATTRIBUTES, Floats, Lidar, Objects

Reals = NDArray[np.float64]

_CAMERAS = ("P0", "P1", "P2", "P3")
_SHAPES = dict.fromkeys(_CAMERAS, (3, 4)) | {"R0_rect": (3, 3), "Tr_velo_to_cam": (3, 4), "Tr_imu_to_velo": (3, 4)}
_LARGEST = 1e9  # of a matrix's numbers, so that no projection overflows
_REQUIRED = ("P2", "R0_rect", "Tr_velo_to_cam")
# A mirror turns round the camera's x, and the y of the scanner and of the IMU.
_CAMERA_MIRROR, _SCANNER_MIRROR = np.array([-1.0, 1, 1, 1]), np.array([1.0, -1, 1, 1])
_MIRRORS = dict.fromkeys(_CAMERAS, np.outer(np.ones(3), _CAMERA_MIRROR)) | {
    "R0_rect": np.outer(_CAMERA_MIRROR[:3], _CAMERA_MIRROR[:3]),
    "Tr_velo_to_cam": np.outer(_CAMERA_MIRROR[:3], _SCANNER_MIRROR),
    "Tr_imu_to_velo": np.outer(_SCANNER_MIRROR[:3], _SCANNER_MIRROR),
}


def parse_calibration(text: str, where: object) -> dict[str, Reals]:
    """KITTI's seven matrices, as far as the text has them, from lines such as 'P2: 721.5 0 ...'."""
    found = {}
    for line, row in enumerate(text.splitlines(), 1):
        name, *cells = row.replace(":", " ").split() or [""]
        if shape := _SHAPES.get(name):
            try:
                matrix = np.array(cells, np.float64).reshape(shape)
            except ValueError:
                matrix = np.full(shape, np.nan)
            if not (np.abs(matrix) < _LARGEST).all():
                raise InputError(f"{where}:{line}: {name} should be {matrix.size} numbers, with spaces between them.")
            if name in found:
                raise InputError(f"{where}:{line}: {name} is given twice. Remove one.")
            found[name] = matrix
    if missing := [name for name in _REQUIRED if name not in found]:
        raise InputError(f"{where}: has no line for {' or '.join(missing)}. Expected KITTI's object calibration.")
    return {name: found[name] for name in _SHAPES if name in found}


def calibration_text(calibration: Mapping[str, Reals]) -> str:
    return "".join(f"{name}: {' '.join(f'{x:.12e}' for x in matrix.flat)}\n" for name, matrix in calibration.items())


def in_camera(lidar: Lidar) -> Reals:
    """The points in the frame of the 3D boxes: metres to the right, down and ahead."""
    matrix = lidar.calibration["R0_rect"] @ lidar.calibration["Tr_velo_to_cam"]
    return lidar.points[:, :3] @ matrix[:, :3].T + matrix[:, 3]


def points_in_image(lidar: Lidar, height: int, width: int) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The column, the row and the depth in metres of each point that the image shows."""
    camera = lidar.calibration["P2"]
    projected = in_camera(lidar) @ camera[:, :3].T + camera[:, 3]
    x, y, depths = projected[projected[:, 2] > 0].T
    columns, rows = np.rint(x / depths), np.rint(y / depths)
    shown = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    return columns[shown].astype(np.intp), rows[shown].astype(np.intp), depths[shown].astype(np.float32)


def boxes_3d(objects: Objects) -> Reals:
    """(boxes, 7) in the order of KITTI's columns: height, width, length, x, y, z of the base's centre, rotation_y."""
    columns = zip(*map(objects.attribute, ("dimensions", "location", "rotation_y")), strict=True)
    return np.array([(*size, *place, turn) for size, place, turn in columns], np.float64).reshape(-1, 7)


def seen_through(lidar: Lidar, view: Reals) -> Lidar:
    """After the image has moved by `view`, a matrix on pixel centres. A mirrored image shows a mirrored world."""
    points = lidar.points
    calibration = {name: view @ matrix if name in _CAMERAS else matrix for name, matrix in lidar.calibration.items()}
    if is_mirror(view):
        points = points * _SCANNER_MIRROR.astype(np.float32)
        calibration = {name: matrix * _MIRRORS[name] + 0.0 for name, matrix in calibration.items()}  # no -0
    return Lidar(points, calibration)


def is_mirror(view: Reals) -> bool:
    return bool(view[0, 0] < 0)


def mirrored_boxes(objects: Objects) -> Objects:
    """With the 3D boxes of the mirrored world. What is unknown stays so."""
    attributes, nowhere = dict(objects.attributes), ATTRIBUTES["location"].unknown
    if places := attributes.get("location"):
        attributes["location"] = [(x if (x, y, z) == nowhere else 0 - x, y, z) for x, y, z in places]
    for name in attributes.keys() & {"alpha", "rotation_y"}:
        attributes[name] = [
            angle if angle == ATTRIBUTES[name].unknown else round(math.remainder(math.pi - angle, math.tau), 6)
            for angle in attributes[name]
        ]
    return replace(objects, attributes=attributes)
