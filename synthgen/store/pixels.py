"""Pixels to a member, and back. OpenCV decodes images faster, and Pillow masks."""

import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from synthgen.sample import Pixels

USUAL_QUALITY = 95  # above it, JPEG keeps colour at full resolution

_MASK_PNG = (cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP, cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE)


def encode_image(image: Pixels, image_format: str, quality: int) -> bytes:
    settings = [cv2.IMWRITE_JPEG_QUALITY, quality] if image_format == "jpg" else []
    if settings and quality > USUAL_QUALITY:
        settings += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(f".{image_format}", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), settings)[1].tobytes()


def encode_ids(ids: NDArray[Any]) -> bytes:
    return cv2.imencode(".png", ids, _MASK_PNG)[1].tobytes()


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
