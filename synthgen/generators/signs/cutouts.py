"""Plates cut from cropped photos of signs, by finding the outline that road signs of that class have."""

import itertools
from collections import defaultdict
from collections.abc import Collection
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.generators.signs.plate import Plate, squared
from synthgen.images import resized
from synthgen.sample import Floats, Pixels, Sample, Stream
from synthgen.seeds import rng_for

_MOST_PHOTOS, _MOST_READ = 24, 20_000  # a class, and a stream
_SIDE, _DIRECTIONS, _POINTS = 64, 12, 48
_SHAPES = {
    "circle": [(np.cos(turn), np.sin(turn)) for turn in np.linspace(0, 2 * np.pi, _POINTS, endpoint=False)],
    "triangle": [(-0.06, -1), (0.06, -1), (1, 0.88), (0.94, 1), (-0.94, 1), (-1, 0.88)],
    "inverted triangle": [(-0.06, 1), (0.06, 1), (1, -0.88), (0.94, -1), (-0.94, -1), (-1, -0.88)],
    "diamond": [(0, -1), (1, 0), (0, 1), (-1, 0)],
    "rectangle": [(-1, -1), (1, -1), (1, 1), (-1, 1)],
}
_EXTENTS = np.arange(0.42, 1.0, 0.035)  # of the outline, as a share of the crop
_PLACES = list(itertools.product((0.9, 1, 1.1), (-0.1, 0, 0.1), *[np.arange(-4.5, 5, 1.5)] * 2))  # aspect, roll, x, y
_OPPONENT = np.array([[0.33, 0.34, 0.33], [1.5, -1.5, 0], [0.6, 0.6, -1.2]], np.float32)


