"""A dataset with domains of dirt, and a way to read a report without a browser."""

import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SOILED = """
    name: r
    sources:
      streets: {format: masks, path: streets}
    generators:
      soiled: {type: soil, from: streets, kinds: [mud, dust]}
    augmentations:
      mirror: [{RandomHorizontalFlip: {p: 1}}]
    splits:
      train: [{from: soiled, copies: 3, augment: mirror}]
"""


def data_of(page):
    text = Path(page).read_text(encoding="utf-8")
    return json.loads(re.search('<script id="data" type="application/json">(.*?)</script>', text)[1])


def pixels_of(address):
    return np.array(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))).astype(int)


@pytest.fixture
def report(cli, write):
    """Builds a recipe into out/, and reports it in page.html."""

    def run(recipe, *options):
        cli("build", write("r.yaml", recipe), "--out", "out")
        cli("report", "out", "--out", "page.html", *options)
        return data_of("page.html")

    return run


@pytest.fixture
def flat_streets(here):
    """Frame n is all grey 40 + 50 n. The left half is road and the right sky, and only frame 0 has a car."""

    def make(count=3, classes=("road", "sky", "car"), name="{}.png"):
        for folder in ("images", "masks"):
            Path("streets", folder).mkdir(parents=True)
        for number in range(count):
            mask = np.zeros((180, 240), np.uint8)
            mask[:, 120:], mask[:20, :20] = 1, 2 * (number == 0)
            grey = Image.new("RGB", (240, 180), ((40 + 50 * number) % 256,) * 3)
            grey.save(Path("streets/images", name.format(number)))
            Image.fromarray(mask).save(Path("streets/masks", name.format(number)))
        Path("streets/classes.txt").write_text("\n".join(classes), encoding="utf-8")

    return make
