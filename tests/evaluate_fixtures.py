"""Recipes, images and fixtures that the tests of synthgen evaluate share."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

CORNERS = {"nw": (0, 0), "ne": (0, 16), "sw": (16, 0), "se": (16, 16)}
PHOTOS = """
    name: r
    sources:
      photos: {format: folders, path: photos}
    augmentations:
      soft: [{RandomGaussianNoise: {std: 0.02, p: 1}}]
    splits:
      train:
        - {from: photos, copies: 2, augment: soft}
"""
SIGNS = """
    name: signs
    classes: [stop, give_way]
    generators:
      near: {type: render_signs, artwork: lithuania, size: 32}
      far: {type: render_signs, artwork: lithuania, size: 48}
    splits:
      train:
        - {from: near, count: 40}
        - {from: far, count: 24}
"""


def corners(root, classes=("nw", "se"), each=8, name="{}.png"):
    """Images whose class is the corner that is bright, on a texture of their own."""
    for label in classes:
        Path(root, label).mkdir(parents=True, exist_ok=True)
        for number in range(each):
            path = Path(root, label, name.format(number))
            texture = np.random.default_rng(zlib.crc32(bytes(path))).integers(120, size=(8, 8, 3), dtype=np.uint8)
            image = np.array(Image.fromarray(texture).resize((32, 32), Image.Resampling.BILINEAR))
            top, left = CORNERS[label]
            image[top : top + 16, left : left + 16] += 120
            Image.fromarray(image).save(path)


@pytest.fixture
def evaluate(cli):
    def run(*options, test="test", steps=2, seeds=1, workers=1, code=0, as_json=True):
        words = ["--steps", steps, "--seeds", seeds, "--workers", workers, *(["--test", test] if test else [])]
        result = cli("evaluate", "r.yaml", *words, *options, *["--json"] * as_json, code=code)
        return result.err if code else json.loads(result.out) if as_json else result.out

    return run


@pytest.fixture
def photos(write):
    corners("photos")
    corners("test")
    write("r.yaml", PHOTOS)


@pytest.fixture
def sign_photos(cli, write, read_samples):
    """Folders of signs from a renderer with another seed, which stand in for photos."""
    write("other.yaml", SIGNS)
    cli("build", "other.yaml", "--set", "seed=1", "--out", "other")
    for number, sample in enumerate(read_samples("other")):
        path = Path("test" if number % 4 else "photos", sample["json"]["class"], f"{number}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(sample["jpg"]).save(path)


def trains_on(report):
    return {name: arm["trains_on"] for name, arm in report["arms"].items()}
