"""Signs simple enough for a test to read without a model: a red disc with a white bar across or down it."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

BARS = {"across": ((22, 52), (106, 76)), "down": ((52, 22), (76, 106))}


def bar_sign(name):
    rgba = np.zeros((128, 128, 4), np.uint8)
    cv2.circle(rgba, (64, 64), 60, (200, 20, 30, 255), -1)
    return cv2.rectangle(rgba, *BARS[name], (255, 255, 255, 255), -1)


def on_ground(rgba, ground):
    return np.where(rgba[..., 3:] > 0, rgba[..., :3], ground).astype(np.uint8)


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def make_artwork(names=BARS):
    for name in names:
        save(f"artwork/{name}/sign.png", bar_sign(name))


def make_photos(names=BARS, brightness=1.0):
    rng = np.random.default_rng(0)
    for name in names:
        for number in range(4):
            scene = on_ground(np.pad(bar_sign(name), ((16, 16), (16, 16), (0, 0))), rng.integers(60, 140, 3))
            photo = cv2.resize(scene, (48, 48), interpolation=cv2.INTER_AREA) * brightness
            save(f"photos/{name}/{number}.png", (photo + rng.normal(0, 1, photo.shape)).clip(0, 255).astype(np.uint8))


def share_read_right(samples):
    """How often the bar in the picture runs as the label says."""

    def read(image):
        green = cv2.resize(image[..., 1], (32, 32), interpolation=cv2.INTER_AREA).astype(float)
        return "across" if green[14:18, 9:23].mean() > green[9:23, 14:18].mean() else "down"

    return np.mean([read(sample["jpg"]) == sample["json"]["class"] for sample in samples])
