"""A sign's flat face."""

from dataclasses import dataclass

import numpy as np

from synthgen.images import resized
from synthgen.sample import Pixels


@dataclass(frozen=True)
class Plate:
    """RGBA stretched to a square. Colour is defined outside the outline too, so resampling leaves no dark fringe."""

    pixels: Pixels
    aspect: float  # width over height on the road
    label: str
    origin: str


def plate_side(crop_size: int) -> int:
    """Sharp in the largest crop, yet close enough to its size for one warp not to alias."""
    return crop_size * 5 // 4


def squared(rgba: Pixels, side: int) -> Pixels:
    """The image resized to a square, with a clear margin of one pixel."""
    square = np.pad(resized(rgba, side - 2), ((1, 1), (1, 1), (0, 0)), mode="edge")
    square[[0, -1], :, 3] = square[:, [0, -1], 3] = 0
    return square
