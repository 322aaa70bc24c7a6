"""Cutting out a frame's sky, and painting another."""

import cv2
import numpy as np

from synthgen.generators.streets import has_sky
from synthgen.sample import Floats, Pixels

_CLOUD_CELLS = (2, 4, 8, 16, 32, 64)  # across the frame, for each layer of noise


def sky_matte(image: Pixels, small: Pixels, sky: Pixels, see_through: Pixels) -> Floats:
    """How much of each pixel is sky. Its edges come from the image: a mask's edges would give the labels away."""
    height, width = image.shape[:2]
    if not has_sky(sky):
        return np.zeros((height, width), np.float32)
    level = max(1.0, float(np.median(small[..., 2][sky > 0])))
    blueness = np.clip((np.arange(256, dtype=np.float32) / level - 0.55) / 0.4, 0, 1)  # sky is brightest in blue
    near = cv2.blur(cv2.dilate(sky | see_through, np.ones((3, 3), np.uint8)).astype(np.float32), (2, 2))
    matte = cv2.resize(near, (width, height))
    rows = rows_with_sky(matte)
    matte[rows] *= cv2.LUT(cv2.extractChannel(image[rows], 2), blueness)
    return matte


def rows_with_sky(matte: Floats) -> slice:
    return slice(np.flatnonzero(matte.max(axis=1)).max(initial=0) + 1)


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
