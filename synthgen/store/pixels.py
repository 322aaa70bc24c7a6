"""A member to pixels. OpenCV decodes images faster, and Pillow masks."""

import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from synthgen.encoding import encode_image as encode_image
from synthgen.sample import Pixels


def decode_image(content: bytes) -> Pixels:
    mode = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    if not content or (pixels := cv2.imdecode(np.frombuffer(content, np.uint8), mode)) is None:
        raise ValueError("its image cannot be decoded")
    return pixels


def decode_ids(content: bytes) -> NDArray[Any]:
    """A mask's values as they are stored, in 8 or 16 bits."""
    try:
        with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
            return np.array(image)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise ValueError("a mask cannot be decoded") from None
