"""Measuring the light on a spot, and a camera's blur and noise."""

import math
from typing import NamedTuple, Self

import cv2
import numpy as np

from synthgen.generators.place.regions import Box, frame_box
from synthgen.sample import Floats, Pixels

RESAMPLING_BLUR = 0.45  # that a resize adds, in pixels
_ROWS = 48


class Optics(NamedTuple):
    blur: float  # of the sharpest edges, as a Gaussian's sigma in pixels
    noise: float  # in grey levels
    black: float  # the darkest level that the frame shows

    @classmethod
    def of(cls, image: Pixels) -> Self:
        rows = image[len(image) // 4 :: max(1, len(image) // _ROWS), :, 1].astype(np.float32)
        if rows.shape[1] < 8:
            return cls(0.5, 0, 0)
        steps = np.diff(rows, axis=1)
        softer = np.abs(cv2.GaussianBlur(steps, (5, 1), 1)).ravel()
        strongest = np.argpartition(softer, -max(1, softer.size // 100))[-max(1, softer.size // 100) :]
        # Blurring once more flattens a sharp edge by more than a soft one.
        flattening = (np.abs(steps).ravel()[strongest].sum() + 1) / (softer[strongest].sum() + 1)
        bends = np.abs(np.diff(steps[len(steps) // 2 :], axis=1)).ravel()
        quiet = np.partition(bends, bends.size // 2)[: bends.size // 2 + 1].mean()
        black = np.partition(rows.ravel(), rows.size // 200)[rows.size // 200]
        return cls(min(3, 1 / math.sqrt(max(flattening**2 - 1, 0.01))), float(quiet) / 0.8, float(black))


def light_on(image: Pixels, box: Box, stands: bool) -> Floats:
    """The colour of the ground at an object's feet, or for a sign that of the frame's lower part."""
    frame, reach = frame_box(image), box.height // 3 + 2
    patch = Box(box.left - reach, box.bottom - 1, box.right + reach, box.bottom + reach // 2) & frame
    if not stands or not patch.area:
        patch = frame._replace(top=frame.bottom * 2 // 3)
    step = 1 + patch.height // 32
    return np.array(cv2.mean(image[patch.at][::step, ::step])[:3], np.float32) + 4
