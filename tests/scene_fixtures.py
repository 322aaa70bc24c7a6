"""Frames with masks or boxes, and a backbone, for the tests of synthgen evaluate."""

import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

COLOURS = {"road": (40, 40, 40), "car": (220, 30, 30), "sign": (30, 30, 220)}
STREETS = """
    name: r
    sources:
      streets: {format: masks, path: streets, classes: [road, car, sign], ignore: 3}
    augmentations:
      soft: [{RandomGaussianNoise: {std: 0.02, p: 1}}]
    splits:
      train:
        - {from: streets, copies: 2, augment: soft}
"""


def scenes(root, count=8, names=tuple(COLOURS), labels="masks", file="{}"):
    """Frames with a car and a sign on a road, and ids in the order of `names`. A mask's top rows are void."""
    for folder in ("images", labels):
        Path(root, folder).mkdir(parents=True, exist_ok=True)
    for number in range(count):
        stem = file.format(number)
        rng = np.random.default_rng(zlib.crc32(f"{root}/{stem}".encode()))
        texture = Image.fromarray(rng.integers(35, size=(6, 8, 3), dtype=np.uint8)).resize((64, 48))
        image, mask, rows = np.full((48, 64, 3), COLOURS["road"], np.uint8), np.full((48, 64), names.index("road")), []
        for name, half in zip(("car", "sign"), rng.permutation(2), strict=True):
            x, y = 32 * half + rng.integers(16), 4 + rng.integers(28)
            image[y : y + 16, x : x + 16], mask[y : y + 16, x : x + 16] = COLOURS[name], names.index(name)
            rows.append(f"{names.index(name)} {(x + 8) / 64} {(y + 8) / 48} {16 / 64} {16 / 48}\n")
        mask[:4] = 3
        Image.fromarray(image + np.asarray(texture)).save(f"{root}/images/{stem}.png")
        if labels == "masks":
            Image.fromarray(mask.astype(np.uint8)).save(f"{root}/masks/{stem}.png")
        else:
            Path(root, labels, f"{stem}.txt").write_text("".join(rows))
            Path(root, "classes.names").write_text("\n".join(names))


@pytest.fixture
def dense(evaluate):
    """Evaluates on a backbone of random weights, in a folder."""
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    Path("backbone").mkdir()
    save_file(timm.create_model("test_resnet").state_dict(), "backbone/model.safetensors")
    Path("backbone/config.json").write_text('{"architecture": "test_resnet"}')
    return lambda *options, **keys: evaluate("--backbone", "backbone", "--size", 48, *options, **keys)
