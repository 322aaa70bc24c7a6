"""A posed sign in its surroundings: paint, wear, mounting, background and light."""

import math
from functools import cached_property

import cv2
import numpy as np

from synthgen.generators.canvas import fractal
from synthgen.generators.signs.catalogue import Catalogue, PosedSign
from synthgen.generators.signs.scenery import SIDE, backdrop
from synthgen.generators.signs.shot import past
from synthgen.sample import Floats
from synthgen.seeds import rng_for

_BACKDROPS, _FIELDS = 384, 128
_LUMA = np.full((3, 1), 1, np.float32) * np.array([0.35, 0.5, 0.15], np.float32)
_HUE_TURN = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], np.float32) / math.sqrt(3)
_DULLER_RED = np.array([[-1, 1, 0], [0, 0, 0], [0, 0, 0]], np.float32)
_IDENTITY = np.eye(3, dtype=np.float32)


def _blend(under: Floats, over: Floats, alpha: Floats) -> Floats:
    return under + (over - under) * cv2.merge([alpha] * 3)


class Stage:
    def __init__(self, catalogue: Catalogue, size: int) -> None:
        rng = rng_for(catalogue.seed, "stage")
        self.catalogue, self.size = catalogue, size
        self.soft_fields = [fractal(rng, rng.uniform(0.2, 0.6), SIDE) for _ in range(_FIELDS)]
        self.rough_fields = [fractal(rng, rng.uniform(0.6, 1.2), SIDE) for _ in range(_FIELDS)]

    @cached_property
    def backdrops(self) -> list[Floats]:
        rng = rng_for(self.catalogue.seed, "backdrops")
        return [backdrop(rng) for _ in range(_BACKDROPS)]

    def layer(self, sign: PosedSign, rng: np.random.Generator) -> Floats:
        """The weathered sign alone, as RGBA."""
        return cv2.merge([self.weathered(sign, rng), sign.alpha])

    def scene(self, sign: PosedSign, rng: np.random.Generator) -> Floats:
        """Brightness as a display shows it, with a well-lit white at 1 and no upper limit."""
        face = self.weathered(sign, rng)
        level, shadow, glare, hidden = rng.random(4).tolist()
        backlight = sign.shot.backlight
        behind = self._window(self.backdrops, rng) * (0.25 * 7**backlight * 4 ** past(backlight, 0.85))
        behind = self._mount(behind, sign, rng)
        if shadow < 0.2:  # of a tree, or of the plate above
            edge = np.clip(
                self._window(self.soft_fields if level < 0.7 else self.rough_fields, rng) * (1 + 4 * hidden), -1, 1
            )
            face *= cv2.merge([np.exp(edge * rng.uniform(0.1, 0.55))] * 3)
        if glare < 0.1:
            face += cv2.merge([np.maximum(self._window(self.soft_fields, rng) - 0.3, 0) * rng.uniform(0.1, 0.5)] * 3)
        image = _blend(behind, face, sign.alpha)
        if hidden < 0.08:  # a branch or a post in front
            ends = rng.uniform(-0.1, 1.1, 2) * self.size
            width = int(self.size * rng.uniform(0.02, 0.1)) + 1
            shade = (rng.uniform(0.05, 0.6) * rng.uniform(0.85, 1.15, 3)).tolist()
            cv2.line(image, (int(ends[0]), -5), (int(ends[1]), self.size + 5), shade, width)
        return image

    def weathered(self, sign: PosedSign, rng: np.random.Generator) -> Floats:
        """The sign's face after years outdoors: another batch of paint, fading, dirt, stickers."""
        hue, red, fade, faded, dirt, stickers = rng.random(6).tolist()
        saturation = 0.4 + (1.15 - 0.4) * math.sqrt(sign.shot.saturation)
        paint = _LUMA + saturation * (_IDENTITY - _LUMA + (hue - 0.5) * 0.5 * _HUE_TURN)
        face = cv2.transform(sign.colour, paint @ (_IDENTITY + 0.25 * red * _DULLER_RED))
        if faded < 0.15:  # sunlight bleaches red long before black
            redness = np.maximum(sign.colour[..., 0] - sign.colour[..., 2], 0)
            face += cv2.merge([redness * (0.6 * fade)] * 3) * (1 - face)
        if dirt < 0.18:
            patches = np.clip(self._window(self.rough_fields, rng) * 0.4 + rng.uniform(-0.5, 0.2), 0, 1)
            cover = patches * rng.uniform(0.3, 0.9)
            face = _blend(face, np.full_like(face, rng.uniform(0.15, 0.9)), cover)
        for _ in range(int(rng.integers(1, 4)) if stickers < 0.12 else 0):
            box = (
                (rng.uniform(0.25, 0.75, 2) * self.size).tolist(),
                (rng.uniform(0.04, 0.14, 2) * self.size).tolist(),
                180 * rng.random(),
            )
            colour = (rng.random() * 0.8 + rng.uniform(0, 0.3, 3)).tolist()
            cv2.fillConvexPoly(face, cv2.boxPoints(box).astype(np.int32), colour)
        return face.astype(np.float32, copy=False)

    def _window(self, bank: list[Floats], rng: np.random.Generator) -> Floats:
        """A random part of a random picture, scaled to the crop, tilted and perhaps mirrored."""
        pick, zoom, tilt, mirror, x, y = rng.random(6).tolist()
        span = SIDE * (0.4 + 0.55 * zoom)
        step, slack = span / self.size, SIDE - span
        across, tilt = step if mirror < 0.5 else -step, (tilt - 0.5) * 0.3 * step
        matrix = np.array([[across, tilt, x * slack + (across < 0) * span], [-tilt, step, y * slack]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = bank[int(pick * len(bank))]
        return cv2.warpAffine(picture, matrix, (self.size, self.size), flags=flags, borderMode=cv2.BORDER_REFLECT)

    def _mount(self, behind: Floats, sign: PosedSign, rng: np.random.Generator) -> Floats:
        """A pole, and the edges of the plates that share it."""
        side = self.catalogue.side
        pole, width, shade, through, above, below, panel = rng.random(7).tolist()

        def paint(left: float, top: float, right: float, bottom: float, colour: list[float]) -> None:
            corners = np.array([[(left, top), (right, top), (right, bottom), (left, bottom)]]) * side
            cv2.fillConvexPoly(behind, cv2.perspectiveTransform(corners, sign.pose).astype(np.int32), colour)

        if pole < 0.75:
            half = 0.03 + 0.05 * width
            paint(0.5 - half, -0.6 if through < 0.3 else 0.5, 0.5 + half, 1.6, [0.1 + 0.8 * shade] * 3)
        if panel < 0.12:
            paint(0.1 * width, 1.04, 1 - 0.1 * width, 1.6, [0.6 + 0.4 * shade] * 3)
            paint(0.25, 1.12, 0.75, 1.2, [0.3] * 3)
        for chance, direction in ((above, -1), (below, 1)):
            if chance < 0.12:
                pose = sign.pose @ np.array([[1, 0, 0], [0, 1, direction * side * (1 + 0.08 * width)], [0, 0, 1]])
                other = int(rng.integers(len(self.catalogue.plates)))
                behind = _blend(behind, *self.catalogue.project(other, sign.style, pose, self.size))
        return behind
