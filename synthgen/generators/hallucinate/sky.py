"""Finding a frame's sky, and painting another."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from synthgen.sample import Floats, Pixels

_SKY = re.compile(r"sky", re.IGNORECASE)
_FOLIAGE = re.compile(r"tree|veget|foliage", re.IGNORECASE)  # masks are too coarse to show the sky between twigs
_LEAST_SKY = 0.01  # of the frame
_CLOUD_CELLS = (2, 4, 8, 16, 32, 64)  # across the frame, for each layer of noise


def sky_table(classes: Sequence[str]) -> Pixels | None:
    """By class id: 2 for sky, 1 for what it shines through, and else 0. None if no class is sky."""
    table = np.zeros(256, np.uint8)
    for label, name in enumerate(classes[:255]):
        table[label] = 2 if _SKY.fullmatch(re.split(r"\W+|_", name)[-1]) else bool(_FOLIAGE.search(name))
    return table if 2 in table else None


def guess_sky(small: Pixels) -> Pixels:
    """1 for the bright regions that hang from the top edge. A night sky is not found, and needs no finding."""
    brightness = small.max(axis=2)
    bright = cv2.threshold(brightness, 0, 1, cv2.THRESH_OTSU)[1]
    if (top := brightness[: len(small) // 8][bright[: len(small) // 8] > 0]).size:
        # Sunlit walls are bright too, but duller than the sky or rougher.
        roughness = cv2.morphologyEx(brightness, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        bright &= (brightness > 0.65 * np.median(top)) & (roughness < 40)
    bright[len(small) * 2 // 3 :] = 0
    regions = cv2.connectedComponents(bright, connectivity=4)[1]
    sky = np.isin(regions, regions[:2][regions[:2] > 0]).astype(np.uint8)
    return sky if has_sky(sky) else np.zeros_like(sky)


def has_sky(sky: Pixels) -> bool:
    return cv2.countNonZero(sky) >= _LEAST_SKY * sky.size


def sky_matte(image: Pixels, small: Pixels, sky: Pixels, see_through: Pixels) -> Floats:
    """How much of each pixel is sky. Its edges come from the image: a mask's edges would give the labels away."""
    height, width = image.shape[:2]
    if not has_sky(sky):
        return np.zeros((height, width), np.float32)
    level = max(1.0, float(np.median(small[..., 2][sky > 0])))
    blueness = np.clip((np.arange(256, dtype=np.float32) / level - 0.55) / 0.4, 0, 1)  # sky is brightest in blue
    near = cv2.blur(cv2.dilate(sky | see_through, np.ones((3, 3), np.uint8)).astype(np.float32), (2, 2))
    return cv2.LUT(cv2.extractChannel(image, 2), blueness) * cv2.resize(near, (width, height))


def clouds(palette: Floats, size: tuple[int, int], rng: np.random.Generator) -> Pixels:
    """Layered noise in the palette's colours. No pixel of an exemplar is used, so none of its objects can appear."""
    smoothness = rng.uniform(0.2, 0.7)
    noise = sum(
        cv2.resize(rng.standard_normal((cells * 3 // 2, cells + 1), np.float32), size, interpolation=cv2.INTER_CUBIC)
        * cells**-smoothness
        for cells in _CLOUD_CELLS
    )
    assert isinstance(noise, np.ndarray)
    shares = 0.5 + 0.5 * np.tanh(0.85 * (noise - noise.mean()) / (noise.std() + 1e-6))  # close to uniform
    places = np.linspace(0, len(palette) - 1, 256)
    colours = np.stack([np.interp(places, np.arange(len(palette)), channel) for channel in palette.T], axis=1)
    return colours.round().astype(np.uint8).take((shares * 255).astype(np.uint8), axis=0)
