"""Small drawn streets, and recipes that pass them through generators."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

HEIGHT, WIDTH, HORIZON = 96, 128, 48
CLASSES = SKY, ROAD, BUILDING, CAR = range(4)
NAMES = ("sky", "road", "building", "car")
NEAR_CAR, FAR_CAR = np.s_[40:90, 10:40], np.s_[42:52, 80:90]
STREETS = {"format": "masks", "path": "streets", "classes": "streets/classes.txt"}


def street_mask():
    mask = np.full((HEIGHT, WIDTH), SKY, np.uint8)
    mask[30:], mask[HORIZON + 2 :] = BUILDING, ROAD
    mask[NEAR_CAR] = mask[FAR_CAR] = CAR
    return mask


def make_streets(root="streets", count=4, names=NAMES, tint=(1, 1, 1)):
    """Each class has its own grey, under noise. Returns the images by their source's name for them."""
    images = {}
    for number in range(count):
        noise = np.random.default_rng([number, *root.encode()]).integers(-30, 31, (HEIGHT, WIDTH, 1))
        image = ((np.array([215, 90, 130, 60])[street_mask()][..., None] + noise) * tint).astype(np.uint8)
        images[f"images/{number}.png"] = image
        for folder, pixels in (("images", image), ("masks", street_mask())):
            Path(root, folder).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(Path(root, folder, f"{number}.png"))
    Path(root, "classes.txt").write_text("\n".join(names))
    return images


def chain(*generators, source=STREETS, copies=1, sources=None, splits=None):
    """A recipe whose generators g0, g1, ... each read the one before, and whose last makes the train split."""
    names = ["source", *(f"g{number}" for number in range(len(generators)))]
    recipe = {
        "name": "set",
        "sources": {"source": source, **(sources or {})},
        "generators": {names[n + 1]: {"from": names[n], **options} for n, options in enumerate(generators)},
        "splits": splits or {"train": [{"from": names[-1], "copies": copies}]},
        "output": {"image": "png"},
    }
    Path("r.yaml").write_text(json.dumps(recipe, indent=1))
    return "r.yaml"


def built(cli, read_samples, *generators, **options):
    cli("build", chain(*generators, **options), "--out", "out")
    return read_samples("out")


def soil(**options):
    return {"type": "soil", **options}