def cut_plates(stream: Stream, side: int, wanted: Collection[str]) -> list[Plate]:
    """From the largest photos of each wanted class."""
    if not any(name in wanted for name in stream.classes):
        return []
    size = stream.size or _MOST_PHOTOS * len(stream.classes)
    by_class: dict[int, list[Sample]] = defaultdict(list)
    for sample in stream.take(sorted(rng_for("cutouts").permutation(size)[:_MOST_READ].tolist())):
        assert sample.label is not None
        if stream.classes[sample.label] not in wanted:
            continue
        photos = by_class[sample.label]
        photos.append(sample)
        photos.sort(key=lambda photo: -min(*photo.image.shape[:2], side))
        del photos[_MOST_PHOTOS:]
    plates = []
    for label, photos in sorted(by_class.items()):
        edges = [_edges(photo.image) for photo in photos]
        fits = {shape: [edge.take(_outlines(shape)).mean(axis=2) for edge in edges] for shape in _SHAPES}
        shape = max(fits, key=lambda shape: sum(fit[len(_EXTENTS) // 4 :].max() for fit in fits[shape]))
        for photo, fit in zip(photos, fits[shape], strict=True):
            pixels = _cut(photo.image, shape, _outermost(fit), side)
            plates.append(Plate(pixels, 1.0, stream.classes[label], str(photo.provenance["source"])))
    return plates


def _pose(extent: float, aspect: float, roll: float, x: float, y: float) -> NDArray[np.float64]:
    """From a shape's own coordinates to a crop of _SIDE pixels."""
    half_x, half_y = extent * _SIDE / 2 * aspect**0.5, extent * _SIDE / 2 / aspect**0.5
    centre = (_SIDE - 1) / 2
    return np.array([[half_x, -half_y * roll, centre + x], [half_x * roll, half_y, centre + y]])


@cache
def _outlines(shape: str) -> NDArray[np.int32]:
    """For each extent and place, where the outline's points fall in a flattened edge map."""
    corners = np.array([*_SHAPES[shape], _SHAPES[shape][0]], float)
    lengths = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    along = (np.arange(_POINTS) + 0.5) / _POINTS * lengths[-1]
    points = np.stack([np.interp(along, lengths, axis) for axis in corners.T] + [np.ones(_POINTS)])
    tangents = np.diff(corners, axis=0)[np.searchsorted(lengths, along) - 1].T
    poses = np.array([[_pose(extent, *place) for place in _PLACES] for extent in _EXTENTS])
    x, y = np.moveaxis((poses @ points).round().clip(0, _SIDE - 1), 2, 0)
    across, down = np.moveaxis(poses[..., :2] @ tangents, 2, 0)
    direction = (np.arctan2(across, -down) / np.pi * _DIRECTIONS).round() % _DIRECTIONS
    return ((direction * _SIDE + y) * _SIDE + x).astype(np.int32)


def _edges(photo: Pixels) -> Floats:
    """How clearly an edge faces each direction at each pixel, however dark the photo."""
    image = cv2.GaussianBlur(cv2.transform(np.sqrt(resized(photo, _SIDE).astype(np.float32)), _OPPONENT), (0, 0), 0.9)
    dx, dy = cv2.Sobel(image, -1, 1, 0), cv2.Sobel(image, -1, 0, 1)
    angles = np.arange(_DIRECTIONS, dtype=np.float32)[:, None, None, None] * np.float32(np.pi / _DIRECTIONS)
    facing = np.linalg.norm(dx * np.cos(angles) + dy * np.sin(angles), axis=3)
    clear = np.maximum(facing - 1.5 * np.roll(facing, _DIRECTIONS // 2, axis=0), 0)
    return (clear / (clear + np.percentile(facing, 70) + 1e-3)).astype(np.float32)


def _outermost(fit: Floats) -> NDArray[np.float64]:
    """The inside of a border is often the clearest edge, so look outwards from the best fit for a fainter one."""
    extent, place = divmod(int(fit.argmax()), len(_PLACES))
    places = np.array(_PLACES)
    near = np.flatnonzero((abs(places - places[place]) <= (0.11, 0.01, 1.6, 3.1)).all(axis=1))
    profile = fit[:, near].max(axis=1)
    outer = [
        index
        for index in range(extent + 2, len(_EXTENTS))
        if _EXTENTS[index] < 1.6 * _EXTENTS[extent]
        and profile[index] >= max(0.6 * profile[extent], profile[index - 1 : index + 2].max())
    ]
    if outer:
        extent = max(outer, key=lambda index: profile[index])
        place = near[fit[extent, near].argmax()]
    return _pose(max(_EXTENTS[extent] * 1.04, 0.62), *_PLACES[place])


def _cut(photo: Pixels, shape: str, pose: NDArray[np.float64], side: int) -> Pixels:
    """The plate, flattened, with its contrast stretched as if it were well lit."""
    square = resized(photo, 2 * _SIDE)
    to_shape = np.array([[2 / side, 0, 1 / side - 1], [0, 2 / side, 1 / side - 1], [0, 0, 1]])
    matrix = (2 * pose + [[0, 0, 0.5]] * 2) @ to_shape
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    face = cv2.warpAffine(square, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    alpha = np.zeros((side, side), np.uint8)
    corners = ((np.array(_SHAPES[shape]) + 1) * side / 2 - 0.5) * 16
    cv2.fillConvexPoly(alpha, corners.round().astype(np.int32), 255, cv2.LINE_AA, 4)
    inside = face[cv2.erode(alpha, np.ones((side // 10,) * 2), borderValue=0) > 127]
    darkest = inside.min(axis=1)
    white = inside[darkest >= np.percentile(darkest, 95)].mean(axis=0)
    level = np.percentile(inside.max(axis=1), 97)
    # The whitest paint gives the light's colour, unless the plate has none.
    white = (white / white.max()).clip(0.7, 1) * level if white.max() > 0 else np.ones(3)
    black = 0.8 * np.percentile(darkest, 2)
    face = (face - black) / np.maximum(white - black, 4) * 245
    return squared(np.dstack([face.clip(0, 255).astype(np.uint8), alpha]), side)
