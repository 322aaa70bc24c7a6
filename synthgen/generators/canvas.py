"""Smooth fields over an image, which are cheaper to draw on a smaller canvas and then enlarge."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from synthgen.sample import Floats, Pixels

Shape = tuple[int, ...]  # height and width, and perhaps channels
Flags = NDArray[np.bool_]


def mean_side(shape: Shape) -> float:
    return math.sqrt(shape[0] * shape[1])


def canvas_shape(shape: Shape, most_pixels: int) -> tuple[int, int]:
    scale = min(1, math.sqrt(most_pixels / (shape[0] * shape[1])))
    return max(2, round(shape[0] * scale)), max(2, round(shape[1] * scale))


def stretched(field: NDArray[Any], shape: Shape, method: int = cv2.INTER_LINEAR) -> NDArray[Any]:
    return field if field.shape[:2] == shape[:2] else cv2.resize(field, (shape[1], shape[0]), interpolation=method)


def averaged(image: NDArray[Any], shape: Shape) -> NDArray[Any]:
    """Reduced without aliasing. OpenCV is several times faster at halving than at other ratios."""
    while image.shape[0] >= 2 * shape[0] and image.shape[1] >= 2 * shape[1]:
        image = stretched(image, (image.shape[0] // 2, image.shape[1] // 2))
    return stretched(image, shape)


def tinted(field: Floats, colour: ArrayLike) -> Pixels:
    return cv2.merge([cv2.convertScaleAbs(field, alpha=level) for level in np.asarray(colour, float).tolist()])


def painted(image: Pixels, paint: Pixels, opacity: Floats) -> Pixels:
    return cv2.blendLinear(image, paint, 1 - opacity, opacity)


def filled(field: NDArray[Any], gaps: Pixels) -> tuple[NDArray[Any], Floats]:
    """With the closest value in each gap, and how far that is."""
    reach, closest = cv2.distanceTransformWithLabels(gaps, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return field[gaps == 0].take(closest - 1), reach


def touching(pieces: NDArray[np.int32], part: NDArray[np.int32]) -> Flags:
    """Of numbered pieces, those that have a pixel in this part of them. 0 is no piece."""
    is_in_part = np.zeros(pieces.max() + 1, bool)
    is_in_part[part] = True
    is_in_part[0] = False
    return is_in_part.take(pieces)


def blurred(field: NDArray[Any], sigma: float) -> NDArray[Any]:
    """A Gaussian blur that costs no more for being wide."""
    step = max(1, int(sigma / 1.5))
    small = averaged(field, (math.ceil(field.shape[0] / step), math.ceil(field.shape[1] / step)))
    side = 2 * math.ceil(2.5 * sigma / step) + 1
    return stretched(cv2.GaussianBlur(small, (side, side), sigma / step), field.shape)


def fractal(rng: np.random.Generator, roughness: float, side: int) -> Floats:
    """Fractal noise with mean 0 and deviation 1. A roughness near 1 is all fine grain, near 0.4 soft blobs."""
    field = np.zeros((side, side), np.float32)
    for octave, cells in enumerate((3, 6, 12, 24, 48)):
        grid = rng.standard_normal((cells, cells), np.float32)
        field += roughness**octave * cv2.resize(grid, (side, side), interpolation=cv2.INTER_CUBIC)
    return (field - field.mean()) / field.std()


def patches(rng: np.random.Generator, shape: Shape, roughness: float) -> Floats:
    """Fractal noise with a deviation near 1."""
    side = max(shape[:2])
    rows, columns = (max(1, round(48 * length / side)) for length in shape[:2])
    return stretched(fractal(rng, roughness, 48)[:rows, :columns], shape, cv2.INTER_CUBIC)


def grain(rng: np.random.Generator, shape: Shape, height: float, width: float | None = None) -> Floats:
    """Noise with a deviation near 1, whose grains have this size in pixels."""
    cells = math.ceil(shape[0] / max(1, height)) + 1, math.ceil(shape[1] / max(1, width or height)) + 1
    return stretched(rng.standard_normal(cells, np.float32), shape, cv2.INTER_CUBIC)


def coordinates(shape: Shape) -> tuple[Floats, Floats]:
    """Each pixel's x as a row and its y as a column, which broadcast to the shape."""
    return np.arange(shape[1], dtype=np.float32)[None], np.arange(shape[0], dtype=np.float32)[:, None]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
