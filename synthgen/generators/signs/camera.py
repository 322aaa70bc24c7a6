"""A scene through a car's camera: blur, few pixels, wrong exposure, noise, sharpening, compression."""

import math

import cv2
import numpy as np

from synthgen.sample import Floats, Pixels
from synthgen.seeds import rng_for

_FEWEST_PIXELS = 22


class Camera:
    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self.grain = rng_for(seed, "grain").standard_normal(1 << 19, np.float32)

    def shoot(self, scene: Floats, rng: np.random.Generator) -> Pixels:
        distance, focus, shaken, mosaic, sharpen, compress, quality = rng.random(7).tolist()
        pixels = round(_FEWEST_PIXELS * (max(self.size, 72) / _FEWEST_PIXELS) ** (distance**1.3))
        pixels = min(pixels, self.size)
        # Blur mixes light, not display values: that is why bright paint swallows thin dark strokes.
        light = scene * np.abs(scene)
        light = cv2.GaussianBlur(light, (0, 0), self.size / pixels * (0.25 + 0.75 * focus**2))
        if shaken < 0.2:
            light = cv2.filter2D(light, -1, _streak(self.size * rng.uniform(0.03, 0.11), rng.normal(0, 0.8)))
        light = cv2.resize(light, (pixels, pixels), interpolation=cv2.INTER_LINEAR)
        image = self._expose(cv2.sqrt(np.abs(light)), rng)
        if mosaic < 0.35:
            image = _demosaiced(image)
        if sharpen < 0.2:
            image = cv2.addWeighted(image, 1 + 5 * sharpen, cv2.GaussianBlur(image, (0, 0), 1), -5 * sharpen, 0)
        if compress < 0.15:
            image = cv2.imdecode(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, int(45 + 50 * quality)))[1], 1)
        method = cv2.INTER_CUBIC if quality < 0.5 else cv2.INTER_LINEAR
        return cv2.resize(image, (self.size, self.size), interpolation=method)

    def _expose(self, image: Floats, rng: np.random.Generator) -> Pixels:
        kind, level, curve, hazy, veil, noise, start = rng.random(7).tolist()
        white = 255 * (1 + 1.2 * level**2 if kind < 0.15 else 0.06 ** (level**1.3))
        warmth, tint, *cast = rng.standard_normal(5).tolist()
        gains = [white * math.exp(shift) for shift in (0.09 * warmth, 0.035 * tint, -0.11 * warmth)]
        floor = 4 + 20 * veil if hazy > 0.12 else 20 + 110 * veil * veil
        matrix = np.zeros((3, 4), np.float32)
        for channel in range(3):
            matrix[channel, channel] = gains[channel] * (1 - floor / 255)
            matrix[channel, 3] = floor * (1 + 0.06 * cast[channel])
        image = cv2.transform(cv2.pow(image + 1e-6, 0.7 * 2.3**curve), matrix)
        first = int(start * (len(self.grain) - image.size))
        grain = self.grain[first : first + image.size].reshape(image.shape)
        return cv2.addWeighted(image, 1, grain, (0.5 + white * 0.025 * 1) * (0.2 + noise * noise), 0, dtype=cv2.CV_8U)


def _streak(length: float, angle: float) -> Floats:
    reach = math.ceil(length / 2)
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
    kernel = np.clip(length / 2 + 0.5 - abs(along), 0, 1) * np.clip(1 - abs(across), 0, 1)
    return (kernel / kernel.sum()).astype(np.float32)


def _demosaiced(image: Pixels) -> Pixels:
    """A sensor sees one colour a pixel, which fringes fine detail."""
    raw = image[..., 1].copy()
    raw[::2, ::2], raw[1::2, 1::2] = image[::2, ::2, 0], image[1::2, 1::2, 2]
    return cv2.cvtColor(raw, cv2.COLOR_BayerRGGB2RGB)
