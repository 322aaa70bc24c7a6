"""A member to pixels. The slower libraries are for what is unusual, such as a copied JPEG with a harmless flaw."""

import io
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgen.images import plain_pixels
from synthgen.sample import Pixels


def decode_image(content: bytes) -> Pixels:
    if (pixels := plain_pixels(content)) is None:
        import cv2

        mode = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
        with suppress(cv2.error):
            pixels = cv2.imdecode(np.frombuffer(content, np.uint8), mode)
    if pixels is None:
        raise ValueError("its image cannot be decoded")
    return pixels


def decode_ids(content: bytes) -> NDArray[Any]:
    """A mask's values as they are stored, in 8 or 16 bits, and free to change."""
    if content.startswith(b"\x89PNG") and (ids := plain_pixels(content, as_stored=True)) is not None:
        return ids.copy()
    from PIL import Image

    try:
        with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
            return np.array(image)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise ValueError("a mask cannot be decoded") from None
