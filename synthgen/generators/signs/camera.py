"""A scene through a car's camera: blur, few pixels, wrong exposure, noise, sharpening, compression."""

import math

import cv2
import numpy as np

from synthgen.generators.signs.mosaic import through_mosaic
from synthgen.generators.signs.shot import Shot, past
from synthgen.sample import Floats, Pixels
from synthgen.seeds import rng_for


class Camera:
    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self.grain = rng_for(seed, "grain").standard_normal(1 << 19, np.float32)

    def shoot(self, scene: Floats, shot: Shot, rng: np.random.Generator) -> Pixels:
        pixels = min(self.size, round(shot.sign_pixels(self.size) / shot.extent(self.size)))
        # Blur mixes light, not display values: that is why bright paint swallows thin dark strokes.
        light = scene * np.abs(scene)
        softness = 0.25 + 0.17 * shot.defocus + 0.7 * past(shot.defocus, 0.7) ** 2
        light = cv2.GaussianBlur(light, (0, 0), self.size / pixels * softness)
        if shake := past(shot.shake, 0.82):
            light = cv2.filter2D(light, -1, _streak(self.size * (0.03 + 0.11 * shake**2), rng.normal(0, 0.7)))
        light = cv2.resize(light, (pixels, pixels), interpolation=cv2.INTER_LINEAR)
        image = self._expose(cv2.sqrt(np.abs(light)), shot, rng)
        if mosaic := past(shot.mosaic, 0.15):
            image = through_mosaic(image, mosaic)
        if sharpening := past(shot.sharpening, 0.85):
            image = cv2.addWeighted(image, 1 + sharpening, cv2.GaussianBlur(image, (0, 0), 1), -sharpening, 0)
        if compression := past(shot.compression, 0.9):
            quality = (cv2.IMWRITE_JPEG_QUALITY, int(95 - 45 * compression))
            image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR)
        return cv2.resize(image, (self.size, self.size), interpolation=cv2.INTER_CUBIC)

    def _expose(self, image: Floats, shot: Shot, rng: np.random.Generator) -> Pixels:
        burnt = past(shot.exposure, 0.78)
        white = 255 * (1 + 1.9 * burnt**1.5 if burnt else 0.07 ** ((1 - shot.exposure / 0.78) ** 1.3))
        warmth, tint = _bell(shot.warmth), _bell(shot.tint)
        gains = [white * math.exp(shift) for shift in (0.08 * warmth - 0.02, 0.032 * tint - 0.01, 0.04 - 0.1 * warmth)]
        floor = 3 + (10 + 0.16 * white) * shot.haze + 80 * past(shot.haze, 0.92) ** 2
        start, *cast = rng.random(4).tolist()
        matrix = np.zeros((3, 4), np.float32)
        for channel in range(3):
            matrix[channel, channel] = gains[channel] * (1 - floor / 255)
            matrix[channel, 3] = floor * (0.92 + 0.16 * cast[channel])
        image = cv2.transform(cv2.pow(image + 1e-6, 0.85 + 1.3 * shot.curve), matrix)
        first = int(start * (len(self.grain) - image.size))
        grain = self.grain[first : first + image.size].reshape(image.shape)
        strength = (0.7 + white * 0.018) * (0.2 + shot.noise**2)
        return cv2.addWeighted(image, 1, grain, strength, 0, dtype=cv2.CV_8U)


def _bell(quantile: float) -> float:
    """Close to a standard normal's value at that quantile, without its far tails."""
    return 0.6 * math.log((quantile + 0.01) / (1.01 - quantile))


def _streak(length: float, angle: float) -> Floats:
    reach = math.ceil(length / 2)
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
    kernel = np.clip(length / 2 + 0.5 - abs(along), 0, 1) * np.clip(1 - abs(across), 0, 1)
    return (kernel / kernel.sum()).astype(np.float32)
