"""The pixels of a member that synthgen wrote."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

RGB = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION


def decode_pixels(content: bytes, mode: int = cv2.IMREAD_UNCHANGED) -> NDArray[Any]:
    """By default as they are stored, so that a mask's ids stay ids."""
    if (pixels := cv2.imdecode(np.frombuffer(content, np.uint8), mode)) is None:
        raise ValueError("an image cannot be decoded")
    return pixels
