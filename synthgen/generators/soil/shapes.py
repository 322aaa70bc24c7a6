"""Where dirt lies. Sizes are shares of the canvas's mean side, so dirt looks the same at any resolution."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.generators.canvas import Shape, coordinates, grain, mean_side, patches
from synthgen.sample import Floats, Pixels

_SUBPIXEL_BITS = 4
_ROUNDS, _MOST_IN_ROUND = 12, 2000


class Dirt(NamedTuple):
    opacity: Floats  # the share of each pixel's light that is replaced, and exactly 0 where the lens is clean
    colour: Pixels  # what replaces it, at any size


class Blots(NamedTuple):
    numbers: NDArray[np.uint16]  # of each pixel's blot, and 0 between them
    circles: Floats  # by number: x, y and radius

    @property
    def inside(self) -> Floats:
        return (self.numbers > 0).astype(np.float32)


def brightness(scene: Pixels) -> float:
    return float(np.mean(cv2.mean(scene)[:3]))


def blots(rng: np.random.Generator, shape: Shape, share: float, radii: tuple[float, float], clumping: float) -> Blots:
    """Ellipses over `share` of the canvas."""
    canvas, circles = np.zeros(shape[:2], np.uint16), np.zeros((1, 3), np.float32)
    pixels, cell = shape[0] * shape[1], mean_side(shape) / 32
    cells = math.ceil(shape[0] / cell), math.ceil(shape[1] / cell)
    odds = np.exp(clumping * patches(rng, cells, 0.6).astype(np.float64)).ravel()
    least, most = (max(0.8, radius * mean_side(shape)) for radius in radii)
    slant, stretch = rng.normal(90, 25), rng.uniform(0.05, 0.45)
    for _ in range(_ROUNDS):
        missing = share * pixels - cv2.countNonZero(canvas)
        if missing <= 0.03 * share * pixels:
            break
        # Small ones far outnumber large ones, as in any spray. The last is cut down to the area still missing.
        sizes = 1 / rng.uniform(1 / most, 1 / least, _MOST_IN_ROUND)
        areas = np.diff(np.minimum(np.cumsum(math.pi * sizes**2), missing), prepend=0)
        sizes = np.sqrt(areas[areas > 0] / math.pi)
        rows, columns = np.divmod(rng.choice(odds.size, len(sizes), p=odds / odds.sum()), cells[1])
        centres = (np.column_stack([columns, rows]) + rng.random((len(sizes), 2))) * cell
        axes = sizes[:, None] * np.exp(stretch * rng.random((len(sizes), 1)) * (1, -1))
        fixed = (np.column_stack([centres, axes]) * 2**_SUBPIXEL_BITS).astype(int).tolist()
        angles = rng.normal(slant, 25, len(sizes)).tolist()
        for number, (row, angle) in enumerate(zip(fixed, angles, strict=True), len(circles)):
            cv2.ellipse(canvas, row[:2], row[2:], angle, 0, 360, number, cv2.FILLED, cv2.LINE_8, _SUBPIXEL_BITS)
        circles = np.vstack([circles, np.column_stack([centres, sizes])], dtype=np.float32)
        odds = np.sqrt(odds)  # a clump that is full takes no more
    return Blots(canvas, circles)


def ragged(rng: np.random.Generator, wavelength: float, reach: float, *fields: Floats) -> list[Floats]:
    """With outlines that wander together by `reach` pixels."""
    shape = fields[0].shape
    x, y = (axis + reach * grain(rng, shape, wavelength) for axis in coordinates(shape))
    return [cv2.remap(field, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for field in fields]


def highest(field: Floats, cover: float) -> Floats:
    """How far the field rises above the level that leaves `cover` of it dry."""
    step = max(1, int(mean_side(field.shape) / 128))
    return np.maximum(field - np.quantile(field[::step, ::step], 1 - cover).astype(np.float32), 0)


def softened(outline: Floats, cover: float) -> Floats:
    """A blurred outline, cut off where it has spread over `cover`, from 0 to 1."""
    above = highest(outline, cover)
    return above / max(float(above.max()), 1e-6)
