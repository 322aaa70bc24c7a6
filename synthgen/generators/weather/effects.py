"""Each kind of weather as what it lets through of a pixel's light, and what it adds."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from synthgen.generators.canvas import coordinates, mean_side, patches, stretched, tinted
from synthgen.generators.hiding import LEAST_CONTRAST
from synthgen.generators.weather.distance import Layout
from synthgen.sample import Floats, Pixels

# By severity.
VISIBILITIES = (600, 300, 150, 80, 40)  # metres
_DUSK = (0.55, 0.4, 0.28, 0.19, 0.12)  # how bright unlit things remain
_SENSOR_NOISE = (1.5, 2, 3, 4, 5)  # a deviation, of 255
_GLARE = (0.06, 0.1, 0.15, 0.22, 0.32)  # the halo's radius, as a share of the mean side

_LAMPS = np.array([(1, 0.62, 0.25), (1, 0.85, 0.6), (0.85, 0.95, 1)])  # sodium, warm and cold white


class Veil(NamedTuple):
    """The image becomes image * gain / 255 + light + noise. Both are RGB on the layout's canvas."""

    gain: Pixels
    light: Pixels | int  # or one level everywhere
    noise: float = 0


def fog(layout: Layout, severity: int, rng: np.random.Generator) -> Veil:
    """Koschmieder's law, with a density that drifts a little."""
    shape = layout.grey.shape
    density = -math.log(LEAST_CONTRAST) / VISIBILITIES[severity - 1] * (1 + 0.08 * patches(rng, shape, 0.45))
    clear = _along_edges(np.exp(-density / np.maximum(layout.nearness, 1e-4)), layout.grey)
    _, y = coordinates(shape)
    lighter_above = 1 + rng.uniform(0.03, 0.15) * (layout.horizon - y) / shape[0]
    airlight = rng.uniform(220 - 12 * severity, 235 - 3 * severity) * (
        1 + rng.uniform(-0.01, 0.03) * np.array([-1, 0, 1])
    )
    # An overcast sky also lights the scene less than the sun did.
    return Veil(tinted(clear, [255 - 8 * severity] * 3), tinted((1 - clear) * lighter_above, airlight))


def night(layout: Layout, severity: int, rng: np.random.Generator) -> Veil:
    """A dim blue sky, the car's headlights, and pools of light from lamps along the street."""
    shape, dusk = layout.grey.shape, _DUSK[severity - 1]
    x, y = coordinates(shape)
    across, up = (x - shape[1] / 2) / layout.focal, (layout.horizon - y) / layout.focal
    ahead = 1 / np.maximum(layout.nearness, 1e-3)
    beam = np.exp(-(((across - rng.normal(0, 0.04)) / rng.uniform(0.25, 0.45)) ** 2)) * np.clip(0.25 - 9 * up, 0, 1)
    headlights = beam / (1 + (ahead / rng.uniform(10, 20)) ** 2)
    aside, overhead = across * ahead, (up * ahead) ** 2
    lamps = np.zeros(shape, np.float32)
    for place in rng.uniform(6, 22) + rng.uniform(12, 22) * np.arange(rng.integers(4)):
        lamps += 1 / (1 + ((aside - rng.normal(0, 5)) ** 2 + (ahead - float(place)) ** 2 + overhead) / 25)
    # By day the sky and its gaps between branches are the brightest things, and by night they are not.
    dimming = np.interp(np.arange(256), (110, 255), (0, 0.6 - 0.6 * dusk)).astype(np.float32)
    skylit = 1 - cv2.LUT(cv2.blur(layout.grey, (3, 3)), dimming) * np.clip(20 * up, 0, 1)
    lights = cv2.merge([skylit, headlights * skylit, lamps * skylit])
    colours = [
        dusk * (1 + rng.uniform(0.05, 0.35) * np.array([-1, -0.3, 0.6])),
        (0.9 - dusk) * rng.uniform(0.7, 1.2) * _LAMPS[rng.integers(1, 3)],
        (0.9 - dusk) * rng.uniform(0.3, 0.7) * _LAMPS[rng.integers(3)],
    ]
    gain = cv2.convertScaleAbs(cv2.transform(lights, np.transpose(colours)), alpha=255)
    return Veil(gain, 3, _SENSOR_NOISE[severity - 1])


def glare(layout: Layout, severity: int, rng: np.random.Generator) -> Veil:
    """A low sun: its disc, halo and rays, a veil over the whole lens, and ghosts on the line through the centre."""
    shape = layout.grey.shape
    height, width = shape
    sky = np.flatnonzero(layout.nearness == 0)
    row, column = divmod(int(rng.choice(sky)), width) if sky.size else (-0.05 * height, rng.uniform(0, width))
    x, y = coordinates(shape)
    radius = _GLARE[severity - 1] * mean_side(shape)
    reach, angle = cv2.cartToPolar(*np.broadcast_arrays((x - column) / radius, (y - row) / radius))
    spokes = cv2.resize(rng.random((1, int(rng.integers(24, 72))), np.float32) ** 3, (512, 1))[0]
    rays = spokes.take((angle * (512 / math.tau)).astype(np.int32), mode="wrap")
    scatter = 2.2 / (0.15 + 3 * reach * reach) + (0.3 + 0.3 * rays) / (0.6 + reach)
    ghosts = np.zeros((height // 2 + 1, width // 2 + 1, 3), np.uint8)
    for along in rng.uniform(0.4, 2, rng.integers(2, 6)):
        centre = round((column + along * (width / 2 - column)) / 2), round((row + along * (height / 2 - row)) / 2)
        colour = (rng.uniform(0.2, 1, 3) * (8 + 5 * severity)).tolist()
        cv2.circle(ghosts, centre, round(rng.uniform(0.005, 0.04) * width), colour, cv2.FILLED)
    clear = np.exp(-scatter)
    warmth = rng.uniform(0.05, 0.4) * np.array([0, 0.35, 1])
    halo = cv2.add(tinted(1 - clear, 255 * (1 - warmth)), tinted((1 - clear) ** 3, 255 * warmth))
    return Veil(tinted(clear, [255] * 3), cv2.add(halo, stretched(cv2.blur(ghosts, (3, 3)), shape)))


def _along_edges(field: Floats, grey: Pixels) -> Floats:
    """He's guided filter, which moves the field's edges onto the image's."""
    guide, window = grey * np.float32(1 / 255), (max(3, max(grey.shape) // 24),) * 2
    mean_guide, mean_field = cv2.blur(guide, window), cv2.blur(field, window)
    variance = cv2.blur(guide * guide, window) - mean_guide * mean_guide
    slope = (cv2.blur(guide * field, window) - mean_guide * mean_field) / (variance + 0.002)
    return np.clip(cv2.blur(slope, window) * guide + cv2.blur(mean_field - slope * mean_guide, window), 0, 1)
