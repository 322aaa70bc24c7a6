"""Every plate of a set of classes, in every print style, ready to pose."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.generators.signs.legibility import Reader, Window
from synthgen.generators.signs.plate import Plate
from synthgen.generators.signs.printing import Geometry, Style
from synthgen.generators.signs.shot import Shot
from synthgen.sample import Floats, Pixels
from synthgen.seeds import rng_for

ATTEMPTS = 200  # at a legible crop, before a class is given up on
_HEAVIEST = 10  # a class's share of the samples, where one that resembles no other has 2
_MOST_STYLES, _FEWEST_STYLES = 32, 4
_PRINTED_PIXELS = 14_000_000  # bounds a worker's memory and start-up, however many plates there are


@dataclass(frozen=True)
class PosedSign:
    shot: Shot
    plate: int
    style: int
    pose: NDArray[np.float64]  # from the plate's pixels to the crop's
    colour: Floats  # in the crop, from 0 to 1
    alpha: Floats


class Catalogue:
    def __init__(self, plates: Sequence[Plate], classes: Sequence[str], seed: int) -> None:
        self.plates, self.classes, self.seed = plates, classes, seed
        self.side = len(plates[0].pixels)
        ids = {name: index for index, name in enumerate(classes)}
        self.labels = np.array([ids[plate.label] for plate in plates])
        self.by_class = [np.flatnonzero(self.labels == label).tolist() for label in range(len(classes))]
        self.styles = int(np.clip(_PRINTED_PIXELS // (len(plates) * self.side**2), _FEWEST_STYLES, _MOST_STYLES))
        self._geometries = [Geometry.of(plate) for plate in plates]
        self._windows = [Window(plate.pixels) for plate in plates]
        self._printed: dict[int, tuple[list[Pixels], Reader]] = {}

    def printed(self, style: int) -> tuple[list[Pixels], Reader]:
        if style not in self._printed:
            habits = Style.draw(rng_for(self.seed, "print style", style))
            faces = [
                habits.print(plate, geometry) if style % 4 else plate.pixels
                for plate, geometry in zip(self.plates, self._geometries, strict=True)
            ]
            self._printed[style] = faces, Reader(faces, self._windows, self.labels)
        return self._printed[style]

    def cycle(self, given: Mapping[str, int]) -> list[int]:
        """Labels in turn, so that any long run of indices has the exact balance.

        A class comes as often as given, or else more often the harder it is to tell from others.
        """
        crowding = self.printed(0)[1].crowding()
        weights = [
            given.get(name, min(_HEAVIEST, round(2 + 3.3 * math.sqrt(crowding[own].mean())))) if own else 0
            for name, own in zip(self.classes, self.by_class, strict=True)
        ]
        return [label for turn in range(max(weights)) for label, weight in enumerate(weights) if weight > turn]

    def pose(self, label: int, size: int, shot: Shot, rng: np.random.Generator) -> PosedSign:
        choices = self.by_class[label]
        plate, style = choices[int(rng.random() * len(choices))], int(rng.random() * self.styles)
        pose = _draw_pose(self.plates[plate].aspect, self.side, size, shot, rng)
        return PosedSign(shot, plate, style, pose, *self.project(plate, style, pose, size))

    def project(self, plate: int, style: int, pose: NDArray[np.float64], size: int) -> tuple[Floats, Floats]:
        face = self.printed(style)[0][plate]
        layer = cv2.warpPerspective(face, pose, (size, size), borderMode=cv2.BORDER_REPLICATE)
        colour = cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB).astype(np.float32) * np.float32(1 / 255)
        return colour, layer[..., 3].astype(np.float32) * np.float32(1 / 255)

    def is_legible(self, crop: Pixels, sign: PosedSign) -> bool:
        return self.printed(sign.style)[1].shows(crop, sign.plate, sign.pose)


def _draw_pose(aspect: float, side: int, size: int, shot: Shot, rng: np.random.Generator) -> NDArray[np.float64]:
    """A detector's box is stretched to a square, so the plate's own proportions mostly cancel."""
    roll, shear, tilt_x, tilt_y, shift_x, shift_y, stretch = rng.standard_normal(7).clip(-2.8, 2.8).tolist()
    fit, loose = rng.random(2).tolist()
    wild = 2.2 if loose < 0.18 else 1.0
    roll *= math.radians(2.8) * wild
    extent = size * shot.extent(size)
    kept = aspect ** (0.5 * fit * fit) * math.exp(0.045 * wild * stretch)
    half_x, half_y = extent / 2 * min(1, kept), extent / 2 * min(1, 1 / kept)
    cos, sin = math.cos(roll), math.sin(roll)
    shear *= 0.03 * wild
    centre = (size - 1) / 2
    x, y = (centre + 0.018 * wild * size * shift for shift in (shift_x, shift_y))
    tilt_x, tilt_y = 0.03 * tilt_x, 0.02 * tilt_y
    place = np.array([
        [half_x * cos + x * tilt_x, -half_y * sin + x * tilt_y, x],
        [half_x * (sin + shear) + y * tilt_x, half_y * cos + y * tilt_y, y],
        [tilt_x, tilt_y, 1],
    ])  # fmt: skip
    unit = 2 / (side - 2)
    return place @ np.array([[unit, 0, -unit * (side - 1) / 2], [0, unit, -unit * (side - 1) / 2], [0, 0, 1]])
