"""Hue and saturation as HSV defines them, on uint8 planes. Floats are slower, and 8-bit HSV is several levels off."""

from collections.abc import Sequence

import cv2
import numpy as np

from synthgen.sample import Pixels


def planes_of(image: Pixels) -> tuple[Sequence[Pixels], Pixels, Pixels]:
    """Red, green and blue, and each pixel's highest and lowest of them."""
    channels = red, green, blue = cv2.split(image)
    return channels, cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)


def with_saturation(image: Pixels, factor: float) -> Pixels:
    """Stretches each channel's distance from the highest, until the lowest reaches 0."""
    channels, high, low = planes_of(image)
    if factor <= 1:
        return cv2.addWeighted(image, factor, cv2.cvtColor(high, cv2.COLOR_GRAY2RGB), 1 - factor, 0)
    gain = np.divide(high, np.maximum(high - low, 1), dtype=np.float32).clip(max=factor)
    return cv2.merge([high - cv2.multiply(high - own, gain, dtype=cv2.CV_8U) for own in channels])


def with_hue_shift(image: Pixels, turn: float) -> Pixels:
    """A third of a turn swaps the channels round. In the rest, each moves towards the highest or the lowest."""
    channels, high, low = planes_of(image)
    thirds = round(3 * turn)
    sixths = 6 * turn - 2 * thirds
    step, ahead = cv2.convertScaleAbs(cv2.subtract(high, low), alpha=abs(sixths)), 1 if sixths > 0 else -1
    shifted = []
    for place in range(3):
        own, following, previous = (channels[(place - thirds + offset) % 3] for offset in (0, ahead, -ahead))
        # A channel that is the highest or lowest stays so until the following one has caught up with it.
        risen = cv2.min(cv2.add(own, cv2.subtract(step, cv2.subtract(following, own))), high)
        fallen = cv2.max(cv2.subtract(own, cv2.subtract(step, cv2.subtract(own, following))), low)
        shifted.append(cv2.copyTo(fallen, cv2.subtract(following, previous), risen))
    return cv2.merge(shifted)
