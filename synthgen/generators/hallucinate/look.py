"""The few numbers that say how a frame looks."""

from dataclasses import dataclass

import cv2
import numpy as np

from synthgen.generators.streets import guess_sky, has_sky
from synthgen.sample import Floats, Pixels

SMALL = (128, 96)  # frames are measured, and networks work, at this size
_QUANTILES = np.array([0.005, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.985])
LOOK_NUMBERS = 6 * len(_QUANTILES) + 3
_GRAIN = np.array([[1, -2, 1], [-2, 4, -2], [1, -2, 1]], np.float32) / 6  # passes noise at full strength, and no ramp
_PATCH = 192


@dataclass(frozen=True)
class Look:
    ground: Floats  # (quantile, channel) of all but the sky, from 0 to 255
    sky: Floats  # (quantile, channel): its colours from dark to light
    colourfulness: float  # of the ground, against its contrast
    noise: float  # in grey levels
    sharpness: float  # fine detail against coarser detail

    def numbers(self) -> Floats:
        return np.array([*self.ground.flat, *self.sky.flat, self.colourfulness, self.noise, self.sharpness], np.float32)

    @classmethod
    def from_numbers(cls, numbers: Floats) -> "Look":
        ground, sky = numbers[:-3].reshape(2, -1, 3)
        return cls(ground, sky, *numbers[-3:].tolist())


def shrunk(image: Pixels) -> Pixels:
    double = cv2.resize(image, (2 * SMALL[0], 2 * SMALL[1]))  # area averaging is quick at whole ratios only
    return cv2.resize(double, SMALL, interpolation=cv2.INTER_AREA)


def exemplar_look(image: Pixels) -> Look:
    small = shrunk(image)
    return measure_look(image, small, guess_sky(small))


def measure_look(image: Pixels, small: Pixels, sky: Pixels) -> Look:
    pixels, square = small.reshape(-1, 3), np.ones((3, 3), np.uint8)
    is_ground = cv2.dilate(sky, square, iterations=2).ravel() == 0
    ground = pixels.compress(is_ground, axis=0) if is_ground.any() else pixels
    quantiles = _at_quantiles(np.sort(ground, axis=0, kind="stable"))
    inner = cv2.erode(sky, square)
    # A dark or hidden sky most likely lies at the top and in the middle.
    top = small[: len(small) // 8, small.shape[1] // 3 : -small.shape[1] // 3].reshape(-1, 3)
    above = pixels.compress(inner.ravel(), axis=0) if has_sky(inner) else np.median(top, axis=0)[None]
    bands = np.array_split(above[np.argsort(above @ np.ones(3), kind="stable")], min(len(above), len(_QUANTILES)))
    palette = np.resize([band.mean(axis=0) for band in bands], quantiles.shape).astype(np.float32)
    return Look(quantiles, palette, colourfulness(ground[::4]), *_grain_and_sharpness(image))


def colourfulness(pixels: Pixels) -> float:
    red, green, blue = pixels.T.astype(np.float32)
    return float(np.hypot((red - green).std(), (blue - green).std()) / (green.std() + 1))


def _at_quantiles(ordered: Pixels) -> Floats:
    return ordered[(_QUANTILES * (len(ordered) - 1)).astype(int)].astype(np.float32)


def _grain_and_sharpness(image: Pixels) -> tuple[float, float]:
    top, left = (max(0, (side - _PATCH) // 2) for side in image.shape[:2])
    grey = image[top : top + _PATCH, left : left + _PATCH, 1].astype(np.float32)
    grain = np.abs(cv2.filter2D(grey, -1, _GRAIN)[::3, ::3]).ravel()
    quiet = np.sort(grain)[: max(1, len(grain) // 2)]  # edges fall in the other half
    soft = cv2.GaussianBlur(grey, (5, 5), 1)
    fine, coarse = cv2.norm(grey, soft), cv2.norm(soft, cv2.blur(soft, (7, 7)))
    return float(quiet.mean()) / 0.325, fine / (coarse + 1)
