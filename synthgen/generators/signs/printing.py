"""The same sign as different makers print it: border width, rim, symbol size, stroke weight."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from synthgen.generators.signs.plate import Plate
from synthgen.sample import Floats, Pixels

# Depths from a plate's centre (0) to its outline (1) at which symbols end, borders begin, and borders end.
_ZONES = (0.0, 0.6, 0.8, 0.95, 1.0, 2.0)


@dataclass(frozen=True)
class Geometry:
    """Each pixel's place in a plate, whatever its shape."""

    centre: Floats
    offsets: Floats
    depth: Floats

    @classmethod
    def of(cls, plate: Plate) -> Self:
        inside = cv2.distanceTransform((plate.pixels[..., 3] > 127).astype(np.uint8), cv2.DIST_L2, 5)
        points = np.indices(inside.shape, np.float32)[::-1].transpose(1, 2, 0)
        centre = points[inside >= 0.9 * inside.max()].mean(axis=0)
        depth = np.maximum(1 - inside / max(inside.max(), 1), 1e-3)
        return cls(centre, points - centre, cv2.GaussianBlur(depth, (0, 0), 0.7).astype(np.float32))


@dataclass(frozen=True)
class Style:
    """One maker's habits. All classes share each style, so a style says nothing about the class."""

    zones: tuple[float, ...]
    symbol: Floats  # displacement of the symbol, in plate widths, on a coarse grid
    weight: float  # above 0 dark strokes thicken, below 0 they thin
    rim: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        border = rng.uniform(0.66, 0.83)
        zones = (0.0, min(0.6 * rng.uniform(0.88, 1.1), border - 0.07), border, rng.uniform(0.9, 0.98), 1.0, 2.0)
        grid = np.indices((7, 7))[::-1].transpose(1, 2, 0) / 7 - 3 / 7
        stretch = np.array([rng.uniform(-0.08, 0.24), rng.uniform(-0.14, 0.12)])
        symbol = grid * stretch + rng.normal(0, 0.008, 2) + rng.normal(0, 0.004, (7, 7, 2))
        return cls(zones, symbol.astype(np.float32), rng.uniform(-0.5, 0.65), max(0, rng.uniform(-0.06, 0.09)))

    def print(self, plate: Plate, geometry: Geometry) -> Pixels:
        side, depth = len(plate.pixels), geometry.depth
        zoom = (np.interp(depth, self.zones, _ZONES) / depth).astype(np.float32)
        symbol_share = np.clip((self.zones[2] + 0.05 - depth) / 0.3, 0, 1)
        symbol = cv2.resize(self.symbol * side, (side, side), interpolation=cv2.INTER_CUBIC)
        source = geometry.centre + geometry.offsets * zoom[..., None] + symbol * symbol_share[..., None]
        face = cv2.remap(
            plate.pixels, source.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        reach = 2 * max(1, round(side / 80)) + 1
        morph = cv2.erode if self.weight > 0 else cv2.dilate
        heavier = morph(face, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
        face = cv2.addWeighted(face, 1 - abs(self.weight), heavier, abs(self.weight), 0)
        if self.rim:
            white = np.clip((depth - 1 + self.rim) * side / 2, 0, 1).astype(np.float32)
            face = cv2.blendLinear(np.full_like(face, 255), face, white, 1 - white)
        face[..., 3] = plate.pixels[..., 3]
        return face
