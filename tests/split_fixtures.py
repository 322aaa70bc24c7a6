"""Pictures for the tests of splits and of near-duplicates."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image


def scene(number):
    coarse = np.random.default_rng(number).integers(256, size=(8, 8, 3), dtype=np.uint8)
    return cv2.resize(coarse, (96, 96), interpolation=cv2.INTER_CUBIC)


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def degraded(pixels):
    """Shifted, resized and encoded again."""
    file = io.BytesIO()
    Image.fromarray(pixels[2:, 3:]).resize((64, 64)).save(file, "JPEG", quality=80)
    return np.asarray(Image.open(file))
