"""The circumstances of one picture."""

from typing import NamedTuple, Self

import numpy as np

_FEWEST_PIXELS, _MOST_PIXELS = 15.5, 80


class Shot(NamedTuple):
    """Each is a quantile from 0 to 1, so uniform numbers cover all cameras and a subset describes one."""

    distance: float
    margin: float
    defocus: float
    shake: float
    mosaic: float
    sharpening: float
    compression: float
    exposure: float
    curve: float
    haze: float
    noise: float
    warmth: float
    tint: float
    saturation: float
    backlight: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        return cls(*rng.random(len(cls._fields)).tolist())

    def sign_pixels(self, size: int) -> float:
        """How many of the sensor's pixels the sign is wide."""
        near = 1 - self.distance  # most pictures are of far signs, which are also the hardest to learn
        return _FEWEST_PIXELS * (max(size, _MOST_PIXELS) / _FEWEST_PIXELS) ** (0.55 * near + 0.45 * near**3)

    def extent(self, size: int) -> float:
        """The sign's share of the crop. Boxes are padded by a share or by some pixels, which a far sign feels most."""
        if self.margin < 0.12:
            return 1.02 - 0.17 * self.margin / 0.12
        pixels = self.sign_pixels(size)
        return pixels / (pixels + max(pixels * (0.1 + 0.25 * self.margin), 6 + 8 * self.margin))


def past(quantile: float, threshold: float) -> float:
    """0 up to the threshold, then rising towards 1: the strength of something that only some pictures have."""
    return max(0.0, (quantile - threshold) / (1 - threshold))
